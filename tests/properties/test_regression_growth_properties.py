"""Grown regression trees against exhaustive search in exact arithmetic."""

import math
import sys
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nearwood import reference
from nearwood.reference import choice, value_choice
from nearwood.reference.pruning import decreases, limit
from property_checks import assert_same, effort, unseen_categories_allowed
from property_tables import VALUES, pick, seeds
from property_trees import ValueTraining, by_path, rival_columns, value_trainings, wide_range_table

CRITERIA = ("squared_error", "auto")

WHOLE = {"kinds": ("whole", "two values", "whole with an offset"), "weights": ("none", "whole")}
WITHOUT_TIES = {"kinds": ("plain", "huge", "tiny"), "weights": ("none", "any")}
"""Two splits of these are equally good only if they part the rows alike."""


def rivals(seed, n=120):
    return rival_columns(seed, n, regression=True)


@pytest.mark.parametrize("criterion", CRITERIA)
@effort(3)
@given(case=value_trainings() | value_trainings(**WHOLE))
def test_every_node_follows_the_rules(criterion, case):
    leaf = pick(case.rng, (1, 1, 2, 5))
    assert case.problems(case.grown(criterion, min_samples_leaf=leaf), min_samples_leaf=leaf, fully_grown=True) == []


@effort(2)
@given(case=value_trainings(mixed=False, **WHOLE) | value_trainings(**WITHOUT_TIES))
def test_a_plain_tree_is_the_naive_tree(case):
    # With a larger leaf, the library searches many categories by a heuristic.
    has_text = any(isinstance(cell, str) for cell in case.X[0])
    limits = {
        "min_samples_leaf": 1 if has_text else pick(case.rng, (1, 3)),
        "min_samples_split": pick(case.rng, (2, 2, 7)),
        "max_depth": pick(case.rng, (None, None, 3)),
    }
    model, naive = case.fit(pruning=None, **limits), case.naive(**limits)
    assert by_path(model.to_dict()) == by_path(naive)
    Q, tree = case.queries(), reference.RegressionTree(naive)
    with unseen_categories_allowed():
        assert_same((model.apply(Q), model.predict(Q)), (tree.apply(Q), tree.predict(Q)))


@effort(0.15)
@given(case=seeds.map(rivals))
def test_an_automatic_tree_is_the_naive_tree_and_passes_the_check(case):
    leaf = pick(case.rng, (1, 4))
    naive = case.naive(criterion="auto", min_samples_leaf=leaf)
    assert by_path(case.grown("auto", min_samples_leaf=leaf)) == by_path(naive)
    assert case.problems(naive, min_samples_leaf=leaf, fully_grown=True) == []


@effort(2)
@given(case=value_trainings())
def test_the_root_is_within_a_few_ulp_of_the_exact_moments(case):
    root = case.grown(max_depth=1)["nodes"][0]
    total = sum(map(Fraction, case.weights))

    def mean_of(numbers):
        return sum(Fraction(w) * x for w, x in zip(case.weights, numbers, strict=True)) / total

    values = list(map(Fraction, case.y))
    mean = mean_of(values)
    assert abs(Fraction(root["mean"]) - mean) <= 4 * Fraction(math.ulp(mean_of(map(abs, values))))
    variance = mean_of((value - mean) ** 2 for value in values)
    # The correction for the mean's rounding is itself rounded.
    assert abs(Fraction(root["deviation"]) ** 2 - variance) <= (variance + Fraction(math.ulp(mean)) ** 2) / 10**14


@effort(2)
@given(case=value_trainings(**WITHOUT_TIES), criterion=st.sampled_from(CRITERIA))
def test_the_best_splits_come_first_and_small_ones_never(case, criterion):
    whole = case.grown(criterion)
    falls = [fall for fall in decreases(whole).values() if sys.float_info.min < fall < 1e300]
    least = float(pick(case.rng, [0, *falls])) * pick(case.rng, (0, 1 - 1e-4, 1 + 1e-4))
    limits = {"max_leaf_nodes": pick(case.rng, (None, 2, 3, 5, 12)), "min_impurity_decrease": least}
    assert by_path(case.grown(criterion, **limits)) == by_path(limit(whole, **limits))


def test_a_fall_of_just_the_limit_is_enough():
    case = ValueTraining([[0], [1], [2], [3]], [0, 0, 0.3, 0.3])
    assert [len(case.grown(min_impurity_decrease=least)["nodes"]) for least in (0.0225, 0.0225001)] == [3, 1]


