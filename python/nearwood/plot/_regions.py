"""The class that a model gives to each point of a plane."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import NDArray
from scipy.ndimage import distance_transform_edt
from sklearn.utils.validation import check_is_fitted

from nearwood._input.alignment import check_alignment
from nearwood._input.plain import plain_labels
from nearwood.evaluation.models import predicts_values
from nearwood.plot import _data, _style
from nearwood.plot._caption import state_decision
from nearwood.plot._points import class_handles, scatter
from nearwood.plot._slices import slice_of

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
    check_alignment(X, y, "y")
    plane = slice_of(model, X, columns)
    points, classes, codes = plane.points, plain_labels(model.classes_), None
    if y is not None:
        classes, codes = _data.class_codes(y, len(points), classes)

    across, up = _data.limits(points[:, 0]), _data.limits(points[:, 1])
    xs, ys = (low + (np.arange(_PIXELS) + 0.5) / _PIXELS * (high - low) for low, high in (across, up))
    predicted = model.predict(plane.table(*(values.ravel() for values in np.meshgrid(xs, ys))))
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
    _style.name_axes(ax, *plane.titles)
    if plane.holds_others:
        ax.set_title("other columns at their median or commonest value", fontsize=9)
    state_decision(ax, model)
    _style.legend(ax, class_handles(len(classes)), names)
    return ax


def _name_region(ax: Axes, xs: _data.Floats, ys: _data.Floats, inside: NDArray[np.bool_], name: str) -> None:
    """Write a name at the point farthest from the region's edge, unless the region is a sliver."""
    room = distance_transform_edt(np.pad(inside, 1))[1:-1, 1:-1]
    row, column = divmod(int(room.argmax()), len(xs))
    if room[row, column] >= max(4, 1.5 * len(name)):
        box = {"boxstyle": "round,pad=0.15", "facecolor": "white", "edgecolor": "none", "alpha": 0.8}
        ax.text(xs[column], ys[row], name, ha="center", va="center", size=9, bbox=box, zorder=4, **_style.LITERAL)
