"""`to_sql()` reads a raw table as `predict` does: levels, gap marks, Unicode, and values that are stored as text."""

import datetime as dt
import json
import math
import sys
import unicodedata
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest

import nearwood as nw
from sql_names import MYSQLS, PORTABLE, only_on
from sql_support import one_class_a_value
from tree_support import cart, mixed_table

pytestmark = pytest.mark.filterwarnings("ignore::nearwood.UnseenCategoryWarning")
USUAL_MARKS = ["", " ", "?", "NA", "n/a", "N.A.", "#N/A", "#na", "<NA>", "NaN", "-nan", "NaT", "NULL", "\\N", "None"]


@pytest.fixture
def assert_reads(database):
    def compare(known, alike, **options):
        """Fit a class to each of the `known` cells, and expect each cell of `alike` to get that of its partner."""
        known = known if isinstance(known, pa.Array) else pa.array(known)
        cells, partners = zip(*alike, strict=True)
        # Other weights give another shape, with the gaps on other sides.
        shapes = [np.arange(len(known)) + 1, np.arange(len(known), 0, -1)]
        trees = [cart(**options).fit(pa.table({"x": known}), range(len(known)), weights) for weights in shapes]
        holds_numbers = type(trees[0].explain({"x": known[0].as_py()}).values["x"]) in (int, float)
        as_text, typed = ([database.sql(tree, numbers_as_text=flag) for tree in trees] for flag in (True, False))
        places = [known.to_pylist().index(partner) for partner in partners]
        for column, expected in [(known, list(range(len(known)))), (pa.array(cells), places)]:
            table = pa.table({"x": column})
            database.load(table)
            needs_option = holds_numbers and column.type == pa.string() and database.engine != "sqlite"
            for results in database.select(*as_text, *([] if needs_option else typed)):
                assert results == expected
            assert [tree.predict(table).tolist() for tree in trees] == [expected] * 2

    return compare


def ordered(levels):
    return pa.DictionaryArray.from_arrays([*range(len(levels)), None], levels, ordered=True)


def gaps(*cells):
    return [(cell, None) for cell in cells]


@pytest.mark.parametrize(
    ("levels", "alike"),
    [
        (["low", "mid", "high"], [(" MID ", "mid"), *gaps("tiny", "", None)]),
        ([30, 10, 20], [(10.0, 10), *gaps(15.0, math.nan, None)]),
        ([30, 10, 20], [("10.0", 10), *gaps("15", "?", None)]),
        ([dt.date(2024, 3, 1), dt.date(2024, 1, 1)], [("2024-01-01", dt.date(2024, 1, 1)), *gaps("2024-02-01", "NA")]),
        ([True, False], gaps(None)),
    ],
    ids=["words", "numbers", "numbers as text", "dates", "booleans"],
)
def test_levels_keep_their_order_and_an_unseen_one_is_a_gap(levels, alike, assert_reads):
    assert_reads(ordered(levels), alike)


@pytest.mark.parametrize("y", ["aabba", "aabbb", "abbab", "aaaab"])
def test_gaps_and_unseen_levels_on_either_side_of_a_cut(y, database):
    tree = cart().fit(pa.table({"x": ordered(["s", "m", "l", "xl"])}), list(y))
    assert database.score(tree, {"x": ["s", "m", "l", "xl", None, "xxl"]}) == [*y, y[-1]]


def test_numbers_as_text(assert_reads):
    alike = [("9.0", "9"), (" +10 ", "10"), ("1e2", "100"), ("-0.5", "-.5"), *gaps(*USUAL_MARKS)]
    assert_reads(["-.5", "9", "10", "100", None], alike)


def test_text_that_underflows_is_zero(assert_reads):
    zeros = ["1e-400", "-1e-400", "2.4703282292062327e-324", f"0.{'0' * 400}1", "1e-16383"]
    assert_reads([-1.0, 0.0, 1.0, None], [(text, 0.0) for text in zeros])
    assert_reads([-1.0, 0.0, 1.0, None], [(text, 0.0) for text in zeros], categorical_features=["x"])


