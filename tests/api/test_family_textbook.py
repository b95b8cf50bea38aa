"""Classroom examples of centroids, medoids, regression and outliers, whose answers can be worked out by hand."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import nearwood as nw
from api_support import column
from test_textbook import HEIGHTS

NOT_TALL = HEIGHTS[HEIGHTS["size"] != "Tall"]
LINE = pd.DataFrame({"x": np.arange(1, 11), "y": 2 * np.arange(1, 11) + 1})
WITH_OUTLIER = LINE.replace({"y": {21: 100}})


def five_places(expected):
    return pytest.approx(expected, abs=5e-6)


def test_centroids():
    model = nw.CentroidClassifier().fit(HEIGHTS[["height"]], HEIGHTS["size"])
    centroids = dict(zip(model.classes_, model.centroids_[:, 0], strict=True))
    assert centroids == pytest.approx({"Short": 1.6575, "Medium": 1.85125, "Tall": 2.08})
    assert model.predict(column([1.754, 1.755, 1.965, 1.966])).tolist() == ["Short", "Medium", "Medium", "Tall"]


def test_the_medoid_of_tall():
    model = nw.MedoidClassifier().fit(HEIGHTS[["height"]], HEIGHTS["size"])
    assert dict(zip(model.classes_, HEIGHTS["name"][model.medoid_indices_], strict=True))["Tall"] == "Steven"


def test_division():
    model = nw.LeastSquaresClassifier("division").fit(NOT_TALL[["height"]], NOT_TALL["size"])
    assert model.intercept_ == five_places([1.78667])
    assert model.coef_.shape == (1, 0)
    assert model.predict(column([1.7866, 1.7867])).tolist() == ["Short", "Medium"]
    # Debbie and Wynette are Medium, but below the line.
    assert_allclose(model.predict_proba(column([1.6, 1.9])), [[2 / 6, 4 / 6], [1, 0]])


def test_prediction():
    model = nw.LeastSquaresClassifier().fit(NOT_TALL[["height"]], NOT_TALL["size"] == "Medium")
    assert (model.intercept_.item(), model.coef_.item()) == five_places((-5.70548, 3.56650))
    assert model.predict(column([1.73993, 1.73995])).tolist() == [False, True]


def slope_and_intercept(points):
    model = nw.LeastSquaresClassifier("division", divide_on="y").fit(points, points["x"] % 2)
    return model.coef_.item(), model.intercept_.item()


def test_an_outlier_tilts_the_line():
    assert slope_and_intercept(LINE) == five_places((2, 1))
    assert slope_and_intercept(WITH_OUTLIER) == five_places((6.30909, -14.8))


def test_the_line_returns_without_the_top_outlier():
    worst = nw.outlier_scores(WITH_OUTLIER).argmax()
    assert worst == 9
    assert slope_and_intercept(WITH_OUTLIER.drop(index=worst)) == five_places((2, 1))


@pytest.mark.parametrize("kind", [nw.CentroidClassifier, nw.MedoidClassifier, nw.LeastSquaresClassifier])
def test_units_do_not_decide_the_class(kind):
    metres_pounds_dollars = np.random.default_rng(0).uniform([1.5, 90, 1e4], [2, 300, 1e6], (600, 3))
    X, Q = metres_pounds_dollars[:400], metres_pounds_dollars[400:]
    y, units = X[:, 0] > 1.75, [1000, 0.45359237, 1e-6]
    predicted = kind().fit(X, y).predict(Q)
    assert np.mean(predicted == (Q[:, 0] > 1.75)) > 0.85
    assert_array_equal(kind().fit(X * units, y).predict(Q * units), predicted)
