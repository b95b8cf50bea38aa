"""The same cells give the same schema and the same answers, in every container and in any order of the rows."""

import datetime as dt
from dataclasses import replace

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, note
from hypothesis import strategies as st

import nearwood as nw
import property_containers as containers
from nearwood import reference
from nearwood._input.containers import read_table
from nearwood.reference.column_types import TypeRules
from property_checks import assert_same, effort
from property_columns import (
    SORTS,
    arrow_array,
    arrow_types,
    booleans,
    chunked_array,
    codes,
    decimals,
    floats,
    integers,
    nanoseconds,
    random_column,
    reference_cell,
    times,
    words,
)
from property_schemas import core_cells, core_fields, reference_cells, reference_fields
from property_tables import pick, seeds

pytestmark = pytest.mark.filterwarnings("ignore::nearwood.UnseenCategoryWarning")

QUERIES = 6
OPTIONS = {"n_neighbors": 3, "weights": "distance"}


def dtypes_of(container, sort):
    if container in containers.WITH_ORDER:
        return "plain", "plain", "categorical", "ordered"
    return ("plain", "categorical") if container is containers.polars_frame and sort in (words, codes) else ("plain",)


def random_table(rng, container, rows):
    """A column of every sort."""
    gap_rate = pick(rng, (0, 0.1, 0.5))
    return {
        sort.__name__: random_column(rng, sort, rows, pick(rng, dtypes_of(container, sort)), gap_rate)
        for sort in rng.permutation(SORTS)
    }


def take(columns, rows):
    return {name: column.take(rows) for name, column in columns.items()}


def reference_rows(columns):
    return [list(map(reference_cell, row)) for row in zip(*(own.values for own in columns.values()), strict=True)]


def fit_reference(columns, y, **options):
    headings = [column.heading(name) for name, column in columns.items()]
    return reference.KNNClassifier(headings=headings, **OPTIONS, **options).fit(reference_rows(columns), y)


def fit(X, y, **options):
    return nw.KNNClassifier(tune=False, **OPTIONS, **options).fit(X, y)


def random_options(rng, columns):
    """The gap mark is a value of the table."""
    mark = pick(rng, list(columns.values())).pool[-1]
    return {"metric": pick(rng, ("euclidean", "gower")), "missing_values": pick(rng, (None, [mark]))}


def for_reference(options):
    return options | {"missing_values": list(map(reference_cell, options["missing_values"] or ()))}


every_container = pytest.mark.parametrize("container", containers.CONTAINERS, ids=lambda own: own.__name__)


@every_container
@effort(0.5)
@given(seed=seeds)
def test_a_fit_is_the_same_in_every_container_and_row_order(container, seed):
    rng = np.random.default_rng(seed)
    rows = pick(rng, (4, 9, 33))
    columns, y = random_table(rng, container, rows), rng.integers(3, size=rows)
    options = random_options(rng, columns)
    note(f"{columns}, {options}")
    expected = fit_reference(columns, y.tolist(), **for_reference(options))
    queries = take(columns, rng.integers(rows, size=QUERIES))
    schemas = []
    for order in (np.arange(rows), rng.permutation(rows)):
        model = fit(container(rng, take(columns, order)), y[order], **options)
        schema = model._model.schema
        assert core_fields(schema) == reference_fields(expected.schema_)
        assert_same(model.predict_proba(containers.rows(rng, queries)), expected.predict_proba(reference_rows(queries)))
        schemas.append([schema.categories(j) for j in range(len(columns))])
    assert schemas[0] == schemas[1]


@every_container
@effort(0.5)
@given(seed=seeds)
def test_scoring_is_the_same_in_every_container(container, seed):
    rng = np.random.default_rng(seed)
    rows = pick(rng, (4, 9, 20))
    table, y = random_table(rng, containers.arrow_table, rows + QUERIES), rng.integers(3, size=rows)
    columns, options = take(table, range(rows)), random_options(rng, table)
    # The fitted schema decides the types, whatever the dtypes of the rows to score.
    queries = {
        name: replace(column, dtype=pick(rng, dtypes_of(container, column.sort)))
        for name, column in take(table, rng.integers(rows + QUERIES, size=QUERIES)).items()
    }
    note(f"{columns}, {queries}, {options}")
    expected, Q = fit_reference(columns, y.tolist(), **for_reference(options)), reference_rows(queries)
    model = fit(containers.arrow_table(rng, columns), y, **options)
    if container not in containers.BY_POSITION:
        queries = dict(reversed(queries.items()))
    assert core_cells(model._model.schema, container(rng, queries)) == reference_cells(expected.schema_, Q)
    assert_same(model.predict_proba(container(rng, queries)), expected.predict_proba(Q))
    scorer = model.scorer()
    if not isinstance(one := container(rng, take(queries, [0])), dict):  # to `predict_one`, a dict is a record
        assert scorer.predict_one(one[0] if isinstance(one, list) else one) == expected.predict(Q[:1])[0]
    assert_same(map(scorer.predict_proba_one, containers.records(rng, queries)), expected.predict_proba(Q))


