"""Every classifier's labels under a threshold or costs, against the reference's rule on the same probabilities."""

import math
import pickle

import numpy as np
import pytest
from hypothesis import given, note
from hypothesis import strategies as st

import nearwood as nw
from nearwood import reference
from property_checks import effort
from property_tables import pick, seeds

KINDS = {
    "knn": lambda rng: nw.KNNClassifier(pick(rng, (1, 4, 12)), tune=False, weights=pick(rng, ("uniform", "distance"))),
    "tuned-knn": lambda _: nw.KNNClassifier(),
    "tree": lambda rng: nw.TreeClassifier(pruning=None, max_depth=pick(rng, (1, 3)), smoothing=pick(rng, (0, 0.5, 20))),
    "default-tree": lambda _: nw.TreeClassifier(),
    "centroid": lambda _: nw.CentroidClassifier(),
    "medoid": lambda _: nw.MedoidClassifier(),
    "rote": lambda rng: nw.RoteClassifier(pick(rng, (None, nw.TreeClassifier(), nw.CentroidClassifier()))),
    "least-squares": lambda _: nw.LeastSquaresClassifier(),
    "division": lambda _: nw.LeastSquaresClassifier("division"),
}
COSTS = [
    (0, 1, 2, 3),
    (-3, -1, -0.0, 1, 5),
    (0.1, 0.2, 0.3, 1 / 3, 1 - 2**-53, 1 + 2**-52),
    (1e300, -1e300, 1e16, -1e16, 1, 5e-324, 1e-300),
]
every_kind = pytest.mark.parametrize("kind", KINDS)
class_counts = st.sampled_from([1, 2, 2, 3, 4, 7, 40])


def fitted(kind, class_count, rng):
    """A model whose classes are their own positions, and rows to score. Few distinct cells make many ties."""
    class_count = 2 if kind == "division" else class_count
    y = np.resize(np.arange(class_count), max(12, class_count * pick(rng, (1, 2, 6))))
    X = rng.integers(pick(rng, (2, 4)), size=(len(y), 2)).astype(float)
    model = KINDS[kind](rng).fit(X, y, pick(rng, (None, None, rng.choice([0.1, 0.2, 0.3, 50], len(y)))))
    note(model)
    return model, np.vstack([X[:5], rng.integers(-2, 9, size=(5, 2)) / 2])


def assert_decides(model, Q, expected, **decision):
    note(decision)
    strict = model.with_decision(**decision)
    scorer = pickle.loads(pickle.dumps(strict.scorer()))
    assert strict.predict(Q).tolist() == scorer.predict(Q).tolist() == expected
    assert [scorer.predict_one(row) for row in Q] == expected
    assert np.array_equal(scorer.predict_proba(Q), model.predict_proba(Q))


@every_kind
@given(class_count=class_counts, seed=seeds)
def test_a_threshold_matches_the_reference(kind, class_count, seed):
    model, Q = fitted(kind, class_count, rng := np.random.default_rng(seed))
    rows, positive = model.predict_proba(Q).tolist(), int(rng.choice(model.classes_))
    met = min(pick(rng, rows)[positive], 1)
    for threshold in (0, 1, met, math.nextafter(met, 0), math.nextafter(met, 1), rng.random()):
        expected = [reference.class_by_threshold(row, positive, threshold) for row in rows]
        assert_decides(model, Q, expected, threshold=threshold, positive=positive)


@every_kind
@given(class_count=class_counts, seed=seeds, share=st.sampled_from([0, 0.1, 0.5, 1]))
def test_costs_match_the_reference(kind, class_count, seed, share):
    model, Q = fitted(kind, class_count, rng := np.random.default_rng(seed))
    rows, given_pairs = model.predict_proba(Q).tolist(), np.argwhere(rng.random([len(model.classes_)] * 2) < share)
    for values in COSTS:
        costs = dict(zip(map(tuple, given_pairs.tolist()), rng.choice(values, len(given_pairs)).tolist(), strict=True))
        assert_decides(model, Q, [reference.class_by_costs(row, costs) for row in rows], costs=costs)


@every_kind
@given(seed=seeds)
def test_costs_that_break_even_match_the_reference(kind, seed):
    model, Q = fitted(kind, 2, rng := np.random.default_rng(seed))
    rows = model.predict_proba(Q).tolist()
    first, second = pick(rng, rows)
    for cost in (second, math.nextafter(second, 0), math.nextafter(second, 2)):
        costs = {(0, 1): cost, (1, 0): first}
        assert_decides(model, Q, [reference.class_by_costs(row, costs) for row in rows], costs=costs)


@pytest.mark.parametrize("kind", ["knn", "tree", "rote"])
@effort(0.1)
@given(seed=seeds)
def test_more_probabilities_than_are_decided_at_a_time(kind, seed):
    rng = np.random.default_rng(seed)
    X, y = rng.integers(30, size=(4000, 2)), np.arange(4000) % 2000
    model = KINDS[kind](rng).fit(X, y)
    rows, positive = model.predict_proba(X[:400]).tolist(), int(rng.integers(400))
    threshold = rows[positive][positive]
    expected = [reference.class_by_threshold(row, positive, threshold) for row in rows]
    assert_decides(model, X[:400], expected, threshold=threshold, positive=positive)


def test_the_reference_by_hand():
    assert [reference.class_by_threshold([0.25, 0.5, 0.25], 1, threshold) for threshold in (0.5, 0.6)] == [1, 0]
    assert reference.class_by_threshold([0.5, 0.125, 0.375], 0, 0.6) == 2
    assert reference.expected_costs([0.25, 0.75], {(0, 1): 5, (0, 0): -1}) == [0.5, 1.25]
    assert [reference.class_by_costs([0.25, 0.75], {(0, 1): cost}) for cost in (3, 3.5)] == [1, 0]
    assert reference.class_by_costs([0.5, 0.5], {}) == 0
