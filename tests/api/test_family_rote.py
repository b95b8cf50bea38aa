"""Exact matches, and what answers for the other rows."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.dummy import DummyClassifier

import nearwood as nw
from api_support import column, every_table, refused

RNG = np.random.default_rng(0)
X, Q = RNG.normal(size=(2, 40, 3))
Y = RNG.choice(list("abc"), 40)
FALLBACKS = [
    nw.KNNClassifier(3),
    nw.TreeClassifier(max_depth=2),
    nw.ForestClassifier(8),
    nw.CentroidClassifier(metric="manhattan"),
    nw.MedoidClassifier(),
    nw.LeastSquaresClassifier(alpha=2.0),
]
every_fallback = pytest.mark.parametrize("fallback", FALLBACKS, ids=lambda model: type(model).__name__)


@every_table
def test_a_match_is_exact_gaps_included(table):
    model = nw.RoteClassifier().fit(table({"x": [1.0, None, 3.0], "job": ["u", "v", None]}), list("abc"))
    rows = table({"x": [1.0, None, 3.0, np.nextafter(1, 2), 2.0, 3.0], "job": ["u", "v", None, "u", "v", "u"]})
    assert model.matches(rows).tolist() == [True] * 3 + [False] * 3
    assert model.predict(rows)[:3].tolist() == list("abc")


def test_the_two_zeros_match():
    assert nw.RoteClassifier().fit(column([0.0, 1.0]), [0, 1]).matches([[-0.0]]).tolist() == [True]


def test_a_constant_column_is_compared():
    model = nw.RoteClassifier().fit([[0, 5], [1, 5]], [0, 1])
    assert model.matches([[0, 5], [0, 6]]).tolist() == [True, False]


def test_ids_and_empty_columns_are_not_compared():
    table = {"id": [f"row {row}" for row in range(60)], "empty": [np.nan] * 60, "x": range(60)}
    model = nw.RoteClassifier().fit(table, np.arange(60) % 2)
    assert model.matches({"id": ["new", "row 3"], "empty": [7, 7], "x": [3, 99]}).tolist() == [True, False]


def test_conflicting_labels_vote_and_other_rows_get_the_shares_of_all():
    model = nw.RoteClassifier(class_weight={"b": 2}).fit(column([0, 0, 0, 1]), list("aabb"), [1, 2, 0.5, 3])
    assert_allclose(model.predict_proba(column([0, 1, 2])), [[0.75, 0.25], [0, 1], [0.3, 0.7]])
    assert model.fallback_ is None


@pytest.mark.parametrize(("labels", "winner"), [("abbc", "b"), ("bacc", "a")], ids=["more-rows", "first"])
def test_ties(labels, winner):
    model = nw.RoteClassifier().fit(column([0, 0, 1, 1]), list(labels))
    assert model.predict([[0]]).tolist() == [winner]
    assert model.predict_proba([[0]])[0, "abc".index(winner)] == np.nextafter(0.5, 1)


def test_a_row_of_no_weight_is_forgotten():
    model = nw.RoteClassifier().fit(column([0, 1, 2]), list("aba"), [1, 1, 0])
    assert model.matches(column([1, 2])).tolist() == [True, False]


@every_fallback
def test_a_copy_of_the_fallback_answers_for_other_rows(fallback):
    weights = 1 + np.arange(40) % 3
    model = nw.RoteClassifier(fallback).fit(X, Y, weights)
    assert_array_equal(model.predict(X), Y)
    assert_array_equal(model.predict_proba(Q), clone(fallback).fit(X, Y, weights).predict_proba(Q))
    assert_array_equal(model.predict(Q), model.fallback_.predict(Q))
    assert not hasattr(fallback, "classes_")


@every_fallback
def test_the_fallback_survives_copying(fallback, tmp_path):
    model, rows = nw.RoteClassifier(fallback).fit(X, Y), np.r_[X, Q]
    model.save(path := tmp_path / "model.nearwood")
    for twin in (
        nw.load(path),
        pickle.loads(pickle.dumps(model)),
        clone(model).fit(X, Y),
        clone(nw.load(path)).fit(X, Y),
    ):
        assert_array_equal(twin.predict_proba(rows), model.predict_proba(rows))
        assert_array_equal(twin.matches(rows), model.matches(rows))
        assert twin.fallback.get_params() == fallback.get_params()
        assert_array_equal(twin.fallback_.predict_proba(rows), model.fallback_.predict_proba(rows))


def test_set_params_reaches_the_fallback_at_the_next_fit():
    model = nw.RoteClassifier(nw.KNNClassifier(7)).fit(X, Y)
    before = model.predict_proba(Q)
    assert_array_equal(model.set_params(fallback__n_neighbors=1).predict_proba(Q), before)
    assert_array_equal(model.fit(X, Y).predict_proba(Q), nw.KNNClassifier(1).fit(X, Y).predict_proba(Q))
    assert model.set_params(fallback=None).fit(X, Y).fallback_ is None


@pytest.mark.parametrize(("own", "in_use"), [(None, "balanced"), ({"a": 3}, {"a": 3})])
def test_the_fallback_takes_the_options_that_it_lacks(own, in_use):
    options = {"categorical_features": [0], "missing": "error"}
    model = nw.RoteClassifier(nw.CentroidClassifier(class_weight=own), class_weight="balanced", **options)
    fitted = model.fit(X.round(), Y).fallback_
    assert fitted.get_params().items() >= (options | {"class_weight": in_use}).items()


def test_the_fallback_may_read_a_column_its_own_way():
    fallback, codes = nw.CentroidClassifier(categorical_features=[0]), np.arange(40) % 4 * 10
    model, rows = nw.RoteClassifier(fallback).fit(np.c_[codes, X], Y), np.c_[codes, Q]
    assert_array_equal(model.predict_proba(rows), clone(fallback).fit(np.c_[codes, X], Y).predict_proba(rows))


@pytest.mark.parametrize("fallback", ["knn", DummyClassifier(), nw.KNNClassifier, nw.RoteClassifier()], ids=repr)
def test_a_fallback_is_another_nearwood_classifier(fallback):
    with refused("fallback"):
        nw.RoteClassifier(fallback).fit(X, Y)
