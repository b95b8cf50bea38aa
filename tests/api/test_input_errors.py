"""Input that is refused, with a message that says where the fault is."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import nearwood as nw
from api_support import column, every_algorithm, every_table, fit_unscaled, refused


@every_table
@pytest.mark.parametrize("infinity", [np.inf, -np.inf])
def test_infinity(table, infinity):
    X = table({"weight": [1.0, 2.0, 3.0, 4.0], "age": [1.0, 2.0, 3.0, infinity]})
    model = fit_unscaled({"weight": [1, 2], "age": [1, 2]})
    for call in [fit_unscaled, model.predict, nw.NeighborIndex, nw.pairwise_distances]:
        with refused("column 'age'", "row 3"):
            call(X)


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64, object])
@pytest.mark.parametrize("order", "CF")
def test_infinity_in_an_array(dtype, order):
    X = np.ones((5000, 3), dtype, order)
    X[4321, 1] = np.inf
    with refused("column 1", "row 4321"):
        nw.NeighborIndex(X)


@pytest.mark.parametrize(
    "y",
    [
        ["a", "b", None, "a"],
        ["a", "b", np.nan, "a"],
        ["a", "b", " ", "a"],
        np.array(["a", "b", "", "a"]),
        np.array([0, 1, np.nan, 0]),
        np.ma.array([0, 1, 1, 0], mask=[0, 0, 1, 0]),
        pd.Series([0, 1, None, 0], dtype="Int64"),
        pd.Series(["a", "b", None, "a"], dtype="string"),
        pd.Series(["a", "b", None, "a"], dtype="category"),
        pl.Series([True, False, None, True]),
        pa.chunked_array([["a", "b"], [None, "a"]]),
    ],
)
def test_a_missing_label(y):
    with refused("row 2"):
        nw.KNNClassifier(1).fit(column(range(4)), y)


def test_a_pairwise_distance_that_overflows():
    with refused("column 'far'", "row"):
        nw.pairwise_distances({"near": [0, 1], "far": [-1e200, 1e200]})


@every_algorithm
def test_only_a_reported_distance_can_overflow(algorithm):
    index = nw.NeighborIndex({"far": [0, 1, 1e200]}, algorithm=algorithm)
    assert index.query([[0]], 2)[0].tolist() == [[0, 1]]
    assert index.query_radius([[0]], 5)[0][0].tolist() == [0, 1]
    with refused("column 'far'", "row"):
        index.query([[0]], 3)


def test_statistics_that_overflow():
    X = {"far": [-1.5e308, 1.5e308]}
    with refused("column 'far'"):
        nw.pairwise_distances(X, metric="gower")
    with refused("column 'far'"):
        fit_unscaled(X, scale="standard")


def test_a_value_that_overflows_when_scaled():
    model = fit_unscaled({"tiny": [0, 1e-300]}, scale="standard")
    with refused("column 'tiny'", "row 1"):
        model.predict({"tiny": [0, 1e300]})


@pytest.mark.parametrize(
    "X", [pd.DataFrame([[1, 2], [3, 4]], columns=["age", "age"]), pa.table([[1, 3], [2, 4]], names=["age", "age"])]
)
def test_two_columns_with_one_name(X):
    model = fit_unscaled({"age": [1, 2]})
    for call in [fit_unscaled, model.predict]:
        with refused("'age'"):
            call(X)


@every_table
@pytest.mark.parametrize("cell", [[1, 2], {"a": 1}])
def test_a_cell_of_another_type(table, cell):
    with refused("column 'tags'", error=TypeError):
        fit_unscaled(table({"age": [1, 2], "tags": [cell, cell]}))
