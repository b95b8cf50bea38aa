"""`missing_values`: the user's own marks for a gap."""

import pickle
from datetime import date, datetime

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import nearwood as nw
from api_support import distances_to_rows, every_table, fit_unscaled, records, refused

ESTIMATORS = [getattr(nw, name) for name in nw.__all__ if name.endswith(("Classifier", "Regressor"))]
RNG = np.random.default_rng(0)
LEVEL, JOB = RNG.choice([-200, 1, 5, 9], 120).tolist(), RNG.choice(["unknown", "nurse", "clerk"], 120).tolist()
MARKED = {"level": LEVEL, "job": JOB}
GAPPED = {name: [None if cell in (-200, "unknown") else cell for cell in cells] for name, cells in MARKED.items()}
Y = [int(level in (-200, 9)) + (job == "nurse") for level, job in zip(LEVEL, JOB, strict=True)]


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_the_model_remembers_its_marks(estimator, tmp_path):
    expected = estimator().fit(GAPPED, Y).predict(GAPPED)
    model = estimator(missing_values=[-200, "unknown"]).fit(MARKED, Y)
    model.save(tmp_path / "m")
    scorer = nw.Scorer.load(tmp_path / "m")
    for copy in [model, nw.load(tmp_path / "m"), pickle.loads(pickle.dumps(model)), scorer]:
        assert_array_equal(copy.predict(pd.DataFrame(MARKED)), expected)
    assert [scorer.predict_one(row) for row in records(MARKED)] == expected.tolist()


@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.int16, np.int64, object])
@pytest.mark.parametrize("order", "CF")
def test_marks_in_an_array(dtype, order):
    X = np.array([LEVEL, LEVEL[::-1]], dtype).T.copy(order)
    gapped = np.where(X == -200, np.nan, X).astype(float)
    expected = nw.TreeClassifier().fit(gapped, Y)
    model = nw.TreeClassifier(missing_values=-200).fit(X, Y)
    assert model.export_text() == expected.export_text()
    assert_array_equal(model.predict(X), expected.predict(gapped))
    assert_array_equal([model.scorer().predict_one(row) for row in X], expected.predict(gapped))


@every_table
@pytest.mark.parametrize(
    ("mark", "cells"),
    [
        (-200, ["1", "3", "-200.0"]),
        ("-200", [1.0, 3.0, -200.0]),
        ("no data", ["1", "3", " no\u00a0data"]),
        (np.inf, [1.0, 3.0, np.inf]),
        (np.inf, ["1", "3", "Inf"]),
        (-9.9, [1.0, 3.0, float(np.float32(-9.9))]),
        (date(1900, 1, 1), ["2024-01-01 00:00:01", "2024-01-01 00:00:03", "1900-01-01"]),
        ("1900-01-01", [datetime(2024, 1, 1, 0, 0, 1), datetime(2024, 1, 1, 0, 0, 3), datetime(1900, 1, 1)]),
    ],
)
def test_a_mark_matches_in_any_spelling(table, mark, cells, tmp_path):
    X = table({"x": cells})
    fit_unscaled(X, missing_values=[mark]).save(tmp_path / "m")
    assert distances_to_rows(nw.load(tmp_path / "m"), X, 3) == [[0, 2, 1], [2, 0, 1], [1, 1, 0]]


@pytest.mark.parametrize(("mark", "cells"), [(0, [False, True]), (7, ["007", "008"]), (99_999_999, [1e8, 1.0])])
def test_what_a_mark_does_not_match(mark, cells):
    assert fit_unscaled({"x": cells}, missing_values=[mark], missing="error").predict({"x": cells}).tolist() == [0, 1]


def test_a_mark_is_refused_where_gaps_are():
    with refused("column 'x', row 1", "missing"):
        fit_unscaled({"x": [1, -200]}, missing_values=[-200], missing="error")


def test_a_mark_is_no_level():
    X = {"x": pd.Categorical(["low", "high"], ["low", "unknown", "high"], ordered=True)}
    assert distances_to_rows(fit_unscaled(X, missing_values=["unknown"]), [["low"]], 2) == [[0, 1]]


def test_a_mark_in_a_regressors_target_is_announced():
    with pytest.warns(UserWarning, match="y, row 1: -200 is in missing_values"):
        nw.TreeRegressor(missing_values=[-200]).fit([[1], [2]], [1.5, -200])


@pytest.mark.parametrize("marks", [{"level": -200}, [[1]], object()])
def test_marks_must_be_cells(marks):
    with refused("missing_values"):
        fit_unscaled(MARKED, missing_values=marks)
