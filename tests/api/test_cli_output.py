"""What `nearwood predict` writes as CSV and TSV."""

import csv
import io
from pathlib import Path

import pandas as pd
import pytest

import nearwood as nw
from cli_support import column, files, runner, table

FORMULAS = [
    "=3+3",
    "+A1",
    "-A1",
    "@SUM(A1)",
    " =1",
    "\xa0=1",
    "\t1",
    "\r1",
    "-1+2",
    "-2+cmd|' /C calc'!A0",
    "-E1",
    "=1\n2",
]
HARMLESS = [
    "-3",
    "+3",
    "-1,5",
    "-1.234,5",
    "-1 000",
    "-.5",
    "-1e-5",
    "-5%",
    "-$3.50",
    "-inf",
    "-",
    "=",
    "a=b",
    "'=1",
    "",
]


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    nw.KNNClassifier(1, tune=False).fit({"x": [-9, 9]}, ["low", "=high"]).save("m.nearwood")
    return runner(capsys)


def written(rows, **options):
    content = io.StringIO()
    csv.writer(content, **options).writerows(rows)
    return content.getvalue()


@pytest.mark.parametrize("data", ["in.csv", "in.parquet"])
def test_cells_cannot_run_as_formulas(run, data):
    frame = pd.DataFrame({"x": -1, "=note": FORMULAS + HARMLESS})
    frame.to_parquet("in.parquet")
    printed = run(f"predict m.nearwood {data}", frame.to_csv(index=False, lineterminator="\r\n"))
    assert column(printed.out, "'=note") == [f"'{cell}" for cell in FORMULAS] + HARMLESS
    assert set(column(printed.out, "x")) == {"-1"}
    [warning] = printed.err.splitlines()
    assert (f"{len(FORMULAS) + 1} cell(s)" in warning, "--raw-cells" in warning) == (True, True)
    raw = run(f"predict m.nearwood {data} --raw-cells")
    assert (column(raw.out, "=note"), raw.err) == (FORMULAS + HARMLESS, "")


def test_labels_are_guarded_even_among_raw_cells_and_parquet_is_never(run):
    assert table(run("predict m.nearwood in.csv --raw-cells", "x,note\n9,=1\n").out)[1] == ["9", "=1", "'=high"]
    assert not run("predict m.nearwood in.csv -o out.parquet").err
    assert pd.read_parquet("out.parquet").iloc[0].tolist() == ["9", "=1", "=high"]


@pytest.mark.parametrize(("output", "separator"), [("out.csv", ","), ("out.tsv", "\t")])
@pytest.mark.parametrize("notes", [["plain", "", " é "], ["a,b", "a\tb", 'say "so"', "a\nb", "a\r\nb", "", "plain"]])
def test_only_the_cells_that_need_quotes_get_them(run, output, separator, notes):
    rows = [["x", 'the, "note"'], *(["-9", note] for note in notes)]
    run(f"predict m.nearwood in.csv -o {output}", written(rows, quoting=csv.QUOTE_ALL))
    expected = [[*row, "low" if at else "prediction"] for at, row in enumerate(rows)]
    assert Path(output).read_bytes().decode() == written(expected, delimiter=separator)


def test_whole_probabilities_keep_their_point(run):
    nw.TreeClassifier(pruning=None).fit({"x": [-9, 9]}, [0, 1]).save("m.nearwood")
    assert table(run("predict m.nearwood in.csv --proba", "x\n9\n").out)[1] == ["9", "1", "0.0", "1.0"]


@pytest.mark.parametrize("output", ["out.csv.gz", "out.xlsx"])
def test_a_format_that_cannot_be_written_is_refused(run, output):
    assert "CSV, TSV or Parquet" in run(f"predict m.nearwood in.csv -o {output}", "x\n1\n", status=1).err
    assert files() == ["in.csv", "m.nearwood"]


def test_repeated_names_are_copied_but_cannot_be_parquet(run):
    assert table(run("predict m.nearwood in.csv", "x,a,a\n-1,b,c\n").out)[1] == ["-1", "b", "c", "low"]
    assert "2 columns named 'a'" in run("predict m.nearwood in.csv -o out.parquet", status=1).err
    assert files() == ["in.csv", "m.nearwood"]


def test_a_closed_standard_output_is_named(run, monkeypatch):
    nw.TreeClassifier().fit({"x": [1, 2]}, ["a", "b"]).save("tree")
    with monkeypatch.context() as patch:
        patch.setattr("sys.stdout", None)
        printed = run("predict tree in.csv", "x\n1\n", status=1)
    assert printed.err == "nearwood: error: standard output is closed: name a file with --output\n"


def test_commands_that_write_files_need_no_standard_output(run, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("sys.stdout", None)
        run("fit in.csv --target y --model tree -o tree", "x,y\n" + "1,a\n2,b\n" * 9)
        run("predict tree in.csv -o out.csv")
        assert "name a file with --html" in run("evaluate in.csv --target y", status=1).err
    assert column(Path("out.csv").read_text(), "prediction") == ["a", "b"] * 9


def test_without_standard_error_no_warning_lands_among_the_predictions(run, monkeypatch):
    nw.TreeClassifier().fit({"x": ["red", "blue"] * 9}, ["a", "b"] * 9).save("tree")
    warned = run("predict tree in.csv", "x\ngreen\n")
    assert "warning" in warned.err
    monkeypatch.setattr("sys.stderr", None)
    assert run("predict tree in.csv").out == warned.out
