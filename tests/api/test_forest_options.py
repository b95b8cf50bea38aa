"""A forest's parameters: what is refused, and that what is given holds."""

import math
import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

import nearwood as nw
from api_support import refused
from forest_support import both_forests, outputs, slopes
from nearwood import _core


def leaf_sizes(forest, X):
    """For each tree, the number of rows in each of its leaves."""
    return [np.unique(leaves, return_counts=True)[1] for leaves in forest.apply(X).T]


def root_splits(forest):
    return [_core.forest_nodes(forest._model, tree)[0].split for tree in range(forest.n_estimators_)]


@both_forests
@pytest.mark.parametrize(
    ("name", "wrong"),
    {
        "n_estimators": [0, -1, 2.5, "many", None, True, 10**9],
        "tune": ["yes", None],
        "splitter": ["worst", None, [], ["best", "worst"]],
        "max_features": [0, 0.0, 1.5, "half", math.nan, True, [], [1, 0]],
        "min_samples_split": [1, 1.5, "few"],
        "min_samples_leaf": [0, 1.5, None],
        "max_depth": [0, 1.5],
        "max_leaf_nodes": [1],
        "min_impurity_decrease": [-1, math.nan],
        "bootstrap": ["no"],
        "max_samples": [0, 0.0, 1.5, "all", 10**6],
        "calibrate": ["sigmoid", None],
        "keep_rows": ["yes"],
        "random_state": [-1, 2**64, 0.5, "seed", True],
    }.items(),
)
def test_a_wrong_parameter_is_named(kind, name, wrong):
    for value in wrong:
        with refused(name):
            kind(**{name: value}).fit(*slopes(kind, 20))


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (nw.ForestClassifier(criterion="squared_error"), "criterion"),
        (nw.ForestClassifier(bootstrap=False, calibrate=True), "calibrate needs bootstrap=True"),
        (nw.ForestClassifier(bootstrap=False, max_samples=0.5), "max_samples needs bootstrap=True"),
        (nw.ForestRegressor(bootstrap=False, boost=True), "boost needs bootstrap=True"),
        (nw.ForestRegressor(boost="twice"), "boost must be"),
        (nw.ForestRegressor(1, boost=True), "boost needs n_estimators of 2"),
        (nw.ForestRegressor(max_features=[1, 2], min_samples_leaf=[1, 2, 3]), "the same number of settings"),
    ],
    ids=repr,
)
def test_parameters_that_clash_are_refused(model, message):
    with refused(message):
        model.fit(*slopes(type(model), 20))


@both_forests
def test_an_unfitted_forest_says_so(kind):
    for method in ("predict", "apply", "kneighbors", "contributions", "explain"):
        with pytest.raises(NotFittedError):
            getattr(kind(), method)([[0]])
    assert not any(hasattr(kind(), name) for name in ("feature_importances_", "n_estimators_", "oob_score_"))


@both_forests
@pytest.mark.parametrize(
    "given",
    [
        {"n_estimators": 1},
        {"n_estimators": 7},
        {"splitter": "random"},
        {"splitter": "best", "max_features": 4},
        {"min_samples_leaf": 6},
        {"min_samples_split": 9},
        {"max_features": [1, 3], "splitter": ["best", "random"]},
    ],
    ids=str,
)
def test_tuning_keeps_what_is_given(kind, given):
    forest = kind(**given).fit(*slopes(kind, 150))
    assert {name: forest.best_params_[name] for name in given} == given
    assert forest.apply(np.zeros((1, 5))).shape == (1, forest.best_params_["n_estimators"])


@both_forests
def test_the_best_params_give_the_same_forest(kind):
    X, y = slopes(kind, 300)
    forest = kind().fit(X, y)
    assert_array_equal(outputs(kind(**forest.best_params_).fit(X, y), X), outputs(forest, X))


@pytest.mark.parametrize(("kind", "columns"), [(nw.ForestClassifier, 2), (nw.ForestRegressor, 5)])
def test_without_tuning_the_settings_are_scikit_learns(kind, columns):
    plain = {"n_estimators": 100, "splitter": "best", "min_samples_split": 2, "min_samples_leaf": 1}
    found = kind(tune=False).fit(*slopes(kind, 50)).best_params_
    assert found.items() >= (plain | {"max_features": columns}).items()
    assert not found.get("boost")


