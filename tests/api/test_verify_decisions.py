"""`nw.verify` under a threshold or costs."""

import math

import numpy as np
import pytest

import nearwood as nw
from nearwood.verification import least_squares
from tree_support import mixed_table

KINDS = [
    nw.KNNClassifier(7, tune=False),
    nw.KNNClassifier(7, tune=False, p=3, weights="distance"),
    nw.TreeClassifier(pruning=None, max_depth=2, smoothing=5),
    nw.CentroidClassifier(),
    nw.MedoidClassifier(p=3),
    nw.RoteClassifier(nw.LeastSquaresClassifier()),
    nw.LeastSquaresClassifier(),
]
X, Y = mixed_table(80, 0)
Q = mixed_table(12, 1)[0]


@pytest.fixture(scope="module", params=KINDS, ids=lambda model: " ".join(repr(model).split()))
def model(request):
    return request.param.fit(X, Y)


def found(verification):
    return [(mismatch.row, mismatch.what) for mismatch in verification.mismatches]


def test_rows_at_the_threshold_are_no_alarm(model):
    for probability in model.predict_proba(Q)[:4, 0].tolist():
        for threshold in (probability, math.nextafter(probability, 1)):
            strict = model.with_decision(threshold=threshold, positive=model.classes_[0])
            assert found(nw.verify(strict, Q)) == found(nw.verify(strict.scorer(), Q)) == []


def test_costs_pass_with_the_fit(model):
    assert found(nw.verify(model.with_decision(costs={("low", "mid"): 9, ("mid", "mid"): -1}), Q, train=(X, Y))) == []


@pytest.mark.parametrize(
    "decision", [{"threshold": 0, "positive": "mid"}, {"costs": {("low", "mid"): 9, ("high", "high"): 5}}]
)
def test_a_decision_that_is_ignored_is_caught(model, decision, monkeypatch):
    strict = model.with_decision(**decision)
    changed = np.flatnonzero(strict.predict(Q) != model.predict(Q)).tolist()
    strict.predict = model.predict
    monkeypatch.setattr(nw.Scorer, "predict_one", staticmethod(model.scorer().predict_one))

    assert changed
    assert found(nw.verify(strict, Q)) == [(row, what) for row in changed for what in ("predict", "predict_one")]


def test_a_decision_that_waits_for_the_next_fit_is_no_alarm(model):
    decision = {"threshold": 0, "positive": "mid"}
    assert (model.predict(Q) != "mid").any()
    assert nw.verify(model.with_decision().set_params(decision=decision), Q).ok
    assert nw.verify(model.with_decision(**decision).set_params(decision=None), Q).ok


def test_a_threshold_that_is_one_bit_off_is_caught(model):
    probabilities = model.predict_proba(Q)[:, 0]
    threshold = float(probabilities[probabilities < 1].max())
    strict = model.with_decision(threshold=threshold, positive=model.classes_[0])
    strict.predict = model.with_decision(threshold=math.nextafter(threshold, 1), positive=model.classes_[0]).predict

    assert found(nw.verify(strict, Q)) == [(row, "predict") for row in np.flatnonzero(probabilities == threshold)]


@pytest.mark.parametrize(("error", "is_caught"), [(1e-12, False), (1e-6, True)])
def test_only_probabilities_within_the_tolerance_settle_a_row_at_the_threshold(error, is_caught, monkeypatch):
    model, row = nw.LeastSquaresClassifier().fit([[0], [1], [2], [3]], [0, 1, 0, 1]), [[1.2]]
    exact = least_squares.project
    monkeypatch.setattr(least_squares, "project", lambda memberships: [p - error for p in exact(memberships)])

    result = nw.verify(model.with_decision(threshold=model.predict_proba(row)[0, 1]), row)

    assert ((0, "predict") in found(result), result.ok) == (is_caught, not is_caught)


@pytest.mark.parametrize("dtype", ["M8[D]", "M8[ns]", "m8[s]", "m8[ns]", "S", "bool"])
def test_a_decision_names_classes_of_any_type(dtype):
    rows, labels = [[0], [1], [2], [3]], np.array([0, 1, 1, 1]).astype(dtype)
    strict = nw.KNNClassifier(4, tune=False).fit(rows, labels).with_decision(threshold=0.25, positive=labels[0])

    assert (strict.predict(rows) == labels[0]).all()
    assert found(nw.verify(strict, rows)) == found(nw.verify(strict.scorer(), rows)) == []
