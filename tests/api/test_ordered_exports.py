"""Ordered, boolean and left-out columns, and `missing_values`, in a tree's readable forms and its plain data."""

import datetime as dt
import json
import math
import pickle

import pandas as pd
import pytest
from matplotlib.figure import Figure

import nearwood as nw
from api_support import refused
from tree_support import cart, ordered, printed

LEVELS = ["low", "mid", "high", "huge"]
SIZES = pd.DataFrame({"size": ordered(LEVELS, LEVELS)})
STAIRS = ["a", "b", "b", "c"]
FEATURES = [{"name": "size", "type": "ordered", "categories": LEVELS}]


def through_json(tree):
    return type(tree).from_dict(json.loads(json.dumps(tree.to_dict(), allow_nan=False)))


def stump(features=FEATURES, **test):
    nodes = [{"feature": "size", "left": 1, "right": 2} | test, {"class": "a"}, {"class": "b"}]
    return nw.TreeClassifier.from_dict({"features": features, "nodes": nodes})


def test_every_form_names_levels():
    tree = cart(missing="error").fit(SIZES, STAIRS)
    assert list(map(str, tree.rules(merge=True))) == [
        "if size <= 'low' then a (1 of 1)",
        "if 'low' < size <= 'high' then b (2 of 2)",
        "if size > 'high' then c (1 of 1)",
    ]
    assert [rule.conditions[0].categories for rule in tree.rules()] == [["low"], ["mid", "high"], ["huge"]]
    for text in printed(tree):
        assert "'low' < size <= 'high'" in text
        assert ".5" not in text
    drawn = [text.get_text().replace("\n", " ") for text in nw.plot.tree(tree, ax=Figure().add_subplot()).texts]
    assert drawn[1:5] == ["size ≤ 'low'", "size > 'low'", "'low' < size ≤ 'high'", "size > 'high'"]


@pytest.mark.parametrize(
    ("levels", "condition"),
    [
        ([30, 20, 10], "x <= 20"),
        (pd.to_datetime(["2024-03-01", "2024-01-01", "2024-02-01"]), "x <= 2024-01-01T00:00:00Z"),
        (pd.cut([1], [0, 18, 65, 99]).categories, "x <= '(18, 65]'"),
    ],
    ids=["numbers", "dates", "intervals"],
)
def test_levels_of_any_type(levels, condition):
    X = pd.DataFrame({"x": ordered(levels, levels)})
    tree = cart(missing="error").fit(X, ["a", "a", "b"])
    assert str(tree.rules()[0].conditions[0]) == condition
    assert through_json(tree).predict(X).tolist() == ["a", "a", "b"]


def test_a_level_that_training_lacked_is_printed_on_the_side_that_it_goes():
    tree = cart(missing="error").fit(SIZES.iloc[[0, 2]], ["a", "b"])
    assert str(tree.rules()[0].conditions[0]) == "size <= 'mid'"
    assert tree.predict(SIZES).tolist() == ["a", "a", "b", "b"]


def test_a_level_that_looks_like_a_comparison_is_drawn_as_it_is():
    levels = ["x <= 1", "x > 1"]
    tree = cart(missing="error").fit(pd.DataFrame({"a": ordered(levels, levels)}), [0, 1])
    assert nw.plot.tree(tree, ax=Figure().add_subplot()).texts[1].get_text() == "a <= 'x <= 1'"


@pytest.mark.filterwarnings("ignore::nearwood.UnseenCategoryWarning")
def test_each_row_matches_the_rule_that_predicts_it():
    X = pd.DataFrame({"size": ordered([*LEVELS, None], LEVELS)})
    tree = cart(missing_values=["unknown"]).fit(X, [*STAIRS, "d"])
    for size, label in zip([*LEVELS, None, "tiny", "unknown"], [*STAIRS, "d", "d", "d"], strict=True):
        assert [rule.label for rule in tree.rules() if rule.matches({"size": size})] == [label]


