"""The cost, precision and recall of each threshold."""

import math
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from nearwood._display import show_number
from nearwood.evaluation.layout import amount
from nearwood.plot import _style
from nearwood.plot._data import from_report

# The right axis's numbers and name lie between the axes and the legend.
_LEGEND_GAP = 52
# Below this base rate, the thresholds that matter span several powers of ten.
_RARE = 0.01


def thresholds(report: Any, costs: Any = None, *, ax: Axes | None = None) -> Axes:
    """Draw the mean cost of each threshold on the positive class, with precision and recall, and mark the cheapest.

    `costs` are as in `with_decision`. By default they are the model's own, or else each error costs 1.
    `report.thresholds(costs)` gives the numbers.
    """
    table = from_report(report, "thresholds")(costs)
    decision, cheapest, least = report.decision or {}, table.cheapest, table.cost.min()
    measure = "error rate" if costs is None and report.cost is None else "mean cost"
    mark = f"cheapest: {show_number(cheapest)}\n({measure} {amount(least)})"
    ax = _style.axes_with_legend(ax, [mark], _LEGEND_GAP)
    shares = ax.twinx()

    # A threshold between two probabilities flags what the higher one does, and 0 what the lowest does.
    across, rows = [0, *table.threshold], [0, *range(len(table.threshold))]
    shown: dict[str, Artist] = {}
    (shown[measure],) = ax.step(across, table.cost[rows], color="black", linewidth=1.8)
    (shown[mark],) = ax.plot(cheapest, least, "o", color=_style.colour(5), markersize=8, clip_on=False, zorder=4)
    for at, (name, dashes) in enumerate({"precision": "-", "recall": "--"}.items()):
        values = getattr(table, name)[rows]
        (shown[name],) = shares.step(across, values, color=_style.colour(at), linestyle=dashes, linewidth=1.1)
    # A rare event's probabilities end far below 1.
    marked = [table.threshold[table.flagged > 0].max(), cheapest]
    if "threshold" in decision and decision["positive"] == report.positive:
        shown["the model's threshold"] = ax.axvline(decision["threshold"], **_style.BASELINE)
        marked.append(decision["threshold"])

    top = min(1.0, 1.1 * max(marked)) or 1.0
    _fit_thresholds(ax, top, report.baseline_average_precision or 1)
    ax.set(zorder=shares.get_zorder() + 1, facecolor="none")
    _style.fit_shares(shares, np.concatenate([table.precision, table.recall, [1]]), report.average_precision or 0)
    shares.set_ylabel("precision and recall")
    _style.name_axes(ax, f"threshold on the probability of {_style.short(report.positive)}", measure)
    _style.legend(ax, list(shown.values()), list(shown), _LEGEND_GAP)
    return ax


def _fit_thresholds(ax: Axes, top: float, base_rate: float) -> None:
    if base_rate >= _RARE or top < 10 * base_rate:
        ax.set_xlim(-0.02 * top, 1.02 * top)
        ax.locator_params("x", nbins=6)
        return
    linear = 10.0 ** math.floor(math.log10(base_rate))
    ax.set_xscale("symlog", linthresh=linear)
    ax.set_xlim(-0.05 * linear, 1.1 * top)
    ax.xaxis.set_major_formatter("{x:g}")
