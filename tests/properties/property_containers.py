"""Every container, built from a dict of the columns of `property_columns`."""

from collections import namedtuple
from dataclasses import replace

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa

from property_columns import (
    TEXT_TYPES,
    arrow_array,
    arrow_types,
    booleans,
    chunked_array,
    codes,
    durations,
    floats,
    integers,
    pieces,
    python_cells,
    times,
    times_of_day,
    words,
)
from property_tables import pick


def lists(rng, columns):
    return {name: python_cells(rng, column) for name, column in columns.items()}


def rows(rng, columns):
    return [list(row) for row in zip(*lists(rng, columns).values(), strict=True)]


def records(rng, columns):
    record = namedtuple("Record", columns)
    form = pick(rng, (record._asdict, lambda row: row, lambda row: pd.Series(row._asdict(), dtype=object)))
    return [form(record(*row)) for row in rows(rng, columns)]


def object_array(rng, columns):
    return np.array(rows(rng, columns), dtype=object)


def numpy_column(rng, column):
    """In the dtype that NumPy has for it, with its gaps masked."""
    filled = [column.pool[0] if value is None else value for value in column.values]
    dtype = None
    if column.sort in (integers, floats):
        dtype = pick(rng, [own for own in arrow_types(column) if not pa.types.is_decimal(own)]).to_pandas_dtype()
    elif column.sort in (words, codes):
        dtype = pick(rng, (str, np.dtypes.StringDType()))
    gaps = [value is None for value in column.values]
    return np.ma.array(filled, dtype, mask=gaps) if any(gaps) else np.array(filled, dtype)


def numpy_columns(rng, columns):
    return {name: numpy_column(rng, column) for name, column in columns.items()}


def typed_series(rng, column):
    """In one of pandas' own dtypes."""
    values, has_gaps = column.values, None in column.values
    if column.sort is integers:
        kind = pick(rng, [own for own in arrow_types(column) if pa.types.is_integer(own)])
        nullable = str(kind).capitalize().replace("Ui", "UI")
        return pd.Series(values, dtype=nullable if has_gaps or rng.random() < 0.5 else str(kind))
    if column.sort is floats:
        bits = max(32, pick(rng, arrow_types(column)).bit_width)
        return pd.Series(values, dtype=pick(rng, (f"float{bits}", f"Float{bits}")))
    if column.sort is booleans:
        return pd.Series(values, dtype="boolean" if has_gaps or rng.random() < 0.5 else bool)
    if column.sort in (words, codes):
        return pd.Series(values, dtype=pick(rng, ("str", "string[python]", "string[pyarrow]", object)))
    if column.sort in (durations, times_of_day):
        return pd.Series(np.array(values, f"m8[{pick(rng, column.units())}]"))
    if column.sort is not times:
        return pd.Series(values, dtype=object)
    series = pd.Series(np.array(values, f"M8[{pick(rng, column.units())}]"))
    if column.frequency() and rng.random() < 0.4:
        return series.dt.to_period(column.frequency())
    return pick(rng, (series, series.dt.tz_localize("UTC").dt.tz_convert("America/New_York")))


def pandas_series(rng, column):
    if rng.random() < 0.3:
        return pd.Series(pd.arrays.ArrowExtensionArray(chunked_array(rng, column, may_have_runs=False)))
    if column.dtype == "plain":
        return pd.Series(python_cells(rng, column), dtype=object) if rng.random() < 0.2 else typed_series(rng, column)
    is_ordered = column.dtype == "ordered"
    pool = column.pool if is_ordered else [column.pool[at] for at in rng.permutation(len(column.pool))]
    positions = [-1 if code is None else code for code in column.codes(pool)]
    return pd.Series(pd.Categorical.from_codes(positions, typed_series(rng, replace(column, values=pool)), is_ordered))


def pandas_frame(rng, columns):
    frame = pd.DataFrame({name: pandas_series(rng, column) for name, column in columns.items()})
    return frame.set_axis(pick(rng, (frame.index, pd.Index(rng.permutation(len(frame)), name="label"))))


def arrow_from_pandas(rng, columns):
    """With periods, and with the index as a column."""
    frame = pd.DataFrame({name: typed_series(rng, column) for name, column in columns.items()})
    return pa.Table.from_pandas(frame.rename_axis(pick(rng, (None, "label"))), preserve_index=True)


def polars_series(rng, column):
    if column.dtype != "plain":
        return pl.Series(column.values, dtype=pick(rng, (pl.Categorical, pl.Enum(column.pool))))
    kinds = [own for own in arrow_types(column) if not pa.types.is_decimal256(own)]
    kind = pick(rng, [*kinds * 3, pa.string()])
    parts = [pl.Series(arrow_array(part.values, kind))[cut] for part, cut in pieces(rng, column)]
    series = pl.concat(parts, rechunk=False)
    return series.cast(pl.Int128) if pa.types.is_integer(kind) and rng.random() < 0.2 else series


def polars_frame(rng, columns):
    return pl.DataFrame({name: polars_series(rng, column) for name, column in columns.items()})


def arrow_table(rng, columns):
    return pa.table({name: chunked_array(rng, column) for name, column in columns.items()})


def arrow_batch(rng, columns):
    """A slice of a longer one."""
    longer = {name: column.take([0, 0, 0, *range(len(column.values))]) for name, column in columns.items()}
    arrays = {name: arrow_array(column.values, pick(rng, arrow_types(column))) for name, column in longer.items()}
    return pa.record_batch(arrays).slice(3)


def arrow_reader(rng, columns):
    return arrow_table(rng, columns).to_reader(pick(rng, (1, 7, 1000)))


def mixed_columns(rng, columns):
    forms = (pandas_series, chunked_array)
    return {name: pick(rng, forms)(rng, column) for name, column in columns.items()}


def duckdb_type(rng, column):
    """One that DuckDB keeps: it has no half floats and no wide decimals, and nanoseconds only in plain timestamps."""
    kinds = [own for own in arrow_types(column) if own != pa.float16() and not pa.types.is_decimal256(own)]
    kinds = [own for own in kinds if getattr(own, "unit", None) != "ns" or own == pa.timestamp("ns")]
    return pick(rng, kinds or TEXT_TYPES)


def duckdb_result(rng, columns):
    arrays = {name: arrow_array(column.values, duckdb_type(rng, column)) for name, column in columns.items()}
    return duckdb.from_arrow(pa.table(arrays))


BY_POSITION = (rows, object_array)
WITH_ORDER = (pandas_frame, arrow_table, arrow_reader, mixed_columns)
PLAIN = (*BY_POSITION, lists, records, numpy_columns, arrow_from_pandas, arrow_batch, duckdb_result)
CONTAINERS = (*PLAIN, *WITH_ORDER, polars_frame)
