"""Fitted trees: traversal, pruning, exports and repeatability."""

import json
from itertools import pairwise

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nearwood as nw
from nearwood import reference
from property_checks import assert_same, effort, unseen_categories_allowed
from property_tables import pick, seeds
from property_trees import CART, CRITERIA, PRUNINGS, outline, random_training, trainings

criteria = st.sampled_from(CRITERIA)
options = st.fixed_dictionaries(
    {"criterion": criteria, "pruning": st.sampled_from(PRUNINGS), "min_samples_leaf": st.sampled_from((1, 3, "auto"))}
)


def many_rows(seed):
    """Past the 150 rows from which automatic pruning charges less for a leaf."""
    return random_training(np.random.default_rng(seed), 400, 3, 2, mixed=True, weighted=seed % 2)


def on_thresholds(tree, row):
    """Copies of a row that lie on each threshold, and just above it."""
    nodes = [(tree.position(node), node["threshold"]) for node in tree.nodes if "threshold" in node]
    return [[*row[:j], x, *row[j + 1 :]] for j, at in nodes for x in (at, float(np.nextafter(at, np.inf)))]


@effort(3)
@given(case=trainings(), options=options)
def test_traversal_rules_and_a_reloaded_tree_agree_with_the_reference(case, options):
    model = case.fit(**options)
    exported = json.loads(json.dumps(model.to_dict(), allow_nan=False))
    tree, reloaded = reference.Tree(exported), nw.TreeClassifier.from_dict(exported)
    assert reloaded.to_dict() == model.to_dict()
    Q = case.queries() + on_thresholds(tree, case.X[0])
    with unseen_categories_allowed():
        for ours in (model, reloaded):
            assert ours.apply(Q).tolist() == tree.apply(Q)
            assert ours.predict(Q).tolist() == tree.predict(Q)
            assert_same(ours.predict_proba(Q), tree.predict_proba(Q))
        rules = model.rules()
        for row, label in zip(Q, tree.predict(Q), strict=True):
            assert [rule.label for rule in rules if rule.matches(row)] == [label]


@effort(3)
@given(case=trainings() | seeds.map(many_rows), criterion=criteria)
def test_pessimistic_pruning_agrees_with_the_reference(case, criterion):
    expected = reference.prune_pessimistic(case.fit(criterion=criterion).to_dict())
    assert outline(case.fit(criterion=criterion, pruning="pessimistic").to_dict()) == outline(expected)


def corners(alphas, impurities):
    """The last point of each run of alphas that only rounding tells apart."""
    points = [*zip(alphas, impurities, strict=True), (np.inf, 0)]
    return [point for point, after in pairwise(points) if after[0] - point[0] > 1e-12]


@effort(2)
@given(case=trainings(), criterion=criteria)
def test_cost_complexity_pruning_agrees_with_the_reference(case, criterion):
    grown = case.fit(criterion=criterion).to_dict()
    expected = corners(*zip(*reference.cost_complexity_path(grown), strict=True))
    model = nw.TreeClassifier(**{**CART, "criterion": criterion}, class_weight=case.class_weight)
    path = model.cost_complexity_pruning_path(case.X, case.y, sample_weight=case.sample_weight)
    np.testing.assert_allclose(corners(path.ccp_alphas, path.impurities), expected, rtol=0, atol=1e-9)

    # Between the corners, rounding cannot decide what is cut.
    between = [(a + b) / 2 for (a, _), (b, _) in pairwise([*expected, (10, 0)])]
    for alpha in (0.0, between[0], pick(case.rng, between), between[-1]):
        pruned = case.fit(criterion=criterion, pruning="cost_complexity", ccp_alpha=alpha)
        assert outline(pruned.to_dict()) == outline(reference.prune_cost_complexity(grown, alpha))


@pytest.mark.parametrize("pruning", PRUNINGS)
@given(case=trainings(), criterion=criteria)
def test_row_order_and_reported_options_change_nothing(pruning, case, criterion):
    options = {"criterion": criterion, "pruning": pruning, "min_samples_leaf": pick(case.rng, (1, "auto"))}
    model = case.fit(**options)
    assert case.shuffled().fit(**options).to_dict() == model.to_dict()
    assert case.fit(**model.best_params_).to_dict() == model.to_dict()


@given(case=trainings(), options=options)
def test_the_frame_library_changes_nothing(case, options):
    columns = {f"column {j}": list(cells) for j, cells in enumerate(zip(*case.X, strict=True))}
    frame = pd.DataFrame(columns)
    coded = frame.astype({name: "category" for name, cells in columns.items() if isinstance(cells[0], str)})
    expected = outline(case.fit(**options).to_dict())
    for X in (columns, frame, coded, pl.DataFrame(columns), pa.table(columns)):
        assert outline(case.fit(X, **options).to_dict()) == expected
