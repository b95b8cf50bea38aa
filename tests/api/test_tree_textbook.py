"""Small classroom trees whose answers can be worked out by hand."""

import itertools

import numpy as np
import pandas as pd
import pytest

import nearwood as nw
from api_support import every_table
from test_textbook import HEIGHTS
from tree_support import cart, thresholds

INDUCTION = {
    "Attrib1": ["Yes", "No", "No", "Yes", "No", "No", "Yes", "No", "No", "No"],
    "Attrib2": ["Large", "Medium", "Small", "Medium", "Large", "Medium", "Large", "Small", "Medium", "Small"],
    "Attrib3": [125, 100, 70, 120, 95, 60, 220, 85, 75, 90],
}
CLASSES = ["No", "No", "No", "No", "Yes", "No", "No", "Yes", "No", "Yes"]
DEDUCTION = {
    "Attrib1": ["No", "Yes", "Yes", "No", "No"],
    "Attrib2": ["Small", "Medium", "Large", "Small", "Large"],
    "Attrib3": [55, 80, 110, 95, 67],
}
GRADES = ["U"] * 18 + ["G"] * 10 + ["VG"] * 13


def test_heights():
    tree = cart().fit(HEIGHTS[["height"]], HEIGHTS["size"])
    assert thresholds(tree) == [1.735, 1.985]
    assert tree.score(HEIGHTS[["height"]], HEIGHTS["size"]) == 1


@every_table
def test_induction_and_deduction(table):
    tree = cart().fit(table(INDUCTION), CLASSES)
    assert tree.predict(table(DEDUCTION))[[0, 1, 3, 4]].tolist() == ["No", "No", "Yes", "No"]


def test_the_first_column_wins_the_tied_first_split():
    X = pd.DataFrame(INDUCTION)
    root = cart().fit(X, CLASSES).to_dict()["nodes"][0]
    assert (root["feature"], root["categories"]) == ("Attrib2", ["Medium"])
    root = cart().fit(X[X.columns[::-1]], CLASSES).to_dict()["nodes"][0]
    assert (root["feature"], root["threshold"]) == ("Attrib3", 97.5)


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_the_tie_never_varies(n_jobs):
    X, y = pd.DataFrame(INDUCTION), np.array(CLASSES)
    expected = cart().fit(X, y).to_dict()
    for seed in range(10):
        order = np.random.default_rng(seed).permutation(len(y))
        assert cart(n_jobs=n_jobs).fit(X.iloc[order], y[order]).to_dict() == expected


@pytest.mark.parametrize("make", [cart, nw.TreeClassifier])
def test_grading(make):
    tree = make().fit({"points": range(41)}, GRADES)
    assert (tree.get_n_leaves(), tree.get_depth(), thresholds(tree)) == (3, 2, [17.5, 27.5])


def test_grading_by_hand():
    nodes = [
        {"feature": "points", "threshold": 17.5, "left": 1, "right": 2},
        {"class": "U"},
        {"feature": "points", "threshold": 27.5, "left": 3, "right": 4},
        {"class": "G"},
        {"class": "VG"},
    ]
    assert nw.TreeClassifier.from_dict({"nodes": nodes}).predict({"points": range(41)}).tolist() == GRADES


def test_letters():
    strokes = {"upright": "BDEF", "top bar": "EF", "middle bar": "ABEF", "bottom bar": "E", "curve": "BCD"}
    X = {stroke: [letter in letters for letter in "ABCDEF"] for stroke, letters in strokes.items()}
    tree = cart().fit(X, list("ABCDEF"))
    assert tree.get_n_leaves() == 6
    assert tree.predict(X).tolist() == list("ABCDEF")


@pytest.mark.parametrize("criterion", ["gini", "entropy", "gain_ratio"])
@pytest.mark.parametrize("values", [(0, 1), ("off", "on")])
@pytest.mark.parametrize("n_columns", [2, 4])
def test_xor_is_learnt_though_no_first_split_gains(criterion, values, n_columns):
    X = pd.DataFrame(itertools.product(values, repeat=n_columns)).add_prefix("bit")
    y = (values[1] == X).sum(axis=1) % 2
    tree = cart(criterion=criterion).fit(X, y)
    assert (tree.get_n_leaves(), tree.score(X, y)) == (2**n_columns, 1)
