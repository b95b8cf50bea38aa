"""`NeighborIndex.query` and `query_radius`."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import nearwood as nw
from api_support import column, every_algorithm, refused

# Rounding makes ties and duplicates.
X, Q = np.split(np.random.default_rng(0).uniform(-1.5, 1.5, size=(640, 2)).round(1), [600])
METRICS = ["euclidean", "sqeuclidean", "manhattan", "chebyshev", "minkowski", "cosine"]
METRICS += ["hamming", "jaccard", "mahalanobis", "haversine", "gower"]


@every_algorithm
@pytest.mark.parametrize("metric", METRICS)
def test_searches_list_pairwise_distances_by_distance_then_row(algorithm, metric):
    options = {"metric": metric, "p": 3 if metric == "minkowski" else None}
    full = nw.pairwise_distances(X, Q, **options).T
    order, ordered = full.argsort(axis=1, kind="stable"), np.sort(full, axis=1)
    index = nw.NeighborIndex(X, algorithm=algorithm, **options)

    distances, rows = index.query(Q, 7)
    assert_array_equal(rows, order[:, :7])
    assert_array_equal(distances, ordered[:, :7])

    radii = ordered[:, 6]
    distances, rows = index.query_radius(Q, radii)
    inside = ordered <= radii[:, None]
    assert [len(found) for found in rows] == inside.sum(axis=1).tolist()
    assert_array_equal(np.concatenate(rows), order[inside])
    assert_array_equal(np.concatenate(distances), ordered[inside])


@every_algorithm
def test_without_queries_each_row_is_left_out_but_not_its_duplicates(algorithm):
    index = nw.NeighborIndex(column([5, 5, 5, 9]), algorithm=algorithm)
    distances, rows = index.query(None, 1)
    assert (distances.tolist(), rows.tolist()) == ([[0], [0], [0], [4]], [[1], [0], [0], [0]])
    assert [found.tolist() for found in index.query_radius(None, 0)[1]] == [[1, 2], [0, 2], [0, 1], []]
    with refused():
        index.query(None, 4)


@every_algorithm
@pytest.mark.parametrize(("radius", "expected"), [(0, []), (np.nextafter(5, 0), [1]), (5, [1, 0]), (np.inf, [1, 0, 2])])
def test_a_radius_is_inclusive(algorithm, radius, expected):
    _, rows = nw.NeighborIndex([[3, 4], [1, 0], [9, 9]], algorithm=algorithm).query_radius([[0, 0]], radius)
    assert rows[0].tolist() == expected


def test_results_can_index_arrays():
    distances, rows = nw.NeighborIndex(X.astype(np.float32)).query(Q, np.int32(3))
    assert (distances.dtype, rows.dtype.kind) == (np.float64, "i")
    assert distances.shape == rows.shape == (len(Q), 3)


@pytest.mark.parametrize("algorithm", ["brute", "kd_tree", "box_tree"])
def test_the_chosen_algorithm_is_reported(algorithm):
    assert nw.NeighborIndex(X, algorithm=algorithm).algorithm_ == algorithm


@pytest.mark.parametrize(("shape", "expected"), [((50_000, 3), "kd_tree"), ((5000, 128), "brute")])
def test_auto_uses_a_tree_only_in_few_dimensions(shape, expected):
    assert nw.NeighborIndex(np.random.default_rng(0).normal(size=shape)).algorithm_ == expected


@pytest.mark.parametrize(("metric", "row"), [("jaccard", [1, 1]), ("gower", [1, np.nan]), ("cosine", [0, 0])])
def test_brute_force_stands_in_where_boxes_give_no_bound(metric, row):
    assert nw.NeighborIndex(np.vstack([X, row]), metric=metric, algorithm="kd_tree").algorithm_ == "brute"
