"""Automatic pruning and smoothing, and what a row counts as there."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import nearwood as nw
from nearwood import reference
from nearwood.reference import automatic_pruning
from property_checks import assert_same, effort
from property_tables import pick, seeds
from property_trees import CRITERIA, Training, outline, random_training, rival_columns, trainings


def larger(seed):
    rng = np.random.default_rng(seed)
    return random_training(rng, 300, 3, pick(rng, (2, 3, 6)), mixed=True, weighted=rng.random() < 0.5)


def cross_table(seed):
    """Counts or survey weights, on combinations of which some may be absent or stand twice."""
    rng = np.random.default_rng(seed)
    cells = product("abcd"[: pick(rng, (2, 4))], range(pick(rng, (2, 12, 30))), (0, 1))
    density = pick(rng, (1, 0.6, 0.2))
    rows = [row for at, row in enumerate(cells) if at < 2 or rng.random() < density] * pick(rng, (1, 1, 2))
    least, scale = pick(rng, (1, 1, 1000)), pick(rng, (2, 500, 1e6))
    weights = [float(least + int(scale * rng.random() * (1 + 3 * label * (x < 2)))) for _, x, label in rows]
    X, y = [[word, float(x)] for word, x, _ in rows], [label for *_, label in rows]
    return Training(X, y, weights, pick(rng, (None, None, "balanced")), rng)


def with_copies(seed):
    """Oversampled rows of a table with a measurement, or a table without one that stands there twice."""
    case = rival_columns(seed, 160)
    if case.rng.random() < 0.3:  # one row that many share, with one class or with both
        times, classes = pick(case.rng, (30, 99, 101)), pick(case.rng, (1, 2))
        return Training(
            case.X + [[0.0, 0.0, 0.0, "c0", 0.0, 0.0]] * times,
            case.y + [at % classes > 0 for at in range(times)],
            rng=case.rng,
        )
    if case.rng.random() < 0.5:
        rows = [[round(row[0], 1), *row[2:4]] for row in case.X]
        return Training(rows * 2, case.y * 2, rng=case.rng)
    more = case.rng.integers(40, size=pick(case.rng, (3, 200))).tolist()
    return Training(case.X + [case.X[at] for at in more], case.y + [case.y[at] for at in more], rng=case.rng)


cases = trainings() | seeds.map(larger) | seeds.map(cross_table) | seeds.map(with_copies)


def by_the_reference(case, criterion):
    grown = case.fit(criterion=criterion).to_dict()
    return reference.prune_auto(grown, *case.counted(grown), reference.Tree(grown).columns)


@effort(3)
@given(case=cases, criterion=st.sampled_from(CRITERIA))
def test_the_tree_is_pruned_and_smoothed_as_the_reference_does(case, criterion):
    model = case.fit(criterion=criterion, pruning="auto")
    # Under "auto" the observations shape the growth too, which the next test checks.
    assume(criterion != "auto" or {*case.weights, *case.counted(model.to_dict())[2]} == {1})
    expected = by_the_reference(case, criterion)

    assert outline(model.to_dict()) == outline(expected.tree)
    assert model.best_params_["smoothing"] == expected.smoothing
    X = case.counted(expected.tree)[0]
    assert_same(model.predict_proba(X), reference.Tree(expected.tree).predict_proba(X))


@given(case=cases, smoothing=st.sampled_from(["auto", "auto", 0, 0.3, 1e6]))
def test_the_default_tree_follows_from_its_rows_in_any_order(case, smoothing):
    options = {"criterion": "auto", "pruning": "auto", "smoothing": smoothing}
    model = case.fit(**options)

    X = case.counted(model.to_dict())[0]
    assert nw.verify(model, X, train=(case.X, case.y, case.sample_weight)).mismatches == []
    assert case.shuffled().fit(**options).to_dict() == model.to_dict()


@given(seed=seeds, classes=st.sampled_from([2, 5, 150]), smoothing=st.sampled_from([0, 1e-300, 2, 50, np.inf]))
def test_each_node_has_the_references_probabilities(seed, classes, smoothing):
    """With many classes they are added up when they are asked for, and otherwise stored."""
    rng = np.random.default_rng(seed)
    X, y = rng.integers(pick(rng, (4, 100)), size=(160, 2)).tolist(), rng.integers(classes, size=160).tolist()
    model = nw.TreeClassifier(criterion="entropy", pruning=None, smoothing=smoothing).fit(X, y)
    core, expected = model._tree(), reference.Tree(model.to_dict())

    for at in rng.integers(len(expected.nodes), size=20).tolist():
        probabilities = expected.probabilities(at)
        assert core.probabilities(at) == probabilities
        assert [core.probability(at, own) for own in range(len(probabilities))] == probabilities
    assert model.predict(X).tolist() == model.classes_[model.predict_proba(X).argmax(axis=1)].tolist()


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("PRIOR_OBSERVATIONS", 4),
        ("CLEAR_BITS", 3),
        ("CONVINCING_BITS", 60),
        ("TELLING_BITS", 1e9),
        ("TELLING_OBSERVATIONS", 1000),
        ("SHARE_BITS", 1),
        ("TRUSTED_BITS", 1),
        ("ERROR_BITS", 0),
        ("LEAST_PRICE", 1.5),
        ("COLUMN_SHARE", 1.5),
        ("SIZE_SHARE", 1 / 8),
        ("LEAST_SHARE_OF_GAIN", 0.2),
    ],
)
def test_the_comparison_notices_another_constant(name, value, monkeypatch):
    monkeypatch.setattr(automatic_pruning, name, value)

    def differs(case):
        model, expected = case.fit(criterion="entropy", pruning="auto"), by_the_reference(case, "entropy")
        return (outline(model.to_dict()), model.best_params_["smoothing"]) != (
            outline(expected.tree),
            expected.smoothing,
        )

    assert any(differs(larger(seed)) for seed in range(40))


def test_verify_notices_other_smoothing():
    case = replace(rival_columns(0), sample_weight=None)
    model = nw.TreeClassifier().fit(case.X, case.y)
    assert nw.verify(model.scorer(), case.X, train=(case.X, case.y)).ok

    model.best_params_["smoothing"] += 1
    mismatches = nw.verify(model, case.X, train=(case.X, case.y)).mismatches
    assert mismatches
    assert all("it keeps" in mismatch.actual for mismatch in mismatches)
