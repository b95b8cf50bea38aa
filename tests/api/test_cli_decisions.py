"""Thresholds and costs on the command line."""

import datetime as dt
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import nearwood as nw
from cli_support import column, files
from nearwood.cli.arguments import CLASSIFIERS

# Of 40 rows at each debt, 1, 8 and 28 are bad.
DEBTS = [1] * 40 + [2] * 40 + [3] * 40
IS_BAD = [at < bad for bad in (1, 8, 28) for at in range(40)]
FIT = "fit in.csv --target status --model rote -o m.nearwood"
PREDICT = "predict m.nearwood new.csv"
STRICT = "--threshold 0.2 --positive bad"


def loans(bad="bad", good="good", separator=","):
    rows = [f"{debt}{separator}{bad if is_bad else good}\n" for debt, is_bad in zip(DEBTS, IS_BAD, strict=True)]
    return f"debt{separator}status\n{''.join(rows)}"


@pytest.fixture(autouse=True)
def _files(run):
    Path("in.csv").write_text(loans())
    Path("new.csv").write_text("debt\n1\n2\n3\n")


def predicted(run, options=""):
    """The labels at the three debts, which asking for the probabilities does not change."""
    labels = column(run(f"{PREDICT} {options}").out, "prediction")
    assert column(run(f"{PREDICT} {options} --proba").out, "prediction") == labels
    return labels


@pytest.mark.parametrize(
    ("options", "decision", "labels"),
    [
        ("", None, "good good bad"),
        (STRICT, {"threshold": 0.2, "positive": "bad"}, "good bad bad"),
        ("--threshold 0.21 --positive bad", {"threshold": 0.21, "positive": "bad"}, "good good bad"),
        ("--threshold 0 --positive good", {"threshold": 0, "positive": "good"}, "good good good"),
        ("--cost bad good 5", {"costs": {("bad", "good"): 5}}, "good bad bad"),
        (
            "--cost bad bad -50 --cost good bad 0.5",
            {"costs": {("bad", "bad"): -50, ("good", "bad"): 0.5}},
            "bad bad bad",
        ),
    ],
)
def test_a_decision_is_kept_by_fit_or_given_to_predict(run, options, decision, labels):
    run(FIT)
    probabilities = column(run(f"{PREDICT} --proba").out, "prediction_bad")
    assert predicted(run, options) == labels.split()
    run(f"{FIT} {options}")
    assert predicted(run) == labels.split()
    assert nw.load("m.nearwood").decision == decision
    assert column(run(f"{PREDICT} --proba").out, "prediction_bad") == probabilities


@pytest.mark.parametrize("kind", CLASSIFIERS)
def test_every_classifier_takes_a_decision(run, kind):
    run(f"{FIT} --model {kind} --threshold 0 --positive bad")
    assert predicted(run) == ["bad"] * 3
    run(f"{PREDICT} --proba -o out.parquet")
    assert pd.read_parquet("out.parquet")["prediction"].tolist() == ["bad"] * 3


def test_options_replace_the_models_decision_and_may_reuse_its_class(run):
    run(f"{FIT} {STRICT}")
    assert predicted(run, "--threshold 0.01") == ["bad"] * 3
    assert predicted(run, "--threshold 0.01 --positive good") == ["good"] * 3
    assert predicted(run, "--cost bad good 1") == ["good", "good", "bad"]
    run(f"{FIT} --cost bad good 5")
    assert "--threshold needs --positive" in run(f"{PREDICT} --threshold 0.01", status=1).err


@pytest.mark.parametrize(("bad", "good"), [("1", "0"), ("1", "-1"), ("1.0", "0.0")])
def test_the_positive_class_of_zero_and_one_goes_without_saying(run, bad, good):
    run(f"{FIT} --threshold 0.2", loans(bad, good))
    assert predicted(run) == [good, bad, bad]


def test_so_does_that_of_true_and_false(run):
    run(f"{FIT} --threshold 0.2", loans("TRUE", "FALSE"))
    assert predicted(run) == ["FALSE", "TRUE", "TRUE"]


@pytest.mark.parametrize(
    ("bad", "good", "named", "reading"),
    [
        ("0", "7", "0.0", ""),
        ("-1", "7", "-1", ""),
        ("2.0", "7.0", "2", ""),
        ("2.000", "7", "2.000", "--thousands ."),
        ("FALSE", "TRUE", "false", ""),
        ("2024-03-01", "2024-04-01", "2024-03-01T00:00:00Z", ""),
        ("01/03/2024", "01/04/2024", "1/3/2024", "--date-format %d/%m/%Y"),
        ("Malm\u00f6", "Lund", "' Malmo\u0308'", ""),
        ("a=b, c", "good", "'a=b, c'", ""),
    ],
)
def test_a_label_is_matched_as_a_files_are(run, bad, good, named, reading):
    run(f"{FIT} {reading} --sep ;", loans(bad, good, ";"))
    low, _, high = predicted(run)
    for options in (f"--threshold 0.2 --positive {named}", f"--cost {named} {good} 5"):
        run(f"{FIT} {reading} --sep ; -o strict.nearwood {options}")
        assert column(run("predict strict.nearwood new.csv").out, "prediction") == [low, high, high]
        assert predicted(run, f"{options} {reading}") == [low, high, high]


