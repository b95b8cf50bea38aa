"""The class that a model gives to each point of a plane."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import narwhals.stable.v2 as narwhals
import numpy as np
from matplotlib.axes import Axes
from numpy.typing import NDArray
from scipy.ndimage import distance_transform_edt
from sklearn.utils.validation import check_is_fitted

from nearwood._input.containers import Table, read_table
from nearwood._input.frames import as_frame
from nearwood._input.plain import plain_labels
from nearwood.estimators._tasks import Classifier
from nearwood.evaluation.models import predicts_values
from nearwood.plot import _data, _style
from nearwood.plot._points import class_handles, scatter

_PIXELS = 300


def decision_regions(
    model: Any, X: Any, y: Any = None, *, columns: Sequence[str | int] | None = None, ax: Axes | None = None
) -> Axes:
    """Shade the plane of two number columns by any fitted classifier's prediction, under the rows of `X`.

    `columns` picks two of a wider table. If the model needs the others, each is held at its median or commonest value.
    """
    if hasattr(model, "fit"):
        check_is_fitted(model)
    if predicts_values(model):
        raise TypeError(f"decision_regions needs a classifier, but this {type(model).__name__} predicts numbers")
    if not (hasattr(model, "predict") and hasattr(model, "classes_")):
        raise TypeError(f"model must be a fitted classifier, not {type(model).__name__}")
    table = read_table(X)
    titles = _data.titles_of(table)
    pair = _data.two_columns(titles, columns)
    points = _data.points_of(table, pair)
    classes, codes = plain_labels(model.classes_), None
    if y is not None:
        classes, codes = _data.class_codes(y, table.rows, classes)

    across, up = _data.limits(points[:, 0]), _data.limits(points[:, 1])
    xs, ys = (low + (np.arange(_PIXELS) + 0.5) / _PIXELS * (high - low) for low, high in (across, up))
    plane = dict(zip(pair, (values.ravel() for values in np.meshgrid(xs, ys)), strict=True))
    needed = _needed_columns(model, table, pair)
    grid = {titles[at]: plane[at] if at in plane else _typical(table, at) for at in needed}
    predicted = model.predict(_as_input(model, grid, X, has_names=table.names is not None))
    regions = _data.class_codes(predicted, _PIXELS**2, classes)[1].reshape(_PIXELS, _PIXELS)

    names = _style.distinct(classes)
    ax = _style.axes_with_legend(ax, names)
    tints = np.array([_style.tint(at) for at in range(len(classes))])
    ax.imshow(tints[regions], extent=(*across, *up), origin="lower", aspect="auto", interpolation="nearest")
    for code in np.unique(regions):
        inside = regions == code
        if not inside.all():
            ax.contour(xs, ys, inside, levels=[0.5], colors="#666666", linewidths=0.5)
        if codes is None or _style.colours_repeat(len(classes)):
            _name_region(ax, xs, ys, inside, _style.short(classes[code], 16))
    scatter(ax, points, codes)
    ax.set(xlim=across, ylim=up)
    _style.name_axes(ax, titles[pair[0]], titles[pair[1]])
    if len(needed) > 2:
        ax.set_title("other columns at their median or commonest value", fontsize=9)
    _style.legend(ax, class_handles(len(classes)), names)
    return ax


def _needed_columns(model: Any, table: Table, pair: list[int]) -> list[int]:
    """Return the positions in the table of the model's columns, in the model's order."""
    if table.names and hasattr(model, "feature_names_in_"):
        if absent := [name for name in model.feature_names_in_ if name not in table.names]:
            raise ValueError(f"X lacks the model's column {absent[0]!r}")
        needed = [table.names.index(name) for name in model.feature_names_in_]
        if unused := [table.names[at] for at in pair if at not in needed]:
            raise ValueError(f"the model was not fitted on column {unused[0]!r}")
        return needed
    width = getattr(model, "n_features_in_", table.width)
    if width not in (2, table.width):
        raise ValueError(f"the model was fitted on {width} columns, but X has {table.width}")
    return list(range(table.width)) if width == table.width else pair


def _typical(table: Table, at: int) -> NDArray[Any]:
    """Return a column that holds one typical value. It is one that occurs, since a number may be a category's code."""
    column = _data.column_at(table, at)
    numbers = _data.as_numbers(column._replace(is_time=False))
    value: Any
    if numbers is None:
        counts = Counter(cell for cell in column.cells() if cell is not None)
        return np.full(_PIXELS**2, max(counts, key=counts.__getitem__, default=None), dtype=object)
    present = np.sort(numbers[~np.isnan(numbers)])
    value = present[len(present) // 2] if len(present) else np.nan
    if column.is_time and len(present):
        value = np.datetime64(round(value * 1e6), "us")
    return np.full(_PIXELS**2, value)


def _as_input(model: Any, grid: dict[str, NDArray[Any]], X: Any, *, has_names: bool) -> Any:
    """Return the grid in the form that the model was fitted on, so that it neither warns nor refuses."""
    if isinstance(model, Classifier) and has_names:
        return grid
    if hasattr(model, "feature_names_in_") and (frame := as_frame(X)) is not None:
        cells = {name: values.tolist() if values.dtype == object else values for name, values in grid.items()}
        return narwhals.from_dict(cells, backend=frame.implementation).to_native()
    return np.column_stack(list(grid.values()))


def _name_region(ax: Axes, xs: _data.Floats, ys: _data.Floats, inside: NDArray[np.bool_], name: str) -> None:
    """Write a name at the point farthest from the region's edge, unless the region is a sliver."""
    room = distance_transform_edt(np.pad(inside, 1))[1:-1, 1:-1]
    row, column = divmod(int(room.argmax()), len(xs))
    if room[row, column] >= max(4, 1.5 * len(name)):
        box = {"boxstyle": "round,pad=0.15", "facecolor": "white", "edgecolor": "none", "alpha": 0.8}
        ax.text(xs[column], ys[row], name, ha="center", va="center", size=9, bbox=box, zorder=4, **_style.LITERAL)
