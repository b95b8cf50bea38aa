"""Forests with given settings, against the reference."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from nearwood import reference
from nearwood.reference.bootstrap import cases_of, unit_count
from nearwood.reference.tree import is_leaf
from property_checks import assert_answers, effort, on_every_level, unseen_categories_allowed
from property_forests import Planting, planted, recipe
from property_tables import KINDS, pick, seeds
from property_trees import (
    Training,
    ValueTraining,
    rival_columns,
    small_trainings,
    trainings,
    value_trainings,
    wide_range_table,
)

BREIMAN = {"n_estimators": 2, "tune": False}
# As a share of the largest output.
SHAPLEY_TOLERANCE = 1e-13


@effort(4)
@given(case=trainings())
def test_a_classifier_follows_from_its_rows(case):
    planted(case).assert_right()


@effort(4)
@given(case=value_trainings())
def test_a_regressor_follows_from_its_rows(case):
    planted(case).assert_right()


@given(case=small_trainings(), splitter=st.sampled_from(("best", "random")))
def test_any_floats_at_all(case, splitter):
    assume(all(any(cell == cell for cell in cells) for cells in zip(*case.X, strict=True)))
    Planting(case, BREIMAN | {"splitter": splitter}).assert_right()


@effort(0.5)
@given(seed=seeds, regression=st.booleans())
def test_the_reference_grows_the_same_forest_where_no_gains_are_close(seed, regression):
    planting = planted(rival_columns(seed, 60, regression=regression), n_estimators=4, max_depth=4)
    model = planting.fit()
    forest, grown = planting.held(model), reference.grow_forest(planting.table(), recipe(model))

    def splits(nodes):
        keys = ("feature", "threshold", "missing", "left", "right", "weight")
        return [(*map(node.get, keys), set(node.get("categories", ()))) for node in nodes]

    assert list(map(splits, forest.trees)) == list(map(splits, grown.trees))
    assert forest.importances == pytest.approx(grown.importances, abs=1e-9)
    assert reference.check_forest(grown, planting.table(), recipe(model)) == []
    if regression:
        assert forest.predict(planting.case.X) == pytest.approx(grown.predict(planting.case.X))
        assert forest.oob_score == pytest.approx(grown.oob_score, nan_ok=True)


@given(seed=seeds, rows=st.sampled_from((40, 100, 104, 260)), leaf=st.sampled_from((1, 1, 2, 20)))
def test_two_classes_without_gaps_in_nodes_either_side_of_64_rows(seed, rows, leaf):
    rng = np.random.default_rng(seed)
    X = np.hstack([pick(rng, KINDS)(rng, rows, 1) for _ in range(3)])
    y = (X[:, 0] > np.sort(X[:, 0])[rows // 2]) ^ (rng.random(rows) < pick(rng, (0.05, 0.3, 0.5)))
    options = {
        "max_features": pick(rng, (1, 3)),
        "min_samples_leaf": leaf,
        "max_samples": pick(rng, (None, None, 2 * rows)),
    }
    Planting(Training(X.tolist(), y.tolist(), rng=rng), BREIMAN | options | {"n_estimators": 1}).assert_right()


@pytest.mark.parametrize(
    ("classes", "options"),
    [
        (2, {}),
        (2, {"min_samples_leaf": 30, "criterion": "entropy"}),
        (5, {"max_depth": 6}),
        (32, {"max_depth": 3}),
        (33, {"max_depth": 3}),
        (None, {"boost": True, "max_depth": 7}),
    ],
    ids=str,
)
@pytest.mark.parametrize("is_weighted", [False, True])
def test_binned_and_ranked_columns(classes, options, is_weighted):
    case = wide_range_table(560, classes or 9)
    case.y[: classes or 0] = range(classes or 0)
    weights = case.rng.uniform(0.5, 2, len(case.y)).tolist() if is_weighted else None
    case = (Training if classes else ValueTraining)(case.X, case.y, weights, rng=case.rng)
    Planting(case, BREIMAN | {"splitter": ["best", "random"], "max_features": 2} | options).assert_right()


def test_a_node_with_more_rows_than_its_buckets_can_part():
    Planting(
        wide_range_table(4000, 2), {"n_estimators": 1, "tune": False, "max_features": 3, "max_depth": 2}
    ).assert_right()


@pytest.mark.parametrize(("categories", "rows"), [(62, 300), (63, 300), (64, 600), (100, 600), (280, 1400)])
@pytest.mark.parametrize("classes", [2, 3, None])
def test_category_codes_either_side_of_those_that_a_mask_holds(categories, rows, classes):
    rng = np.random.default_rng(categories)
    codes = rng.permutation(rows) % (categories + 1)
    X = [[None if code == categories else f"c{code:03}", rng.normal()] for code in codes]
    # The last category is among the few that the root lists.
    y = np.where((categories - 1 - codes) % 3 == 0, 1, rng.integers(classes or 2, size=rows) * (rng.random(rows) < 0.2))
    case = (Training if classes else ValueTraining)(X, y.tolist(), rng=rng)
    forest = Planting(case, BREIMAN | {"max_features": None, "max_depth": 3}).assert_right()
    assert any(f"c{categories - 1:03}" in node.get("categories", ()) for nodes in forest.trees for node in nodes)


@pytest.mark.parametrize("regression", [False, True])
@pytest.mark.parametrize("is_measured", [False, True])
def test_copies_of_a_row_are_drawn_together(regression, is_measured):
    case = rival_columns(1, 110, regression=regression)
    if is_measured:
        repeated = [*range(110), *case.rng.integers(110, size=60)]
    else:
        case.X, repeated = [[row // 11, f"c{row % 11 % 4}", row % 11 // 4] for row in range(110)], [*range(110)] * 2
    case = replace(case, X=[case.X[at] for at in repeated], y=[case.y[at] for at in repeated], sample_weight=None)
    planting = Planting(case, BREIMAN | {"calibrate": True, "max_features": 2})
    assert unit_count(cases_of(planting.table())) == 110
    planting.assert_right()


@pytest.mark.parametrize(
    ("class_weight", "groups"), [(None, None), ("balanced", None), (None, [*range(6)] * 4)], ids=str
)
def test_weights_that_count_cases_are_drawn_one_by_one(class_weight, groups):
    rng = np.random.default_rng(0)
    X, counts = [[f"c{row % 4}", row // 4 % 3] for row in range(24)], rng.integers(1, 12, 24).astype(float).tolist()
    case = Training(X, [row // 12 for row in range(24)], counts, class_weight, rng)
    planting = Planting(case, BREIMAN | {"n_estimators": 5, "calibrate": True}, groups)
    assert len(cases_of(planting.table())) == sum(counts)
    planting.assert_right()


@given(case=trainings() | value_trainings(), k=st.integers(1, 6))
def test_neighbours_share_the_most_leaves(case, k):
    planting = planted(case, keep_rows=True)
    model, numbers = planting.fit(), [at for at, weight in enumerate(case.weights) if weight > 0]
    forest, stored = planting.held(model), [case.X[at] for at in numbers]
    for queries in (case.queries(), None):
        if count := min(k, len(stored) - (queries is None)):
            distances, positions = forest.kneighbors(stored, queries, count)
            expected = distances, [[numbers[at] for at in own] for own in positions]
            assert_answers(lambda queries=queries, count=count: model.kneighbors(queries, count), expected)


@given(case=trainings() | value_trainings())
def test_apply_numbers_the_leaves_in_preorder(case):
    planting, queries = planted(case), case.queries()
    model = planting.fit()
    with unseen_categories_allowed():
        numbers = model.apply(queries).tolist()
    assert [tuple(own) for own in numbers] == planting.held(model).apply(queries)


@given(case=trainings() | value_trainings())
def test_contributions_are_those_of_the_enumeration(case):
    planting, rows = planted(case, n_estimators=3), case.queries()[-2:]
    model = planting.fit()
    forest = planting.held(model)
    expected_baseline, expected = map(np.array, forest.contributions(rows))
    peak = max(abs(node.get("value", 1)) for nodes in forest.trees for node in nodes if is_leaf(node))
    with unseen_categories_allowed():
        for baseline, values in on_every_level(lambda: model.contributions(rows)):
            close = {"rtol": 0, "atol": SHAPLEY_TOLERANCE * peak + 5e-324, "equal_nan": False}
            np.testing.assert_allclose(np.atleast_1d(baseline), expected_baseline, **close)
            np.testing.assert_allclose(values.reshape(expected.shape), expected, **close)
