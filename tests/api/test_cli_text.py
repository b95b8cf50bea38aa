"""The command line reads delimited text as people and programs save it, or names the line that it cannot."""

import bz2
import codecs
import datetime as dt
import gzip
import subprocess
import sys
import zipfile
from pathlib import Path

import pyarrow as pa
import pytest

import nearwood as nw
from cli_support import column, files, runner, table

HEADER = ["visits", "rate", "day", "town", "y"]
ROWS = [
    [
        870 + 431 * at,
        None if at % 7 == 3 else (at * 5 % 24 - 9) / 4,
        dt.date(2024, 1 + at % 12, 1 + at),
        ["Malmö", "Le Mans", "Oslo"][at % 3],
        "few" if at < 12 else "many",
    ]
    for at in range(24)
]
LABELS = [row[-1] for row in ROWS]
FIT = "fit in.csv --target y --param n_neighbors=1 -o out.nearwood"


def spelt(sep=",", end="\n", visits=str, rate=str, day=str, town=str, gap=""):
    spellings = [visits, rate, day, town, str]
    rows = [[gap if cell is None else spell(cell) for spell, cell in zip(spellings, row, strict=True)] for row in ROWS]
    return "".join(sep.join(row) + end for row in [HEADER, *rows])


def with_comma(number):
    return str(number).replace(".", ",")


def grouped(mark):
    return lambda number: f"{number:,}".replace(",", mark)


def encoded(path):
    """Return what a model makes of the clean rows: its types, and its distances to what it has stored."""
    model = nw.load(path)
    X = dict(zip(HEADER[:-1], zip(*ROWS, strict=True), strict=False))
    return model._fitted().schema.kinds, model.kneighbors(X, 3)[0].tolist()


CLEAN = spelt()
LINES = CLEAN.splitlines(keepends=True)


def with_line(number, line, lines=LINES):
    return "".join([*lines[: number - 1], line, *lines[number - 1 :]])


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    run = runner(capsys)
    assert not run(FIT.replace("out.", "m."), CLEAN).err
    return run


VARIATIONS = {
    "semicolons": (spelt(";"), ""),
    "tabs": (spelt("\t"), ""),
    "bars": (spelt("|"), ""),
    "colons": (spelt(":"), "--sep :"),
    "double colons": (spelt("::"), "--sep ::"),
    "section signs": (spelt("§").encode("latin-1"), "--sep § --encoding latin-1"),
    "spaces around cells": (spelt(" , "), ""),
    "CRLF": (spelt(end="\r\n"), ""),
    "CR": (spelt(";", end="\r"), ""),
    "mixed line ends": ("".join(line[:-1] + ["\n", "\r\n", "\r"][at % 3] for at, line in enumerate(LINES)), ""),
    "no last line end": (CLEAN.rstrip(), ""),
    "blank lines": ("\n\n" + spelt(end="\n\n"), ""),
    "lines of spaces": (with_line(5, "   \n") + ' \t \n\u3000\n""\n', ""),
    "spaces among semicolons": (with_line(5, "   \n", spelt(";").splitlines(keepends=True)), ""),
    "a separator ends each row": (LINES[0] + "".join(LINES[1:]).replace("\n", ",\n"), ""),
    "all quoted": ('"' + spelt('";"', '"\n"')[:-1], ""),
    "spaces before quotes": ('"' + spelt('", "', '" \n"')[:-1], ""),
    "single quotes": (spelt(town="'{}'".format), '--quote "\'"'),
    "decimal commas": (spelt(";", rate=with_comma), "--decimal ,"),
    "quoted decimal commas": (spelt(rate=lambda rate: f'"{with_comma(rate)}"'), "--decimal ,"),
    "thousands by commas": (spelt(visits='"{:,}"'.format), "--thousands ,"),
    "thousands by points": (spelt(";", visits=grouped("."), rate=with_comma), "--thousands ."),
    "thousands by narrow spaces": (spelt(visits=grouped("\u202f")), "--thousands ' '"),
    "thousands by apostrophes": (spelt(visits=grouped("'")), '--thousands "\'"'),
    "exponents": (spelt(visits="{:E}".format), ""),
    "signs": (spelt(rate=lambda rate: f"{rate:+}".replace("-", "−")), ""),
    "midnights": (spelt(day="{} 00:00:00".format), ""),
    "zones": (spelt(day="{}T01:00:00+01:00".format), ""),
    "days first": (spelt(day="{:%d.%m.%Y}".format), "--date-format %d.%m.%Y"),
    "month names": (spelt(day="{:%d %b %Y}".format), "--date-format '%d %b %Y'"),
    **{f"gaps as {gap}": (spelt(gap=gap), "") for gap in ["NA", "?", "NaN", "NULL", "#N/A", r"\N", " "]},
    "gaps as -200": (spelt(gap="-200.0"), "--na=-200"),
    "gaps as dashes": (spelt(gap="-"), "--na=-"),
    "decomposed letters": (CLEAN.replace("ö", "o\u0308").replace("Le M", "Le\xa0M"), ""),
    "UTF-16, big-endian": (codecs.BOM_UTF16_BE + CLEAN.encode("utf-16-be"), "--encoding utf-16"),
    "UTF-16, little-endian": (codecs.BOM_UTF16_LE + spelt("\t", "\r\n").encode("utf-16-le"), "--encoding utf-16"),
    "UTF-16, with its order given": (codecs.BOM_UTF16_BE + CLEAN.encode("utf-16-be"), "--encoding utf-16-be"),
    "Latin-1": (CLEAN.encode("latin-1"), "--encoding latin-1"),
}


