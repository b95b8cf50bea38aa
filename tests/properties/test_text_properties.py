"""The core reads text, names and gap marks as the reference does."""

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import event, given
from hypothesis import strategies as st

import nearwood as nw
import property_text as text
from nearwood import _core, reference
from nearwood._display import features_of
from nearwood.reference import cells as reference_text
from nearwood.reference import ids, spelling
from property_checks import REFUSED, attempt, effort
from property_schemas import core_cells, core_fields, reference_cells, reference_fields

pytestmark = pytest.mark.filterwarnings("ignore:.*letter case", "ignore::nearwood.UnseenCategoryWarning")

# Booleans are numbers only to the first, and large integers are categories only to the second.
MODELS = [(nw.MedoidClassifier, reference.MedoidClassifier), (nw.RoteClassifier, reference.RoteClassifier)]


def batches(strategy):
    """Many cells an example, since an example costs more than a cell."""
    return st.lists(strategy, min_size=8, max_size=8)


@effort(4)
@given(batches(text.any_text | st.text(st.characters(exclude_categories=["Cn", "Cs"]), max_size=5)))
def test_a_cell_spells_what_the_reference_says(texts):
    for given_text in texts:
        cleaned = reference_text.clean_text(given_text)
        assert _core.clean_text(given_text) == cleaned
        expected = None if not cleaned or spelling.is_gap_mark(cleaned) else spelling.spelt(cleaned)
        actual = _core.spelt_value(given_text)
        assert (actual, isinstance(actual, bool)) == (expected, isinstance(expected, bool)), given_text


@effort(4)
@given(batches(text.names))
def test_the_names_of_ids_are_the_references(names):
    assert {name: _core.is_id_name(name) for name in names} == {name: ids.is_id_name(name) for name in names}


def held(name, cells, as_arrow):
    is_text = all(cell is None or isinstance(cell, str) for cell in cells)
    return pa.table({name: pa.array(cells, pa.string())}) if as_arrow and is_text else {name: cells}


def assert_read_alike(models, name, cells, queries, options, as_arrow):
    """Only the schema is compared, so the column has no weight: a distance could overflow."""
    ours, theirs = models
    rows, y = [[cell] for cell in cells], [0] * len(cells)
    if ours is nw.MedoidClassifier:
        options = options | {"metric_params": {"w": [0]}}
    expected = attempt(lambda: theirs(headings=[reference.Heading(name)], **options).fit(rows, y).schema_)
    try:
        schema = ours(**options).fit(held(name, cells, as_arrow), y)._model.schema
    except nw.InputError as error:
        kind = error.kind
    else:
        kind = None
    if kind == "numbers_as_text":
        assert expected.fields[0].kind in ("category", "id")
        assert len(set(cells)) > 20
    if kind == "numbers_as_text" or expected is REFUSED:
        assert kind is not None
        return
    assert kind is None
    event(schema.kinds[0])
    assert core_fields(schema) == reference_fields(expected)
    assert core_cells(schema, held(name, cells, as_arrow)) == reference_cells(expected, rows)
    # A model forgives anything in a column that it does not need, but a schema on its own needs them all.
    schema = _core.Schema(features_of(schema), schema.missing, schema.missing_values)
    for cell in queries:
        actual = attempt(lambda cell=cell: core_cells(schema, held(name, [cell], as_arrow)))
        assert actual == attempt(lambda cell=cell: reference_cells(expected, [[cell]])), cell


def respelt(cell):
    """Other spellings of a cell, and cells that only look like it."""
    value = spelling.spelt(reference_text.clean(cell) or "")
    forms = [str(cell).upper(), str(cell).lower(), f"{cell}.0", f"0{cell}"]
    if isinstance(value, int | float) and abs(value) < 1e30:
        forms += [value, float(value), float(np.float32(value)), str(value), value == 1]
    return forms


@effort(20)
@given(data=st.data(), cells=text.columns(), models=st.sampled_from(MODELS), as_arrow=st.booleans())
def test_a_column_of_text_is_read_as_the_reference_does(data, cells, models, as_arrow):
    alike = st.sampled_from([form for cell in cells if cell is not None for form in respelt(cell)] or ["?"])
    options = {
        "categorical_features": data.draw(st.sampled_from([None, None, [0]])),
        "missing_values": data.draw(st.none() | st.lists(alike, max_size=2)),
    }
    queries = data.draw(st.lists(alike | text.any_cell, min_size=3, max_size=3))
    assert_read_alike(models, "x", cells, queries, options, as_arrow)


@effort(10)
@given(
    name=text.names,
    cells=text.varied_columns(),
    options=st.sampled_from(
        [{}, {}, {}, {"ignore_features": None}, {"ignore_features": [0]}, {"categorical_features": [0]}]
    ),
    as_arrow=st.booleans(),
)
def test_ids_are_the_references(name, cells, options, as_arrow):
    assert_read_alike(MODELS[1], name, cells, ["word"], options, as_arrow)
