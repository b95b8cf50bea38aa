"""The cells in which each row is the nearest."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from scipy.spatial import Voronoi

from nearwood._input.alignment import check_alignment
from nearwood._input.containers import read_table
from nearwood.plot import _columns, _data, _style
from nearwood.plot._points import class_handles, scatter


def voronoi(X: Any, y: Any = None, *, columns: Sequence[str | int] | None = None, ax: Axes | None = None) -> Axes:
    """Draw each row's 1-NN cell, by unscaled Euclidean distance on two number columns, shaded by its class."""
    check_alignment(X, y, "y")
    table = read_table(X)
    titles = _columns.titles_of(table)
    pair = _columns.two_columns(titles, columns)
    points = _columns.points_of(table, _columns.inferred(table, pair), pair)
    classes, codes = ([], None) if y is None else _data.class_codes(y, table.rows)
    shown = _data.complete(points)
    sites, site_of = np.unique(points[shown], axis=0, return_inverse=True)
    bounds = np.array([_data.limits(sites[:, 0]), _data.limits(sites[:, 1])])

    names = _style.distinct(classes)
    ax = _style.axes_with_legend(ax, names)
    fills: Any = "none"
    if codes is not None:
        votes = np.zeros((len(sites), len(classes)))
        np.add.at(votes, (site_of.ravel(), codes[shown]), 1)
        # As in the vote, identical rows that tie go to the class with more rows.
        winners = (votes + votes.sum(axis=0) / (len(points) + 1)).argmax(axis=1)
        fills = [_style.tint(code) for code in winners]
        _style.legend(ax, class_handles(len(classes)), names)
    ax.add_collection(PolyCollection(_cells(sites, bounds), facecolors=fills, edgecolors="#666666", linewidths=0.5))
    scatter(ax, points, codes)
    ax.set(xlim=bounds[0], ylim=bounds[1])
    # Borders look like bisectors only at equal scales, but very unequal ranges would leave a sliver.
    spans = np.ptp(bounds, axis=1)
    if spans.max() < 3 * spans.min():
        ax.set_aspect("equal")
    _style.name_axes(ax, titles[pair[0]], titles[pair[1]])
    return ax


def _cells(sites: _data.Floats, bounds: _data.Floats) -> list[_data.Floats]:
    centre, unit = bounds.mean(axis=1), np.ptp(bounds, axis=1).max()
    # Four sites too far away to own any of the view close every cell, even for one row or rows on a line.
    far = [[-4, -4], [-4, 4], [4, -4], [4, 4]]
    diagram = Voronoi(np.vstack([(sites - centre) / unit, far]))
    return [diagram.vertices[diagram.regions[at]] * unit + centre for at in diagram.point_region[: len(sites)]]
