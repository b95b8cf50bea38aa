"""The contributions of many rows, with a line for each column."""

from collections.abc import Sequence

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, to_rgba
from matplotlib.lines import Line2D
from matplotlib.typing import ColorType

from nearwood._display import Feature, show_category
from nearwood._residuals import Floats
from nearwood.plot import _data, _style
from nearwood.plot._scales import in_plain_units

_RANKS = LinearSegmentedColormap.from_list("ranks", [_style.colour(0), _style.colour(3), _style.colour(1)])
_CATEGORY, _GAP = _style.colour(2), "#999999"
# A swarm spreads the points of each of this many bins across its line, to at most this part of a line on either side.
_BINS, _SPREAD = 80, 0.3
# A swarm's fullest bin gets the whole spread from this many points on.
_FULL_BIN = 8
# Its multiples fill an interval evenly, however many they are.
_GOLDEN_RATIO = (5**0.5 - 1) / 2
# Beyond this many rows an SVG file would grow large, so the points become a picture within it.
_MOST_VECTOR_ROWS = 500


def swarms(ax: Axes | None, features: Sequence[Feature], cells: Floats, values: Floats, output: str, top: int) -> Axes:
    """Draw a point for each row's value, in a colour that tells of its encoded cell."""
    values, axis_name = in_plain_units(values, f"contribution to {output}")
    order = _largest(np.abs(values).mean(axis=0), top)
    bounds = _data.limits(np.append(values[:, order], 0))
    ax = _lines(ax, features, order, axis_name, 0.46)
    for line, at in enumerate(order):
        if features[at].is_category:
            colours = np.tile(to_rgba(_CATEGORY), (len(cells), 1))
            _name_extremes(ax, features[at], cells[:, at], values[:, at], line)
        else:
            colours = _RANKS(_ranks(cells[:, at]))
        colours[np.isnan(cells[:, at])] = to_rgba(_GAP)
        heights = line + _offsets(values[:, at], bounds)
        ax.scatter(values[:, at], heights, 9, colours, linewidths=0, rasterized=len(cells) > _MOST_VECTOR_ROWS)
    ax.axvline(0, **_style.BASELINE | {"zorder": 0})
    ax.set_xlim(bounds)
    keys = _keys([features[at] for at in order], has_gaps=bool(np.isnan(cells[:, order]).any()))
    _style.legend(ax, [Line2D([], [], marker="o", linestyle="", color=own) for own in keys.values()], list(keys))
    return ax


def _keys(features: Sequence[Feature], *, has_gaps: bool) -> dict[str, ColorType]:
    """Return the colours that the swarms of these columns have, by their meanings."""
    keys: dict[str, ColorType] = {}
    if not all(feature.is_category for feature in features):
        keys |= {"high value": _RANKS(1.0), "middle": _RANKS(0.5), "low value": _RANKS(0.0)}
    if any(feature.is_category for feature in features):
        keys["a category"] = _CATEGORY
    if has_gaps:
        keys["missing"] = _GAP
    return keys


def class_bars(ax: Axes | None, features: Sequence[Feature], values: Floats, classes: Sequence[str], top: int) -> Axes:
    """Draw each column's mean absolute value, class on class. Classes too many for a colour each are drawn as one."""
    sizes = np.abs(values).mean(axis=0)
    order = _largest(sizes.sum(axis=1), top)
    ax = _lines(ax, features, order, "mean absolute contribution, summed over the classes", 0.3)
    is_divided = not _style.colours_repeat(len(classes))
    parts = sizes[order] if is_divided else sizes[order].sum(axis=1, keepdims=True)
    starts = parts.cumsum(axis=1) - parts
    bars = [
        ax.barh(range(len(order)), parts[:, at], left=starts[:, at], color=_style.colour(at))
        for at in range(parts.shape[1])
    ]
    ax.set_xlim(0, 1.05 * parts.sum(axis=1).max() or 1)
    if is_divided:
        handles: list[Artist] = [own[0] for own in bars]
        _style.legend(ax, handles, classes)
    return ax


def _largest(sizes: Floats, top: int) -> list[int]:
    """Return the columns to draw, which are those that contribute, or else the first."""
    return [int(at) for at in np.argsort(-sizes, kind="stable")[:top] if sizes[at]] or [0]


def _lines(ax: Axes | None, features: Sequence[Feature], order: list[int], axis_name: str, inches: float) -> Axes:
    """Return axes with a named line, of this height, for each column in `order`."""
    ax = _style.axes(ax, 8, max(1.1 + inches * len(order), 2))
    ax.set_yticks(range(len(order)), _style.distinct([features[at].title for at in order]), **_style.LITERAL)
    ax.set_ylim(len(order) - 0.4, -0.7)
    note = "" if len(order) == len(features) else f"\n(the largest {len(order):,} of {len(features):,} columns)"
    ax.set_xlabel(axis_name + note, **_style.LITERAL)
    return ax


def _ranks(cells: Floats) -> Floats:
    """Return each cell's middle rank, from 0 for the least to 1 for the greatest. Those of gaps mean nothing."""
    present = np.sort(cells[~np.isnan(cells)])
    if not len(present) or present[0] == present[-1]:
        return np.full(len(cells), 0.5)
    ranks = np.searchsorted(present, cells, "left") + np.searchsorted(present, cells, "right")
    least, greatest = ranks[np.nanargmin(cells)], ranks[np.nanargmax(cells)]
    return np.asarray((ranks - least) / (greatest - least))


def _offsets(values: Floats, bounds: tuple[float, float]) -> Floats:
    """Return heights that make a swarm thicker where its values are denser."""
    bins = ((values - bounds[0]) / (bounds[1] - bounds[0]) * _BINS).astype(np.intp)
    counts = np.bincount(bins)
    thickness = np.sqrt((counts[bins] - 1) / max(counts.max(), _FULL_BIN))
    turns = np.argsort(np.argsort(bins, kind="stable"))
    return np.asarray(_SPREAD * thickness * (2 * (turns * _GOLDEN_RATIO % 1) - 1))


def _name_extremes(ax: Axes, feature: Feature, cells: Floats, values: Floats, line: int) -> None:
    """Name the categories with the lowest and the highest mean value, each above that value."""
    is_known = cells >= 0
    codes, groups = np.unique(cells[is_known].astype(np.intp), return_inverse=True)
    means = np.bincount(groups, values[is_known]) / np.bincount(groups)
    if len(codes) < 2 or means.min() == means.max():
        return
    for at, gap in [(means.argmin(), -2), (means.argmax(), 2)]:
        name = _style.short(show_category(feature.categories[codes[at]]), 20)
        _style.write_beside(ax, name, (means[at], line - _SPREAD), gap, va="bottom", fontsize=7)
