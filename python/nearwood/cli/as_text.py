"""Typed cells as text that a model reads back as the same values."""

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nearwood import _core
from nearwood._input.containers import read_table
from nearwood.cli.arrays import flags, numbers, text
from nearwood.cli.database import connect

_PERIOD = "pandas.period"
# Arrow's own text for these is what anyone would write.
_PLAIN_TYPES = (
    pa.types.is_string,
    pa.types.is_large_string,
    pa.types.is_string_view,
    pa.types.is_integer,
    pa.types.is_boolean,
    pa.types.is_decimal,
    pa.types.is_null,
)


def as_text(field: pa.Field, cells: pa.Array) -> pa.Array:
    kind = cells.type
    if is_period(field):
        microseconds = pc.round(pc.multiply(_seconds(field, cells), numbers(np.array([1e6]))[0]))
        return _times(field, microseconds.cast(pa.int64()).cast(pa.timestamp("us")))
    if pa.types.is_dictionary(kind):
        return as_text(field.with_type(kind.value_type), cells.dictionary_decode())
    if pa.types.is_floating(kind):
        return floats(cells.cast(pa.float32()) if pa.types.is_float16(kind) else cells)
    if pa.types.is_duration(kind):
        return floats(_seconds(field, cells))
    if pa.types.is_date(kind):
        return _times(field, cells)
    if pa.types.is_timestamp(kind):
        in_utc = _times(field, cells.cast(pa.timestamp(kind.unit)))
        if not kind.tz:
            return in_utc
        zoned = pc.binary_join_element_wise(in_utc, text("+00"), text(""))
        return pc.if_else(pc.ends_with(in_utc, "infinity"), in_utc, zoned)
    if any(is_kind(kind) for is_kind in _PLAIN_TYPES):
        return cells.cast(pa.string())
    return _by_duckdb(field, cells)


def floats(values: pa.Array) -> pa.Array:
    """Return the shortest text that keeps every digit, and that no reader takes for an integer."""
    written = values.cast(pa.string())
    is_whole = pc.ascii_is_decimal(pc.ascii_ltrim(written, "-"))
    if not is_whole.true_count:
        return written
    return pc.if_else(is_whole, pc.binary_join_element_wise(written, text(".0"), text("")), written)


def _times(field: pa.Field, cells: pa.Array) -> pa.Array:
    written = cells.cast(pa.string())
    if pa.types.is_timestamp(cells.type) and cells.type.unit != "s":
        written = pc.ascii_rtrim(pc.ascii_rtrim(written, "0"), ".")
    # Beyond the year 32767, where DuckDB keeps its infinities, Arrow writes "<value out of range: ...>".
    is_far = pc.starts_with(written, "<")
    if not is_far.true_count:
        return written
    try:
        far = _by_duckdb(pa.field(field.name, cells.type), cells.filter(is_far))
    except duckdb.OutOfMemoryException:
        raise MemoryError from None
    except duckdb.Error:
        raise ValueError(f"column {field.name!r} holds a time too far from today to be written as text") from None
    return pc.replace_with_mask(written, is_far, far)


def is_period(field: pa.Field) -> bool:
    """PyArrow knows the type only once pandas has registered it. Until then the field's metadata names it."""
    unregistered = (field.metadata or {}).get(b"ARROW:extension:name", b"").decode()
    return _PERIOD in (getattr(field.type, "extension_name", None), unregistered)


def _seconds(field: pa.Field, cells: pa.Array) -> pa.Array:
    table = read_table(pa.Table.from_arrays([cells], schema=pa.schema([field])))
    seconds = _core.Schema.infer(table).encode(table)[0][:, 0]
    return pc.if_else(flags(np.isnan(seconds)), pa.nulls(1, pa.float64())[0], numbers(seconds))


def _by_duckdb(field: pa.Field, cells: pa.Array) -> pa.Array:
    """Arrow has no text for lists, structs, bytes or UUIDs."""
    with connect() as database:
        table = pa.Table.from_arrays([cells], schema=pa.schema([field.with_name("cell")]))
        written = pa.table(database.from_arrow(table.__arrow_c_stream__()).select("cell::VARCHAR"))
    return written[0].combine_chunks()