@pytest.mark.parametrize("copy", [list, lambda rules: pickle.loads(pickle.dumps(rules))], ids=["same", "pickled"])
def test_a_rule_needs_what_predict_needs_and_keeps_the_marks(copy):
    X = {"id": [1, 2, 3, 4], "note": ["u"] * 4, "spare": [0.5] * 4, "secret": [1, 1, 2, 3], "x": [1, 1, 2, -200]}
    tree = cart(ignore_features=["id", "secret"], missing_values=[-200]).fit(X, ["a", "a", "b", "c"])
    rules = copy(tree.rules())
    for others in [{}, {"note": "new", "spare": "no number", "secret": [0]}]:
        labels = [[rule.label for rule in rules if rule.matches({"x": x} | others)] for x in [1, 2, -200]]
        assert labels == [["a"], ["b"], ["c"]]
    with refused("'x'"):
        rules[0].matches({"spare": 0.5})


@pytest.mark.parametrize("kind", [nw.TreeClassifier, nw.TreeRegressor])
def test_a_round_trip_keeps_levels_marks_and_what_is_left_out(kind):
    marks = [-200, 0.1, "unknown", False, dt.date(1900, 1, 1), math.inf]
    X = SIZES.assign(secret=range(4), x=[5, 5, -200, 5])
    tree = kind(pruning=None, criterion="auto", ignore_features=["secret"], missing_values=marks)
    tree.fit(pd.concat([X] * 20), [1, 2, 3, 4] * 20)
    twin = through_json(tree)
    assert twin.to_dict() == tree.to_dict()
    features = [*FEATURES, {"name": "secret", "type": "ignored"}]
    assert twin.to_dict()["features"][:2] == [feature | {"had_gaps": False} for feature in features]
    assert twin.ignored_features_ == ["secret"]
    assert printed(twin) == printed(tree)
    assert twin.predict(X.drop(columns="secret")).tolist() == [1, 2, 3, 4]


@pytest.mark.parametrize("mark", [-200, 0.1, "unknown", False, dt.date(1900, 1, 1), math.inf], ids=str)
def test_a_mark_is_a_gap_after_a_round_trip_and_a_refit(mark):
    X, y = {"x": [1, 2, mark]}, ["a", "a", "gap"]
    twin = through_json(cart(missing_values=[mark]).fit(X, y))
    assert twin.predict({"x": [None, mark, 1]}).tolist() == ["gap", "gap", "a"]
    assert twin.set_params(criterion="gini", pruning=None).fit(X, y).predict({"x": [None]}).tolist() == ["gap"]


@pytest.mark.parametrize("test", [{"level": "mid"}, {"threshold": 1}, {"threshold": 1.5}], ids=str)
def test_a_cut_written_by_hand(test):
    tree = stump(**test)
    assert tree.predict(SIZES).tolist() == ["a", "a", "b", "b"]
    assert tree.export_text() == "size <= 'mid': a\nsize > 'mid' or missing: b\n"


@pytest.mark.parametrize(
    ("options", "mention"),
    [
        ({"level": "tiny"}, "'tiny'"),
        ({"level": "mid", "threshold": 1}, "not both"),
        ({"threshold": "mid"}, "'level'"),
        ({"threshold": 20}, "'level'"),
        ({"categories": ["low"]}, "'level'"),
        ({"level": "mid", "features": None}, "'ordered'"),
        ({"level": "a", "features": [FEATURES[0] | {"categories": ["a", "b", " a"]}]}, "more than once"),
    ],
    ids=str,
)
def test_mistakes_in_a_cut(options, mention):
    with refused(mention):
        stump(**options)


def test_categories_written_by_hand_are_cleaned_as_cells_are():
    tree = stump(None, categories=["Malmo\u0308", "New\xa0York"])
    assert tree.predict({"size": ["Malm\xf6", "New York", None]}).tolist() == ["a", "a", "b"]
