"""The command line's labels, groups and test files."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import nearwood as nw
from cli_support import column

FIT = "fit in.csv --target y --model rote -o m.nearwood"


def labelled(labels):
    return "x;y\n" + "".join(f"{at};{label}\n" for at, label in enumerate(labels))


def figures(report):
    return str(report).split("time to")[0]


@pytest.mark.parametrize(
    ("labels", "classes", "written"),
    [
        ("0 0.0 1 1.0", [0, 1], "0 0 1 1"),
        ("0.0 1.00 1e0", [0.0, 1.0], "0.0 1.0 1.0"),
        ("-1 +1 1 −1", [-1, 1], "-1 1 1 -1"),
        ("9007199254740993 9007199254740992", [2**53, 2**53 + 1], "9007199254740993 9007199254740992"),
        ("1.5 1.50 2", ["1.5", "2"], "1.5 1.5 2"),
        ("true false", ["false", "true"], "true false"),
        ("TRUE FALSE", ["FALSE", "TRUE"], "TRUE FALSE"),
        ("True true FALSE false", ["false", "true"], "true true false false"),
        ("2024-01-01 2024-01-01T00:00 2025-01-01", ["2024-01-01", "2025-01-01"], "2024-01-01 2024-01-01 2025-01-01"),
        ("007 7", ["007", "7"], "007 7"),
        ("1 1.0 other", ["1", "1.0", "other"], "1 1.0 other"),
        ("Malmö Malmo\u0308 NA", ["Malmö", "NA"], "Malmö Malmö NA"),
        (f"{10**20 + 1} {10**20 + 2}", [str(10**20 + 1), str(10**20 + 2)], f"{10**20 + 1} {10**20 + 2}"),
    ],
)
def test_labels_of_one_value_are_one_class(run, labels, classes, written):
    run(FIT, labelled(labels.split()))
    assert repr(nw.load("m.nearwood").classes_.tolist()) == repr(classes)
    assert column(run("predict m.nearwood in.csv").out, "prediction") == written.split()


@pytest.mark.parametrize("twin", ["BIG", "big.", "\uff42ig"])
def test_labels_that_look_alike_are_announced(run, twin):
    assert "look alike, but are two classes" in run(FIT, labelled(["big", "small", twin])).err
    assert len(nw.load("m.nearwood").classes_) == 3


@pytest.mark.parametrize(
    ("labels", "options"),
    [(["a", ""], ""), (["1", "NA"], ""), (["true", "?"], ""), (["a", "gone"], "--na gone"), (["1", "-9.0"], "--na=-9")],
)
def test_a_missing_label_is_named_by_its_line(run, labels, options):
    assert "column 'y', line 3: the label is missing" in run(f"{FIT} {options}", labelled(labels), status=1).err


@pytest.mark.parametrize(("kind", "model"), [("knn", nw.KNNClassifier()), ("tree-regressor", nw.TreeRegressor())])
def test_groups_stay_in_one_fold_and_are_not_learnt(run, kind, model):
    rng = np.random.default_rng(0)
    people = pd.DataFrame({"person": [f"p{at}" for at in range(30)], "x": rng.normal(size=30), "y": [0, 1] * 15})
    frame = people.loc[people.index.repeat(4)]
    frame.to_csv("in.csv", index=False)
    printed = run(f"evaluate in.csv --target y --model {kind} --groups PERSON").out
    assert figures(printed) == figures(nw.evaluate(model, frame[["x"]], frame["y"], groups=frame["person"]))
    assert figures(printed) != figures(run(f"evaluate in.csv --target y --model {kind} --drop person").out)


def test_a_missing_group_is_named_by_its_line(run):
    said = run("evaluate in.csv --target y --groups g", "x,g,y\n1,a,0\n2,,1\n", status=1).err
    assert "column 'g', line 3: the group is missing" in said


@pytest.mark.parametrize(
    "command",
    ["evaluate m.nearwood in.csv", "evaluate in.csv --model m.nearwood", "evaluate m.nearwood --seed 1 in.csv"],
)
@pytest.mark.parametrize(
    ("model", "classes", "spellings"),
    [
        (nw.TreeClassifier(), ["no", "yes"], ["no", " yes"]),
        (nw.TreeClassifier(), [0, 1], ["0.0", "1"]),
        (nw.TreeClassifier(), ["0", "1"], ["0", "1.0"]),
        (nw.TreeClassifier(), [False, True], ["false", "TRUE"]),
        (nw.TreeClassifier(), np.array(["2024-01-01", "2025-01-01"], "M8[s]"), ["2024-01-01", "2025-01-01"]),
        (nw.TreeRegressor(), [0.5, 2.0], ["0.5", "2"]),
    ],
)
def test_a_saved_model_is_tested_as_it_is(run, command, model, classes, spellings):
    X, classes = {"x": list(range(20))}, np.array(classes)
    model.fit(X | {"unread": [1] * 20}, classes.repeat(10)).save("m.nearwood")
    printed = run(f"{command} --target y", labelled(np.repeat(spellings, [13, 7]))).out
    assert figures(printed) == figures(nw.evaluate(model, X, classes.repeat([13, 7]), cv=None))


def test_a_test_file_may_have_new_classes_but_not_another_kind(run):
    run(FIT, labelled([0, 1]))
    assert "3 test rows" in run("evaluate m.nearwood in.csv --target y", labelled([0, 1, 2])).out
    said = run("evaluate m.nearwood in.csv --target y", labelled([0, "yes"]), status=1).err
    assert "line 3: 'yes' is unlike the model's classes, 0, 1" in said


@pytest.mark.parametrize("option", ["--cv 3", "--param max_depth=1", "--drop x", "--categorical x", "--model tree"])
def test_a_saved_model_takes_no_options_for_fitting(run, option):
    said = run(f"evaluate m.nearwood in.csv --target y {option}", status=2).err
    assert f"leave out {option.split()[0]}" in said


def test_a_misspelt_model_is_a_wrong_command_line(run):
    assert "not 'tre'" in run("evaluate in.csv --target y --model tre", status=2).err


def test_a_page_never_replaces_the_model(run):
    run(FIT, labelled([0, 1]))
    before = Path("m.nearwood").read_bytes()
    assert "overwrite" in run("evaluate m.nearwood in.csv --target y --html m.nearwood", status=1).err
    assert Path("m.nearwood").read_bytes() == before


@pytest.mark.parametrize("file", ["in.csv", "in.parquet"])
def test_na_is_blamed_only_for_the_gaps_that_it_makes(run, file):
    def message(labels):
        frame = pd.DataFrame({"x": [5, 6, 7], "y": pd.array(labels, "Int64")})
        (frame.to_csv if file == "in.csv" else frame.to_parquet)(file, index=False)
        return run(f"fit {file} --target y --na 0 -o m.nearwood", status=1).err

    assert "the label is missing, since --na makes '0' a gap in every column" in message([1, 0, 1])
    assert message([1, None, 0]).endswith("the label is missing\n")
