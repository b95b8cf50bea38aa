"""A column that varies only by rounding is constant, and one that varies only a little is not."""

from functools import partial

import dask.array as da
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import nearwood as nw
from api_support import SCALES, refused
from nearwood.dask import ShardedIndex

ROWS = 120
rng = np.random.default_rng(0)
LABELS = np.arange(ROWS) % 2
SIGNAL = rng.normal(size=(ROWS, 2)) + 2.0 * LABELS[:, None]
QUERIES = rng.normal(size=(40, 2)) + 1


def sums_of_shares(count, dtype):
    amounts = rng.random((ROWS, count)).astype(dtype)
    return (amounts / amounts.sum(axis=1, keepdims=True)).cumsum(axis=1)[:, -1].astype(float)


def ulps_from(value):
    """The errors follow the labels, as if they were information."""
    return value + np.spacing(value) * (2 * LABELS - 1)


ROUNDED = {
    "3 shares": sums_of_shares(3, np.float64),
    "2000 shares": sums_of_shares(2000, np.float64),
    "float32 shares": sums_of_shares(50, np.float32),
    "100": ulps_from(100.0),
    "-1e-30": ulps_from(-1e-30),
    "1e30": ulps_from(1e30),
}
SLIGHT = {
    "milliseconds": (1.7e9, 1.7e9 + 0.001),
    "whole": (2.0**53 - 1, 2.0**53),
    "whole in float32": (2.0**24 - 1, 2.0**24),
    "tiny": (1e-20, 2e-20),
    "ninth digit": (1.0, 1.000000001),
}
plain_knn = partial(nw.KNNClassifier, tune=False)
SCALING = {
    **{f"knn-{scale}": partial(plain_knn, scale=scale) for scale in SCALES},
    "knn-gower": partial(plain_knn, metric="gower"),
    "knn-informed": partial(plain_knn, feature_weights="mutual_info"),
    "knn-tuned": nw.KNNClassifier,
    "regressor": nw.KNNRegressor,
    "centroid": nw.CentroidClassifier,
    "centroid-gower": partial(nw.CentroidClassifier, metric="gower"),
    "medoid": nw.MedoidClassifier,
    "least-squares": nw.LeastSquaresClassifier,
}
MODELS = {
    **SCALING,
    "knn-mahalanobis": partial(plain_knn, metric="mahalanobis"),
    "knn-hamming": partial(plain_knn, metric="hamming"),
    "division": partial(nw.LeastSquaresClassifier, "division"),
}
every_total = pytest.mark.parametrize("total", ROUNDED.values(), ids=ROUNDED)


def scores(model, Q):
    return getattr(model, "predict_proba", model.predict)(Q)


@every_total
@pytest.mark.parametrize("name", MODELS)
def test_rounding_gives_the_model_of_an_exact_constant(name, total):
    assert len(set(total)) > 1
    # Division takes the last column, and the first orders the rows for tuning.
    at = 2 if name == "division" else 0
    rounded, exact = (MODELS[name]().fit(np.insert(SIGNAL, at, own, axis=1), LABELS) for own in (total, total.min()))
    Q = np.insert(QUERIES, at, 0.999 * total[0], axis=1)
    assert_allclose(scores(rounded, Q), scores(exact, Q), atol=1e-12)
    assert getattr(rounded, "tuning_results_", None) == getattr(exact, "tuning_results_", None)


@pytest.mark.parametrize("missing", ["impute", "ignore"])
@pytest.mark.parametrize("name", ["knn-standard", "centroid", "least-squares"])
def test_neither_gaps_nor_the_dtype_matter(name, missing):
    X = np.column_stack([SIGNAL, ROUNDED["float32 shares"]]).astype(np.float32)
    X[::7, 2] = np.nan
    expected = MODELS[name](missing=missing).fit(X[:, :2], LABELS).predict(QUERIES)
    for table in (X, X.astype(float), X.tolist()):
        model = MODELS[name](missing=missing).fit(table, LABELS)
        assert_array_equal(model.predict(np.insert(QUERIES, 2, 0.999, axis=1)), expected)


@pytest.mark.parametrize("values", SLIGHT.values(), ids=SLIGHT)
@pytest.mark.parametrize("name", SCALING)
def test_slight_differences_still_decide(name, values):
    X = np.array(values)[LABELS, None]
    assert SCALING[name]().fit(X, LABELS).predict([[value] for value in values]).tolist() == [0, 1]


def test_a_column_that_a_given_matrix_needs_stays_unscaled():
    model = plain_knn(1, metric="mahalanobis", metric_params={"VI": [[1.0]]}, scale="standard")
    distances, _ = model.fit(ROUNDED["3 shares"][:, None], LABELS).kneighbors([[0.999]])
    assert distances[0, 0] == pytest.approx(0.001)


@every_total
def test_outlier_scores_take_no_notice(total):
    assert_array_equal(nw.outlier_scores(np.column_stack([SIGNAL, total])), nw.outlier_scores(SIGNAL))


@every_total
def test_quartiles_that_differ_by_rounding_are_no_spread(total):
    mostly = np.append(total, [total[0] / 2, total[0] * 2])[:, None]
    robust, standard = (
        plain_knn(1, scale=scale).fit(mostly, np.arange(len(mostly)) % 2).kneighbors(0.999 * mostly[:1])[0]
        for scale in ("robust", "standard")
    )
    assert_allclose(robust, standard, rtol=1e-9)


@every_total
def test_plain_distances_that_scale_take_it_for_constant_too(total):
    X, exact = (np.insert(SIGNAL, 1, own, axis=1) for own in (total, total[0]))
    blocks = da.from_array(X, chunks=(25, 3))
    assert_array_equal(nw.pairwise_distances(X, metric="gower"), nw.pairwise_distances(exact, metric="gower"))
    assert_array_equal(
        ShardedIndex(blocks, metric="gower").query(), nw.NeighborIndex(exact, metric="gower").query(None, 1)
    )
    for build, rows in [(nw.pairwise_distances, X), (nw.NeighborIndex, X), (ShardedIndex, blocks)]:
        with refused("singular", "column 1 is constant"):
            build(rows, metric="mahalanobis")


@pytest.mark.parametrize("estimator", [nw.KNNClassifier, nw.CentroidClassifier, nw.LeastSquaresClassifier])
@pytest.mark.parametrize(("dtype", "whole"), [(np.float64, 1), (np.float64, 100), (np.float32, 1)])
def test_what_is_left_of_a_whole_after_its_shares_is_constant(estimator, dtype, whole):
    rng = np.random.default_rng(0)
    size, rest = rng.normal(size=200), whole - (whole * rng.dirichlet([1] * 5, 200)).astype(dtype).sum(axis=1)
    assert rest.min() < rest.max()
    model = estimator().fit({"size": size, "rest": rest}, size > 0)
    expected = estimator().fit({"size": size}, size > 0).predict({"size": size})
    np.testing.assert_array_equal(model.predict({"size": size, "rest": rest + 0.001}), expected)
    assert nw.verify(model, {"size": size[:3], "rest": rest[:3]}, train=({"size": size, "rest": rest}, size > 0)).ok
