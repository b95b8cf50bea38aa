"""A query among its nearest training rows."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from scipy import sparse

from nearwood import _core
from nearwood._display import features_of
from nearwood._input.alignment import check_alignment
from nearwood._input.containers import read_row
from nearwood._input.plain import plain_labels
from nearwood._input.sparse import SparseRows
from nearwood._input.targets import target_values
from nearwood._options.checks import jobs
from nearwood._options.metrics import MINKOWSKI_FAMILY
from nearwood.estimators.knn import KNNClassifier, KNNRegressor
from nearwood.plot import _columns, _data, _style
from nearwood.plot._caption import state_decision
from nearwood.plot._points import class_handles, scatter
from nearwood.plot._scales import show_among

_MOST_ELONGATED = 6
# Under the others, the length of a step along a column depends on the whole row, or on nothing.
_MEASURES_STEPS = (*MINKOWSKI_FAMILY, "seuclidean", "mahalanobis", "haversine", "gower")


def neighbors(
    model: KNNClassifier | KNNRegressor,
    X: Any,
    y: Any,
    query: Any,
    *,
    columns: Sequence[str | int] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the training table `X`, one `query` row, and a line to each of its k nearest rows.

    A regressor's rows are shaded by their values.
    `columns` picks two number columns of a wider table to draw. The search uses them all.
    """
    core = _data.fitted(model, KNNClassifier, KNNRegressor)._fitted()
    schema = _columns.dense_schema(core.schema)
    features = features_of(schema)
    pair = _columns.two_columns([f.title for f in features], columns, [f.position for f in features if f.is_read])
    check_alignment(X, y, "y")
    points = _columns.points_of(X, schema, pair)
    row = read_row(query, core.schema)
    [spot] = _columns.cells_of(row, schema, pair)
    if not np.isfinite(spot).all():
        raise ValueError("the query has a gap in a column to draw")
    classes, targets, answer = _targets(model, y, len(points), core.predict(row, jobs(model.n_jobs))[0])
    nearest = _core.knn_neighbors(core, row, None, jobs(model.n_jobs))[1][0]
    if nearest.max() >= len(points):
        raise ValueError(f"X must be the training table, but it has no row {nearest.max()}")
    cells, stored_targets, _, numbers = core.stored()
    # Rows of weight 0 are not stored, and the others keep their numbers.
    own = _taken(cells, nearest if numbers is None else np.searchsorted(numbers, nearest))
    shown = _data.complete(points[nearest])
    # The tolerance lets a float32 copy of the table pass.
    if (others := shown & ~np.isclose(own[:, pair], points[nearest], rtol=1e-6, atol=0).all(axis=1)).any():
        raise ValueError(f"X must be the training table, in its order, but row {nearest[others][0]} differs")

    names = [*_style.distinct(classes), f"{len(nearest)} nearest", f"query: {answer}"]
    ax = _style.axes_with_legend(ax, names)
    scatter(ax, points, targets)
    ends = points[nearest[shown]]
    ax.add_collection(LineCollection([[spot, end] for end in ends], colors="black", linewidths=0.8, zorder=2))
    rings = ax.plot(ends[:, 0], ends[:, 1], "o", color="black", fillstyle="none", markersize=11, zorder=4)
    star = ax.plot(spot[0], spot[1], "*", color="black", markeredgecolor="white", markersize=16, zorder=5)
    if shown.any():
        steps = np.array([np.ptp(_data.limits(values)) for values in np.vstack([points, spot]).T]) / 10
        _set_aspect(ax, _lengths(model, own[shown][0], nearest[shown][0], len(stored_targets), pair, steps), steps)
    _style.name_axes(ax, features[pair[0]].title, features[pair[1]].title)
    state_decision(ax, model)
    _style.legend(ax, [*class_handles(len(classes)), *rings, *star], names)
    return ax


def _taken(cells: _data.Floats | SparseRows, rows: Any) -> _data.Floats:
    if not isinstance(cells, SparseRows):
        return np.asarray(cells[rows])
    matrix = sparse.csr_array((cells.values, cells.columns, cells.starts), (len(cells.starts) - 1, cells.width))
    return np.asarray(matrix[rows].toarray())


def _targets(
    model: KNNClassifier | KNNRegressor, y: Any, rows: int, prediction: Any
) -> tuple[list[Any], _data.Codes | _data.Floats, str]:
    """Return the classes, each row's code or value, and the prediction in words."""
    if isinstance(model, KNNRegressor):
        values = target_values(y)
        _data.check_rows(rows, len(values))
        return [], values, show_among(float(prediction), values)
    classes, codes = _data.class_codes(y, rows, plain_labels(model.classes_))
    return classes, codes, _style.short(classes[prediction])


def _lengths(
    model: KNNClassifier | KNNRegressor,
    cells: _data.Floats,
    number: int,
    rows: int,
    pair: list[int],
    steps: _data.Floats,
) -> _data.Floats:
    """Return how far a step along each drawn column leads from one training row, or zeros if steps have no length.

    Asking the model covers every scale, weight and metric, without a second copy of their formulas.
    """
    core, lengths = model._fitted(), np.zeros(2)
    metric = _core.knn_options(core).preparation.metric.name
    if metric not in _MEASURES_STEPS:
        return lengths
    features = features_of(_columns.dense_schema(core.schema))
    values = [_columns.decoded(feature, cell) for feature, cell in zip(features, cells.tolist(), strict=True)]
    for axis, at in enumerate(pair):
        # Both ways, since ranks stop at the ends of a column.
        for step in (-steps[axis], steps[axis]):
            row = read_row([*values[:at], float(cells[at] + step), *values[at + 1 :]], core.schema)
            distances, numbers = _core.knn_neighbors(core, row, rows, jobs(model.n_jobs))
            distance = distances[numbers == number].item()
            lengths[axis] += (distance**0.5 if metric == "sqeuclidean" else distance) / 2
    return lengths


def _set_aspect(ax: Axes, lengths: _data.Floats, steps: _data.Floats) -> None:
    """Make equal distances look equal, unless that would leave a sliver."""
    if lengths.max() < _MOST_ELONGATED * lengths.min():
        across, up = lengths / steps
        ax.set_aspect(up / across)
    else:
        ax.set_title("not to the scale of the model's distance", fontsize=9)
