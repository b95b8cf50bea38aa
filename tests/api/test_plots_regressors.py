"""What the plots draw for regressors and their reports."""

import io

import numpy as np
import pytest
from matplotlib.figure import Figure
from sklearn.linear_model import Ridge

import nearwood as nw
from nearwood import plot

pytestmark = pytest.mark.filterwarnings("error")

X = np.random.default_rng(0).uniform(size=(60, 2))
Y = 5 * X[:, 0] + X[:, 1]
KNN = nw.KNNRegressor(3, tune=False).fit(X, Y)
from_predictions = nw.RegressionReport.from_predictions
REPORT = from_predictions(Y, KNN.predict(X))


def drawn(function, *arguments):
    ax = function(*arguments, ax=Figure(layout="constrained").add_subplot())
    ax.figure.savefig(io.BytesIO(), format="png", dpi=30)
    return ax


def test_a_point_is_a_prediction_and_its_residual():
    points = drawn(plot.residuals, REPORT).collections[0].get_offsets()
    assert points.tolist() == np.column_stack([KNN.predict(X), Y - KNN.predict(X)]).tolist()


def test_the_line_joins_weighted_means_of_equal_predictions():
    predicted = np.repeat([1.0, 2.0, 3.0], 50)
    report = from_predictions(predicted * np.tile([1, 2], 75), predicted, sample_weight=np.tile([3, 1], 75))
    line = drawn(plot.residuals, report).lines[-1].get_xydata()
    assert line == pytest.approx(np.array([[1, 0.25], [2, 0.5], [3, 0.75]]))


def test_many_rows_become_cells_and_an_outlier_keeps_its_own():
    predicted, errors = np.random.default_rng(0).normal(size=(2, 50_000))
    errors[0] = 40
    cells = drawn(plot.residuals, from_predictions(predicted + errors, predicted)).collections[0]
    counts, heights = cells.get_array(), cells.get_offsets()[:, 1]
    assert (counts.sum(), counts[heights.argmax()]) == (50_000, 1)
    assert heights.max() == pytest.approx(40, abs=1)
    assert len(counts) < 1000


@pytest.mark.parametrize(
    ("offset", "scale", "name", "unit"),
    [
        (1.7e9, 1e-3, "predicted - 1700000000", 1e-3),
        (0, 1e200, "predicted, in units of 1e200", 1),
        (0, 1e-300, "predicted, in units of 1e-300", 1),
    ],
)
def test_extreme_targets_are_drawn_in_named_units(offset, scale, name, unit):
    ax = drawn(plot.residuals, from_predictions(offset + scale * Y, offset + scale * REPORT.predicted))
    assert ax.get_xlabel() == name
    assert ax.collections[0].get_offsets()[:, 0].tolist() == pytest.approx(REPORT.predicted * unit, abs=1e-3 * unit)


@pytest.mark.parametrize("rows", [1, 3000])
def test_a_constant_is_in_view(rows):
    ax = drawn(plot.residuals, from_predictions([5] * rows, [3] * rows))
    assert ax.get_xlim()[0] < 3 < ax.get_xlim()[1]
    assert ax.get_ylim()[0] < 0 < 2 < ax.get_ylim()[1]


def test_the_k_curve_rings_the_best_r2():
    model = nw.KNNRegressor().fit(X, Y)
    ax = drawn(plot.k_curve, model)
    k, r2 = ax.lines[-1].get_xydata()[0]
    assert (k, ax.get_ylabel()) == (model.best_params_["n_neighbors"], "leave-one-out R²")
    assert r2 in model.tuning_results_["r2"]
    assert r2 == pytest.approx(max(line.get_ydata().max() for line in ax.lines), abs=0.01)


def test_neighbors_are_ringed_among_rows_shaded_by_value():
    ax = drawn(plot.neighbors, KNN, X, Y, [0.5, 0.5])
    assert ax.collections[0].get_array().tolist() == Y.tolist()
    assert ax.lines[0].get_xydata().tolist() == X[KNN.kneighbors([[0.5, 0.5]])[1][0]].tolist()
    answer = ax.get_legend().get_texts()[-1].get_text().removeprefix("query: ")
    assert float(answer) == pytest.approx(KNN.predict([[0.5, 0.5]])[0], rel=1e-5)


def test_importances_of_a_regression_tree():
    model = nw.TreeRegressor().fit(X, Y)
    assert [bar.get_width() for bar in drawn(plot.importances, model).patches] == model.feature_importances_.tolist()


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda: plot.confusion_matrix(REPORT), "needs a classifier's report"),
        (lambda: plot.roc(REPORT), "needs a classifier's report"),
        (lambda: plot.precision_recall(REPORT), "needs a classifier's report"),
        (lambda: plot.residuals(nw.Report.from_predictions([0, 1], [0, 1])), "needs a regressor's report"),
        (lambda: plot.residuals(KNN), "what nearwood.evaluate returns, not KNNRegressor"),
        (lambda: plot.decision_regions(KNN, X), "KNNRegressor predicts numbers"),
        (lambda: plot.decision_regions(KNN.scorer(), X), "Scorer predicts numbers"),
        (lambda: plot.decision_regions(Ridge().fit(X, Y), X), "Ridge predicts numbers"),
        (lambda: plot.regression(KNN, X, Y), "LeastSquaresClassifier, not KNNRegressor"),
        (lambda: plot.importances(REPORT), "estimator, not RegressionReport"),
        (lambda: plot.k_curve(REPORT), "KNNClassifier or KNNRegressor, not RegressionReport"),
    ],
)
def test_the_wrong_kind_is_named(draw, message):
    with pytest.raises(TypeError, match=message):
        draw()
