"""What counts as a gap, and what each policy does with one."""

from datetime import datetime
from decimal import Decimal
from math import inf

import numpy as np
import pandas as pd
import pytest

import nearwood as nw
from api_support import column, distances_to_rows, every_table, fit_unscaled, refused

MARKERS = [None, np.nan, np.float32("nan"), Decimal("NaN"), pd.NA, pd.NaT, np.datetime64("NaT", "s"), "", " \t"]


@pytest.mark.parametrize("gap", MARKERS, ids=repr)
def test_every_marker_is_a_gap(gap):
    model = fit_unscaled([[0, "a"], [gap, gap], [4, "b"], [100, "a"]])
    assert distances_to_rows(model, [[None, None], [gap, gap]], 4) == [[6, 0, 2, 98]] * 2


@pytest.mark.parametrize("text", ["NA", "nan", "None", "null", "?"])
def test_text_that_only_looks_missing_is_a_category(text):
    assert distances_to_rows(fit_unscaled(column([text, None, "a"])), [[None]], 3) == [[2, 0, 2]]


@every_table
def test_a_number_takes_the_training_median(table):
    model = fit_unscaled(table({"x": [0.0, 2.0, 4.0, 100.0, None, np.nan]}))
    assert distances_to_rows(model, table({"x": [None, 1000.0]}), 6)[0] == [3, 1, 1, 97, 0, 0]


@every_table
def test_a_date_takes_the_training_median(table):
    X = table({"x": [datetime(2024, 1, 1), None, datetime(2024, 1, 3)]})
    assert distances_to_rows(fit_unscaled(X), X, 3)[1] == [86_400, 0, 86_400]


@every_table
def test_gaps_that_training_never_had(table):
    model = fit_unscaled({"age": [0, 4, 100], "job": ["a", "b", "a"]})
    assert distances_to_rows(model, table({"age": [None], "job": [None]}), 3) == [[6, 2, 98]]


@every_table
@pytest.mark.parametrize(
    ("metric", "expected"),
    [
        ("manhattan", [8, 6, 8, inf]),
        ("sqeuclidean", [34, 18, 32, inf]),
        ("euclidean", [34**0.5, 18**0.5, 32**0.5, inf]),
        ("chebyshev", [5, 3, 4, inf]),
        ("hamming", [1, 1, 1, inf]),
        ("gower", [2.75, 1.5, 4, inf]),
    ],
)
def test_ignored_gaps_rescale_the_distance(table, metric, expected):
    model = fit_unscaled(table({"x": [5, 3, None, None], "y": [3, None, 4, None]}), metric=metric, missing="ignore")
    assert distances_to_rows(model, [[0, 0]], 4)[0] == pytest.approx(expected, rel=1e-15)


@pytest.mark.parametrize("metric", ["cosine", "mahalanobis", "haversine"])
def test_metrics_that_cannot_ignore_gaps(metric):
    with refused(metric):
        fit_unscaled([[0, 1], [1, 0], [0.5, 0.7]], metric=metric, missing="ignore")


@every_table
@pytest.mark.parametrize("values", [[1, 2, 3, None], ["a", "b", "c", None], ["a", "b", "c", " "]])
def test_the_error_policy_refuses_gaps(table, values):
    with refused("column 'x'", "row 3"):
        fit_unscaled(table({"x": values}), missing="error")
    model = fit_unscaled(table({"x": values[:3]}), missing="error")
    with refused("column 'x'", "row 3"):
        model.predict(table({"x": values}))


@every_table
def test_functions_ignore_gaps_under_gower(table):
    X = table({"age": [0, 10, None, None], "job": ["a", None, "a", None]})
    assert nw.pairwise_distances(X, metric="gower")[0].tolist() == [0, 1, 0, inf]
    distances, rows = nw.NeighborIndex(X, metric="gower").query(None, 3)
    assert (distances[0].tolist(), rows[0].tolist()) == ([0, 1, inf], [2, 1, 3])


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "chebyshev", "hamming", "jaccard", "cosine"])
def test_functions_refuse_gaps_under_other_metrics(metric):
    whole, holed = [[1, 2], [3, 4]], [[1, 2], [3, 4], [5, None]]
    index = nw.NeighborIndex(whole, metric=metric)
    for call in [
        lambda: nw.pairwise_distances(holed, metric=metric),
        lambda: nw.pairwise_distances(whole, holed, metric=metric),
        lambda: index.query(holed, 1),
        lambda: index.query_radius(holed, 1),
    ]:
        with refused("column 1", "row 2"):
            call()
