"""Scalings, feature weights and plain values of `KNNClassifier`."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import FunctionTransformer, MinMaxScaler, QuantileTransformer, RobustScaler, StandardScaler

import nearwood as nw
from api_support import SCALES, column, distances_to_rows, fit_unscaled, refused

X, Q = np.split(np.random.default_rng(0).lognormal(size=(260, 4)) * [1, 10, 100, 1000], [200])
Y = np.random.default_rng(1).integers(3, size=len(X))
SCALERS = {
    None: FunctionTransformer(),
    "standard": StandardScaler(),
    "range": MinMaxScaler(),
    "robust": RobustScaler(),
    "rank": QuantileTransformer(n_quantiles=len(X)),
}
every_scale = pytest.mark.parametrize("scale", SCALES)


@pytest.mark.parametrize("scale", SCALERS)
@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
@pytest.mark.parametrize("weights", ["uniform", "distance", "inverse_square"])
def test_agrees_with_scikit_learn_on_tie_free_data(scale, metric, weights):
    ours = nw.KNNClassifier(7, tune=False, scale=scale, metric=metric, weights=weights).fit(X, Y)
    scaler = SCALERS[scale].fit(X)
    theirs = KNeighborsClassifier(
        7, metric=metric, weights=(lambda d: d**-2) if weights == "inverse_square" else weights
    )
    theirs.fit(scaler.transform(X), Y)

    # Ranks lie on a grid, which gives some queries two neighbours at one distance.
    tie_free = Q[np.diff(theirs.kneighbors(scaler.transform(Q), 8)[0]).min(axis=1) > 1e-9]
    assert len(tie_free) >= 20
    distances, rows = theirs.kneighbors(scaler.transform(tie_free))
    assert_array_equal(ours.kneighbors(tie_free)[1], rows)
    assert_allclose(ours.kneighbors(tie_free)[0], distances, rtol=1e-9)
    assert_allclose(ours.predict_proba(tie_free), theirs.predict_proba(scaler.transform(tie_free)), rtol=1e-9)


def test_a_zero_interquartile_range_falls_back_to_the_standard_deviation():
    values = [0] * 7 + [8]
    model = fit_unscaled(column(values), scale="robust")
    assert distances_to_rows(model, [[0]], 8)[0][7] == pytest.approx(8 / np.std(values))


def test_ranks_average_ties_interpolate_and_clamp():
    model = fit_unscaled(column([0, 10, 10, 30, 100]), scale="rank")
    ranks = [row[0] for row in distances_to_rows(model, column([-5, 5, 10, 20, 1e9]), 5)]
    assert ranks == [0, 0.5 / 4, 1.5 / 4, 2.5 / 4, 1]


@every_scale
def test_categories_are_not_scaled(scale):
    assert distances_to_rows(fit_unscaled(column("aaab"), scale=scale), [["b"]], 4) == [[2, 2, 2, 0]]


def test_statistics_follow_imputation_and_ignore_weights():
    model = nw.KNNClassifier(1, tune=False).fit(column([0, 1, 8, None]), [0, 1, 0, 1], sample_weight=[9, 1, 1, 1])
    assert distances_to_rows(model, [[0]], 4)[0][1] == pytest.approx(1 / np.std([0, 1, 8, 1]))


@every_scale
@pytest.mark.parametrize("magnitude", [2.0**-900, 2.0**900])
def test_extreme_magnitudes_scale_like_ordinary_ones(scale, magnitude):
    expected = fit_unscaled(X, scale=scale).kneighbors(Q, 3)
    assert_array_equal(fit_unscaled(X * magnitude, scale=scale).kneighbors(Q * magnitude, 3), expected)


@pytest.mark.parametrize("scale", [None, *SCALES])
@pytest.mark.parametrize("filler", [0.1, None])
def test_a_constant_or_empty_column_is_left_out(scale, filler):
    model = fit_unscaled({"x": [0, 1, 5], "idle": [filler] * 3}, scale=scale)
    expected = fit_unscaled({"x": [0, 1, 5]}, scale=scale).kneighbors({"x": [2]}, 3)
    assert_array_equal(model.kneighbors({"x": [2], "idle": [1e6]}, 3), expected)


def test_with_no_column_in_use_every_row_votes():
    model = nw.KNNClassifier(1, tune=False).fit([[7]] * 4, list("abbb"))
    assert model.kneighbors([[0]])[0].tolist() == [[0]]
    assert model.predict_proba([[0]]).tolist() == [[0.25, 0.75]]


def test_haversine_keeps_a_constant_column_and_needs_both():
    model = fit_unscaled([[0, 0], [0, 1]], metric="haversine")
    assert distances_to_rows(model, [[0.5, 0]], 2)[0][0] == pytest.approx(0.5)
    with refused("column 0"):
        fit_unscaled([[None, 0], [None, 1]], metric="haversine")


@pytest.mark.parametrize("feature_weights", [[4, 1, 0], np.array([4.0, 1.0, 0.0]), {"z": 0, "x": 4}])
def test_a_feature_weight_multiplies_the_columns_term(feature_weights):
    model = fit_unscaled({"x": [0, 2], "y": [0, 3], "z": [0, 9]}, metric="euclidean", feature_weights=feature_weights)
    assert distances_to_rows(model, [[0, 0, 0]], 2) == [[0, 5]]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, {"n_neighbors": 5, "weights": "uniform", "metric": "euclidean", "scale": "standard"}),
        ({}, {"categorical_distance": "overlap", "feature_weights": None}),
        ({"n_neighbors": 9, "weights": "distance"}, {"n_neighbors": 9, "weights": "distance"}),
        ({"p": 3}, {"metric": "minkowski", "scale": "standard"}),
        ({"metric": "chebyshev"}, {"scale": "standard"}),
        ({"metric": "cosine"}, {"scale": None}),
        ({"metric": "gower"}, {"scale": None}),
    ],
)
def test_best_params_report_the_values_in_use(options, expected):
    assert nw.KNNClassifier(tune=False, **options).fit(X, Y).best_params_.items() >= expected.items()


def test_the_plain_k_shrinks_to_a_small_table():
    assert nw.KNNClassifier(tune=False).fit(X[:3], Y[:3]).best_params_["n_neighbors"] == 3
