"""The cells of one column, taken out with its container's own methods.

Times come out as NumPy's, because `datetime` has no nanoseconds and a narrower range.
"""

import importlib
import json
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from nearwood.reference.cells import NANOSECONDS, seconds_of
from nearwood.verification.scalars import is_a

_DAYS_IN_A_MONTH = 30
"""As SQL counts them in an interval."""
_PANDAS_TYPES = ("pandas.period", "pandas.interval")


class Column(NamedTuple):
    """Only an ordered dtype has `levels`."""

    cells: list[Any]
    is_categorical: bool = False
    levels: list[Any] | None = None


def column_of(values: Any) -> Column:
    if is_a(values, "pyarrow", "Array", "ChunkedArray"):
        return arrow_column(values, {})
    if is_a(values, "polars", "Series"):
        return _polars_column(values)
    if is_a(dtype := getattr(values, "dtype", None), "pandas", "ArrowDtype"):
        return arrow_column(importlib.import_module("pyarrow").array(values), {})
    if is_a(dtype, "pandas", "CategoricalDtype"):
        # Beside a gap, `tolist` would turn the ends of intervals into floats.
        known, codes = values.dtype.categories.tolist(), getattr(values, "array", values).codes.tolist()
        return Column(
            [None if code < 0 else known[code] for code in codes], True, known if values.dtype.ordered else None
        )
    if isinstance(values, Sequence) or (isinstance(values, np.ndarray) and values.dtype.kind in "Mm"):
        return Column(list(values))
    return Column(values.tolist()) if hasattr(values, "tolist") else column_of(np.asarray(values))


def _times(counts: Sequence[int | None], kind: type, unit: str) -> list[Any]:
    return [None if count is None else kind(count, unit) for count in counts]


def _polars_column(series: Any) -> Column:
    dtype = series.dtype
    if hasattr(dtype, "ext_name"):
        stored = _polars_column(series.ext.storage())
        return Column(_meant(stored.cells, dtype.ext_name(), dtype.ext_metadata()))
    if not dtype.is_temporal():
        return Column(series.to_list(), is_a(dtype, "polars", "Categorical", "Enum"))
    kind = np.datetime64 if is_a(dtype, "polars", "Date", "Datetime") else np.timedelta64
    unit = "D" if is_a(dtype, "polars", "Date") else getattr(dtype, "time_unit", "ns")
    return Column(_times(series.to_physical().to_list(), kind, unit))


def arrow_column(values: Any, metadata: Mapping[bytes, bytes]) -> Column:
    """`metadata` is that of the column's field."""
    chunks = values.chunks if is_a(values, "pyarrow", "ChunkedArray") else [values]
    # The field's metadata names an extension type that PyArrow does not know.
    extension = metadata.get(b"ARROW:extension:name", b"").decode()
    is_known = hasattr(getattr(values.type, "value_type", values.type), "extension_name")

    def read(array: Any) -> list[Any]:
        cells = _arrow_cells(array)
        return cells if is_known else _meant(cells, extension, metadata.get(b"ARROW:extension:metadata", b""))

    cells = [cell for chunk in chunks for cell in read(chunk)]
    if not is_a(values.type, "pyarrow", "DictionaryType"):
        return Column(cells)
    # Polars marks its enums as ordered, though their order need mean nothing.
    is_ordered = values.type.ordered and not any(key.startswith(b"_PL_ENUM") for key in metadata)
    levels = max((read(chunk.dictionary) for chunk in chunks), key=len, default=[]) if is_ordered else None
    return Column(cells, True, levels)


def _arrow_cells(array: Any) -> list[Any]:
    types, own = importlib.import_module("pyarrow").types, array.type
    if types.is_dictionary(own):
        known = _arrow_cells(array.dictionary)
        return [None if at is None else known[at] for at in array.indices.to_pylist()]
    if types.is_run_end_encoded(own):
        runs = array.run_ends.to_numpy().searchsorted(range(array.offset, array.offset + len(array)), side="right")
        known = _arrow_cells(array.values)
        return [known[run] for run in runs]
    if getattr(own, "extension_name", None) in _PANDAS_TYPES:
        return _meant(array.storage.to_pylist(), own.extension_name, own.__arrow_ext_serialize__())
    if types.is_timestamp(own) or types.is_date(own) or types.is_duration(own) or types.is_time(own):
        kind = np.datetime64 if types.is_timestamp(own) or types.is_date(own) else np.timedelta64
        unit = "D" if types.is_date32(own) else "ms" if types.is_date64(own) else own.unit
        return _times(array.view(f"int{own.bit_width}").to_pylist(), kind, unit)
    if types.is_interval(own):
        return [None if span is None else _duration(span) for span in array.to_pylist()]
    return list(array.to_pylist())


def _duration(interval: Any) -> float:
    days = interval.months * _DAYS_IN_A_MONTH + interval.days
    return seconds_of(days * 86_400 * NANOSECONDS + interval.nanoseconds)


def _meant(stored: list[Any], extension: str, description: str | bytes) -> list[Any]:
    """Return an extension type's cells. Only pandas defines what its own mean, so only pandas can check them."""
    if extension not in _PANDAS_TYPES:
        return stored
    pandas, options = importlib.import_module("pandas"), json.loads(description)
    if extension == "pandas.period":
        return [None if ordinal is None else pandas.Period(ordinal=ordinal, freq=options["freq"]) for ordinal in stored]
    return [
        None if ends is None or pandas.isna(ends["left"]) else pandas.Interval(**ends, closed=options["closed"])
        for ends in stored
    ]
