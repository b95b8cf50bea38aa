"""Text that spells numbers, booleans, times or gaps, and text that only looks as if it did."""

import io
from datetime import datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest

import nearwood as nw
from api_support import distances_to_rows, every_table, fit_unscaled, refused

MARKS = ["?", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "null", "NULL", "None", "<NA>", "\\N", " ? "]


def kinds(model):
    return model._model.schema.kinds


def spelt(pattern, distinct=21):
    return [pattern.format(i + 1) for i in range(distinct)] * 2


@every_table
def test_text_that_spells_numbers(table):
    model = fit_unscaled(table({"x": ["41", " +1e3", "−2.5", ".5", "0", "00.5"]}))
    assert distances_to_rows(model, [[0]], 6) == [[41, 1000, 2.5, 0.5, 0, 0.5]]


@every_table
@pytest.mark.parametrize("mark", MARKS)
def test_a_usual_mark_among_numbers_is_a_gap(table, mark):
    numbers = [None if at % 5 == 0 else at % 80 for at in range(200)]
    X = table({"x": [mark if number is None else str(number) for number in numbers]})
    expected = distances_to_rows(fit_unscaled({"x": numbers}), {"x": numbers}, 200)
    assert distances_to_rows(fit_unscaled(X), X, 200) == expected
    with refused("column 'x', row 0", "missing"):
        fit_unscaled(X, missing="error")


def test_marks_among_real_numbers_and_dates():
    model = fit_unscaled({"x": [1, "?", 3.5], "day": [datetime(2024, 1, 1), "2024-01-02", "NaT"]})
    assert kinds(model) == ["number", "time"]
    assert model.scorer().predict_one({"x": "NA", "day": "null"}) == model.predict({"x": [None], "day": [None]})[0]


@every_table
@pytest.mark.parametrize("cells", [["EU", "NA", None], ["NA", "?", None]])
def test_among_words_a_mark_is_a_word(table, cells):
    assert distances_to_rows(fit_unscaled(table({"x": cells})), [["NA"]], 3)[0].count(0) == 1


@every_table
def test_text_that_spells_booleans(table):
    X = table({"x": ["TRUE", "false", "True", "NA"]})
    assert distances_to_rows(fit_unscaled(X), {"x": [True]}, 4) == [[0, 1, 0, 0]]
    tree = nw.TreeClassifier(pruning=None).fit(X, [0, 1, 0, 2])
    assert tree.predict({"x": [True, False, None]}).tolist() == [0, 1, 2]
    assert tree.predict(X).tolist() == [0, 1, 0, 2]


@pytest.mark.parametrize("read", [pd.read_csv, pl.read_csv])
@pytest.mark.parametrize("form", ["%Y-%m-%d", "%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M:%S.%fZ", "%Y-%m-%d %H:%M+00:00"])
@pytest.mark.parametrize("repeats", [1, 3])
def test_iso_text_is_times(read, form, repeats):
    days = pd.date_range("2024-03-01", periods=60).repeat(repeats)
    X, y = read(io.StringIO("\n".join(["day", *days.strftime(form)]))), days > "2024-04-01"
    assert nw.TreeClassifier().fit(X, y).to_dict() == nw.TreeClassifier().fit({"day": days}, y).to_dict()


@pytest.mark.parametrize("cells", [["007", "7", "8"], spelt("{:03}"), [*spelt("1{:04}", 100), "02134"]])
def test_a_leading_zero_makes_codes(cells):
    assert kinds(fit_unscaled({"x": cells})) == ["category"]


@every_table
@pytest.mark.parametrize("pattern", ["{},5", "${}.50", "{}K", "{},000", "{} %", "({})"])
def test_numbers_in_another_spelling_are_refused(table, pattern):
    with refused("column 'income'", repr(pattern.format(1)), "row 0", "categorical_features"):
        fit_unscaled(table({"income": spelt(pattern)}))


@pytest.mark.parametrize("strays", [["refused"] * 10, ["-"] * 80, ["#DIV/0!"], ["inf"], ["unknown"] * 30])
def test_strays_among_numbers_are_refused(strays):
    X = {"income": spelt("{}", 45) + strays}
    with refused("column 'income'", repr(strays[0]), "row 90", "missing_values"):
        fit_unscaled(X)
    assert kinds(fit_unscaled(X, missing_values=strays[0])) == ["number"]


