"""Inputs on which shortcuts in distance code give wrong answers."""

import itertools

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import nearwood as nw
from api_support import ALGORITHMS, column, every_algorithm, naive_neighbors, refused


@every_algorithm
def test_a_large_offset_does_not_cancel(algorithm):
    index = nw.NeighborIndex(column([1.7e9, 1.7e9 + 3, 1.7e9 + 10]), algorithm=algorithm)
    distances, rows = index.query([[1.7e9 + 9]], 1)
    assert (distances.item(), rows.item()) == (1, 2)


def timestamped_readings(rng, n):
    return np.column_stack([1.7e9 + rng.integers(600, size=n), rng.normal(size=(n, 19))])


def float32_readings(rng, n):
    return rng.normal(1000, 1, size=(n, 20)).astype(np.float32)


@every_algorithm
@pytest.mark.parametrize("readings", [timestamped_readings, float32_readings])
def test_readings_far_from_the_origin(algorithm, readings):
    rng = np.random.default_rng(0)
    X, Q = readings(rng, 5000), readings(rng, 100)
    assert_array_equal(nw.NeighborIndex(X, algorithm=algorithm).query(Q, 10), naive_neighbors(X, Q, 10))


@every_algorithm
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("batch", [1, 10_000])
def test_batch_size_does_not_matter(algorithm, dtype, batch):
    X = np.repeat(column([50000, 50003, 50010]), 16, axis=1).astype(dtype)
    distances, rows = nw.NeighborIndex(X, algorithm=algorithm).query(np.full((batch, 16), 50009, dtype), 1)
    assert rows.tolist() == [[2]] * batch
    assert distances.tolist() == [[4]] * batch


@pytest.mark.parametrize("scale", ["standard", None])
def test_distance_ties_ignore_algorithm_threads_and_row_order(scale):
    rng = np.random.default_rng(0)
    X, y, Q = rng.integers(2, size=(2000, 16)), rng.integers(3, size=2000), rng.integers(2, size=(300, 16))
    expected = nw.KNNClassifier(5, tune=False, scale=scale).fit(X, y)
    for algorithm, n_jobs in itertools.product(ALGORITHMS, [1, 2, 3]):
        order = rng.permutation(len(X))
        model = nw.KNNClassifier(5, tune=False, scale=scale, algorithm=algorithm, n_jobs=n_jobs).fit(X[order], y[order])
        assert_array_equal(model.predict(Q), expected.predict(Q))
        assert_array_equal(model.predict_proba(Q), expected.predict_proba(Q))


@pytest.mark.parametrize("labels", [["a", "b"], ["b", "a"], [0, 1], [1, 0], [True, False], [False, True]])
def test_a_tied_vote_goes_to_the_nearest_voter(labels):
    model = nw.KNNClassifier(2, tune=False).fit([[1], [9]], labels)
    assert model.predict([[1.5]]).tolist() == labels[:1]
    assert model.classes_[model.predict_proba([[1.5]]).argmax()] == labels[0]


@every_algorithm
def test_duplicates_vote_with_their_class_totals(algorithm):
    rng = np.random.default_rng(0)
    values, y = rng.integers(4, size=200_000), rng.integers(2, size=200_000)
    model = nw.KNNClassifier(5, tune=False, algorithm=algorithm).fit(values[:, None], y)
    shares = np.array([y[values == value].mean() for value in range(4)])
    np.testing.assert_allclose(model.predict_proba(values[:, None])[:, 1], shares[values], rtol=1e-14)


@every_algorithm
def test_more_neighbours_than_rows(algorithm):
    index = nw.NeighborIndex([[0], [1]], algorithm=algorithm)
    with refused():
        index.query([[0]], 3)


@every_algorithm
def test_nan_in_an_index(algorithm):
    X = np.random.default_rng(0).normal(size=(200, 2))
    X[57, 1] = np.nan
    with refused("column 1", "row 57"):
        nw.NeighborIndex(X, algorithm=algorithm)


@every_algorithm
def test_a_large_minkowski_power_does_not_overflow(algorithm):
    distances, rows = nw.NeighborIndex([[9e4, 1], [2e4, 1]], p=80, algorithm=algorithm).query([[0, 0]], 1)
    assert rows.item() == 1
    assert distances.item() == pytest.approx(2e4, rel=1e-12)


def test_gower_on_negative_values():
    assert nw.pairwise_distances(column([-8, -4, 0]), metric="gower")[0].tolist() == [0, 0.5, 1]


@pytest.mark.parametrize("weights", ["distance", "inverse_square"])
@pytest.mark.parametrize(("query", "expected"), [([1.5, None], [1, 0]), ([None, None], [0.5, 0.5])])
def test_neighbours_with_no_column_in_common(weights, query, expected):
    X = [[1, None], [2, None], [None, 5], [None, 7]]
    model = nw.KNNClassifier(3, weights=weights, missing="ignore", tune=False).fit(X, [0, 0, 1, 1])
    assert model.predict_proba([query])[0].tolist() == pytest.approx(expected)


def test_missing_markers_are_one_state():
    X = pd.DataFrame({"c": pd.Series(["u", pd.NA, None, np.nan, "", "v"], dtype=object)})
    distances, rows = nw.KNNClassifier(6, tune=False, metric="hamming").fit(X, [0, 1] * 3).kneighbors(X[1:5])
    assert distances.tolist() == [[0, 0, 0, 0, 1, 1]] * 4
    assert rows.tolist() == [[1, 2, 3, 4, 0, 5]] * 4


@pytest.mark.parametrize("gap", [None, np.nan, pd.NA])
@pytest.mark.parametrize("missing", ["impute", "ignore"])
def test_one_record_is_scored_as_inside_its_frame(gap, missing):
    ages, jobs = [20, 30, 40, 50, None], ["nurse", gap, "clerk", gap, "nurse"]
    records = [{"age": age, "job": job} for age, job in zip(ages, jobs, strict=True)]
    frame = pd.DataFrame(records)
    model = nw.KNNClassifier(3, weights="distance", missing=missing).fit(frame, [0, 1, 0, 1, 1])
    alone = [model.predict_proba(pd.DataFrame([record]))[0] for record in records]
    assert_array_equal(alone, model.predict_proba(frame))


def test_stray_spaces_when_scoring():
    model = nw.KNNClassifier(1).fit({"employer": ["State", "Private"]}, [0, 1])
    distances, rows = model.kneighbors({"employer": [" Private"]})
    assert (distances.item(), rows.item()) == (0, 1)


def test_scoring_against_labels_that_share_nothing_with_training():
    model = nw.KNNClassifier(1).fit([[0], [1]], ["<=50K", ">50K"])
    with refused(">50K."):
        model.score([[0], [1]], ["<=50K.", ">50K."])