@only_on(*PORTABLE, "sqlite", "duckdb", "duckdb-large", "postgresql")
def test_text_that_overflows_is_infinite(assert_reads, database):
    huge = ["1e400", "-1e400", "1.797693134862316e308", f"1{'0' * 400}", "1e131071"]
    assert_reads([-1.0, 1.0, None], gaps(*huge), missing_values=[math.inf, -math.inf])
    tree = cart().fit({"x": [-1, 1, None]}, ["low", "high", "gap"])
    assert database.score(tree, {"x": huge[:2]}, numbers_as_text=True) == ["high", "low"]


@only_on("postgresql")
@pytest.mark.parametrize("declared", ["TEXT", "NUMERIC", "FLOAT8"])
def test_postgresql_keeps_the_least_and_the_largest_double(declared, database):
    known = [0.0, 5e-324, sys.float_info.max, None]
    tree = one_class_a_value(known, categorical_features=["x"], missing_values=[math.inf])
    database.create({"x": declared}, [["0"], ["2.4703282292062328e-324"], ["1.7976931348623158e308"], [None]])
    assert database.score(tree, numbers_as_text=True) == [0, 1, 2, 3]


@only_on("postgresql")
@pytest.mark.parametrize("cell", ["1e-16384", "1e131072"])
def test_postgresql_refuses_text_beyond_its_decimals(cell, database):
    with pytest.raises(database.error, match="overflows numeric"):
        database.score(one_class_a_value([0, 1]), {"x": [cell]}, numbers_as_text=True)


def test_numeric_categories_as_text(assert_reads):
    alike = [("9.0", 9), (" +10 ", 10), ("0", 0), *gaps("-2e2", "unknown", *USUAL_MARKS)]
    assert_reads([0, 9, 10, None], alike, categorical_features=["x"], missing_values=[-200, "unknown"])


def test_among_words_a_usual_mark_is_a_word(assert_reads):
    assert_reads(["9", "10", "?", None], [(" ? ", "?"), *gaps("")], categorical_features=["x"])


def test_large_integers_as_text(assert_reads):
    known = [2**60, 2**60 + 1, 7, None]
    assert_reads(known, [*((str(cell), cell) for cell in known[:3]), *gaps("?")], categorical_features=["x"])


@only_on("portable-sqlite", "sqlite")
@pytest.mark.parametrize("declared", ["TEXT", "REAL", "NUMERIC", ""])
def test_sqlite_compares_numbers_as_numbers_whatever_a_column_is_declared(declared, database):
    database.create({"x": declared}, [["9"], ["100"], ["?"], [""]])
    assert database.score(cart().fit({"x": [9, 11, None]}, ["small", "large", "gap"])) == [
        "small",
        "large",
        "gap",
        "gap",
    ]


def test_booleans_and_the_words_for_them(assert_reads):
    assert_reads([False, True, None], [("yes", True), ("N", False), (" t", True)])
    assert_reads(["no", "yes", "true"], [("true", "true")])


@only_on("portable-duckdb", "duckdb", "postgresql")
def test_yes_and_no_that_were_loaded_as_booleans(assert_reads):
    assert_reads(["No", "Yes", None], [(True, "Yes"), (False, "No"), (None, None)])


def test_booleans_as_text(assert_reads):
    assert_reads(["false", "true", None], [("TRUE", "true"), (" False", "false"), ("1", "true"), *gaps(*USUAL_MARKS)])


@pytest.mark.parametrize("options", [{}, {"categorical_features": ["x"]}], ids=["time", "category"])
def test_dates_as_text(options, assert_reads):
    known = [dt.datetime(2024, 2, 29), dt.datetime(2024, 3, 1), dt.datetime(2024, 3, 1, 12, 30), None]
    spellings = ["2024-03-01 12:30", "2024-03-01T12:30:00Z", "2024-03-01 12:30:00.000+00:00", " 2024-03-01 12:30:00+00"]
    assert_reads(
        known, [*((text, known[2]) for text in spellings), ("2024-03-01", known[1]), *gaps(*USUAL_MARKS)], **options
    )


