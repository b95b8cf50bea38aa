"""`pairwise_distances`, against SciPy, scikit-learn and values worked out by hand."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.metrics.pairwise import haversine_distances

import nearwood as nw
from api_support import column, refused

A, B = np.split(np.random.default_rng(0).normal(size=(70, 5)), [41])
WEIGHTS = [0.5, 2, 0, 1, 3]
METRICS = [
    ("euclidean", {}),
    ("sqeuclidean", {}),
    ("cityblock", {}),
    ("chebyshev", {}),
    ("cosine", {}),
    *[("minkowski", {"p": p}) for p in [0.5, 1, 1.5, 2, 3, np.inf]],
]


@pytest.mark.parametrize(("metric", "options"), METRICS)
@pytest.mark.parametrize("params", [{}, {"w": WEIGHTS}], ids=["plain", "weighted"])
def test_real_metrics_agree_with_scipy(metric, options, params):
    actual = nw.pairwise_distances(A, B, metric=metric, metric_params=params, **options)
    assert actual.dtype == np.float64
    assert_allclose(actual, cdist(A, B, metric, **options, **params), rtol=1e-12)


@pytest.mark.parametrize("metric", ["hamming", "jaccard"])
@pytest.mark.parametrize("params", [{}, {"w": WEIGHTS}], ids=["plain", "weighted"])
@pytest.mark.parametrize("dtype", [bool, float])
def test_binary_metrics_agree_with_scipy(metric, params, dtype):
    a, b = A > 0.5, B > 0.5
    actual = nw.pairwise_distances(a.astype(dtype), b.astype(dtype), metric=metric, metric_params=params)
    assert_allclose(actual, cdist(a, b, metric, **params), rtol=1e-15)


@pytest.mark.parametrize(
    ("params", "V"),
    [(None, np.cov(A.T)), ({"V": np.cov(B.T)}, np.cov(B.T)), ({"VI": np.linalg.inv(np.cov(B.T))}, np.cov(B.T))],
    ids=["from-A-alone", "V", "VI"],
)
def test_mahalanobis_agrees_with_scipy(params, V):
    actual = nw.pairwise_distances(A, B, metric="mahalanobis", metric_params=params)
    assert_allclose(actual, cdist(A, B, "mahalanobis", VI=np.linalg.inv(V)), rtol=1e-12)


def test_haversine_agrees_with_scikit_learn():
    a, b = A[:, :2] / 2, B[:, :2] / 2
    assert_allclose(nw.pairwise_distances(a, b, metric="haversine"), haversine_distances(a, b), rtol=1e-12)


@pytest.mark.parametrize(
    ("metric", "aliases"),
    [
        ("euclidean", ["l2", "euclid", "eu", "e", "minkowski"]),
        ("sqeuclidean", ["sqe", "sqeuclid"]),
        ("manhattan", ["l1", "cityblock", "cblock", "cb", "c"]),
        ("chebyshev", ["infinity", "chebychev", "cheby", "cheb", "ch"]),
        ("hamming", ["matching", "hamm", "ha", "h"]),
        ("jaccard", ["jacc", "ja", "j"]),
        ("cosine", ["cos"]),
        ("mahalanobis", ["mahal", "mah"]),
    ],
)
def test_aliases(metric, aliases):
    X = A.round()
    for alias in aliases:
        assert_array_equal(nw.pairwise_distances(X, metric=alias), nw.pairwise_distances(X, metric=metric))


@pytest.mark.parametrize(("p", "metric"), [(1, "manhattan"), (2, "euclidean"), (np.inf, "chebyshev")])
def test_p_alone_selects_minkowski(p, metric):
    assert_array_equal(nw.pairwise_distances(A, p=p), nw.pairwise_distances(A, metric=metric))


def test_other_metrics_take_no_notice_of_p():
    assert_array_equal(nw.pairwise_distances(A, metric="manhattan", p=3), nw.pairwise_distances(A, metric="manhattan"))


@pytest.mark.parametrize(("metric", "options"), [entry for entry in METRICS if entry[0] != "cosine"])
def test_categories_cost_what_one_hot_columns_would(metric, options):
    codes = np.arange(len(A)) % 3
    mixed = {"x": A[:, 0], "colour": np.array(["red", "green", "blue"])[codes]}
    one_hot = np.column_stack([A[:, 0], np.eye(3)[codes]])
    expected = cdist(one_hot, one_hot, metric, **options)
    assert_allclose(nw.pairwise_distances(mixed, metric=metric, **options), expected, rtol=1e-12)


def test_gower_on_mixed_columns():
    X = {"age": [20, 30, 60], "job": ["a", "b", "a"], "constant": [1, 1, 1]}
    distances = nw.pairwise_distances(X, metric="gower", metric_params={"w": [2, 1, 1]})
    assert distances[0].tolist() == [0, 1.5 / 4, 2 / 4]


def test_gower_ranges_come_from_the_first_table_and_do_not_clip():
    assert nw.pairwise_distances(column([0, 10]), [[40]], metric="gower").tolist() == [[4], [3]]


def test_cosine_of_zero_rows():
    X = [[0, 0], [0, 0], [3, 4]]
    assert nw.pairwise_distances(X, metric="cosine").tolist() == [[0, 1, 1], [1, 0, 1], [1, 1, 0]]
    assert nw.pairwise_distances(X, [[0, 0]], metric="cosine").tolist() == [[1]] * 3


def test_cosine_of_nearly_parallel_rows():
    assert_allclose(nw.pairwise_distances([[1, 0]], [[1, 1e-10]], metric="cosine"), [[5e-21]], rtol=1e-12)


@pytest.mark.parametrize("magnitude", [1e-300, 1e300])
def test_cosine_at_extreme_magnitudes(magnitude):
    assert_allclose(nw.pairwise_distances(A * magnitude, B, metric="cosine"), cdist(A, B, "cosine"), rtol=1e-12)


@pytest.mark.parametrize("metric", ["jaccard", "cosine", "mahalanobis", "haversine"])
def test_metrics_that_refuse_categories_read_booleans_as_numbers(metric):
    x, flags = [0.0, 1.0, 0.5], [True, False, False]
    expected = nw.pairwise_distances({"x": x, "c": [1, 0, 0]}, metric=metric)
    assert_array_equal(nw.pairwise_distances({"x": x, "c": flags}, metric=metric), expected)
    with refused("column 'c'"):
        nw.pairwise_distances({"x": x, "c": ["a", "b", "b"]}, metric=metric)


def test_a_singular_covariance_names_its_column():
    with refused("column 'double'"):
        nw.pairwise_distances({"x": A[:, 0], "double": 2 * A[:, 0]}, metric="mahalanobis")


@pytest.mark.parametrize("measure", [nw.pairwise_distances, nw.NeighborIndex])
@pytest.mark.parametrize("value", [0.1, 0.5, 0.0])
def test_a_constant_column_is_singular_even_if_its_mean_rounds(measure, value):
    with refused("column 'same' is constant"):
        measure({"x": A[:3, 0], "same": [value] * 3}, metric="mahalanobis")
