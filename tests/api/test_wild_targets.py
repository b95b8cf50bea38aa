"""A regressor that tunes itself warns of the few targets that decide the tuning. Any other warning fails a test."""

import numpy as np
import pytest

import nearwood as nw
from cli_support import runner

ROWS, ROW = 700, 431
X = np.arange(ROWS, dtype=float)[:, None]
Y = 2 + X[:, 0] % 79  # From 2 to 80.


def with_cells(cells, y=Y):
    changed = y.copy()
    changed[list(cells)] = list(cells.values())
    return changed


def said(call, *args, **options):
    with pytest.warns(UserWarning, match="misleads the tuning") as caught:
        call(*args, **options)
    (message,) = {str(warning.message) for warning in caught}
    return message


@pytest.mark.parametrize("value", [9999, -9999, 1e200, 1e308, -1e308])
@pytest.mark.parametrize(
    "model",
    [
        nw.KNNRegressor(),
        nw.KNNRegressor(5),
        nw.TreeRegressor(),
        nw.TreeRegressor(pruning="cost_complexity"),
        nw.ForestRegressor(4, splitter="best", max_features=1, boost=False),
    ],
)
def test_the_row_and_its_value_are_named(model, value):
    message = said(model.fit, X, with_cells({ROW: value}))
    assert message.startswith(f"the target {value} in row {ROW} is so far")
    assert "Mend the cell" in message
    assert "logarithm" in message


def test_the_first_of_several_is_named():
    y = with_cells({ROW: -1e308, 600: 1e308, 650: 1e308})
    assert f"-1e+308 in row {ROW} (the first of 3)" in said(nw.TreeRegressor().fit, X, y)


@pytest.mark.parametrize(
    "model",
    [
        nw.KNNRegressor(tune=False),
        nw.KNNRegressor(
            5, weights="uniform", metric="euclidean", scale=None, categorical_distance="overlap", feature_weights=None
        ),
        nw.TreeRegressor(pruning=None),
        nw.TreeRegressor(ccp_alpha=1.0),
        nw.ForestRegressor(4, tune=False),
        nw.KNNClassifier(),
    ],
)
@pytest.mark.filterwarnings("ignore::nearwood._warnings.QuantityWarning")
def test_only_a_regressor_that_tunes_itself_warns(model):
    assert model.fit(X, with_cells({ROW: 9999})).n_features_in_ == 1


@pytest.mark.parametrize(
    ("rows", "y", "warns"),
    [
        (499, with_cells({ROW: 9999}), False),
        (500, with_cells({ROW: 9999}), True),
        (ROWS, with_cells({ROW: 860}), False),
        (ROWS, with_cells({ROW: 861}), True),
        (ROWS, with_cells({1: 9999, 2: 9999}), True),
        (ROWS, with_cells({1: 9999, 2: 9999, 3: 9999}), False),
        (ROWS, with_cells({ROW: 9999}, np.zeros(ROWS)), False),
        (ROWS, with_cells({ROW: 13}, X[:, 0] % 2), False),  # Wild, but with under half of the squared error.
        (ROWS, with_cells({ROW: 15}, X[:, 0] % 2), True),
        (ROWS, np.where(X[:, 0] % 2, 1e308, -1e308), False),
        (ROWS, with_cells({ROW: 1e308}, Y * 1e-300), True),
    ],
)
def test_the_bounds_of_the_rule(rows, y, warns, recwarn):
    nw.TreeRegressor().fit(X[:rows], y[:rows])
    assert ["misleads the tuning" in str(warning.message) for warning in recwarn] == [True] * warns


def test_rows_count_by_their_weight():
    y, ones = with_cells({5: 1e9, ROW: 9999}), np.ones(ROWS)
    assert f"9999 in row {ROW} is" in said(nw.TreeRegressor().fit, X, y, with_cells({5: 0}, ones))
    nw.TreeRegressor().fit(X, y, with_cells({5: 0, ROW: 1e-6}, ones))


def test_folds_name_the_row_of_the_whole_table():
    assert f"in row {ROW} is" in said(nw.evaluate, nw.TreeRegressor(), X, with_cells({ROW: 9999}))


@pytest.mark.parametrize("command", ["fit -o m.nearwood", "evaluate"])
def test_the_command_line_names_the_file_s_row_once(command, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    content = "x,y\n" + "".join(f"{at},{value}\n" for at, value in enumerate(with_cells({ROW: 9999})))
    (line,) = runner(capsys)(f"{command} in.csv --target y --model tree-regressor", content).err.splitlines()
    assert line.startswith(f"nearwood: warning: the target 9999 in line {ROW + 2} is")
