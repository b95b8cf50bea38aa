"""`to_dict` and `from_dict`: round trips, trees written by hand, and mistakes in them."""

import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import nearwood as nw
from api_support import refused
from tree_support import cart, mixed_table, printed

LEAVES = [{"class": "a"}, {"class": "b"}]
SPLIT = {"feature": "x", "threshold": 1, "left": 1, "right": 2}


def stump(top=None, **split):
    nodes = [{"feature": "x", "left": 1, "right": 2} | split, *LEAVES]
    return nw.TreeClassifier.from_dict({"nodes": nodes} | (top or {}))


def through_json(tree):
    return nw.TreeClassifier.from_dict(json.loads(json.dumps(tree.to_dict(), allow_nan=False)))


@pytest.mark.parametrize("model", [cart(), cart(criterion="entropy", class_weight="balanced"), nw.TreeClassifier()])
def test_a_round_trip_keeps_everything(model):
    tree = model.fit(*mixed_table(300))
    twin, (Q, _) = through_json(tree), mixed_table(300, seed=1)
    assert twin.to_dict() == tree.to_dict()
    assert printed(twin) == printed(tree)
    assert_array_equal(twin.predict_proba(Q), tree.predict_proba(Q))
    assert_array_equal(twin.apply(Q), tree.apply(Q))
    assert_allclose(twin.feature_importances_, tree.feature_importances_)


@pytest.mark.parametrize("y", [[3, 10], [False, True], ["1", "2"]])
@pytest.mark.parametrize(
    "X",
    [
        np.array([[0, 1], [0, 2]]),
        {"flag": [True, False]},
        {"empty": [None, None], "x": [1, 2]},
        pd.DataFrame({"code": pd.Categorical([7, 9])}),
        pd.DataFrame({"when": pd.date_range("2024-03-01", periods=2, freq="ms")}),
    ],
    ids=["array", "boolean", "empty", "codes", "dates"],
)
def test_a_round_trip_keeps_the_types_of_columns_and_labels(X, y):
    predicted = through_json(cart().fit(X, y)).predict(X).tolist()
    assert (predicted, type(predicted[0])) == (y, type(y[0]))


@pytest.mark.parametrize(("side", "gap"), [({}, "b"), ({"missing": "right"}, "b"), ({"missing": "left"}, "a")])
def test_a_threshold(side, gap):
    assert stump(threshold=1, **side).predict({"x": [1, np.nextafter(1, 2), None]}).tolist() == ["a", "b", gap]


def test_categories():
    tree = stump(categories=["u", "v"], missing="left")
    with pytest.warns(nw.UnseenCategoryWarning):
        assert tree.predict({"x": ["u", "v", None, "w"]}).tolist() == ["a", "a", "a", "b"]


def test_declared_columns_and_classes():
    features = [{"name": "spare", "type": "number"}, {"name": "x", "type": "category", "categories": ["v", "u"]}]
    tree = stump({"features": features, "classes": ["a", "b", "c"]}, categories=["u"])
    assert tree.feature_names_in_.tolist() == ["spare", "x"]
    assert tree.predict_proba({"x": ["u", "v"], "spare": [0, 0]}).tolist() == [[1, 0, 0], [0, 1, 0]]


def test_the_declared_types_hold_where_a_fit_would_find_others():
    features = [
        {"name": "name", "type": "id"},
        {"name": "x", "type": "category", "categories": ["2024-03-01", "?", "Malmo\u0308", "Malm\xf6"]},
    ]
    tree = stump({"features": features}, categories=["2024-03-01", "?"])
    assert tree.predict({"x": ["2024-03-01", "?", "Malmo\u0308", None]}).tolist() == ["a", "a", "b", "b"]


def test_with_no_test_only_gaps_go_right():
    assert stump().predict({"x": [-1e308, 1e308, None]}).tolist() == ["a", "a", "b"]


def test_a_column_by_position():
    assert stump(feature=1, threshold=0).predict(np.array([[1, 0], [0, 1]])).tolist() == ["a", "b"]


