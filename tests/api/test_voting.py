"""Votes, their tie rules, and row weights."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

import nearwood as nw
from api_support import column, every_algorithm


def fit(points, labels, k, sample_weight=None, **options):
    return nw.KNNClassifier(k, tune=False, scale=None, **options).fit(column(points), list(labels), sample_weight)


def at_zero(model):
    return model.predict_proba([[0]])[0].tolist()


@pytest.mark.parametrize(
    ("weights", "share"), [("uniform", 1 / 3), ("distance", 1 / 1.75), ("inverse_square", 1 / 1.3125)]
)
def test_vote_strengths(weights, share):
    assert at_zero(fit([1, 2, 4, 50], "abba", 3, weights=weights)) == pytest.approx([share, 1 - share])


@pytest.mark.parametrize("weights", ["distance", "inverse_square"])
def test_rows_at_distance_zero_take_the_whole_vote(weights):
    assert at_zero(fit([0, 0, 0, 1e-9], "abbc", 4, weights=weights)) == [1 / 3, 2 / 3, 0]


@pytest.mark.parametrize("weights", ["distance", "inverse_square"])
def test_tiny_distances_do_not_overflow_the_vote(weights):
    assert at_zero(fit([5e-324, 1], "ab", 2, weights=weights, metric="manhattan")) == pytest.approx([1, 0])


@every_algorithm
def test_rows_tied_with_the_kth_share_the_remaining_places(algorithm):
    assert at_zero(fit([1, 2, -2, 2, 9], "abbca", 2, algorithm=algorithm)) == [3 / 6, 2 / 6, 1 / 6]


@pytest.mark.parametrize(
    ("points", "labels", "winner"),
    [([-1, 2, 9], "baa", "b"), ([-1, 1, 9], "abb", "b"), ([-1, 1, 8, 9], "baba", "a")],
    ids=["nearest-voter", "more-rows", "first-class"],
)
def test_the_winner_of_a_tie_gets_the_next_float_up(points, labels, winner):
    model = fit(points, labels, 2)
    assert model.predict([[0]]).tolist() == [winner]
    assert at_zero(model) == [np.nextafter(0.5, 1) if label == winner else 0.5 for label in "ab"]


def test_sample_and_class_weights_multiply():
    model = fit([1, 2, 3], "abb", 3, sample_weight=[3, 1, 4], class_weight={"a": 5})
    assert at_zero(model) == [0.75, 0.25]


def test_balanced_class_weights_count_sample_weights():
    model = fit([1, 2, 8, 9], "abab", 2, sample_weight=[1, 1, 1, 5], class_weight="balanced")
    assert at_zero(model) == pytest.approx([0.75, 0.25])


def test_n_neighbors_counts_rows_whatever_they_weigh():
    assert at_zero(fit([1, 2, 3], "abb", 2, sample_weight=[9, 1, 100])) == [0.9, 0.1]


def test_a_row_of_weight_zero_is_removed_before_scaling():
    X, Q = column([1000, 1, 2, 4]), [[1000], [0]]
    model = nw.KNNClassifier(2, tune=False).fit(X, list("caab"), sample_weight=[0, 1, 1, 1])
    distances, rows = nw.KNNClassifier(2, tune=False).fit(X[1:], list("aab")).kneighbors(Q)
    assert_array_equal(model.kneighbors(Q), (distances, rows + 1))
    assert model.classes_.tolist() == ["a", "b", "c"]
    assert model.predict_proba(Q)[:, 2].tolist() == [0, 0]


def test_a_class_of_weight_zero_is_removed():
    assert at_zero(fit([0, 5, 6], "abb", 1, class_weight={"a": 0})) == [0, 1]


def test_a_single_class():
    model = fit([1, 2], "aa", 2)
    assert (model.predict([[0]]).tolist(), at_zero(model)) == (["a"], [1])


@pytest.mark.parametrize(
    "series", [list, np.array, pd.Series, pd.Categorical, pd.array, pl.Series, lambda y: pa.chunked_array([y])]
)
@pytest.mark.parametrize("labels", [["b", "a", "b"], [10, -3, 2], [True, False, True], [2.0, 1.0, 2.0]])
def test_labels_come_back_as_they_were_given(series, labels):
    X = column(range(3))
    model = nw.KNNClassifier(1).fit(X, series(labels))
    assert model.classes_.tolist() == sorted(set(labels))
    assert repr(model.predict(X).tolist()) == repr(labels)
    assert model.score(X, series(labels)) == 1
