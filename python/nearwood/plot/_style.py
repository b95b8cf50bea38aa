"""The colours, markers and text that all plots share."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path
from matplotlib.ticker import NullFormatter
from matplotlib.transforms import ScaledTranslation

from nearwood._display import show_label
from nearwood._residuals import Floats

# Okabe and Ito's palette. Its length shares no factor with that of the markers, so 77 classes get a pair of their own.
_COLOURS = ["#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#555555"]
_MARKERS = "os^DvPX*<>p"
_LEGEND_ROWS = 26
_LONGEST_NAME = 32
# A curve within this part of its axis looks flat.
_FLAT_PART = 0.1

LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}
"""The text properties that keep `$` and `\\` as they are."""
BASELINE: dict[str, Any] = {"color": "grey", "linestyle": ":", "linewidth": 1, "zorder": 1}
"""The properties of a line that a curve is to be judged against."""


def colour(at: int) -> str:
    return _COLOURS[at % len(_COLOURS)]


def tint(at: int) -> tuple[float, float, float]:
    red, green, blue = (0.7 + 0.3 * part for part in to_rgb(colour(at)))
    return red, green, blue


def marker(at: int) -> str:
    return _MARKERS[at % len(_MARKERS)]


def colours_repeat(count: int) -> bool:
    return count > len(_COLOURS)


def short(value: Any, limit: int = _LONGEST_NAME) -> str:
    """Return a name without its middle if it is long, since names tend to differ at their ends."""
    text, tail = show_label(value), (limit - 1) // 2
    return text if len(text) <= limit else f"{text[: limit - 1 - tail]}…{text[-tail:]}"


def distinct(values: Sequence[Any], limit: int = _LONGEST_NAME) -> list[str]:
    """Return short names, but whole ones where shortening would make two alike."""
    names = [short(value, limit) for value in values]
    uses = Counter(names)
    return [name if uses[name] == 1 else show_label(value) for name, value in zip(names, values, strict=True)]


def text_width(text: str, size: float) -> float:
    """Return the widest line's width in points."""
    font = FontProperties(size=size)
    return max(text_to_path.get_text_width_height_descent(line, font, ismath=False)[0] for line in text.split("\n"))


def axes(ax: Axes | None, width: float = 6.4, height: float = 4.8) -> Axes:
    """Return `ax`, or the axes of a new figure of this many inches."""
    if ax is None:
        from matplotlib import pyplot  # Servers that bring their own axes must not get a GUI backend.

        return pyplot.figure(figsize=(width, height), layout="compressed").add_subplot()
    if not isinstance(ax, Axes):
        raise TypeError(f"ax must be one matplotlib Axes, not {type(ax).__name__}")
    return ax


def axes_with_legend(ax: Axes | None, names: Sequence[str], gap: float = 0) -> Axes:
    """Return `ax`, or new axes with room for a legend of these names, `gap` points beside them."""
    column = max((text_width(name, 9) for name in names), default=0) / 72 + 0.7
    return axes(ax, 5.6 + gap / 72 + column * math.ceil(len(names) / _LEGEND_ROWS), 4.6 if len(names) < 19 else 5.8)


def fit_shares(ax: Axes, shares: Floats, typical: float) -> None:
    """End the y-axis where the shares do. It is logarithmic where the `typical` one would be pressed against 0."""
    shown = shares[shares > 0]
    top = min(1.0, 1.1 * shown.max()) if len(shown) else 1.0
    if not 0 < typical < _FLAT_PART * top:
        ax.set_ylim(-0.02 * top, 1.02 * top)
        return
    ax.set_yscale("log", nonpositive="mask")
    ax.set_ylim(shown.min() / 1.5, 1.2 * top)
    ax.yaxis.set(major_formatter="{x:g}", minor_formatter=NullFormatter())


def size_in_points(ax: Axes) -> tuple[float, float]:
    return ax.bbox.width * 72 / ax.figure.dpi, ax.bbox.height * 72 / ax.figure.dpi


def name_axes(ax: Axes, x: str, y: str) -> None:
    ax.set_xlabel(short(x, 60), **LITERAL)
    ax.set_ylabel(short(y, 50), **LITERAL)


def write_beside(ax: Axes, text: str, point: tuple[float, float], gap: float, **properties: Any) -> None:
    """Write text `gap` points to the right of a point, or for a negative gap to its left."""
    side = "left" if gap > 0 else "right"
    ax.annotate(text, point, (gap, 0), textcoords="offset points", ha=side, **properties, **LITERAL)


def legend(ax: Axes, handles: Sequence[Artist], names: Sequence[str], gap: float = 0) -> None:
    """Put a legend `gap` points beside the axes, where it hides nothing."""
    # Matplotlib drops a name that starts with an underscore, so the names go in afterwards.
    box = ax.legend(
        handles,
        ["?"] * len(names),
        loc="upper left",
        bbox_to_anchor=(1.01, 1),
        bbox_transform=ax.transAxes + ScaledTranslation(gap / 72, 0, ax.figure.dpi_scale_trans),
        borderaxespad=0,
        frameon=False,
        fontsize=9,
        labelspacing=0.4,
        ncols=math.ceil(len(names) / _LEGEND_ROWS),
    )
    for text, name in zip(box.get_texts(), names, strict=True):
        text.set(text=name, **LITERAL)
