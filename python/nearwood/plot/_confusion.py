"""The confusion matrix."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from nearwood._display import show_weight
from nearwood.plot._data import from_report
from nearwood.plot._style import LITERAL, axes, distinct, size_in_points, text_width

_MOST_ANNOTATED = 50
# Among more classes, zeros would hide the few errors, and a slanted name is hard to trace to its column.
_FEW_CLASSES = 10
# Numbered columns leave the room to write more of a row's name.
_LONGEST_NUMBERED_NAME = 60


def confusion_matrix(report: Any, *, ax: Axes | None = None) -> Axes:
    """Draw a report's counts, with a row for each actual class. A cell's shade is its share of the row."""
    counts = np.asarray(from_report(report, "confusion_matrix"), dtype=np.float64)
    count = len(counts)
    side = min(max(3.0, 0.4 * count), 16)
    rows, columns = _tick_names(list(report.labels), 72 * side / count)
    across, widest = (max(text_width(name, 10) for name in names) for names in (rows, columns))
    slants = widest > 0.9 * 72 * side / count
    ax = axes(ax, side + 0.8 + across / 72, side + 0.8 + slants * widest / 100)
    cell = min(size_in_points(ax)) / count

    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), np.finfo(np.float64).tiny)
    ax.imshow(shares, cmap="Blues", vmin=0, vmax=1, interpolation="nearest", aspect="auto")
    style = {"fontsize": min(10, 0.8 * cell), **LITERAL}
    slant: dict[str, Any] = (
        {"rotation": 45, "ha": "right", "rotation_mode": "anchor"} if slants or widest > cell else {}
    )
    ax.set_xticks(range(count), columns, **style, **slant)
    ax.set_yticks(range(count), rows, **style)
    ax.set(xlabel="assigned", ylabel="actual")
    if count <= _MOST_ANNOTATED:
        size = min(11, 8 * cell / text_width(show_weight(float(counts.max())), 10), 0.45 * cell)
        for (row, column), value in np.ndenumerate(counts):
            if value or count <= _FEW_CLASSES:
                ink = "white" if shares[row, column] > 0.6 else "black"
                ax.text(column, row, show_weight(float(value)), ha="center", va="center", color=ink, fontsize=size)
    return ax


def _tick_names(labels: list[Any], cell: float) -> tuple[list[str], list[str]]:
    """Return the names of the rows and of the columns. Of many long names, the columns get only the numbers."""
    names, numbers = distinct(labels), [str(number) for number in range(1, len(labels) + 1)]
    if len(labels) <= _FEW_CLASSES or max(text_width(name, 10) for name in names) <= 2 * max(
        cell, text_width(numbers[-1], 10)
    ):
        return names, names
    longer = distinct(labels, _LONGEST_NUMBERED_NAME)
    return [f"{name}  [{number}]" for name, number in zip(longer, numbers, strict=True)], numbers