@pytest.mark.parametrize(("other_rows", "leaves"), [(47, 5), (48, 2)])
def test_only_a_node_with_over_a_quarter_of_the_rows_gets_a_try(other_rows, leaves):
    """In 16 rows the value is the XOR of two columns, and neither gains anything alone."""
    X = [[0, a, b] for a in (0, 1) for b in (0, 1)] * 4 + [[1, 0.5, 0.5]] * other_rows
    case = ValueTraining(X, [9 if other else a ^ b for other, a, b in X])
    tree = case.grown("auto")
    assert len(tree["nodes"]) == 2 * leaves - 1
    assert by_path(tree) == by_path(case.naive(criterion="auto"))


# Histograms start at 512 rows, and the radix sort at 1,024.
@pytest.mark.parametrize(
    ("n", "kind", "weighted", "criterion"),
    [
        (511, "whole", False, "squared_error"),
        (512, "whole", False, "squared_error"),
        (520, "both ends", True, "auto"),
        (600, "huge outlier", False, "squared_error"),
        (700, "tiny", True, "squared_error"),
        (1100, "offset", False, "auto"),
        (1200, "huge", True, "auto"),
    ],
)
def test_larger_trees_have_the_best_splits(n, kind, weighted, criterion):
    table = wide_range_table(n, 40)
    rng, codes = table.rng, table.rng.integers(60, size=n)
    X = [[*row, f"c{code}", None if code < 3 else "abcd"[code % 4]] for row, code in zip(table.X, codes, strict=True)]
    y = VALUES[kind](rng, np.array(table.y) / 8 - 2.5 + np.sin(codes) / 2 + codes % 2).tolist()
    case = ValueTraining(X, y, rng.lognormal(size=n).tolist() if weighted else None)
    tree = case.grown(criterion, max_depth=3)
    assert len(tree["nodes"]) > 5
    assert case.problems(tree) == []


@pytest.mark.parametrize(
    ("damage", "complaint"),
    [
        ({"threshold": 0.25}, "should be 0.5"),
        ({"threshold": 1.5}, "a split on column 0 gains"),
        ({"threshold": 3.5}, "or a lower threshold"),
        ({"feature": 1}, "column 0 comes first"),
        ({"missing": "left"}, "gaps should go right"),
        ({"mean": math.nextafter(1.8, 2)}, "its mean is"),
        ({"deviation": 1.0}, "its deviation is"),
        ({"weight": 4.0}, "its weight is"),
        ({"rows": 4}, "but 5 reach it"),
    ],
)
def test_the_check_notices_a_damaged_tree(damage, complaint):
    case = ValueTraining([[x, x] for x in range(5)], [0, 3, 3, 3, 0])
    tree = case.naive()
    assert case.problems(tree) == []
    tree["nodes"][0].update(damage)
    assert any(complaint in problem for problem in case.problems(tree))


@pytest.mark.parametrize(("lead", "is_allowed"), [(1e-9, True), (1e-8, False)])
def test_a_split_gets_only_the_documented_tolerance(lead, is_allowed):
    case = ValueTraining([[0], [1], [2]], [-1, 0, 1 + lead])
    tree = case.naive(max_depth=1)
    assert tree["nodes"][0]["threshold"] == 1.5
    tree["nodes"][0]["threshold"] = 0.5
    assert any("gains" in problem for problem in case.problems(tree)) != is_allowed


@pytest.mark.parametrize(
    ("module", "name", "value", "complaint"),
    [
        (value_choice, "PRICE_SHARE", 0.4, "net gain"),
        (value_choice, "PRICE_SHARE", 0.6, "should have been split"),
        (choice, "BITS_PER_CATEGORY", 1, "net gain"),
        (choice, "CREDIT_BITS", 4, "higher net gain"),
        (choice, "MEMORY", 0.6, "higher net gain"),
        (choice, "LARGE_SHARE", 0, "too small or too deep for a try"),
        (choice, "TRIED_LEVELS", 0, "should have been split"),
    ],
)
def test_the_check_notices_a_tree_that_was_grown_by_other_rules(module, name, value, complaint, monkeypatch):
    def complaints(case):
        with monkeypatch.context() as patch:
            patch.setattr(module, name, value)
            tree = case.naive(criterion="auto")
        return case.problems(tree, fully_grown=True)

    assert any(complaint in problem for seed in range(30) for problem in complaints(rivals(seed, 60)))


def test_tries_end_on_a_periodic_target():
    case = ValueTraining([[x] for x in range(200)], [x % 2 for x in range(200)])
    tree = case.grown(criterion="auto")
    assert len(tree["nodes"]) == 2 * 32 + 1
    assert case.problems(tree, fully_grown=True) == []
