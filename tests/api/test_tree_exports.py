"""Rules, text and DOT say what the tree does, in the user's own terms."""

import pickle
import re

import numpy as np
import pandas as pd
import pytest

import nearwood as nw
from api_support import column
from tree_support import cart, mixed_table, printed

DOT_STRING = re.compile(r'"(?:[^"\\\n]|\\.)*"')
ODD_TEXTS = [
    'say "hi"',
    "back\\",
    "two\nlines",
    "carriage\rreturn",
    "a\x1b[0mb",
    'x"]; 7 -> 8 [label="',
    "<b>{|}",
    "é木",
]


@pytest.mark.parametrize("make", [cart, nw.TreeClassifier])
def test_each_row_matches_one_rule_which_gives_its_prediction(make):
    tree = make().fit(*mixed_table(150))
    Q, _ = mixed_table(60, seed=1)
    rules = tree.rules()
    matched = [[rule.label for rule in rules if rule.matches(row)] for row in Q.to_dict("records")]
    assert matched == column(tree.predict(Q))
    assert sum(rule.rows for rule in rules) == 150


def test_pickled_rules_match_the_same_rows():
    X, y = mixed_table(150)
    X = X.assign(day=pd.date_range("2020-01-01", periods=150), id=[f"id{at}" for at in range(150)])
    tree = cart().fit(X, y)
    rules = pickle.loads(pickle.dumps(tree.rules()))
    assert rules == tree.rules()
    matched = [[rule.label for rule in rules if rule.matches(row)] for row in X.to_dict("records")]
    assert matched == column(tree.predict(X))


def test_rules_match_text_as_predict_does():
    tree = cart().fit({"c": ["Red", "Blue", "Blue"]}, ["r", "b", "b"])
    for value in (" Red ", "RED"):
        assert tree.predict({"c": [value]}).tolist() == ["r"]
        assert [rule.label for rule in tree.rules() if rule.matches({"c": value})] == ["r"]


def test_conditions_on_one_column_are_merged():
    tree = cart().fit({"x": range(8)}, list("aabbccdd"))
    assert [len(rule.conditions) for rule in tree.rules()] == [1] * 4
    assert "if 1.5 < x <= 3.5 then b (P = 100%, 2 rows)" in map(str, tree.rules())


def test_a_branch_of_one_class_merges_into_a_leaf():
    tree = cart().fit({"x": [1, 1, 1, 2, 2, 2, 9, 9, 9]}, list("aaaaabccc"))
    assert tree.get_n_leaves() == 3
    assert [(rule.label, rule.rows) for rule in tree.rules(merge=True)] == [("a", 6), ("c", 3)]
    for text in printed(tree, merge=True):
        assert "5.5" in text
        assert "1.5" not in text


def test_only_categories_that_reach_a_node_are_listed():
    kinds = ["ant"] * 2 + ["bee"] * 3 + ["cow"] * 4 + ["dog"] * 5
    tree = cart().fit({"kind": kinds}, [len(set(kinds[: i + 1])) for i in range(len(kinds))])
    names = ["ant", "bee", "cow", "dog"]
    for rule in tree.rules():
        assert [name for name in names if name in str(rule)] == [names[rule.label - 1]]
    # The root parts the dogs from the rest, so no later split may speak of them.
    for text in printed(tree):
        assert text.count("dog") == 1


@pytest.mark.parametrize(("values", "shown"), [([0.001, 0.003], "0.002"), ([1.7e9, 1.7e9 + 1], "1700000000.5")])
def test_thresholds_are_printed_in_full(values, shown):
    for text in printed(cart().fit({"x": values}, [0, 1])):
        assert f"x <= {shown}" in text
        assert "missing" in text


def test_arrays_get_numbered_columns():
    for text in printed(cart().fit(np.array([[0, 1], [0, 2]]), [0, 1])):
        assert "x1 <= 1.5" in text


@pytest.mark.parametrize(("zone", "shown"), [(None, "2024-03-01T12:00"), ("Asia/Tokyo", "2024-03-01T03:00")])
def test_dates_print_in_iso_8601_and_utc(zone, shown):
    X = pd.DataFrame({"when": pd.date_range("2024-03-01", periods=2, tz=zone)})
    tree = cart().fit(X, ["early", "late"])
    for text in printed(tree):
        assert shown in text
    assert [rule.label for rule in tree.rules() if rule.matches(X.iloc[0].to_dict())] == ["early"]


def test_a_tree_of_one_leaf_prints():
    tree = cart().fit({"x": [1, 2]}, ["only", "only"])
    (rule,) = tree.rules()
    assert (len(rule.conditions), rule.matches({"x": None})) == (0, True)
    for text in printed(tree):
        assert "only" in text


@pytest.mark.parametrize("odd", ODD_TEXTS)
def test_odd_names_values_and_labels_cannot_change_the_layout(odd):
    def fit(text):
        return cart().fit({text: [text, "ü", "ü"]}, [text, "ü", "ü"])

    tree, tame = fit(odd), fit("tame")
    for text, expected in zip(printed(tree), printed(tame), strict=True):
        assert len(text.splitlines()) == len(expected.splitlines())
        assert all(line.isprintable() for line in text.replace("\t", " ").split("\n"))
    assert DOT_STRING.sub("", tree.to_graphviz()) == DOT_STRING.sub("", tame.to_graphviz())
    assert nw.TreeClassifier.from_dict(tree.to_dict()).predict({odd: [odd]}).tolist() == [odd]


@pytest.mark.parametrize(("value", "lookalike"), [("missing", [None]), ("a, b", ["a", "b"])])
def test_a_category_cannot_pass_for_something_else(value, lookalike):
    def first_rule(values):
        tree = cart().fit({"c": (values * 2)[:2] + ["z"] * 3}, [0, 0, 1, 1, 1])
        return str(tree.rules()[0])

    assert first_rule([value]) != first_rule(lookalike)


def test_indentation_stops_at_depth_20():
    lines = cart().fit({"x": range(60)}, np.arange(60) % 2).export_text().splitlines()
    indents = {re.search(r"[\w(\[]", line).start() for line in lines}
    assert 20 <= len(indents) <= 22