@pytest.mark.parametrize("options", [{}, {"categorical_features": ["x"]}], ids=["time", "category"])
def test_an_offset_is_applied_or_gives_null(options, database):
    texts = ["2024-03-01T12:00:00+05:00", "2024-03-01 09:00:00.000-01", "2024-03-01T08:00:00Z"]
    tree = cart(**options).fit(
        {"x": [dt.datetime(2024, 3, 1, hour) for hour in (7, 10, 8)]}, ["first", "last", "middle"]
    )
    reads_offsets = database.engine not in MYSQLS and (database.engine, database.dialect) != ("sqlite", None)
    assert database.score(tree, {"x": texts}) == [*(["first", "last"] if reads_offsets else [None, None]), "middle"]


@pytest.mark.parametrize(
    ("known", "unreadable"),
    [
        (["1", "2"], ["\u22125", "\xa05", "true", "1,5", "12 kg", "inf"]),
        (["2024-01-01", "2024-02-01"], ["01/02/2024", "20240101", "soon"]),
    ],
    ids=["numbers", "dates"],
)
def test_a_cell_that_sql_cannot_read_gives_null(known, unreadable, database):
    results = database.score(cart().fit({"x": known}, ["a", "b"]), {"x": known + unreadable}, numbers_as_text=True)
    assert results == ["a", "b"] + [None] * len(unreadable)


MARKS = [-200, 0.1, "unknown", "9x", "no data", "0000-00-00", dt.date(1900, 1, 1), math.inf, -math.inf]


@pytest.mark.parametrize(
    ("known", "marked"),
    [
        ([-300.0, 0.0, 5.0], [-200.0, 0.1, float(np.float32(0.1)), math.inf, -math.inf]),
        ([-300, 0, 5], [-200]),
        (["-300", "0", "5"], ["-200", "-2e2", ".10", " unknown", "9x", "0000-00-00", "1900-01-01", "inf"]),
        (["a", "Unknown", "NA"], ["unknown", "-200", "-200.0", "0.1", "no\xa0data", "1900-01-01 00:00:00"]),
        (["true", "false"], ["unknown", "-200", "?"]),
        ([dt.date(1800, 1, 1), dt.date(2000, 1, 1)], [dt.date(1900, 1, 1)]),
        (["1800-01-01", "2000-01-01"], ["1900-01-01T00:00", "0000-00-00", "unknown", "-200"]),
    ],
    ids=["floats", "integers", "numbers as text", "words", "booleans", "dates", "dates as text"],
)
def test_the_models_own_marks_are_gaps(known, marked, assert_reads):
    assert_reads([*known, None], gaps(*marked), missing_values=MARKS)
    if not isinstance(known[0], str):
        assert_reads([*known, None], gaps(*marked), missing_values=MARKS, categorical_features=["x"])


def test_zero_and_false_are_different_marks(assert_reads):
    assert_reads([0.0, 1.0, None], [(0.0, 0.0)], missing_values=[1e-50])
    assert_reads([False, True, None], [(False, False)], missing_values=[0])
    assert_reads([0, 1, None], [(0, 0)], missing_values=[False])
    assert_reads([True, None], gaps(False), missing_values=[False])


def test_unicode_forms_and_no_break_spaces(assert_reads):
    alike = [("Malm\xf6", "Malmo\u0308"), ("MALMo\u0308", "Malmo\u0308"), ("A\u030are", "\xc5re")]
    alike += [(f"New{space}York", "New\xa0York") for space in " \u2007\u202f"]
    assert_reads(["Malmo\u0308", "\xc5re", "New\xa0York", "Malmo", None], alike)


def test_every_kind_of_white_space_is_trimmed_and_nothing_else(assert_reads):
    spaces = [space for space in map(chr, range(0x20, 0x3001)) if space.isspace()] + list("\t\n\v\f\r")
    others = ["\x1fa", "a\u200b", "\ufeffa", "à", "a\x7f", "a\u180e", "\u180ea"]
    assert_reads(["a", *others, None], [*((f"{space}a{space} ", "a") for space in spaces), *gaps("".join(spaces))])


