"""ROC and precision-recall curves."""

from typing import Any

from matplotlib.axes import Axes

from nearwood.plot._data import from_report
from nearwood.plot._style import axes_with_legend, colour, distinct, legend, marker


def roc(report: Any, *, ax: Axes | None = None) -> Axes:
    """Draw each class's ROC curve against the rest, with its area in the legend and chance as a dotted line."""
    ax = _curves(report, "roc", "default", ax)
    ax.plot([0, 1], [0, 1], color="grey", linestyle=":", linewidth=1, zorder=1)
    ax.set(xlabel="false positive rate", ylabel="true positive rate")
    return ax


def precision_recall(report: Any, *, ax: Axes | None = None) -> Axes:
    """Draw each class's precision against its recall, with its area in the legend."""
    ax = _curves(report, "precision_recall", "steps", ax)
    ax.set(xlabel="recall", ylabel="precision")
    return ax


def _curves(report: Any, name: str, drawstyle: str, ax: Axes | None) -> Axes:
    curves = from_report(report, name)
    if not curves:
        raise ValueError("the report has no curves: they need a model that gives scores, and rows of two classes")
    labels = list(report.labels)
    titles = dict(zip(labels, distinct(labels), strict=True))
    names = [f"{titles[label]} (area {curve.area:.3f})" for label, curve in curves.items()]
    ax = axes_with_legend(ax, names)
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
    legend(ax, lines, names)
    return ax
