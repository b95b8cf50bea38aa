"""`explain` under a threshold or costs."""

import json
import math

import numpy as np
import pytest

import nearwood as nw
from nearwood import reference
from nearwood.explanations import ByCosts, ByThreshold
from tree_support import mixed_table

X, Y = mixed_table(150)
QUERIES = mixed_table(20, seed=1)[0]
SHALLOW = nw.TreeClassifier(pruning=None, max_depth=2, smoothing=5)
MODELS = {
    "knn": nw.KNNClassifier(15, tune=False),
    "tree": SHALLOW,
    "forest": nw.ForestClassifier(8, keep_rows=True),
    "centroid": nw.CentroidClassifier(),
    "medoid": nw.MedoidClassifier(),
    "rote": nw.RoteClassifier(),
    "rote-tree": nw.RoteClassifier(SHALLOW),
    "rote-forest": nw.RoteClassifier(nw.ForestClassifier(8)),
    "least-squares": nw.LeastSquaresClassifier(),
}
RARELY_LOW = {"threshold": 0.05, "positive": "low"}


@pytest.fixture(scope="module", params=MODELS.values(), ids=MODELS)
def model(request):
    return request.param.fit(X, Y)


def explained(strict):
    """Each query's explanation, with its probabilities. The decision must overrule the argmax of some."""
    labels, probabilities = strict.predict(QUERIES), strict.predict_proba(QUERIES)
    assert (labels != strict.classes_[probabilities.argmax(axis=1)]).any()
    for record, label, row in zip(QUERIES.to_dict("records"), labels, probabilities.tolist(), strict=True):
        why = strict.explain(record)
        assert (why.label, list(why.probabilities.values())) == (label, row)
        assert str(why).startswith(f"{label}, since ")
        assert json.loads(json.dumps(why.to_dict()))["decision"] == vars(why.decision)
        yield why, row


def test_a_threshold_is_explained(model):
    for why, _ in explained(model.with_decision(**RARELY_LOW)):
        assert why.decision == ByThreshold("low", why.probabilities["low"], 0.05)
        assert ("reaches the threshold of 5%" in str(why)) == (why.label == "low")
    assert model.explain(QUERIES[:1]).decision is None


def test_the_expected_costs_are_those_that_decided(model):
    costs = {(1, 0): 9.3, (1, 2): 1e16, (1, 1): -0.7, (2, 0): 1 / 3, (0, 0): 2}
    named = {tuple(model.classes_[list(pair)]): cost for pair, cost in costs.items()}
    for why, row in explained(model.with_decision(costs=named)):
        assert why.decision == ByCosts(dict(zip(model.classes_, reference.expected_costs(row, costs), strict=True)))
        assert why.decision.expected_costs[why.label] == min(why.decision.expected_costs.values())


@pytest.mark.parametrize("name", ["tree", "rote-tree"])
def test_a_path_ends_in_the_label(name):
    for why, _ in explained(MODELS[name].fit(X, Y).with_decision(**RARELY_LOW)):
        assert (f"  then {why.label} (" in str(why)) == (not getattr(why, "matches", []))


@pytest.mark.parametrize("y", [Y, np.where(Y == "low", "low", "other")], ids=["three", "two"])
def test_the_terms_add_up_to_the_membership_of_the_label(y):
    model = nw.LeastSquaresClassifier().fit(X, y)
    scores = model.decision_function(QUERIES)
    memberships = scores if scores.ndim == 2 else np.column_stack([0.5 - scores, 0.5 + scores])
    for (why, _), row in zip(explained(model.with_decision(**RARELY_LOW)), memberships, strict=True):
        assert why.total == pytest.approx(row[model.classes_.tolist().index(why.label)])
        assert f"Membership of {why.label}" in str(why)


def opening(counts, **decision):
    """The lines before the reasons, where the probabilities are the shares of `counts`."""
    model = nw.RoteClassifier().fit([[0]] * len(counts), list(counts), list(counts.values()))
    return str(model.with_decision(**decision).explain([0])).splitlines()[:-1]


@pytest.mark.parametrize(
    ("threshold", "line"),
    [
        (0.1, "bad, since P(bad) = 12.5% reaches the threshold of 10%"),
        (0.125, "bad, since P(bad) = 12.5% reaches the threshold of 12.5%"),
        (0.12501, "good, since P(bad) = 12.5% is below the threshold of 12.501%"),
        (math.nextafter(0.125, 1), "good, since P(bad) = 12.5% is below the threshold of 12.500000000000003%"),
        (1 / 3, "good, since P(bad) = 12.5% is below the threshold of 33.3%"),
    ],
)
def test_the_words_for_a_threshold(threshold, line):
    lines = opening({"bad": 1, "good": 7}, threshold=threshold, positive="bad")
    assert lines == [line, "Probabilities: good 87.5%, bad 12.5%"]


def test_the_words_for_costs():
    assert opening({"bad": 1, "good": 7}, costs={("bad", "good"): 10}) == [
        "bad, since its expected cost is the least: 0.875, against 1.25 for good",
        "Probabilities: good 87.5%, bad 12.5%",
    ]
    assert opening({"bad": 1, "good": 7}, costs={("bad", "good"): 7})[:2] == [
        "good, since its expected cost is the least: 0.875, against 0.875 for bad",
        "A tie goes to the more probable class, and then to the first.",
    ]
    assert opening({"only": 1}, costs={}) == [
        "only, since its expected cost is the least: 0",
        "Probabilities: only 100%",
    ]


def test_of_many_classes_the_likeliest_and_the_positive_one_are_listed():
    counts = dict(zip("abcdefgh", [1, 2, 3, 4, 10, 20, 25, 35], strict=True))
    assert opening(counts, threshold=0.5, positive="b") == [
        "h, since P(b) = 2% is below the threshold of 50%, and it is the most probable of the others",
        "Probabilities: h 35%, g 25%, f 20%, e 10%, d 4%, b 2% and 2 more",
    ]
    assert opening(counts, costs={("a", "a"): -50})[0] == (
        "a, since its expected cost is the least: 0.49, against 0.65 for h, 0.75 for g, 0.8 for f, 0.9 for e,"
        " 0.96 for d and 2 more"
    )
