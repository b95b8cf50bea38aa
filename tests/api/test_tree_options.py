"""Limits, weights and pruning, and the errors for bad values of them."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import NotFittedError

import nearwood as nw
from api_support import refused
from tree_support import cart, mixed_table

X, Y = mixed_table(400)
WEIGHTS = np.arange(400) % 4


@pytest.mark.parametrize("depth", [1, 4])
def test_max_depth(depth):
    assert cart(max_depth=depth).fit(X, Y).get_depth() == depth


@pytest.mark.parametrize("leaves", [2, 17])
def test_max_leaf_nodes(leaves):
    assert cart(max_leaf_nodes=leaves).fit(X, Y).get_n_leaves() == leaves


@pytest.mark.parametrize("weight", [1e-3, 1, 1e3])
@pytest.mark.parametrize("limit", [10, 0.025])
def test_min_samples_leaf_counts_rows(limit, weight):
    tree = cart(min_samples_leaf=limit).fit(X, Y, sample_weight=np.full(400, weight))
    assert np.unique(tree.apply(X), return_counts=True)[1].min() == 10


def test_min_samples_split():
    nodes = cart(min_samples_split=30).fit(X, Y).to_dict()["nodes"]
    assert min(node["rows"] for node in nodes if "left" in node) >= 30


def test_a_whole_weight_is_a_repeat():
    rows = np.repeat(np.arange(400), WEIGHTS)
    weighted, repeated = cart(max_depth=3).fit(X, Y, WEIGHTS), cart(max_depth=3).fit(X.iloc[rows], Y[rows])
    assert_array_equal(weighted.predict_proba(X), repeated.predict_proba(X))


@pytest.mark.parametrize("make", [cart, nw.TreeClassifier])
def test_weight_zero_removes_the_row(make):
    kept = WEIGHTS > 0
    assert make().fit(X, Y, WEIGHTS).to_dict() == make().fit(X[kept], Y[kept], WEIGHTS[kept]).to_dict()


def test_class_weights_multiply_sample_weights():
    by_class = cart(class_weight={"mid": 4}).fit(X, Y, WEIGHTS)
    assert by_class.to_dict() == cart().fit(X, Y, WEIGHTS * np.where(Y == "mid", 4, 1)).to_dict()


def test_balanced_classes():
    tree = cart(class_weight="balanced").fit([[0]] * 4, list("aaab"))
    assert_allclose(tree.predict_proba([[0]]), [[0.5, 0.5]])


@pytest.mark.parametrize("major", ["a", "b"])
def test_a_tied_leaf_takes_the_parents_heavier_class(major):
    tree = cart().fit({"x": [0, 0, 1, 1]}, ["a", "b", major, major])
    assert tree.predict({"x": [0]}).tolist() == [major]
    assert tree.classes_[tree.predict_proba({"x": [0]}).argmax()] == major


@pytest.mark.parametrize("pruning", ["auto", "pessimistic", "cost_complexity"])
def test_pruning_gives_a_smaller_and_better_tree(pruning):
    full, pruned, held_out = cart().fit(X, Y), cart(pruning=pruning).fit(X, Y), mixed_table(4000, seed=1)
    assert pruned.get_n_leaves() < full.get_n_leaves()
    assert pruned.score(*held_out) > full.score(*held_out)


def test_alpha_zero_prunes_nothing():
    assert cart(pruning="cost_complexity", ccp_alpha=0).fit(X, Y).to_dict() == cart().fit(X, Y).to_dict()


@pytest.mark.parametrize(
    "options", [{}, {"pruning": "cost_complexity"}, {"pruning": "pessimistic"}, {"ccp_alpha": 0.01}]
)
def test_best_params_and_row_order_give_the_same_tree(options):
    tree = nw.TreeClassifier(**options).fit(X, Y)
    # "auto" is a criterion and a pruning in its own right, but for the leaf size it stands for a number.
    assert tree.best_params_["min_samples_leaf"] == 1
    assert nw.TreeClassifier(**tree.best_params_).fit(X, Y).to_dict() == tree.to_dict()
    assert nw.TreeClassifier(**options, n_jobs=1).fit(X[::-1], Y[::-1]).to_dict() == tree.to_dict()


BAD_VALUES = {
    "criterion": ["ginny", None],
    "pruning": ["reduced_error", True],
    "ccp_alpha": [-0.1, np.nan, "small"],
    "max_depth": [0, -1, 2.5, "deep"],
    "max_leaf_nodes": [1, -1, 2.5],
    "min_samples_leaf": [0, -1, 1.5, np.nan, "few"],
    "min_samples_split": [1, -1, 1.5],
    "min_impurity_decrease": [-0.1, np.nan],
    "missing": ["drop"],
    "class_weight": ["even", {"low": -1}],
    "n_jobs": [0, "all"],
}


@pytest.mark.parametrize(
    ("name", "value"), [(name, value) for name in BAD_VALUES for value in BAD_VALUES[name]], ids=str
)
def test_a_bad_parameter_is_named(name, value):
    model = nw.TreeClassifier(**{name: value})
    with refused(name, error=(TypeError, ValueError)):
        model.fit(X, Y)


@pytest.mark.parametrize("weights", [[1], [1, -1], [1, np.nan], [1, np.inf], [0, 0]])
def test_bad_sample_weights(weights):
    with refused("weight"):
        cart().fit([[0], [1]], [0, 1], weights)


@pytest.mark.parametrize("method", ["rules", "export_text", "to_graphviz", "to_dict", "get_depth", "get_n_leaves"])
def test_reading_an_unfitted_tree(method):
    with pytest.raises(NotFittedError):
        getattr(nw.TreeClassifier(), method)()
