"""`nearwood show`: a model's decision, and a tree's exports."""

import os
import subprocess
import sys

import duckdb
import pandas as pd
import pytest

import nearwood as nw

X = pd.DataFrame({"debt": [1, 2, 3] * 4, "town": ["Malm\u00f6"] * 6 + ["Lund"] * 6})
Y = ["bad" if at in (1, 2, 5, 11) else "good" for at in range(12)]
TREE = nw.TreeClassifier(pruning=None, max_depth=2, min_samples_leaf=1).fit(X, Y)
STRICT = "--threshold 0.1 --positive bad"


@pytest.fixture(autouse=True)
def _models(run):
    TREE.save("tree")
    nw.TreeRegressor().fit(X[["town"]], X["debt"]).save("regressor")
    nw.CentroidClassifier(decision={"threshold": 0.25, "positive": "bad"}).fit(X, Y).save("centroid")


def test_the_decision_is_named_once(run):
    def named(command, content=None):
        return [line for line in run(command, content).out.splitlines() if line.startswith("Decision")]

    assert named("show tree") == []
    assert named("show centroid") == ["Decision: bad from P(bad) >= 25%"]
    assert named("show centroid --cost bad good 5") == [
        "Decision: the least expected cost, where bad taken for good costs 5"
    ]
    fitted = named(f"fit in.csv --target y --model tree -o m {STRICT}", X.assign(y=Y).to_csv(index=False))
    assert fitted == named("show m") == ["Decision: bad from P(bad) >= 10%"]


@pytest.mark.parametrize("merge", [False, True])
def test_each_format_is_the_librarys(run, merge):
    strict, command = TREE.with_decision(threshold=0.1, positive="bad"), f"show tree {STRICT} {'--merge' * merge}"
    assert run(command).out.endswith(f"\n\n{strict.export_text(merge)}\n")
    assert run(f"{command} --format rules").out == f"{strict.rules(merge)}\n"
    assert run(f"{command} --format dot").out == f"{strict.to_graphviz(merge)}\n"


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("", TREE.predict(X)),
        (f"{STRICT} --table loans", TREE.with_decision(threshold=0.1, positive="bad").predict(X)),
        ("--dialect duckdb --table loans", TREE.predict(X)),
        ("--returns leaf", TREE.apply(X)),
        ("--returns probability --label good", TREE.predict_proba(X)[:, 1]),
        (f"--returns probability {STRICT} --numbers-as-text", TREE.predict_proba(X)[:, 0]),
    ],
    ids=["label", "threshold", "dialect", "leaf", "probability", "text"],
)
def test_sql_runs_as_it_is_printed(run, options, expected):
    sql, table = run(f"show tree --format sql {options}").out, X.astype(str) if "text" in options else X
    assert ('"loans".' in sql) == ("--table" in options)
    assert ("LAMBDA" in sql) == ("--dialect" in options)
    with duckdb.connect() as database:
        rows = database.register("loans", table).sql(f"SELECT {sql} FROM loans").fetchall()
    assert [cell for [cell] in rows] == expected.tolist()


def test_sql_is_utf8_whatever_the_locale():
    tree = nw.TreeClassifier(pruning=None).fit(X, X["town"].to_numpy())
    tree.save("towns")
    command = [sys.executable, "-m", "nearwood", "show", "towns", "--format", "sql"]
    printed = subprocess.run(command, env=os.environ | {"PYTHONIOENCODING": "ascii"}, capture_output=True, check=True)
    assert printed.stdout.decode() == f"{tree.to_sql()}\n"


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("centroid --format sql", 1, "not a tree; leave out --format"),
        ("centroid --merge", 1, "not a tree; leave out --merge"),
        ("regressor --format sql --returns probability", 1, "no probabilities"),
        ("tree --format sql --returns probability", 1, "needs --label, the class that it is for: one of 'bad', 'good'"),
        ("tree --format sql --returns probability --label Bad", 1, "--label names 'Bad'"),
        ("tree --format sql --label bad", 2, "--label is for --returns probability"),
        ("tree --format sql --merge", 2, "--merge is not for"),
        ("tree --returns leaf", 2, "--returns is for --format sql"),
        ("tree --format sql --dialect mysql --duration town", 1, "'town', which is not a column of numbers"),
        ("tree --duration town", 2, "--duration is for --format sql"),
        ("tree --dialect mysql", 2, "--dialect is for --format sql"),
        ("tree --format sql --dialect oracle", 1, "dialect must be one of 'duckdb', 'sqlite', 'postgresql'"),
        ("tree --numbers-as-text", 2, "--numbers-as-text is for --format sql"),
    ],
)
def test_options_that_do_not_apply_are_refused(run, arguments, status, message):
    printed = run(f"show {arguments}", status=status)
    assert message in printed.err
    assert printed.out == ""


def test_onnx_goes_to_a_file_under_the_given_decision(run, monkeypatch):
    forest = nw.ForestClassifier(5).fit(X, Y)
    forest.save("forest")
    command = [sys.executable, "-m", "nearwood", "show", "forest", "--format", "onnx", *STRICT.split()]
    written = subprocess.run(command, capture_output=True, check=True).stdout
    assert written == forest.with_decision(threshold=0.1, positive="bad").to_onnx().SerializeToString()
    assert "only a tree or a forest" in run("show centroid --format onnx", status=1).err
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert "send it to a file" in run("show forest --format onnx", status=1).err


@pytest.mark.parametrize("form", ["text", "rules", "dot", "sql", "onnx"])
def test_a_closed_standard_output_is_named(run, monkeypatch, form):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", None)
        printed = run(f"show tree --format {form}", status=1)
    assert printed.err == "nearwood: error: standard output is closed: send it to a file, with > FILE\n"
