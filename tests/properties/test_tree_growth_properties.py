"""Grown trees against exhaustive search."""

import math
from collections import defaultdict

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nearwood import reference
from nearwood.reference.pruning import risks
from nearwood.reference.splits import threshold
from nearwood.reference.tree import is_leaf
from property_checks import effort
from property_tables import any_float, pick
from property_trees import CRITERIA, PRUNINGS, Training, outline, small_trainings, trainings, wide_range_table


@pytest.mark.parametrize("criterion", CRITERIA)
@effort(2)
@given(case=trainings())
def test_every_split_is_the_best(criterion, case):
    leaf, pruning = pick(case.rng, (1, 1, 2, 5, "auto")), pick(case.rng, (None, None, *PRUNINGS))
    model = case.fit(criterion=criterion, min_samples_leaf=leaf, pruning=pruning)
    assert case.problems(model, fully_grown=pruning is None) == []


@effort(4)
@given(case=trainings(mixed=False, weighted=False) | small_trainings())
def test_a_gini_tree_on_numbers_is_the_naive_tree(case):
    limits = {
        "min_samples_leaf": pick(case.rng, (1, 1, 3)),
        "min_samples_split": pick(case.rng, (2, 2, 7)),
        "max_depth": pick(case.rng, (None, None, 3)),
    }
    assert outline(case.fit(**limits).to_dict()) == outline(reference.grow(case.X, case.y, **limits))


@effort(6)
@given(low=any_float, high=any_float, steps=st.integers(0, 6))
def test_the_threshold_between_any_two_floats(low, high, steps):
    if steps or low == high:
        high = low
        for _ in range(max(steps, 1)):
            high = math.nextafter(high, -math.inf if low >= 0 else math.inf)
    low, high = sorted((low, high))
    model = Training([[low], [high]], [0, 1]).fit()
    assert model.to_dict()["nodes"][0]["threshold"] == threshold(low, high)
    assert model.predict([[low], [high]]).tolist() == [0, 1]


@pytest.mark.parametrize("criterion", ["gini", "entropy", "gain_ratio"])
@given(case=trainings())
def test_unpruned_leaves_are_pure_or_hold_identical_rows(criterion, case):
    leaves = defaultdict(list)
    kept = [(tuple(row), label) for row, label, w in zip(case.X, case.y, case.weights, strict=True) if w > 0]
    for leaf, member in zip(case.fit(criterion=criterion).apply([row for row, _ in kept]), kept, strict=True):
        leaves[leaf].append(member)
    for members in leaves.values():
        rows, labels = zip(*members, strict=True)
        assert len(set(labels)) == 1 or len(set(rows)) == 1


@effort(3)
@given(case=trainings(), criterion=st.sampled_from(CRITERIA))
def test_limits_are_respected(case, criterion):
    depth, leaves, split, leaf, decrease = (
        pick(case.rng, values) for values in ((1, 3, 50), (2, 5, 500), (2, 9), (1, 4), (0.0, 0.02))
    )
    model = case.fit(
        criterion=criterion,
        max_depth=depth,
        max_leaf_nodes=leaves,
        min_samples_split=split,
        min_samples_leaf=leaf,
        min_impurity_decrease=decrease,
    )
    tree = model.to_dict()
    risk, depths = risks(tree), {0: 0}
    for i, node in enumerate(tree["nodes"]):
        if not is_leaf(node):
            depths[node["left"]] = depths[node["right"]] = depths[i] + 1
            assert node["rows"] >= split
            assert risk[i] - risk[node["left"]] - risk[node["right"]] >= decrease - 1e-9
    assert model.get_depth() == max(depths.values()) <= depth
    assert model.get_n_leaves() == sum(map(is_leaf, tree["nodes"])) <= leaves
    assert case.problems(model) == []


# Histograms start at 512 rows, and the radix sort at 1,024.
@pytest.mark.parametrize(("n", "classes"), [(511, 2), (512, 2), (513, 40), (1023, 3), (1024, 2), (1500, 3)])
def test_larger_gini_trees_are_the_naive_tree(n, classes):
    case = wide_range_table(n, classes)
    assert outline(case.fit(max_depth=6).to_dict()) == outline(reference.grow(case.X, case.y, max_depth=6))


@pytest.mark.parametrize("criterion", CRITERIA)
@pytest.mark.parametrize(("n", "classes", "weighted"), [(520, 35, True), (1030, 2, True), (1100, 3, False)])
def test_larger_trees_have_the_best_splits(criterion, n, classes, weighted):
    case = wide_range_table(n, classes)
    case.sample_weight = case.rng.lognormal(size=n).tolist() if weighted else None
    model = case.fit(criterion=criterion, max_depth=3, min_samples_leaf=3)
    assert model.get_n_leaves() > 1
    assert case.problems(model) == []


@pytest.mark.parametrize(
    ("damage", "complaint"),
    [
        ({"threshold": 2.25}, "should be 2.5"),
        ({"threshold": 1.5}, "a split on column 0 gains"),
        ({"missing": "right"}, "gaps should go left"),
        ({"counts": [[0, 3.0], [1, 3.0]]}, "its counts are"),
        ({"rows": 4}, "but 5 reach it"),
    ],
)
def test_the_check_notices_a_damaged_tree(damage, complaint):
    X, y = [[0], [1], [2], [3], [4]], [0, 0, 0, 1, 1]
    tree = reference.grow(X, y)
    assert reference.check_splits(tree, X, y) == []
    tree["nodes"][0].update(damage)
    assert any(complaint in problem for problem in reference.check_splits(tree, X, y))
