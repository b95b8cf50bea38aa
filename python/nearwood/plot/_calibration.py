"""Observed shares against predicted probabilities."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from nearwood.plot import _style
from nearwood.plot._data import from_report


def calibration(report: Any, *, ax: Axes | None = None) -> Axes:
    """Draw how often each bin of `report.calibration` came true against its mean probability, with 95% intervals.

    Points on the dotted diagonal mean what they say. The axes end where the points do, to suit a rare event.
    """
    if (bins := from_report(report, "calibration")) is None:
        raise ValueError("the report has no calibration: it needs a model that gives probabilities")
    names = ["bin, with 95% interval", "calibrated"]
    ax = _style.axes_with_legend(ax, names)
    colour = _style.colour(0 if report.positive is None else report.labels.index(report.positive))
    (points,) = ax.plot(bins.predicted, bins.observed, "o-", color=colour, markersize=5, linewidth=1.3)
    ax.vlines(bins.predicted, *bins.observed_interval.T, color=colour, alpha=0.5, linewidth=1)
    (diagonal,) = ax.plot([0, 1], [0, 1], **_style.BASELINE)

    # The interval of a bin of a few rows would stretch the axes, and press the other bins into a corner.
    top = min(1.0, 1.25 * np.max([bins.predicted, bins.observed])) or 1.0
    ax.set(xlim=(-0.02 * top, 1.02 * top), ylim=(-0.02 * top, 1.02 * top))
    if report.positive is None:
        _style.name_axes(ax, "probability of the most probable class", "share that is right")
    else:
        name = _style.short(report.positive)
        _style.name_axes(ax, f"predicted probability of {name}", f"observed share of {name}")
    _style.legend(ax, [points, diagonal], names)
    return ax