@pytest.mark.parametrize("name", VARIATIONS)
def test_a_variation_gives_the_clean_result_without_a_word(run, name):
    content, options = VARIATIONS[name]
    assert not run(f"{FIT} {options}", content).err
    assert encoded("out.nearwood") == encoded("m.nearwood")
    scored = run(f"predict m.nearwood in.csv {options}")
    assert (column(scored.out, "prediction"), scored.err) == (LABELS, "")


@pytest.mark.parametrize("sep", ",;\t|")
@pytest.mark.parametrize("title", ["Visits\n", "Visits, by town\n\nExported; 2024\n\n", "sep=;\n"])
def test_a_title_is_skipped_with_a_warning(run, sep, title):
    assert f"skipped {title.count(chr(10))} line(s)" in run(FIT, title + spelt(sep)).err
    assert encoded("out.nearwood") == encoded("m.nearwood")


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (spelt(";", rate=with_comma), "'rate', line 2: '-2,25' is not a plain number: give --decimal ,"),
        (spelt(visits='"{:,}"'.format), "line 3: '1,301' is not a plain number: give --decimal , or --thousands ,"),
        (spelt(visits=grouped(" ")), "line 3: '1 301' is not a plain number: give --thousands ' '"),
        (spelt(visits="${}".format), "line 2: '$870' is not a plain number with a decimal point"),
        (spelt(day="{:%m/%d/%Y}".format), "line 2: '01/01/2024' is not an ISO 8601 date: give its --date-format"),
        (spelt(gap="-"), "'rate', line 5: '-' is not a number: give --na='-'"),
    ],
    ids=range(6),
)
@pytest.mark.parametrize("command", [FIT, "predict m.nearwood in.csv", "evaluate m.nearwood in.csv --target y"])
def test_an_ambiguous_spelling_names_its_option(run, command, content, words):
    assert words in run(command, content, status=1).err


@pytest.mark.parametrize("command", [FIT, "predict m.nearwood in.csv"])
def test_points_that_may_separate_thousands_are_announced(run, command):
    assert "give --thousands ." in run(command, spelt(";", visits=grouped("."))).err
    assert not run(f"{command} --decimal .").err


def test_the_two_marks_must_differ(run):
    assert "must differ" in run(f"{FIT} --decimal , --thousands ,", status=2).err


