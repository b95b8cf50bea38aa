"""An imputer's model file."""

import numpy as np
import pytest

import nearwood as nw
from model_file_support import ABSENT, assert_refused, edited, saved
from nearwood.cli import main

X = {"n": [0.5, 1.0, None, 4.0], "c": [" a", None, "b", "b"], "flag": [True, None, False, True]}


@pytest.fixture
def path(tmp_path):
    nw.KNNImputer(2).fit(X).save(tmp_path / "imputer.nearwood")
    return tmp_path / "imputer.nearwood"


def test_saving_again_gives_the_same_bytes(path, tmp_path):
    nw.load(path).save(tmp_path / "again")
    assert (tmp_path / "again").read_bytes() == path.read_bytes()


def without_column(rows):
    rows[::3] = np.nan
    return rows


@pytest.mark.parametrize(
    "changes",
    [
        {"description/imputer": ABSENT},
        {"description/imputer/n_neighbors": 0},
        {"description/imputer/weighting": "corrected"},
        {"description/imputer/scale": "other"},
        {"description/schema/missing": "impute"},
        {"rows": lambda rows: rows[:-1]},
        {"rows": without_column},
        {"rows/0": np.inf},
        {"rows/1": 2},
        {"rows/2": 0.5},
        {"fallbacks": ABSENT},
        {"fallbacks": lambda row: row[:-1]},
        {"fallbacks/0": np.nan},
        {"fallbacks/1": 2},
        {"fallbacks/2": 2},
        {"columns.source/0": 3},
        {"columns.weight/0": -1},
        {"estimator/kind": "knn"},
        {"estimator/kind": []},
        {"estimator/classes": [1]},
        {"estimator/params/other": 1},
        {"estimator/attributes/_examples": ABSENT},
        {"estimator/attributes/_examples": [[]]},
        {"estimator/attributes/_examples/0": 5},
        {"estimator/attributes/_examples/1": [[]]},
    ],
    ids=lambda changes: next(iter(changes)),
)
def test_a_damaged_file_is_refused(path, changes):
    assert_refused(path, edited(path.read_bytes(), changes), loaders=[nw.load])


def test_a_changed_byte_and_a_predictor_in_disguise_are_refused(path):
    assert_refused(path, path.read_bytes()[:-1])
    assert_refused(path, edited(saved("knn"), {"estimator/kind": "knn_imputer"}), loaders=[nw.load])


def test_a_scorer_says_that_it_predicts_nothing(path):
    with pytest.raises(ValueError, match=r"imputer\.nearwood: the file holds a KNNImputer, which predicts nothing"):
        nw.Scorer.load(path)


@pytest.mark.parametrize("command", ["show {model}", "predict {model} {table}", "evaluate {model} {table} --target c"])
def test_so_does_the_command_line(path, command, capsys):
    table = path.with_name("table.csv")
    table.write_text("n,c,flag\n1,a,true\n2,b,false\n")
    assert main([word.format(model=path, table=table) for word in command.split()]) == 1
    assert "the file holds a KNNImputer, which predicts nothing" in capsys.readouterr().err
