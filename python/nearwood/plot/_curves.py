"""ROC and precision-recall curves."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from nearwood.evaluation import Curve
from nearwood.evaluation.layout import share
from nearwood.plot._data import from_report
from nearwood.plot._style import BASELINE, axes_with_legend, colour, distinct, fit_shares, legend, marker


def roc(report: Any, *, ax: Axes | None = None) -> Axes:
    """Draw the positive class's ROC curve, or without one each class's, with its area and chance as a dotted line."""
    curves = _central(report, "roc")
    ax = _curves(report, curves, "default", ax)
    ax.plot([0, 1], [0, 1], **BASELINE)
    ax.set(xlabel="false positive rate", ylabel="true positive rate")
    return ax


def precision_recall(report: Any, *, ax: Axes | None = None) -> Axes:
    """Draw precision against recall, for the positive class over its base rate, or without one for each class."""
    curves = {label: _level_at_no_recall(curve) for label, curve in _central(report, "precision_recall").items()}
    base_rate = report.baseline_average_precision if getattr(report, "positive", None) in curves else None
    ax = _curves(report, curves, "steps", ax, base_rate)
    precisions = np.concatenate([curve.y for curve in curves.values()])
    fit_shares(ax, precisions, max(curve.area for curve in curves.values()))
    ax.set(xlabel="recall", ylabel="precision")
    return ax


def _level_at_no_recall(curve: Curve) -> Curve:
    """Start at the first precision that finds a row. The curve's own start, at 1, is only a convention."""
    recall, precision = np.asarray(curve.x), np.asarray(curve.y)
    first = precision[recall == recall[recall > 0].min()].max()
    return Curve(recall, np.where(recall > 0, precision, first), curve.area)


def _central(report: Any, name: str) -> dict[Any, Curve]:
    curves: dict[Any, Curve] = from_report(report, name)
    if not curves:
        raise ValueError("the report has no curves: they need a model that gives scores, and rows of two classes")
    positive = getattr(report, "positive", None)
    return {positive: curves[positive]} if positive in curves else curves


def _curves(
    report: Any, curves: dict[Any, Curve], drawstyle: str, ax: Axes | None, base_rate: float | None = None
) -> Axes:
    labels = list(report.labels)
    titles = dict(zip(labels, distinct(labels), strict=True))
    names = [f"{titles[label]} (area {share(curve.area)})" for label, curve in curves.items()]
    ax = axes_with_legend(ax, names)
    baselines = {} if base_rate is None else {f"base rate ({base_rate:.3g})": ax.axhline(base_rate, **BASELINE)}
    lines = []
    for label, curve in curves.items():
        at = labels.index(label)
        # A precision holds for the recall that leads up to it, whichever way the points are listed.
        steps = "steps-pre" if curve.x[0] <= curve.x[-1] else "steps-post"
        lines += ax.plot(
            curve.x,
            curve.y,
            color=colour(at),
            marker=marker(at),
            markersize=5,
            markevery=0.15,
            linewidth=1.3,
            drawstyle=steps if drawstyle == "steps" else drawstyle,
        )
    ax.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    legend(ax, [*lines, *baselines.values()], [*names, *baselines])
    return ax
