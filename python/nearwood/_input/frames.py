"""Data frames of any library, through narwhals."""

from collections.abc import Callable
from typing import Any

import narwhals.stable.v2 as narwhals
import numpy as np
from numpy.typing import NDArray

from nearwood._errors import InputTypeError, in_column
from nearwood._input.columns import LARGEST_EXACT_INTEGER, Column, as_floats, from_array

Frame = narwhals.DataFrame[Any]


def as_frame(table: Any) -> Frame | None:
    if (pyarrow := narwhals.dependencies.get_pyarrow()) is not None and isinstance(table, pyarrow.RecordBatch):
        table = pyarrow.Table.from_batches([table])
    frame = narwhals.from_native(table, pass_through=True)
    if isinstance(frame, narwhals.LazyFrame):
        raise InputTypeError("a lazy frame must be collected first", kind="type")
    return frame if isinstance(frame, narwhals.DataFrame) else None


def read_frame(frame: Frame, is_needed: Callable[[int], bool]) -> NDArray[np.floating[Any]] | list[Column | None]:
    if frame.implementation.is_pandas():
        # Taking pandas' columns one by one costs more than searching a small table does.
        dtypes = set(frame.to_native().dtypes)
        if len(dtypes) == 1 and isinstance(dtype := dtypes.pop(), np.dtype) and dtype.kind in "fiu":
            floats = as_floats(frame.to_native().to_numpy())
            if floats is not None:
                return floats

    def column(name: str) -> Column:
        with in_column(str(name)):
            return _column(frame.get_column(name))

    return [column(name) if is_needed(at) else None for at, name in enumerate(frame.columns)]


def read_series(cells: Any) -> Column:
    series = narwhals.from_native(cells, series_only=True, pass_through=True)
    return _column(series) if isinstance(series, narwhals.Series) else from_array(np.asarray(cells))


def _column(series: narwhals.Series[Any]) -> Column:
    native = series.to_native()
    is_pandas = series.implementation.is_pandas()
    if is_pandas and isinstance(native.dtype, np.dtype):
        return from_array(native.to_numpy())
    dtype = series.dtype
    is_declared = dtype in (narwhals.Categorical, narwhals.Enum)
    if is_pandas and (is_declared or dtype == narwhals.String):
        codes, values = native.factorize()
        return Column(values.tolist(), codes.astype(np.int64, copy=False), is_declared=is_declared)
    if (
        dtype.is_float()
        or dtype.is_temporal()
        or dtype == narwhals.String
        or (dtype.is_integer() and _fits_floats(series))
    ):
        return from_array(series.to_numpy())
    return Column(series.to_list(), is_declared=is_declared)


def _fits_floats(integers: narwhals.Series[Any]) -> bool:
    """Tell whether NumPy gets the integers unharmed: it has no 128-bit type, and gaps turn the others into floats."""
    if integers.dtype in (narwhals.Int128, narwhals.UInt128):
        return False
    present = integers.drop_nulls()
    return (
        len(present) == len(integers)
        or len(present) == 0
        or max(int(present.max()), -int(present.min())) <= LARGEST_EXACT_INTEGER
    )
