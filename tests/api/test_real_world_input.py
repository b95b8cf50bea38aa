"""Input as other libraries hand it over."""

import pickle
from collections import namedtuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import nearwood as nw
from api_support import distances_to_rows, every_algorithm, fit_unscaled, refused

TRAINING = pd.DataFrame({"a": [0.0, 1.0], "b": [0.0, 10.0]})
Reversed = namedtuple("Reversed", ["b", "a"])


@pytest.mark.parametrize(
    "rows", [pa.record_batch({"b": [10.0], "a": [0.0]}), [pd.Series({"b": 10.0, "a": 0.0})], [Reversed(10.0, 0.0)]]
)
def test_rows_that_carry_names_are_matched_by_name(rows):
    assert distances_to_rows(fit_unscaled(TRAINING), rows, 2) == [[10.0, 1.0]]


def test_metric_weights_are_matched_by_name():
    assert nw.pairwise_distances(TRAINING, metric_params={"w": pd.Series({"b": 1, "a": 0})})[0, 1] == 10


def test_a_constant_column_is_part_of_the_angle():
    X = [[1, 1], [1, 5], [1, 30]]
    assert nw.KNNClassifier(1, metric="cosine", tune=False).fit(X, [0, 1, 2]).predict(X).tolist() == [0, 1, 2]


def test_a_constant_column_is_part_of_the_set():
    model = nw.KNNClassifier(1, metric="jaccard", tune=False).fit([[1, 1, 0], [1, 0, 1]], [0, 1])
    assert distances_to_rows(model, [[1, 1, 0]], 2) == [[0, 2 / 3]]


def test_a_number_is_not_taken_for_a_date():
    model = fit_unscaled({"day": pd.to_datetime(["2020-01-01", "2020-01-02"])})
    with refused("column 'day'", "20200102"):
        model.predict({"day": [20200102]})
    assert model.predict({"day": pd.period_range("2020-01-02", periods=1)}).tolist() == [1]


@pytest.mark.parametrize(("known", "number"), [("2.0", 2.0), ("02", 2), ("2.50", 2.5)])
def test_a_number_finds_the_text_that_spells_it(known, number):
    assert distances_to_rows(fit_unscaled({"a": ["other", known]}), {"a": [number]}, 2) == [[2, 0]]


def test_binned_labels():
    labels = pd.qcut([1, 9], 2)
    assert nw.KNNClassifier(1).fit([[1], [2]], labels).score([[1], [2]], labels) == 1


def test_haversine_keeps_its_digits_at_the_far_side():
    distance = nw.pairwise_distances([[0.0, 0.0]], [[0.0, 3.141592]], metric="haversine")[0, 0]
    assert distance == pytest.approx(3.141592, rel=1e-15)


@every_algorithm
@pytest.mark.parametrize("metric", ["euclidean", "cosine", "gower"])
def test_an_index_survives_pickling(algorithm, metric):
    X = np.random.default_rng(0).integers(1, 9, (300, 3)).astype(np.float32)
    index = nw.NeighborIndex(X, metric=metric, algorithm=algorithm)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(index)).query(X, 4), index.query(X, 4))


def test_dates_beside_an_id_pass_the_check_for_gaps():
    table = {"id": [f"c{at}" for at in range(60)], "day": pd.date_range("2020-01-01", periods=60)}
    assert fit_unscaled(table, missing="error").predict(table).tolist() == [0, 1] * 30


def test_a_value_that_overflows_when_scaled_is_refused_under_jaccard():
    model = nw.KNNClassifier(1, metric="jaccard", scale="range").fit([[0.0], [2e-313]], [0, 1])
    with refused("column 0", "overflows"):
        model.predict([[1.0]])
