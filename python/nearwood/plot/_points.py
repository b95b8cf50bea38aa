"""Rows as points, with a colour and a marker for each class, or a shade for each value."""

from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from nearwood.plot._data import Codes, Floats, complete
from nearwood.plot._scales import readable
from nearwood.plot._style import colour, marker


def scatter(ax: Axes, points: Floats, targets: Codes | Floats | None) -> None:
    """Draw the rows by their class codes or values, and say how many have no place because of a gap."""
    shown = complete(points)
    style: dict[str, Any] = {
        "s": float(np.clip(12000 / len(points), 14, 44)),
        "edgecolors": "white",
        "linewidths": 0.4,
        "zorder": 3,
    }
    if targets is None:
        ax.scatter(points[shown, 0], points[shown, 1], color="black", **style)
    elif targets.dtype.kind == "f":
        values, name = readable(np.asarray(targets, dtype=np.float64), "value")
        dots = ax.scatter(points[shown, 0], points[shown, 1], c=values[shown], cmap="viridis", **style)
        ax.figure.colorbar(dots, ax=ax, location="bottom", label=name, aspect=40)
    else:
        for code in np.unique(targets[shown]):
            own = points[shown & (targets == code)]
            # A rarer class lies higher, or the common one would bury it.
            height = {"zorder": style["zorder"] + (1 - len(own) / len(points))}
            ax.scatter(own[:, 0], own[:, 1], color=colour(code), marker=marker(code), **style | height)
    if not shown.all():
        note = f"not drawn, for gaps: {np.count_nonzero(~shown):,} of {len(points):,} rows"
        ax.text(0.99, 0.01, note, transform=ax.transAxes, ha="right", va="bottom", fontsize=8, zorder=6)


def class_handles(count: int) -> list[Artist]:
    return [Line2D([], [], linestyle="", color=colour(at), marker=marker(at)) for at in range(count)]
