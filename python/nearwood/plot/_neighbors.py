"""A query among its nearest training rows."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from nearwood._display import features_of
from nearwood._input import read_row
from nearwood._options import jobs
from nearwood.classifiers.knn import KNNClassifier
from nearwood.plot import _data, _style
from nearwood.plot._points import class_handles, scatter


def neighbors(
    model: KNNClassifier,
    X: Any,
    y: Any,
    query: Any,
    *,
    columns: Sequence[str | int] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the training table `X`, one `query` row, and a line to each of its k nearest rows.

    `columns` picks two number columns of a wider table to draw. The search uses them all.
    """
    core = _data.fitted(model, KNNClassifier)._fitted()
    features = features_of(core.schema)
    pair = _data.two_columns([feature.title for feature in features], columns)
    points = _data.model_points(model, X, pair)
    classes, codes = _data.class_codes(y, len(points), model.classes_.tolist())
    row = read_row(query, core.schema)
    spot = core.schema.encode(row)[0][0, pair]
    if not np.isfinite(spot).all():
        raise ValueError("the query has a gap in a column to draw")
    nearest = core.kneighbors(row, core.n_neighbors, jobs(model.n_jobs))[1][0]
    if nearest.max() >= len(points):
        raise ValueError(f"X must be the training table, but it has no row {nearest.max()}")
    winner = classes[core.predict(row, jobs(model.n_jobs))[0]]

    names = [*_style.distinct(classes), f"{len(nearest)} nearest", f"query: {_style.short(winner)}"]
    ax = _style.axes_with_legend(ax, names)
    scatter(ax, points, codes)
    ends = points[nearest][_data.complete(points[nearest])]
    ax.add_collection(LineCollection([[spot, end] for end in ends], colors="black", linewidths=0.8, zorder=2))
    rings = ax.plot(ends[:, 0], ends[:, 1], "o", color="black", fillstyle="none", markersize=11, zorder=4)
    star = ax.plot(spot[0], spot[1], "*", color="black", markeredgecolor="white", markersize=16, zorder=5)
    _style.name_axes(ax, features[pair[0]].title, features[pair[1]].title)
    _style.legend(ax, [*class_handles(len(classes)), *rings, *star], names)
    return ax
