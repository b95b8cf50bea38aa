"""When scoring, the fitted schema decides how cells are read."""

from datetime import datetime

import pandas as pd
import pytest

import nearwood as nw
from api_support import distances_to_rows, every_table, fit_unscaled, refused

DATES = {"day": [datetime(2024, 1, 1), datetime(2024, 1, 2)]}


@every_table
def test_text_that_spells_a_number(table):
    model = fit_unscaled({"age": [0, 40]})
    Q = table({"age": ["41", "1e3", " -2.5 ", ""]})
    assert distances_to_rows(model, Q, 2) == [[41, 1], [1000, 960], [2.5, 42.5], [20, 20]]


def test_a_categorical_dtype_in_a_number_column():
    Q = pd.DataFrame({"age": pd.Categorical([41, 7])})
    assert distances_to_rows(fit_unscaled({"age": [0, 40]}), Q, 2) == [[41, 1], [7, 33]]


@every_table
@pytest.mark.parametrize("text", ["old", "1,5", "95K", "2024-01-01", "inf"])
def test_other_text_in_a_number_column(table, text):
    model = fit_unscaled({"age": [0, 40]})
    with refused("column 'age'", "row 1"):
        model.predict(table({"age": ["41", text]}))


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        ("2024-01-01", 0),
        ("2024-01-01T00:01:00", 60),
        ("2024-01-01 00:01:00.5", 60.5),
        ("2024-01-01T01:00:00Z", 3600),
        ("2024-01-01T03:00:00+02:00", 3600),
    ],
)
def test_iso_text_in_a_date_column(text, seconds):
    assert distances_to_rows(fit_unscaled(DATES), {"day": [text]}, 2) == [[seconds, 86_400 - seconds]]


@pytest.mark.parametrize("text", ["yesterday", "01/02/2024", "2024-02-30"])
def test_other_text_in_a_date_column(text):
    model = fit_unscaled(DATES)
    with refused("column 'day'", "row 0"):
        model.predict({"day": [text]})


@every_table
def test_a_date_in_a_number_column(table):
    model = fit_unscaled({"day": [1, 2]})
    with refused("column 'day'"):
        model.predict(table(DATES))


@every_table
@pytest.mark.parametrize(
    ("known", "given"),
    [
        (["Private", "State"], "private"),
        (["École", "Lycée"], "éCOLE"),
        (["7", "x"], 7),
        (["7", "x"], 7.0),
        ([True, False], "true"),
        (["TRUE", "x"], True),
        ([7, 8], "7"),
        ([7, 8], "7.0"),
    ],
)
def test_a_category_spelt_like_a_known_one(table, known, given):
    model = fit_unscaled({"c": known}, categorical_features=["c"])
    assert distances_to_rows(model, table({"c": [given]}), 2) == [[0, 2]]


def test_a_word_for_both_a_boolean_and_a_text_is_unseen():
    with pytest.warns(UserWarning, match="letter case"):
        model = fit_unscaled({"c": ["false", False, "maybe"]})
    with pytest.warns(nw.UnseenCategoryWarning, match="FALSE"):
        assert distances_to_rows(model, {"c": ["FALSE"]}, 3) == [[2, 2, 2]]


def test_a_category_spelt_like_two_known_ones_is_unseen():
    with pytest.warns(UserWarning, match="column 'c'"):
        model = fit_unscaled({"c": ["us", "US"]})
    with pytest.warns(nw.UnseenCategoryWarning, match="Us"):
        assert distances_to_rows(model, {"c": ["Us"]}, 2) == [[2, 2]]


@every_table
def test_an_unseen_category_differs_from_every_value_and_from_missing(table):
    model = fit_unscaled({"job": ["nurse", "clerk", None]})
    with pytest.warns(nw.UnseenCategoryWarning):
        assert distances_to_rows(model, table({"job": ["pilot"]}), 3) == [[2, 2, 2]]


@pytest.mark.parametrize("missing", ["ignore", "error"])
def test_an_unseen_category_is_not_a_gap(missing):
    model = fit_unscaled({"job": ["nurse", "clerk"], "age": [0, 10]}, missing=missing)
    with pytest.warns(nw.UnseenCategoryWarning):
        assert distances_to_rows(model, {"job": ["pilot"], "age": [0]}, 2) == [[2, 12]]


@pytest.mark.parametrize("method", ["predict", "predict_proba", "kneighbors"])
def test_one_warning_a_call_names_columns_and_values(method):
    model = fit_unscaled({"job": ["nurse", "clerk"], "town": ["Lund", "Oslo"]})
    with pytest.warns(nw.UnseenCategoryWarning) as caught:
        getattr(model, method)({"job": ["pilot", "cook"] * 5000, "town": ["Bern", "Oslo"] * 5000})
    (warning,) = caught
    assert warning.filename == __file__
    for mention in ["column 'job'", "pilot", "cook", "column 'town'", "Bern"]:
        assert mention in str(warning.message)


def test_an_index_warns_of_unseen_categories():
    index = nw.NeighborIndex({"job": ["nurse", "clerk"]}, metric="hamming")
    with pytest.warns(nw.UnseenCategoryWarning, match="pilot"):
        assert index.query({"job": ["pilot"]}, 2)[0].tolist() == [[1, 1]]
