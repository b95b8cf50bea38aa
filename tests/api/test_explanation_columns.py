"""Explanations show levels and booleans, and need only the columns that the model does."""

import json

import pandas as pd
import pytest

import nearwood as nw
from api_support import refused
from tree_support import cart, ordered

LEVELS = ["low", "mid", "high"]
X = pd.DataFrame(
    {
        "id": range(8),
        "size": ordered(["low", "low", "low", "mid", "high", "high", "high", "high"], LEVELS),
        "paid": [False, False, False, True, True, True, True, True],
        "secret": [3.5, 1, 4, 1, 5, 9, 2, 6],
    }
)
Y = [0, 0, 0, 0, 1, 1, 1, 1]
ROW = {"size": "mid", "paid": True}
MODELS = {
    "knn": lambda **options: nw.KNNClassifier(3, tune=False, **options),
    "knn-regressor": lambda **options: nw.KNNRegressor(3, tune=False, **options),
    "tree": cart,
    "tree-regressor": lambda **options: nw.TreeRegressor(pruning=None, **options),
    "forest": lambda **options: nw.ForestClassifier(8, keep_rows=True, **options),
    "forest-regressor": lambda **options: nw.ForestRegressor(8, keep_rows=True, **options),
    "centroid": nw.CentroidClassifier,
    "medoid": nw.MedoidClassifier,
    "rote": nw.RoteClassifier,
    "rote-knn": lambda **options: nw.RoteClassifier(nw.KNNClassifier(3, tune=False), **options),
    "least-squares": nw.LeastSquaresClassifier,
}


def fitted(name):
    return MODELS[name](ignore_features=["id", "secret"], missing_values=["unknown"]).fit(X, Y)


@pytest.mark.parametrize("name", MODELS)
def test_values_are_levels_and_booleans(name):
    model = fitted(name)
    for row in [ROW, X.iloc[[3]], ROW | {"secret": "any text"}, [None, "mid", "true", None]]:
        why = model.explain(row)
        assert why.values == ROW
        assert why.values["paid"] is True
        assert json.loads(json.dumps(why.to_dict()))["values"] == ROW
    assert model.explain(ROW | {"size": "unknown"}).values["size"] is None


@pytest.mark.parametrize("name", ["knn", "knn-regressor"])
def test_neighbours_differ_in_levels_and_booleans(name):
    model = fitted(name)
    assert "paid True (here False)" in str(model.explain({"size": "high", "paid": False}))
    assert "size 'low' (here 'mid')" in str(model.explain({"size": "mid", "paid": False}))


def test_a_centroid_lies_between_levels_and_has_a_share_of_each_boolean():
    model = fitted("centroid")
    why = model.explain({"size": "low", "paid": True})
    by_label = {prototype["label"]: prototype["values"] for prototype in why.to_dict()["prototypes"]}
    assert by_label == {
        0: {"size": {"lower": "low", "upper": "mid", "fraction": 0.25}, "paid": {False: 0.75, True: 0.25}},
        1: {"size": "high", "paid": {True: 1}},
    }
    assert "paid 75% False (here True), size between 'low' and 'mid' (here 'low')" in str(why)
    assert model.centroids_[:, 1:3].tolist() == [[0.25, 0.25], [2, 1]]


def test_a_medoid_has_its_own_level_and_boolean():
    assert "size 'low' (here 'mid')" in (text := str(fitted("medoid").explain(ROW)))
    assert "paid False (here True)" in text


def test_a_slope_is_for_one_level():
    sizes = pd.DataFrame({"size": ordered(["low", "low", "low", "high"], LEVELS)})
    model = nw.LeastSquaresClassifier().fit(sizes, [0, 0, 0, 1])
    assert (model.coef_names_, model.coef_.tolist()) == (["size"], [[pytest.approx(0.5)]])
    line = str(model.explain({"size": "high"})).splitlines()[-1]
    assert line == "  +0.75  size is 'high' (+0.5 a level from the mean, between 'low' and 'mid')"


def test_a_fallback_shows_booleans_as_it_read_them():
    model = nw.RoteClassifier(nw.KNNClassifier(1, tune=False)).fit({"x": [1, 2], "paid": [True, True]}, [0, 1])
    assert model.explain({"x": 0, "paid": True}).fallback.neighbors[0].values["paid"] is True


@pytest.mark.parametrize("name", ["tree", "tree-regressor"])
def test_a_path_needs_only_the_columns_that_are_split_on(name):
    model = MODELS[name]().fit(X.assign(secret=1.5), Y)
    for others in [{}, {"secret": "no number"}]:
        why = model.explain({"size": "low"} | others)
        assert [(step.value, step.condition) for step in why.path] == [("low", "size <= 'mid'")]
        assert why.values == {"size": "low"} | dict.fromkeys(others)
    assert model.explain({"size": "low", "secret": 7}).values == {"size": "low", "secret": 7}
    with refused("'size'"):
        model.explain({"paid": True})


def test_an_unseen_level_is_named_and_goes_with_the_gaps():
    with pytest.warns(nw.UnseenCategoryWarning):
        (step,) = fitted("tree").explain({"size": "tiny"}).path
    assert (step.value, step.condition) == ("tiny", "size > 'mid' or missing")