@only_on("duckdb", "duckdb-large", "postgresql", *MYSQLS)
def test_every_space_within_text_is_a_plain_one(assert_reads):
    spaces = [space for space in map(chr, range(0x3001)) if unicodedata.category(space) == "Zs"]
    assert_reads(["a b", "a\tb", "a\u2028b", "a\u180eb"], [(f"a{space}b", "a b") for space in spaces])


@only_on("duckdb", "postgresql")
def test_text_that_is_partly_composed(assert_reads):
    assert_reads(["\u1ec7t", "et", None], [("\u1eb9\u0302t", "\u1ec7t"), ("\xea\u0323t", "\u1ec7t")])


def test_letter_case_beyond_ascii(assert_reads):
    known = ["Évry", "evry", "москва", "ΑΘΗΝΑ", "São Paulo", None]
    assert_reads(known, [(change(text), text) for text in known[:-1] for change in (str.lower, str.upper, str.title)])


def test_letters_that_databases_fold_differently_stay_apart(database):
    known = ["İzmir", "Izmir", "İstanbul", "ΟΔΟΣ", "οδοσ", "ΚΩΣ", "straße", "strasse", "ẞ", "K", "🙂", "🙃"]
    database.assert_agrees(one_class_a_value(known), {"x": known})


def test_every_capital_letter_finds_its_category(database):
    capitals = "".join(letter for letter in map(chr, range(0x1F000)) if letter != letter.lower())
    known = [unicodedata.normalize("NFC", capitals[at : at + 25]) for at in range(0, len(capitals), 25)]
    database.assert_agrees(one_class_a_value(known, categorical_features=["x"]), {"x": known})


def test_a_tree_of_the_first_format_only_trims_text(database):
    released = Path(__file__).parents[1] / "fixtures" / "v1" / "tree_categories.nearwood"
    rows = json.loads(released.with_suffix(".json").read_text("utf-8"))["rows"]
    table = {name: [None if row[name] is None else str(row[name]) for row in rows] for name in rows[0]}
    table["almost_one"] = [row["almost_one"] for row in rows]
    tree = nw.load(released)
    assert database.score(tree, table, output="leaf") == tree.apply(table).tolist()


def test_a_mixed_table_that_is_all_text(database):
    tree, frame = cart().fit(*mixed_table(300)), mixed_table(300, seed=1)[0]
    table = pa.table(frame.round(3).astype(str).mask(frame.isna()).fillna({"size": "?", "count": "NA"}))
    assert (
        database.score(tree, table, numbers_as_text=database.engine != "sqlite")
        == tree.predict(frame.round(3)).tolist()
    )


def test_only_the_columns_that_are_split_on_are_named(database):
    tree = cart().fit({"id": [1, 2], "spare": [0.5, 0.5], "x": [1, 2]}, ["a", "b"])
    assert database.score(tree, {"x": [1, 2]}) == ["a", "b"]


@only_on("portable-sqlite", "sqlite")
def test_sqlite_parses_every_kind_of_test_within_11_cases(database):
    tests = [{"threshold": 1}, {"categories": [2**60]}, {"categories": ["New York"]}, {"categories": [True]}]
    tests += [{"threshold": "2024-03-01"}, {"categories": [{"time": 0}]}]
    splits = 2**11 - 1
    nodes = [{"feature": "n", "threshold": 0, "left": 2 * at + 1, "right": 2 * at + 2} for at in range(splits)]
    nodes += [{"class": at % 2} for at in range(splits + 1)]
    # A chain shares one CASE, and the second leaf is in the innermost.
    end = splits + 1
    for at, test in enumerate(tests):
        nodes[end] = {"feature": f"x{at}", "left": len(nodes), "right": len(nodes) + 1, "missing": "left"} | test
        nodes += [{"class": at + 2}, {"class": 1}]
        end = len(nodes) - 1
    tree = nw.TreeClassifier.from_dict({"nodes": nodes, "missing_values": MARKS})
    table = pa.table({"n": [0]} | {f"x{at}": [None] for at in range(len(tests))})
    for numbers_as_text in (False, True):
        assert database.score(tree, table, numbers_as_text=numbers_as_text) == [0]