def test_a_gap_mark_means_the_same_in_any_spelling(run):
    content = "x;y\n" + "".join(f"{at},5;{at // 7}\n" for at in range(21)) + "-99,9;1\n"
    for marks in ["--param missing_values='\"-99,9\"'", "--na=-99,9"]:
        run(f"{FIT} --decimal , {marks}", content)
        assert column(run("predict out.nearwood in.csv --decimal ,", "x;z\n-99,9;1\n").out, "prediction") == ["1"]
    assert column(run("predict out.nearwood in.csv", "x\n-99.9\n").out, "prediction") == ["1"]


def test_the_model_remembers_gap_marks_and_predict_adds_to_them(run):
    content = "x,y\n" + "".join(f"{at},{at // 7}\n" for at in range(21)) + "-200,1\n"
    run(f"{FIT} --na=-200", content)
    assert column(run("predict out.nearwood in.csv", "x\n-200\n-200.0\n-199\n").out, "prediction") == ["1", "1", "0"]
    assert column(run("predict out.nearwood in.csv --na 99", "x\n-200\n99\n98\n").out, "prediction") == ["1", "1", "2"]
    assert nw.load("out.nearwood").predict({"x": [-200]}).tolist() == [1]


@pytest.mark.parametrize(
    ("name", "content", "options", "cells"),
    [
        ("in.csv", "x;b\n1,5;2,5\n3,5;4,5\n", "--decimal ,", [["1,5", "2,5"], ["3,5", "4,5"]]),
        ("in.csv", "x\tb\n1,500\t2,500\n", "--thousands ,", [["1,500", "2,500"]]),
        ("in.csv", "x\n1,5\n3,5\n", "--decimal ,", [["1,5"], ["3,5"]]),
        ("in.tsv", "x\tnote\n1\ta, b, c\n2\td, e, f\n", "", [["1", "a, b, c"], ["2", "d, e, f"]]),
        ("in.tsv", 'x\tnote\n1\t"two\nlines"\n2\t5" disk\n', "", [["1", "two\nlines"], ["2", '5" disk']]),
        ("in.tsv", 'x\tnote\n1\t"a\n2\tb"\n', "--quote none", [["1", '"a'], ["2", 'b"']]),
        ("in.tsv", 'x\tnote\n1\t"a\n2\tb"\n', "--quote '\"'", [["1", "a\n2\tb"]]),
        ("in.csv", "x;note\n" + '1;"a\r\nb\nc"\n' * 150, "", [["1", "a\r\nb\nc"]] * 150),
        ("in.csv", "x\n1\n\n2\n", "", [["1"], [""], ["2"]]),
        ("in.csv", "x,note", "", []),
        ("in.csv", 'x,note\n1,a;b\n"1,500",c\n', "--thousands ,", [["1", "a;b"], ["1,500", "c"]]),
        ("in.csv", "x;b, kg\n1,5;2,5\n", "--decimal ,", [["1,5", "2,5"]]),
        ("in.csv", 'x||note\n1||"a||b"\n', "--sep ||", [["1", "a||b"]]),
        ("in.tsv", "x,note\n1,a\n", "", [["1", "a"]]),
        ("in.csv", "x,note\n1," + "a" * 10**6, "", [["1", "a" * 10**6]]),
    ],
    ids=range(15),
)
def test_cells_are_split_where_the_file_means(run, name, content, options, cells):
    nw.KNNClassifier(1).fit({"x": [0, 9]}, ["a", "b"]).save("x.nearwood")
    Path(name).write_bytes(content.encode())
    assert [row[:-1] for row in table(run(f"predict x.nearwood {name} {options}").out)[1:]] == cells


@pytest.mark.parametrize("sep", ",\t")
@pytest.mark.parametrize("notes", [['"a', "b", "c"], ['"a', '"b', "c"], ['"a', '"b" c', "d"]])
@pytest.mark.parametrize("is_last", [False, True])
def test_a_stray_quote_swallows_no_rows(run, sep, notes, is_last):
    rows = [["x", "note"], ["0", "fine"], *(["1", note] for note in notes)]
    content = "".join(sep.join(row if is_last else row[::-1]) + "\n" for row in rows)
    name = "in.csv" if sep == "," else "in.tsv"
    Path(name).write_text(content)
    said = run(f"fit {name} --target x -o out.nearwood", status=1).err
    assert ("line 3" in said, "--quote none" in said) == (True, True)
    assert "on 4 rows" in run(f"fit {name} --target x -o out.nearwood --quote none").out


