"""The command line, for regressors."""

from pathlib import Path

import duckdb
import numpy as np
import pytest

import nearwood as nw
from cli_support import table
from nearwood.cli.arguments import REGRESSORS

X = {"size": [at + 0.5 for at in range(20)], "kind": ["a", "b"] * 10}
y = [(at - 12) / 7 for at in range(20)]
ROWS = [[str(cell) for cell in row] for row in zip(*X.values(), y, strict=True)]
ESTIMATORS = {
    "knn-regressor": nw.KNNRegressor,
    "tree-regressor": nw.TreeRegressor,
    "forest-regressor": nw.ForestRegressor,
}
FIT = "fit in.csv --target gain --model tree-regressor --param pruning=None -o m.nearwood"


def content(third_target=ROWS[2][2]):
    rows = [*ROWS[:2], [*ROWS[2][:2], third_target], *ROWS[3:]]
    return "size,kind,gain\n" + "".join(",".join(row) + "\n" for row in rows)


def write_parquet(target):
    duckdb.sql(f"COPY (SELECT range AS size, {target} AS gain FROM range(4)) TO 'in.parquet'")


@pytest.mark.parametrize("name", REGRESSORS)
def test_every_regressor_predicts_as_the_library_does(run, name):
    fitted = run(f"fit in.csv --target gain --model {name} -o m.nearwood", content())
    assert (fitted.err, "Classes" in fitted.out) == ("", False)
    header, *rows = table(run("predict m.nearwood in.csv").out)
    assert header == ["size", "kind", "gain", "prediction"]
    assert [row[:3] for row in rows] == ROWS
    assert [float(row[3]) for row in rows] == ESTIMATORS[name]().fit(X, y).predict(X).tolist()


@pytest.mark.parametrize("data", ["in.csv", "in.parquet"])
@pytest.mark.parametrize("output", ["out.csv", "out.tsv", "out.parquet"])
def test_every_digit_and_the_sign_survive(run, data, output):
    for targets in (
        [0.1 + 0.2, -1 / 3, -1e-7, 0.0],
        [-1e200 / 3, 1e200, -2e199, 1e199],
        [-5e-324, 0.0, 1e-310, 5e-324],
    ):
        Path("in.csv").write_text("size,gain\n" + "".join(f"{at},{value}\n" for at, value in enumerate(targets)))
        duckdb.sql("COPY (FROM 'in.csv') TO 'in.parquet'")
        run(FIT.replace("in.csv", data))
        run(f"predict m.nearwood {data} -o {output}")
        assert duckdb.sql(f"SELECT prediction FROM '{output}'").fetchall() == [(value,) for value in targets]


def test_decimal_commas_are_read_and_a_point_is_written(run):
    run(f"{FIT} --decimal ,", content().replace(",", ";").replace(".", ","))
    rows = table(run("predict m.nearwood in.csv --decimal ,").out)[1:]
    assert [row[3] for row in rows] == [str(value) for value in y]


def test_a_regressor_has_no_probabilities(run):
    run(FIT, content())
    assert "no probabilities; leave out --proba" in run("predict m.nearwood in.csv --proba -o out.csv", status=1).err
    assert not Path("out.csv").exists()


@pytest.mark.parametrize(
    ("cell", "options", "cause"),
    [
        ("", "", "the target is missing"),
        (" ", "", "the target is missing"),
        ("-200", "--na=-200", "the target is missing"),
        ("1e999", "", "infinity is not allowed"),
        *[(cell, "", f"{cell!r} is not a finite number") for cell in ("inf", "nan", "NA", "high", "#DIV/0!")],
        ('"1,5"', "", "'1,5' is not a plain number: give --decimal ,"),
        *[(cell, "", f"{cell!r} is not a plain number") for cell in ("1_000", "5%", "$5", "2024-01-01")],
    ],
)
def test_a_bad_target_is_named_by_its_line(run, cell, options, cause):
    with_an_empty_row = content(cell).replace("gain\n", "gain\n,,\n")
    assert f"error: column 'gain', line 5: {cause}" in run(f"{FIT} {options}", with_an_empty_row, status=1).err
    assert not Path("m.nearwood").exists()


@pytest.mark.parametrize(
    ("target", "expected"),
    [
        ("range", [0, 1, 2, 3]),
        ("range > 1", [0, 0, 1, 1]),
        ("(range / 4)::DECIMAL(4, 2)", [0, 0.25, 0.5, 0.75]),
        ("(range / 4)::VARCHAR", [0, 0.25, 0.5, 0.75]),
    ],
)
def test_parquet_targets_of_any_numeric_type(run, target, expected):
    write_parquet(target)
    run(FIT.replace(".csv", ".parquet"))
    np.testing.assert_array_equal(nw.load("m.nearwood").predict({"size": [0, 1, 2, 3]}), expected)