@effort(0.125)
@given(seed=seeds)
def test_a_long_table_is_read_as_its_parts_are(seed):
    """Threads and batches cut it elsewhere than its chunks do."""
    rng = np.random.default_rng(seed)
    columns = random_table(rng, containers.arrow_table, 17)
    rows = reference_rows(columns)
    expected = TypeRules(booleans_are_numbers=True).schema(rows, [own.heading(name) for name, own in columns.items()])
    part, copies = containers.arrow_table(rng, columns), 9000
    whole = {name: chunked_array(rng, own.take(list(range(17)) * 30)) for name, own in columns.items()}
    table = pa.concat_tables([pa.table(whole)] * (copies // 30))
    schema = fit(table, np.zeros(len(table), int))._model.schema
    assert core_fields(schema) == reference_fields(expected)
    assert core_cells(schema, part) == reference_cells(expected, rows)
    short, long = (schema.encode(read_table(own, schema))[0] for own in (part, table))
    np.testing.assert_array_equal(long, np.tile(short, (copies, 1)))


ESTIMATORS = (nw.TreeClassifier, nw.TreeRegressor, nw.CentroidClassifier, nw.MedoidClassifier, nw.RoteClassifier)


@every_container
@effort(0.25)
@given(seed=seeds, make=st.sampled_from(ESTIMATORS))
def test_verify_reads_every_container_as_the_library_does(container, seed, make):
    rng = np.random.default_rng(seed)
    columns, y = random_table(rng, container, 12), rng.integers(3, size=12)
    note(columns)
    model = make(missing_values=random_options(rng, columns)["missing_values"]).fit(container(rng, columns), y)
    assert nw.verify(model, container(rng, columns), train=(container(rng, columns), y)).mismatches == []


def names(rng, n):
    return ["no", "yes", "a label of more than twelve bytes", "Malmö", "007", "7"]


def flat_array(rng, column):
    return arrow_array(column.values, pick(rng, arrow_types(column)))


def chunks(rng, column):
    return chunked_array(rng, replace(column, dtype=pick(rng, ("plain", "categorical"))), arrow_types(column))


LABEL_CONTAINERS = {
    "list": lambda rng, column: column.values,
    "numpy": containers.numpy_column,
    "pandas": containers.typed_series,
    "pandas-categorical": lambda rng, column: containers.typed_series(rng, column).astype("category"),
    "pandas-arrow": lambda rng, column: pd.Series(pd.arrays.ArrowExtensionArray(flat_array(rng, column))),
    "polars": lambda rng, column: pl.Series(flat_array(rng, column)),
    "pyarrow": flat_array,
    "pyarrow-chunks": chunks,
}


def plain_labels(labels):
    """Times as nanoseconds, whatever their type."""

    def plain(label):
        label = label.start_time if isinstance(label, pd.Period) else label
        return nanoseconds(pd.Timestamp(label).to_numpy()) if isinstance(label, dt.date | np.datetime64) else label

    return [plain(label) for label in labels]


@pytest.mark.parametrize("container", LABEL_CONTAINERS.values(), ids=LABEL_CONTAINERS)
@effort(0.5)
@given(seed=seeds, sort=st.sampled_from([names, integers, booleans, times]))
def test_labels_are_the_same_in_every_container(container, seed, sort):
    rng = np.random.default_rng(seed)
    column, X = random_column(rng, sort, 40), np.arange(40.0)[:, None]
    note(column)
    model = nw.KNNClassifier(1, tune=False).fit(X, container(rng, column))
    assert plain_labels(model.classes_) == sorted(set(plain_labels(column.values)))
    assert plain_labels(model.predict(X)) == plain_labels(column.values)
    assert nw.verify(model, X[:1], train=(X, container(rng, column))).mismatches == []

    row = int(rng.integers(40))
    with pytest.raises(nw.InputError, match="missing") as caught:
        model.fit(X, container(rng, replace(column, values=[*column.values[:row], None, *column.values[row + 1 :]])))
    assert (caught.value.kind, caught.value.row) == ("target", row)


@given(seed=seeds, sort=st.sampled_from([integers, floats, decimals, booleans]))
def test_a_regressors_values_are_the_same_in_every_container(seed, sort):
    rng = np.random.default_rng(seed)
    column, X = random_column(rng, sort, 12), np.arange(12.0)[:, None]
    for container in (LABEL_CONTAINERS["list"], containers.typed_series, flat_array, chunks):
        model = nw.KNNRegressor(1, tune=False).fit(X, container(rng, column))
        assert model.predict(X).tolist() == list(map(float, column.values))