@pytest.mark.parametrize("note", ['"Heroes" by Bowie', r'"say \"so\""', '"cut sh', ' "a, b"'])
@pytest.mark.parametrize("line", [2, 40_000])
def test_a_cell_never_loses_its_quotes_in_silence(run, note, line):
    content = "x,note\n" + '0,"fine"\n' * (line - 2) + f"1,{note}"
    said = run("fit in.csv --target x -o out.nearwood", content, status=1).err
    assert (f"in.csv, line {line}: " in said, "quote" in said) == (True, True)


@pytest.mark.parametrize("notes", ['"a\n1\tb\n1\tc"', '"\n1\t"', '"Heroes" by Bowie'])
def test_quotes_in_tsv_that_may_be_text_are_refused(run, notes):
    Path("in.tsv").write_text(f"x\tnote\n0\tfine\n1\t{notes}\n")
    assert "in.tsv, line 3: " in run("fit in.tsv --target x -o out.nearwood", status=1).err


@pytest.mark.parametrize("sep", ",;\t")
@pytest.mark.parametrize("line", [2, 100, 3000, 4002])
@pytest.mark.parametrize("cells", [1, 4, 6])
def test_a_ragged_row_is_named_by_its_line(run, sep, line, cells):
    header, row, *_ = spelt(sep).splitlines(keepends=True)
    content = with_line(line, sep.join("1" * cells) + "\n", [header, *[row] * 4000])
    said = run("predict m.nearwood in.csv -o out.csv", content, status=1).err
    assert f"in.csv, line {line}: the row has {cells} cell(s), but the table has 5" in said
    assert "out.csv" not in files()