@pytest.mark.parametrize(
    ("target", "message"),
    [
        ("if(range = 2, NULL, 1.5)", "row 3: the target is missing"),
        ("if(range = 2, 'nan'::DOUBLE, 1.5)", "row 3: the target is missing"),
        ("if(range = 2, '-inf'::DOUBLE, 1.5)", "row 3: infinity is not allowed"),
        ("if(range = 2, 'high', '1.5')", "row 3: 'high' is not a finite number"),
        ("DATE '2024-01-01'", "row 1: a regressor needs numbers, not 'date32[day]'"),
    ],
)
def test_a_bad_parquet_target_is_named(run, target, message):
    write_parquet(target)
    assert f"error: column 'gain', {message}" in run(FIT.replace(".csv", ".parquet"), status=1).err


def test_a_classifier_given_fractions_names_the_regressors(run):
    fit = "fit in.csv --target gain --model tree -o m.nearwood"
    advice = "use --model knn-regressor, tree-regressor or forest-regressor"
    assert advice in run(fit, content()).err
    assert sorted(nw.load("m.nearwood").classes_) == sorted(row[2] for row in ROWS)
    assert "line 4: the label is missing ('NA')" in run(fit, content("NA"), status=1).err
    assert run(fit, "size,gain\n1,1.0\n2,0.0\n").err == ""
    assert run(fit, "size,gain\n1,1.5\n2,high\n").err == ""
    write_parquet("range / 4")
    refusal = f"nearwood: error: the target has fractions or infinity, which are not classes; for numbers, {advice}\n"
    assert run(fit.replace(".csv", ".parquet"), status=1).err == refusal
    assert run("evaluate in.parquet --target gain", status=1).err == refusal


@pytest.mark.parametrize("name", REGRESSORS)
def test_evaluate_prints_the_library_s_report(run, name):
    printed = run(f"evaluate in.csv --target gain --model {name} --cv 4 --seed 3", content()).out
    expected = str(nw.evaluate(ESTIMATORS[name](), X, y, cv=4, random_state=3))
    assert "RMSE" in printed
    assert printed.split("time to fit")[0] == expected.split("time to fit")[0]


def test_evaluate_writes_a_page(run):
    run("evaluate in.csv --target gain --model tree-regressor --html report.html", content())
    assert "RMSE" in Path("report.html").read_text("utf-8")


def test_show_prints_the_tree(run):
    run(FIT, content())
    shown = run("show m.nearwood").out
    assert shown.startswith("Model: TreeRegressor(pruning=None)\nSettings: ")
    assert shown.endswith(f"\n{nw.load('m.nearwood').export_text()}\n")


@pytest.mark.parametrize(
    ("classes", "rows", "spelling", "warns"),
    [
        (94, 342, "{}", True),
        (94, 342, "{}.0", True),
        (21, 419, "{}", True),
        (21, 420, "{}", False),
        (20, 40, "{}", False),
        (94, 342, "c{}", False),
    ],
)
def test_a_classifier_given_many_whole_numbers_names_the_regressors(run, classes, rows, spelling, warns):
    text = "size,mass\n" + "".join(f"{at},{spelling.format(at % classes)}\n" for at in range(rows))
    warning = (
        f"nearwood: warning: column 'mass' holds numbers, which are taken for {classes} classes in {rows} rows; "
        "for a quantity, use --model knn-regressor, tree-regressor or forest-regressor\n"
    )
    assert run("fit in.csv --target mass --model tree -o m.nearwood", text).err == warning * warns
    assert len(nw.load("m.nearwood").classes_) == classes


@pytest.mark.parametrize("command", ["fit -o m.nearwood", "evaluate"])
@pytest.mark.parametrize(("kind", "warns"), [("INTEGER", True), ("DOUBLE", True), ("VARCHAR", False)])
def test_many_whole_numbers_in_parquet(run, command, kind, warns):
    duckdb.sql(f"COPY (SELECT range AS size, (range % 30)::{kind} AS mass FROM range(150)) TO 'in.parquet'")
    assert ("30 classes in 150 rows" in run(f"{command} in.parquet --target mass --model tree").err) == warns


@pytest.mark.parametrize(("no", "yes"), [("false", "true"), ("False", "True"), ("FALSE", " TRUE ")])
def test_true_and_false_are_1_and_0(run, no, yes):
    text = f"size,gain\n0,{no}\n1,{yes}\n2,{yes}\n3,{no}\n"
    run(FIT, text)
    assert nw.load("m.nearwood").predict({"size": [0, 1, 2, 3]}).tolist() == [0, 1, 1, 0]
    assert "line 6: 'maybe' is not a finite number" in run(FIT, f"{text}4,maybe\n", status=1).err
