"""Where a tree sends gaps and unseen categories, and that each export says so."""

import numpy as np
import pytest

import nearwood as nw
from api_support import refused
from tree_support import cart

GAPS = {"x": [np.nan, np.nan, 1, 2, 3, 8, 9]}


@pytest.mark.parametrize(("label", "side"), [("low", "left"), ("high", "right")])
def test_the_learnt_direction_is_in_every_export(label, side):
    tree = cart().fit(GAPS, [label] * 2 + ["low"] * 3 + ["high"] * 2)
    assert tree.predict({"x": [np.nan]}).tolist() == [label]

    assert tree.to_dict()["nodes"][0]["missing"] == side
    assert nw.TreeClassifier.from_dict(tree.to_dict()).predict({"x": [None]}).tolist() == [label]
    assert [rule.label for rule in tree.rules() if rule.matches({"x": None})] == [label]
    assert [rule.label for rule in tree.rules() if "missing" in str(rule)] == [label]
    for text in (tree.export_text(), tree.to_graphviz()):
        (line,) = [line for line in text.splitlines() if "missing" in line]
        assert ("<= 5.5" if side == "left" else "> 5.5") in line


@pytest.mark.parametrize("values", [[1, 2, 3], ["a", "b", "c"]])
def test_missing_or_not_is_a_split(values):
    X, y = {"x": [None, None, *values]}, [1, 1, 0, 0, 0]
    tree = cart().fit(X, y)
    assert (tree.get_n_leaves(), tree.predict(X).tolist()) == (2, y)
    assert nw.TreeClassifier.from_dict(tree.to_dict()).predict(X).tolist() == y


def test_missing_or_not_holds_beyond_the_training_range():
    tree = cart().fit({"x": [None, None, 1, 2, 3]}, [1, 1, 0, 0, 0])
    assert tree.predict({"x": [-1e308, 1e308]}).tolist() == [0, 0]


@pytest.mark.parametrize(
    ("y", "weights", "expected"),
    [("aaab", None, "a"), ("abbb", None, "b"), ("aabb", None, "b"), ("abbb", [9, 1, 1, 1], "a")],
)
def test_without_gaps_in_training_they_take_the_heavier_side_or_the_right(y, weights, expected):
    tree = cart().fit({"x": [1, 2, 3, 4]}, list(y), sample_weight=weights)
    assert tree.predict({"x": [np.nan]}).tolist() == [expected]


@pytest.mark.parametrize("common", ["a", "z"])
def test_an_unseen_category_takes_the_heavier_side(common):
    tree = cart().fit({"c": ["m", common, common]}, ["light", "heavy", "heavy"])
    assert tree.to_dict()["nodes"][0]["categories"] == ["m"]
    with pytest.warns(nw.UnseenCategoryWarning, match="new"):
        assert tree.predict({"c": ["new", None]}).tolist() == ["heavy", "heavy"]
    with pytest.warns(nw.UnseenCategoryWarning, match="new"):
        assert [rule.label for rule in tree.rules() if rule.matches({"c": "new"})] == ["heavy"]
    assert [rule.label for rule in tree.rules() if "unseen" in str(rule)] == ["heavy"]


def test_gaps_can_be_refused():
    with refused("'x'"):
        cart(missing="error").fit(GAPS, [0, 0, 0, 0, 0, 1, 1])
    tree = cart(missing="error").fit({"x": [1, 2]}, [0, 1])
    for model in (tree, nw.TreeClassifier.from_dict(tree.to_dict())):
        with refused("'x'"):
            model.predict(GAPS)


@pytest.mark.parametrize("copies", [1, 100], ids=["sorted", "binned"])
def test_of_two_equal_splits_the_one_with_gaps_on_the_right_wins(copies):
    X = [[None], [0.0], [1.0], [None], [1.0], [None], [1.0]] * copies
    root = cart(max_depth=1, min_samples_leaf=2 * copies).fit(X, [0, 0, 0, 0, 0, 1, 1] * copies).to_dict()["nodes"][0]
    assert (root.get("threshold"), root["missing"]) == (None, "right")