@pytest.mark.parametrize(
    ("classes", "named"),
    [
        (np.array([False, True]), "FALSE"),
        (np.array([0, 5], np.uint8), "0.0"),
        (np.array([2**60 + 1, 2**60 + 2]), str(2**60 + 1)),
        (np.array(["1", "1.0"]), "1"),
        (np.array([b"bad", b"good"]), "bad"),
        (np.array(["2024-03-01", "2024-04-01"], "M8[ns]"), "2024-03-01"),
        (np.array([dt.date(2024, 3, 1), dt.date(2024, 4, 1)]), "'2024-03-01 00:00'"),
        (np.array([90, 120], "m8[s]"), "'90 seconds'"),
    ],
    ids=lambda value: str(getattr(value, "dtype", value)),
)
def test_a_label_names_a_class_of_any_type(run, classes, named):
    nw.RoteClassifier().fit({"debt": DEBTS}, classes[1 - np.array(IS_BAD)]).save("m.nearwood")
    low, _, high = predicted(run)
    assert predicted(run, f"--threshold 0.2 --positive {named}") == [low, high, high]


def untimed(report):
    return [line for line in str(report).splitlines() if not line.startswith("time to")]


@pytest.mark.parametrize(
    ("options", "decision", "positive"),
    [
        ("--positive good", {}, "good"),
        ("--threshold 0.1 --positive bad", {"threshold": 0.1, "positive": "bad"}, "bad"),
        ("--cost bad good 9 --positive good", {"costs": {("bad", "good"): 9}}, "good"),
    ],
)
def test_evaluate_gives_the_librarys_report(run, options, decision, positive):
    X, y = {"debt": DEBTS}, np.where(IS_BAD, "bad", "good")
    model = nw.RoteClassifier().fit(X, y).with_decision(**decision)
    run(FIT)
    for command, cv in [("evaluate in.csv --model rote", 5), ("evaluate m.nearwood in.csv", None)]:
        report = nw.evaluate(model, X, y, cv=cv, positive=positive)
        printed, plain = (untimed(run(f"{command} --target status {given}").out) for given in (options, ""))
        assert printed == untimed(report) != plain
    assert np.array_equal(report.confusion_matrix, [[36, 1], [44, 39]] if decision else [[28, 9], [12, 71]])


def test_positive_alone_leaves_the_models_decision(run):
    run(f"{FIT} {STRICT}")
    report = nw.evaluate(nw.load("m.nearwood"), {"debt": DEBTS}, np.where(IS_BAD, "bad", "good"), None, positive="good")
    assert untimed(run("evaluate m.nearwood in.csv --target status --positive good").out) == untimed(report)


COMMANDS = {
    "fit": "fit in.csv --target status --model {kind} -o out.nearwood",
    "folds": "evaluate in.csv --target status --model {kind} --html out.html",
    "test": "evaluate m.nearwood in.csv --target status --html out.html",
    "predict": f"{PREDICT} -o out.csv",
    "print": PREDICT,
    "show": "show m.nearwood",
}
every_command = pytest.mark.parametrize("command", COMMANDS.values(), ids=COMMANDS)


def assert_refused(run, command, status, message):
    before, printed = files(), run(command, status=status)
    assert message in printed.err
    assert (printed.out, files()) == ("", before)


@every_command
@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        *[(f"--threshold={text} --positive bad", 2, "from 0 to 1") for text in ("1.5", "-0.1", "nan", "10%")],
        ("--threshold 0.1", 1, "--threshold needs --positive, the class that it is for: one of 'bad', 'good'"),
        ("--threshold 0.1 --positive Bad", 1, "--positive names 'Bad', which is not among the classes 'bad', 'good'"),
        ("--threshold 0.1 --positive ''", 1, "--positive names ''"),
        ("--cost bad fine 5", 1, "--cost names 'fine'"),
        ("--cost bad good 5 --cost bad good 6", 1, "twice"),
        ("--cost 5 bad good", 2, "then a finite number, not 'good'"),
        ("--cost bad good inf", 2, "finite number"),
        ("--cost bad good 1e305", 1, "must be a number within"),
        ("--cost bad good 5 --threshold 0.1", 2, "not allowed with"),
    ],
)
def test_a_wrong_decision_is_refused_before_any_output(run, command, options, status, message):
    run(FIT)
    assert_refused(run, f"{command.format(kind='rote')} {options}", status, message)


@every_command
def test_a_regressor_takes_no_decision(run, command):
    run(f"{FIT} --model tree-regressor", loans("1", "0"))
    alone = ["--positive 1"] if command.startswith("evaluate") else []
    for options in ["--threshold 0.1", "--cost 1 0 5", *alone]:
        status, message = 2 if "{kind}" in command else 1, f"no classes; leave out {options.split()[0]}"
        assert_refused(run, f"{command.format(kind='tree-regressor')} {options}", status, message)


@pytest.mark.parametrize("command", [FIT, PREDICT, "show m.nearwood"])
def test_positive_needs_a_threshold_where_there_is_no_report(run, command):
    assert_refused(run, f"{command} --positive bad", 2, "there is no --threshold")
