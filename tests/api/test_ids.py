"""Columns that are left out: ids, and those that the user lists."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from sklearn.datasets import load_iris

import nearwood as nw
from api_support import every_table, fit_unscaled, refused

ESTIMATORS = [getattr(nw, name) for name in nw.__all__ if name.endswith(("Classifier", "Regressor"))]


def with_ids(n, name="id"):
    return {name: [f"user-{i}" for i in range(n)], "age": list(range(n))}


def left_out(X, **options):
    return fit_unscaled(X, **options).ignored_features_


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_a_row_counter_is_not_learnt(estimator):
    X, y = load_iris(return_X_y=True, as_frame=True)
    model = estimator().fit(X.assign(rownames=range(1, 151)), y)
    assert model.ignored_features_ == ["rownames"]
    np.testing.assert_array_equal(model.predict(X), estimator().fit(X, y).predict(X))


@pytest.mark.parametrize(
    "name",
    [
        "id",
        "ID",
        "Id",
        "PassengerId",
        "customer_id",
        "CustomerID",
        "userid",
        "id.client",
        "index",
        "Row Number",
        "row_nr",
        "rowid",
        "row.names",
        "Unnamed: 0",
        "",
        "...1",
        "#",
        "No.",
        "level_0",
        "idx",
        "loanid",
        "identifier",
        "patient_nbr",
        "S/N",
        "Case #",
        "InvoiceNo",
        "FID",
        "index_col",
    ],
)
def test_names_of_ids(name):
    assert left_out({name: [3, 1, 2], "age": [5, 6, 7]}) == [name]


@pytest.mark.parametrize(
    "name", ["points", "year", "price_index", "paid", "valid", "humidity", "x", "0", "number", "NO2"]
)
def test_other_whole_numbers_that_all_differ_are_kept(name):
    assert left_out({name: list(range(100)), "age": [5] * 100}) == []


@every_table
@pytest.mark.parametrize(
    "cells",
    [[3, 1, 2], [3.0, 1.0, 2.0], [3, None, 2], ["3", "1", "2"], ["003", "001", "010"], [2**60, 2**60 + 1, 2**60 + 2]],
)
def test_whole_numbers_in_any_form(table, cells):
    assert left_out(table({"id": cells, "age": [5, 6, 7]})) == ["id"]


@pytest.mark.parametrize("cells", [[1, 2, 1], [1, 2, 2.5], [1, None, None], [True, False, None], ["1", "1.0", "2"]])
def test_a_name_alone_makes_no_id(cells):
    assert left_out({"id": cells, "age": [5, 6, 7]}) == []


@every_table
@pytest.mark.parametrize("spell", [int, str])
def test_row_numbers_may_repeat_as_in_two_tables_end_to_end(table, spell):
    twice = [spell(at % 30) for at in range(60)]
    assert left_out(table({"index": twice, "shop_id": twice, "row": [spell(at % 29) for at in range(60)]})) == ["index"]


@every_table
@pytest.mark.parametrize(("name", "first"), [("X", 1), ("_c0", 0), ("column0", 0)])
@pytest.mark.parametrize("spell", [int, str])
def test_a_counter_under_a_made_up_name_is_announced(table, name, first, spell):
    def with_rows(numbers):
        return table({name: list(map(spell, numbers)), "age": [1] * len(numbers)})

    with pytest.warns(nw.ColumnWarning, match=f"column '{name}' is left out as an id, since it counts the rows"):
        assert left_out(with_rows(range(first, first + 50)[::-1])) == [name]
    for others in [range(first, first + 49), range(1950, 2000), range(0, 100, 2)]:
        assert left_out(with_rows(others)) == []


def test_an_unnamed_index_is_an_id_whatever_it_holds():
    assert left_out({"__null_dask_index__": [0, 1, 0], "age": [5, 6, 7]}) == ["__null_dask_index__"]


@every_table
def test_an_id_need_not_be_there_when_scoring(table):
    model = fit_unscaled(table(with_ids(50)))
    assert list(model.ignored_features_) == ["id"]
    for Q in [{"age": [3]}, {"id": ["never seen"], "age": [3]}]:
        distances, rows = model.kneighbors(table(Q))
        assert (distances.item(), rows.item()) == (0, 3)


@pytest.mark.parametrize("spell", [int, "user-{}".format])
@pytest.mark.parametrize(("distinct", "expected"), [(4999, ["id"]), (4500, ["id"]), (4499, [])])
def test_ids_may_have_a_few_repeats(spell, distinct, expected):
    assert left_out({"id": [spell(at % distinct) for at in range(5000)], "age": [1] * 5000}) == expected


@every_table
def test_an_id_under_another_name_is_announced(table):
    with pytest.warns(nw.ColumnWarning, match="column 'name' is left out as an id.*ignore_features") as caught:
        assert left_out(table(with_ids(50, "name"))) == ["name"]
    assert [(found.message.kind, found.message.column, found.filename) for found in caught] == [
        ("id", "name", fit_unscaled.__code__.co_filename)
    ]


def test_a_table_of_nothing_but_ids_is_announced():
    with pytest.warns(nw.ColumnWarning, match="no other column"):
        fit_unscaled({"id": [1, 2, 3]})


@pytest.mark.parametrize(
    ("X", "options"),
    [
        (with_ids(49), {}),
        (with_ids(60) | {"id": with_ids(49)["id"] + [None] * 11}, {}),
        (with_ids(50), {"categorical_features": ["id"]}),
        (with_ids(50), {"ignore_features": None}),
        (with_ids(50), {"ignore_features": []}),
        (pd.DataFrame(with_ids(50)).astype({"id": "category"}), {}),
    ],
    ids=["too-short", "too-few-values", "declared", "keeping-all", "listing-none", "categorical-dtype"],
)
def test_columns_that_are_not_ids(X, options):
    model = fit_unscaled(X, **options)
    assert list(model.ignored_features_) == []
    assert model.kneighbors({"id": ["user-4"], "age": [3]})[0].item() == 1


def test_plain_distances_keep_ids():
    assert nw.pairwise_distances(with_ids(50), metric="manhattan")[0, :3].tolist() == [0, 3, 4]


@every_table
@pytest.mark.parametrize("chosen", [["tags"], "tags", [1], [-1], [False, True]])
def test_a_list_leaves_out_just_its_columns_whatever_they_hold(table, chosen, tmp_path):
    fit_unscaled(table({"id": [1, 2, 4], "tags": [[1], [2], [3]]}), ignore_features=chosen).save(tmp_path / "m")
    model = nw.load(tmp_path / "m")
    assert (model.ignored_features_, model.ignore_features) == (["tags"], chosen)
    assert model.kneighbors({"id": [7]})[0].item() == 3


def test_a_column_of_an_array_is_left_out_by_position():
    model = fit_unscaled(np.array([[np.inf, 1], [0, 2]]), ignore_features=[0])
    assert (model.ignored_features_, model.kneighbors(np.array([[np.inf, 5]]))[0].item()) == ([0], 3)


@pytest.mark.parametrize("chosen", [["znoe"], "Auto", [2], [True], True, 1.5])
def test_ignore_features_must_exist(chosen):
    with refused("ignore_features"):
        fit_unscaled({"size": [1, 11], "zone": [5, 900]}, ignore_features=chosen)


def test_a_fallback_leaves_out_what_its_rote_model_does():
    model = nw.RoteClassifier(nw.KNNClassifier(1), ignore_features=["b"]).fit({"a": [1, 2], "b": [0, 90]}, [0, 1])
    assert model.predict({"a": [1, 2, 7]}).tolist() == [0, 1, 1]


def test_outlier_scores_leave_out_the_same_columns():
    X = {"id": [1, 2, 3, 900], "size": [1, 2, 3, 4], "noise": [0, 50, 0, 0]}
    expected = nw.outlier_scores({"size": X["size"]}, 1).tolist()
    assert nw.outlier_scores(X, 1, ignore_features=["id", "noise"]).tolist() == expected
    assert nw.outlier_scores({"id": X["id"], "size": X["size"]}, 1).tolist() == expected


def test_the_index_that_pandas_stores_in_arrow_is_no_column():
    frame = pd.DataFrame({"age": [5, 6, 7]}, index=[7, 7, 1])
    assert fit_unscaled(pa.table(frame)).feature_names_in_.tolist() == ["age"]
    named = pa.table(frame.rename_axis("week"))
    with pytest.warns(nw.ColumnWarning, match="column 'week' is left out.*index"):
        assert fit_unscaled(named).feature_names_in_.tolist() == ["age"]
    assert fit_unscaled(frame.reset_index(names="week")).kneighbors(named)[0].ravel().tolist() == [0, 0, 0]
