"""A sharded index answers, and fails, as one index does."""

import dask.array as da
import numpy as np
import pandas as pd
import pytest

import nearwood as nw
from api_support import STREAMS
from nearwood.dask import ShardedIndex

# Empty blocks, blocks smaller than k, and enough of them for a merge of two levels.
SIZES = (0, 1, 2, 20, 0, 3, 1, 1, 9, 5, 4, 14)
METRICS = ["euclidean", "sqeuclidean", "manhattan", "chebyshev", "cosine", "hamming", "jaccard", "gower", "mahalanobis"]


def grid(rows=60, width=3):
    return np.random.default_rng(rows).integers(0, 4, (rows, width)) * 0.1


def normal(rows=60, width=3):
    return np.random.default_rng(rows).normal(size=(rows, width))


def blocks(X):
    return da.from_array(X, chunks=(SIZES if len(X) == 60 else 2, 2), asarray=False)


def assert_same(X, Q, ks=(1, 7), array=None, **options):
    single, sharded = nw.NeighborIndex(X, **options), ShardedIndex(blocks(X) if array is None else array, **options)
    for k in ks:
        for actual, expected in zip(sharded.query(Q, k), single.query(Q, k), strict=True):
            np.testing.assert_array_equal(actual, expected, strict=True)


def assert_same_error(X, Q=None, k=1, **options):
    with pytest.raises(ValueError, match=r".") as single:
        nw.NeighborIndex(X, **options).query(Q, k)
    with pytest.raises(ValueError, match=r".") as sharded:
        ShardedIndex(blocks(X), **options).query(None if Q is None else blocks(Q), k)
    assert str(sharded.value) == str(single.value)


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.int64, bool])
def test_every_metric_with_ties(metric, dtype):
    X, Q = ((rows * 13).astype(dtype) for rows in (grid(), grid(9)))
    assert_same(X, Q, (7, 60), metric=metric)


@pytest.mark.parametrize("algorithm", ["brute", "kd_tree", "box_tree"])
@pytest.mark.parametrize(
    "options", [{"p": 3}, {"metric": "haversine"}, {"metric_params": {"w": [0.3, 2]}}, {"metric": "mah"}], ids=str
)
def test_options(options, algorithm):
    assert_same(normal(60, 2) / 4, normal(9, 2) / 4, algorithm=algorithm, **options)  # within haversine's limits


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "gower"])
def test_stored_rows_leave_themselves_out(metric):
    X = grid(60, 2)
    assert_same(X, None, (1, 59), metric=metric)


@pytest.mark.parametrize("is_masked", [False, True])
def test_gower_with_gaps(is_masked):
    X, Q = normal(60, 6), normal(9, 6) * 3
    X[X > 1], Q[Q > 3] = np.nan, np.nan
    X[:23, 0], X[:, 1], X[:, 2], X[40], Q[0] = np.nan, np.nan, 5.0, np.nan, np.nan
    if is_masked:
        X = np.ma.array(np.nan_to_num(X, nan=99), mask=np.isnan(X))
    options = {"metric": "gower", "metric_params": {"w": [0.1, 0.7, 0.3, 1.9, 0, 0.2]}}
    assert_same(X, Q, (3, 60), **options)
    assert_same(X, None, (3,), **options)


@pytest.mark.parametrize("scale", [1e-140, 1.0, 1e140])
def test_the_covariance_is_summed_exactly(scale):
    X = (normal() * 10.0 ** np.random.default_rng(1).integers(-8, 8, (60, 3)) + [1e9, 0, -3]) * scale
    assert_same(X, X[:9], metric="mahalanobis")


def test_unknown_chunk_sizes_stay_unknown():
    X = normal()
    array = blocks(X)[da.from_array(X[:, 0] > 0, chunks=(SIZES,))]
    assert_same(X[X[:, 0] > 0], normal(9), array=array, metric="gower")
    assert np.isnan(array.shape[0])


def test_queries_of_any_kind():
    X, Q = normal(), normal(5)
    for table in (Q.tolist(), pd.DataFrame(Q), dict(zip("abc", Q.T, strict=True)), Q[:0]):
        assert_same(X, table, (4,))
    index = ShardedIndex(blocks(X))
    np.testing.assert_array_equal(index.query(blocks(Q), 4), index.query(Q, 4))
    assert index.query(blocks(Q)[:0], 4)[1].shape == (0, 4)


def test_queries_that_can_be_read_once_reach_every_shard():
    points = np.arange(12.0).reshape(6, 2)
    reader = STREAMS["reader"]({"x": [0.0, 10.0], "y": [1.0, 11.0]})
    assert ShardedIndex(da.from_array(points, chunks=(2, 2))).query(reader)[1].tolist() == [[0], [5]]


def test_an_overflow_counts_only_if_it_would_be_reported():
    X = normal()
    X[24, 1] = 1e200
    assert_same(X, normal(5), (3, 59))
    assert_same_error(X, normal(5), 60)
    assert_same_error(normal(1), np.vstack([normal(3), X[24]]))


@pytest.mark.parametrize("metric", ["euclidean", "gower", "mahalanobis"])
def test_errors_name_global_rows(metric):
    X = normal()
    X[50, 2] = np.inf
    assert_same_error(X, metric=metric)
    assert_same_error(normal(), X, metric=metric)


def test_other_errors_are_those_of_one_index():
    X = normal()
    assert_same_error(X, X, 61, metric="gower")
    assert_same_error(X, None, 60)
    assert_same_error(X, X, 0)
    assert_same_error(X, X[:, :2])
    assert_same_error(X[:0])
    assert_same_error(X, metric="nearest")
    assert_same_error(X, algorithm="ball_tree")
    for rows in (X[:1], X[:1] > 0, X * [1, 0, 1], X * [1, 1e200, 1]):
        assert_same_error(rows, metric="mahalanobis")
    for constant in (0.1, 1e308):
        assert_same_error(np.column_stack([X[:, 0], X[:, 0], np.full(len(X), constant)]), metric="mahalanobis")
    constant_and_gap = X * [0, 1, 1]
    constant_and_gap[-1, 2] = np.nan
    assert_same_error(constant_and_gap, metric="mahalanobis")


@pytest.mark.parametrize("huge", [normal()[:, 1] * 1e200, 1e308 + normal()[:, 1] * 1e306], ids=["squares", "sum"])
def test_a_covariance_that_overflows_names_its_column(huge):
    X = normal()
    X[:, 1] = huge
    for index, rows in [(nw.NeighborIndex, X), (ShardedIndex, blocks(X))]:
        with pytest.raises(nw.InputError, match="the covariance of column 1 overflows") as raised:
            index(rows, metric="mahalanobis")
        assert raised.value.column == 1


def test_only_dask_arrays_of_numbers_are_stored():
    with pytest.raises(TypeError, match="Dask array"):
        ShardedIndex(normal())
    with pytest.raises(TypeError, match="real numbers or booleans"):
        ShardedIndex(blocks(normal().astype(str)))
