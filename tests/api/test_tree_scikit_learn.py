"""`TreeClassifier` as a scikit-learn estimator, and beside scikit-learn's own tree."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

import nearwood as nw
from tree_support import cart

# Leaves this large keep two columns from tying by making the same division.
LEAF_ROWS = 25


def expected_failures(tree):
    if tree.pruning is None:
        # scikit-learn's own tree passes only because the check sets its `min_weight_fraction_leaf`.
        return {"check_class_weight_classifiers": "plain CART ends in pure leaves, which no weight can outvote"}
    return {}


@parametrize_with_checks([nw.TreeClassifier(), cart()], expected_failed_checks=expected_failures)
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.fixture(scope="module")
def tie_free():
    """In float32, which scikit-learn rounds to, with random weights to part equal counts."""
    rng = np.random.default_rng(0)
    X = rng.standard_normal((1500, 5), dtype=np.float32)
    y = np.digitize(X[:, 0] * X[:, 1] + X[:, 2] + rng.normal(0, 1.5, 1500), [-0.7, 0.7])
    return X, y, rng.uniform(0.5, 2, 1500)


@pytest.mark.parametrize("criterion", ["gini", "entropy"])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"max_depth": 3},
        {"max_leaf_nodes": 12},
        {"max_leaf_nodes": 12, "max_depth": 4},
        {"min_samples_split": 200},
        {"min_samples_split": 0.1, "min_samples_leaf": 0.031},
        {"min_impurity_decrease": 0.004},
        {"class_weight": {0: 3, 1: 1, 2: 0.5}},
        {"ccp_alpha": 0.003},
        {"ccp_alpha": 0.01},
    ],
    ids=str,
)
def test_the_same_tree(tie_free, criterion, options):
    options = {"criterion": criterion, "min_samples_leaf": LEAF_ROWS} | options
    ours = cart(pruning="auto" if "ccp_alpha" in options else None, **options).fit(*tie_free)
    theirs = DecisionTreeClassifier(random_state=0, **options).fit(*tie_free)
    assert (ours.get_n_leaves(), ours.get_depth()) == (theirs.get_n_leaves(), theirs.get_depth())
    assert_allclose(ours.predict_proba(tie_free[0]), theirs.predict_proba(tie_free[0]))
    assert_allclose(ours.feature_importances_, theirs.feature_importances_)


@pytest.mark.parametrize("criterion", ["gini", "entropy"])
def test_the_same_pruning_path(tie_free, criterion):
    options = {"criterion": criterion, "min_samples_leaf": LEAF_ROWS}
    ours = cart(**options).cost_complexity_pruning_path(*tie_free)
    theirs = DecisionTreeClassifier(random_state=0, **options).cost_complexity_pruning_path(*tie_free)
    assert_allclose(ours.ccp_alphas, theirs.ccp_alphas)
    assert_allclose(ours.impurities, theirs.impurities)