@pytest.mark.parametrize("command", [FIT, "evaluate in.csv --target y", "predict m.nearwood in.csv"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("fault", [b"oops,1,2024-01-01,Oslo,few", b"1e999,1,,Oslo,few", b"1,2", b"1,1,,\xe9,few"])
def test_a_line_counts_titles_blanks_and_quoted_breaks(run, command, end, fault):
    above = "Visits\n\n" + CLEAN.replace("Oslo", '"Os\n\nlo"') + "\n  \n,,,,\n"
    said = run(command, above.replace("\n", end).encode() + fault, status=1).err
    assert f"line {above.count(chr(10)) + 1}: " in said


def test_a_late_line_is_counted_across_batches(run):
    content = LINES[0] + "".join(LINES[1:]) * 5000 + "\n,,,,\noops,1,,Oslo,few\n"
    assert "'visits', line 120004: " in run("predict m.nearwood in.csv -o out.csv", content, status=1).err


@pytest.mark.parametrize("has_target", [False, True])
def test_no_header(run, has_target):
    rows = [[line.split(",")[-1].strip(), *line.split(",")[:-1]] for line in LINES[1:]]
    fit = "fit in.csv --param n_neighbors=1 -o out.nearwood --no-header --target"
    assert "on 24 rows" in run(f"{fit} column1", "\ufeff" + "".join(",".join(row) + "\n" for row in rows)).out
    assert "its columns are called 'column1'" in run(f"{fit} y", status=1).err
    content = "".join(",".join(row[not has_target :]) + "\n" for row in rows)
    assert column(run("predict out.nearwood in.csv --no-header", content).out, "prediction") == LABELS
    named = run("predict m.nearwood in.csv --no-header", status=int(has_target))
    assert "by position" in named.err if has_target else column(named.out, "prediction") == LABELS


def test_without_a_header_no_line_is_taken_for_a_title(run):
    fit = "fit in.csv --no-header --target column2 -o out.nearwood"
    assert "line 2: the row has 3 cell(s), but the table has 2" in run(fit, "1,a\n" + "2,b,c\n" * 9, status=1).err
    assert "on 9 rows" in run(f"{fit} --skip 1").out


@pytest.mark.parametrize("content", ["visits;y\n870;few\n3.420;many\n", 'visits,y\n870,few\n"3,420",many\n'])
def test_thousands_in_a_small_file(run, content):
    mark = "." if ";" in content else ","
    assert f"--thousands {mark}" in run(FIT, content, status=int(mark == ",")).err
    run(f"{FIT} --thousands {mark}")
    assert nw.load("out.nearwood").predict({"visits": [4, 3000]}).tolist() == ["few", "many"]


def test_a_header_of_numbers_is_announced(run):
    nw.KNNClassifier(1).fit([[0, 0, 0], [9, 9, 9]], ["a", "b"]).save("k.nearwood")
    assert "line 1 is taken for the header" in run("predict k.nearwood in.csv", "5.1,3.5,1\n4,3,1\n").err
    assert not run("predict k.nearwood in.csv", "0,1,2\n4,3,1\n").err
    assert "--no-header" in run(FIT, "".join(LINES[1:]), status=1).err


COMPRESSORS = {"gz": gzip.compress, "bz2": bz2.compress, "zst": lambda data: pa.compress(data, "zstd", asbytes=True)}


@pytest.mark.parametrize("suffix", COMPRESSORS)
@pytest.mark.parametrize("copies", [1, 4000])
def test_a_compressed_file_is_read_whole_or_refused(run, suffix, copies):
    packed = COMPRESSORS[suffix]((LINES[0] + "".join(LINES[1:]) * copies).encode())
    command = f"predict m.nearwood in.csv.{suffix} -o out.csv"
    for kept in (len(packed) // 2, len(packed) - 2):
        Path(f"in.csv.{suffix}").write_bytes(packed[:kept])
        assert "is cut short or damaged" in run(command, status=1).err
        assert "out.csv" not in files()
    Path(f"in.csv.{suffix}").write_bytes(packed)
    run(command)
    assert column(Path("out.csv").read_text("utf-8"), "prediction") == LABELS * copies


def test_other_formats_are_named(run):
    with zipfile.ZipFile("in.xlsx", "w", zipfile.ZIP_DEFLATED) as workbook:
        workbook.writestr("xl/worksheets/sheet1.xml", CLEAN)
    Path("in.arff").write_text("@relation visits\n@attribute x numeric\n@data\n1,2\n")
    for name in ("in.xlsx", "in.arff"):
        assert "not CSV, TSV or Parquet" in run(f"predict m.nearwood {name}", status=1).err
    assert "not CSV or TSV text" in run(FIT, Path("in.xlsx").read_bytes(), status=1).err
    Path("in.parquet").write_text(CLEAN)
    assert "is not Parquet" in run("predict m.nearwood in.parquet", status=1).err


def test_an_early_error_ends_the_process_while_the_reader_is_ahead(run):
    Path("in.csv").write_text(with_line(2, "oops,1,,Oslo,few\n") + "".join(LINES[1:]) * 20_000, "utf-16")
    command = [sys.executable, "-m", "nearwood", "predict", "m.nearwood", "in.csv", "--encoding", "utf-16"]
    ended = subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)
    assert (ended.returncode, len(ended.stderr.splitlines())) == (1, 1)


@pytest.mark.parametrize("title", ["", "Notes\n"])
def test_quotes_escaped_by_backslashes_do_not_make_the_header_a_title(run, title):
    rows = "".join(f'{at},"say \\"hi\\", {at}",{"ab"[at % 2]}\n' for at in range(8))
    message = run(FIT, f"{title}x,note,y\n{rows}", status=1).err
    assert f"in.csv, line {3 if title else 2}: a cell starts with a quote, but does not end with one" in message
    assert "skipped" not in message


def test_a_title_may_have_stray_quotes(run):
    assert "skipped 1 line(s)" in run(FIT, '"Sales" by town\nx,z,y\n1,5,a\n2,7,b\n').err