@pytest.mark.parametrize(
    ("pattern", "kind"),
    [
        ("01/02/20{:02}", "dates_as_text"),
        ("1 Mar 20{:02}", "dates_as_text"),
        ("20{:02}.3.1 10:00", "dates_as_text"),
        ("Friday, 1 May 20{:02}", "dates_as_text"),
        ("20{:02}-06", "dates_as_text"),
        ("{:02}:30:00", "dates_as_text"),
        ("{} days 00:05:00", "dates_as_text"),
        ("{}.5 kg", "units"),
        ("{}°C", "units"),
    ],
)
@pytest.mark.parametrize(("repeats", "expected"), [(1, "id"), (2, "category")])
def test_text_that_looks_like_dates_or_quantities_is_announced(pattern, kind, repeats, expected):
    with pytest.warns(nw.ColumnWarning, match=f"column 'x'.*{pattern.format(1)}.*Convert it") as caught:
        model = fit_unscaled({"x": spelt(pattern, 60)[: 60 * repeats], "age": [1] * 60 * repeats})
    assert ([found.message.kind for found in caught], kinds(model)[0]) == ([kind], expected)
    assert ("left out" in str(caught[0].message)) == (expected == "id")


def test_half_a_column_of_numbers_is_announced():
    with pytest.warns(nw.ColumnWarning, match="column 'x' is read as text.*'refused'"):
        assert kinds(fit_unscaled({"x": spelt("{}", 45) + ["refused"] * 11})) == ["category"]


@pytest.mark.parametrize(
    ("X", "options"),
    [
        ({"x": spelt("{},5", 20)}, {}),
        ({"x": spelt("192.168.100.{}")}, {}),
        ({"x": spelt("{}") + ["other"] * 43}, {}),
        ({"x": spelt("{}")}, {"categorical_features": ["x"]}),
        (pd.DataFrame({"x": spelt("{}")}, dtype="category"), {}),
        (pl.DataFrame({"x": spelt("{}")}, schema={"x": pl.Categorical}), {}),
    ],
    ids=["few-values", "addresses", "mostly-words", "declared", "pandas-category", "polars-category"],
)
def test_numeric_text_that_stays_a_category(X, options):
    distances, _ = fit_unscaled(X, **options).kneighbors({"x": [X["x"][0]]}, 3)
    assert distances.tolist() == [[0, 0, 2]]


@every_table
def test_a_point_that_may_separate_thousands_is_announced(table):
    with pytest.warns(nw.ColumnWarning, match="column 'visits'.*'3.420'.*thousands"):
        model = fit_unscaled(table({"visits": ["870", "3.420"]}))
    with pytest.warns(nw.ColumnWarning, match="'1.000'.*thousands"):
        model.predict(table({"visits": ["1.000", "?", "5"]}))
    for settled in [["870", "3.420", "1.5"], ["1870", "3.420"], ["870", "0.420"], ["1.250", "3.420"]]:
        model.predict(table({"visits": settled}))


@pytest.mark.parametrize("n_jobs", [1, 3])
@pytest.mark.parametrize(("last", "kind"), [("5", "number"), ("007", "category")])
def test_the_last_of_many_rows_counts(n_jobs, last, kind):
    X = pl.DataFrame({"x": ["1", "2"] * 50_000 + [last]})
    assert kinds(nw.TreeClassifier(n_jobs=n_jobs).fit(X, np.arange(len(X)) % 2)) == [kind]


@pytest.mark.parametrize("estimator", [nw.TreeClassifier(pruning=None), nw.KNNClassifier(1)], ids=repr)
@pytest.mark.parametrize("words", [["no", "yes"], ["F", "T"], ["n", "Y"]])
def test_booleans_match_the_words_that_some_readers_take_for_them(estimator, words):
    for known, given in [(words, [False, True]), ([False, True], words)]:
        model = estimator.fit({"x": known}, [0, 1])
        assert model.predict({"x": given}).tolist() == [0, 1]
        assert nw.verify(model, {"x": given}).ok