@pytest.mark.parametrize("threshold", ["2024-03-02", "2024-03-02T09:00:00+09:00", 1_709_337_600])
def test_a_date_threshold(threshold):
    tree = stump({"features": [{"name": "x", "type": "time"}]}, threshold=threshold)
    X = pd.DataFrame({"x": pd.to_datetime(["2024-03-02 00:00:00", "2024-03-02 00:00:01"])})
    assert tree.predict(X).tolist() == ["a", "b"]


@pytest.mark.parametrize("counts", [{"a": 3, "b": 1}, [["b", 1], ["a", 3]]])
def test_counts_give_probabilities(counts):
    tree = nw.TreeClassifier.from_dict({"nodes": [SPLIT, {"class": "a", "counts": counts}, {"class": "b"}]})
    assert tree.predict_proba({"x": [0, 2]}).tolist() == [[0.75, 0.25], [0, 1]]


def test_nodes_may_come_in_any_order_after_the_root():
    nodes = [SPLIT | {"left": 4, "right": 3}, *LEAVES, SPLIT | {"threshold": 2}, {"class": "c"}]
    assert nw.TreeClassifier.from_dict({"nodes": nodes}).predict({"x": [1, 2, 3]}).tolist() == ["c", "a", "b"]


MISTAKES = {
    "no nodes": ([], "node"),
    "self loop": ([SPLIT | {"left": 0}, *LEAVES], "node"),
    "cycle": ([SPLIT, SPLIT | {"left": 0, "right": 3}, *LEAVES], "node"),
    "cycle apart from the root": ([LEAVES[0], SPLIT | {"left": 2, "right": 3}, SPLIT | {"right": 4}, *LEAVES], "node"),
    "shared child": ([SPLIT | {"right": 1}, LEAVES[0]], "node"),
    "unreachable": ([SPLIT, *LEAVES, LEAVES[0]], "node 3"),
    "link past the end": ([SPLIT | {"right": 7}, *LEAVES], "node 0"),
    "negative link": ([SPLIT | {"right": -1}, *LEAVES], "node 0"),
    "fractional link": ([SPLIT | {"left": 1.5}, *LEAVES], "node 0"),
    "absent link": ([{"feature": "x", "threshold": 1, "left": 1}, *LEAVES], "right"),
    "unknown key in a split": ([SPLIT | {"treshold": 1}, *LEAVES], "treshold"),
    "unknown key in a leaf": ([SPLIT, LEAVES[0], {"class": "b", "colour": 1}], "colour"),
    "leaf without a class": ([SPLIT, LEAVES[0], {}], "node 2"),
    "two tests": ([SPLIT | {"categories": ["u"]}, *LEAVES], "categories"),
    "NaN threshold": ([SPLIT | {"threshold": np.nan}, *LEAVES], "threshold"),
    "unknown side": ([SPLIT | {"missing": "up"}, *LEAVES], "missing"),
    "negative count": ([SPLIT, LEAVES[0], {"class": "b", "counts": {"b": -1}}], "count"),
    "not a node": ([SPLIT, LEAVES[0], "b"], "node 2"),
}


@pytest.mark.parametrize(("nodes", "mention"), MISTAKES.values(), ids=MISTAKES)
def test_mistakes_in_nodes(nodes, mention):
    with refused(mention, error=(TypeError, ValueError)):
        nw.TreeClassifier.from_dict({"nodes": nodes})


@pytest.mark.parametrize(
    ("top", "mention"),
    [
        ({"clases": ["a", "b"]}, "clases"),
        ({"classes": ["a"]}, "'b'"),
        ({"criterion": "ginny"}, "ginny"),
        ({"features": [{"name": "y", "type": "number"}]}, "'x'"),
        ({"features": [{"name": "x", "type": "real"}]}, "real"),
        ({"features": [{"name": "x", "type": "category", "categories": ["u"]}]}, "'x'"),
    ],
    ids=str,
)
def test_mistakes_at_the_top(top, mention):
    with refused(mention):
        stump(top, threshold=1)


def test_a_leaf_never_gives_another_class_than_it_names():
    split = {"feature": "x", "threshold": 0, "left": 1, "right": 2}
    nodes = [split, {"class": "b", "counts": {"a": 5, "b": 5}}, {"class": "a", "counts": {"a": 9}}]
    with pytest.raises(ValueError, match=r"node 1.*'b'"):
        nw.TreeClassifier.from_dict({"nodes": nodes})