@both_forests
def test_the_limits_hold_in_every_tree(kind):
    X, y = slopes(kind, 200)

    def sizes(**limits):
        return leaf_sizes(kind(6, bootstrap=False, **limits).fit(X, y), X)

    assert max(map(len, sizes(max_depth=3))) in range(5, 9)
    assert max(map(len, sizes(max_leaf_nodes=5))) == 5
    assert min(map(min, sizes(min_samples_leaf=15))) in range(15, 30)
    assert min(map(min, sizes(min_samples_leaf=0.1))) in range(20, 40)
    assert max(map(len, sizes(min_samples_split=200))) == 2
    assert max(map(len, sizes(min_impurity_decrease=100.0))) == 1


@both_forests
def test_trees_take_turns_with_listed_settings(kind):
    X, y = slopes(kind, 200)
    forest = kind(6, tune=False, bootstrap=False, min_samples_leaf=[1, 40]).fit(X, y)
    assert [min(sizes) >= 40 for sizes in leaf_sizes(forest, X)] == [False, True] * 3


@both_forests
def test_the_columns_and_thresholds_that_a_node_tries(kind):
    def roots(**options):
        return root_splits(kind(40, tune=False, bootstrap=False, max_depth=1, **options).fit(*slopes(kind, 200)))

    assert len(set(map(repr, roots(max_features=None)))) == 1
    assert len(set(map(repr, roots(max_features=1)))) == 5
    assert len(set(map(repr, roots(max_features=None, splitter="random")))) > 20


@both_forests
@pytest.mark.parametrize(("max_samples", "draws"), [(None, 200), (0.25, 50), (30, 30)])
def test_max_samples_is_the_size_of_a_trees_sample(kind, max_samples, draws):
    forest = kind(3, tune=False, max_samples=max_samples).fit(*slopes(kind, 200))
    assert sum(node.weight or 0 for node in _core.forest_nodes(forest._model, 2)) == draws


@both_forests
def test_without_a_bootstrap_there_is_no_score_out_of_bag(kind):
    X, y = slopes(kind, 100)
    forest = kind(5, tune=False).fit(X, y)
    assert forest.oob_score_ < forest.set_params(bootstrap=False).fit(X, y).score(X, y) == pytest.approx(1)
    assert not hasattr(forest, "oob_score_")


@both_forests
def test_the_seed_alone_decides_the_forest(kind):
    X, y = slopes(kind, 100)

    def answers(rows=slice(None), **options):
        return outputs(kind(8, **options).fit(X[rows], y[rows]), X + 0.1).tolist()

    assert answers() == answers(slice(None, None, -1)) == answers(n_jobs=1) != answers(random_state=1)
    assert answers(random_state=np.random.RandomState(3)) == answers(random_state=np.random.RandomState(3))
    assert answers(random_state=None) != answers(random_state=None)


@both_forests
@pytest.mark.parametrize("options", [{}, {"max_features": [1, 0.5], "keep_rows": True, "n_estimators": 6}], ids=str)
def test_copies_answer_alike(kind, options, tmp_path):
    X, y = slopes(kind, 120)
    forest = kind(**options).fit(X, y)
    forest.save(path := tmp_path / "forest.nearwood")
    for twin in nw.load(path), pickle.loads(pickle.dumps(forest)), clone(forest).fit(X, y):
        assert (repr(twin), twin.best_params_, twin.oob_score_) == (
            repr(forest),
            forest.best_params_,
            forest.oob_score_,
        )
        assert_array_equal(outputs(twin, X), outputs(forest, X))
        assert_array_equal(twin.feature_importances_, forest.feature_importances_)
        assert twin.explain(X[0]) == forest.explain(X[0])
    assert_array_equal(outputs(nw.Scorer.load(path), X), outputs(forest, X))


def test_a_decided_copy_keeps_what_the_forest_knows():
    X, y = slopes(nw.ForestClassifier, 120)
    forest = nw.ForestClassifier(10, keep_rows=True).fit(X, y)
    strict = forest.with_decision(threshold=0.1)
    assert_array_equal(strict.predict(X), forest.predict_proba(X)[:, 1] >= 0.1)
    assert (strict.oob_score_, strict.best_params_) == (forest.oob_score_, forest.best_params_)
    assert_array_equal(strict.kneighbors(X), forest.kneighbors(X))
    assert_array_equal(strict.contributions(X)[1], forest.contributions(X)[1])
