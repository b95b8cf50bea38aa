"""The plots that take a forest, and those that cannot."""

import numpy as np
import pytest
from matplotlib.figure import Figure

import nearwood as nw
from api_support import refused
from forest_support import both_forests, slopes
from nearwood import plot

pytestmark = pytest.mark.filterwarnings("error")

X, Y = slopes(nw.ForestClassifier, 150)
RAW, CALIBRATED = (nw.ForestClassifier(12, tune=False, calibrate=own).fit(X, Y) for own in (False, True))


def axes():
    return Figure(layout="constrained").add_subplot()


def end_of_bars(ax):
    return ax.patches[-1].get_x() + ax.patches[-1].get_width()


def test_a_calibrated_forests_bars_end_at_the_mean_of_its_trees():
    row = np.full((1, 5), 0.3)
    mean, probability = (forest.predict_proba(row)[0, 1] for forest in (RAW, CALIBRATED))
    raw, calibrated = (plot.contributions(forest, row, label=True, ax=axes()) for forest in (RAW, CALIBRATED))
    assert end_of_bars(raw) == end_of_bars(calibrated) == pytest.approx(mean) != probability
    assert (raw.get_xlabel(), raw.get_title()) == ("P(True)", "predicted: True")
    assert calibrated.get_xlabel() == "P(True)\n(the mean of the trees, before calibration)"
    assert calibrated.get_title() == f"predicted: True; calibrated P(True) = {probability:.3g}"
    assert "before calibration" in plot.contributions(CALIBRATED, X, ax=axes()).get_xlabel()


def test_a_regressors_bars_end_at_its_prediction():
    forest = nw.ForestRegressor(12, boost=True).fit(*slopes(nw.ForestRegressor, 150))
    ax = plot.contributions(forest, X[0], ax=axes())
    assert (end_of_bars(ax), ax.get_xlabel()) == (pytest.approx(forest.predict(X[:1])[0]), "prediction")


@both_forests
def test_importances(kind):
    forest = kind(12, tune=False).fit(*slopes(kind, 150))
    widths = [bar.get_width() for bar in plot.importances(forest, ax=axes()).patches]
    assert widths == sorted(forest.feature_importances_, reverse=True)


def test_regions_follow_the_columns_that_matter():
    [image] = plot.decision_regions(CALIBRATED, X, Y, columns=[0, 1], ax=axes()).images
    pixels = image.get_array()
    assert pixels[0, 0].tolist() == pixels[20, 20].tolist() != pixels[-1, -1].tolist()


@pytest.mark.parametrize(
    ("draw", "takes"),
    [
        (plot.tree, "TreeClassifier"),
        (plot.k_curve, "KNNClassifier"),
        (lambda model: plot.neighbors(model, X, Y, X[0]), "KNNClassifier"),
        (lambda model: plot.regression(model, X, Y), "LeastSquaresClassifier"),
    ],
    ids=["tree", "k_curve", "neighbors", "regression"],
)
def test_the_plots_of_other_models_say_what_they_take(draw, takes):
    with refused(takes, "not ForestClassifier", error=TypeError):
        draw(RAW)
