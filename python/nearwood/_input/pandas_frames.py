"""pandas' columns, from the arrays that they are stored in. pandas' own Arrow export needs PyArrow, and copies."""

import sys
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nearwood import _core
from nearwood._errors import InputError
from nearwood._input.columns import Column, are_zeros_and_ones, from_array

# Above this, taking a frame's columns one by one costs more than asking whether they are one array.
_MOST_SEPARATE_COLUMNS = 16
# Above this, converting a column's integers here costs more than handing it over alone.
_MOST_COPIED_ROWS = 2000


def is_pandas(container: Any, *classes: str) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and any(isinstance(container, getattr(pandas, name)) for name in classes)


def stored_array(column: Any) -> Any:
    """Return the array behind a pandas series, index or array, or None for anything else."""
    if (pandas := sys.modules.get("pandas")) is None:
        return None
    if isinstance(column, pandas.Series | pandas.Index) and not isinstance(column, pandas.MultiIndex):
        return column.array
    return column if isinstance(column, pandas.api.extensions.ExtensionArray) else None


def stored_arrays(frame: Any) -> Iterable[Any]:
    # The public way makes a series of each, which takes ten times as long as scoring a row.
    if hasattr(frame, "_iter_column_arrays"):
        return list(frame._iter_column_arrays())
    return (series.array for _, series in frame.items())


def check_densified(table: Any) -> None:
    """Refuse a frame whose sparse columns are too large to be held with all their zeros."""
    if not is_pandas(table, "DataFrame") or len(table) * len(table.columns) <= _core.MAX_DENSIFIED_CELLS:
        return
    columns = sum(is_pandas(dtype, "SparseDtype") for dtype in table.dtypes)
    if len(table) * columns > _core.MAX_DENSIFIED_CELLS:
        raise InputError(
            f"the frame's sparse columns are too large: they are read with all their {len(table)} x {columns} cells, "
            f"zeros included, and the limit is {_core.MAX_DENSIFIED_CELLS} cells. Give them as a SciPy matrix, "
            "frame.sparse.to_coo(), which distances and neighbours keep sparse; or give categories as they are, not "
            "one-hot encoded",
            kind="shape",
        )


def as_one_array(frame: Any, *, is_stored: bool) -> NDArray[Any] | None:
    """Return a wide frame of one dtype, of numbers or booleans, where it is better read as one array."""
    if frame.shape[1] <= _MOST_SEPARATE_COLUMNS or len(dtypes := set(frame.dtypes)) > 1:
        return None
    if not isinstance(dtype := dtypes.pop(), np.dtype) or dtype.kind not in "fiub":
        return None
    is_costly = dtype.kind in "iu" and len(frame) > _MOST_COPIED_ROWS
    # Bits repay that cost only where the rows are kept.
    if is_costly and not (is_stored and all(map(are_zeros_and_ones, map(np.asarray, stored_arrays(frame))))):
        return None
    array: NDArray[Any] = frame.to_numpy()
    return array


def is_arrow_backed(array: Any) -> bool:
    return isinstance(array, sys.modules["pandas"].arrays.ArrowExtensionArray)


def read_array(array: Any) -> Column:
    """Read a NumPy array, or one of pandas' own."""
    if type(array) is np.ndarray:
        return from_array(array)
    if is_arrow_backed(array):
        return Column(array.__arrow_array__())
    arrays = sys.modules["pandas"].arrays
    if isinstance(array, arrays.Categorical):
        return _categorical(array)
    if isinstance(array, arrays.IntegerArray | arrays.FloatingArray | arrays.BooleanArray):
        return from_array(array.to_numpy(array.dtype.numpy_dtype, na_value=0), array.isna())
    if isinstance(array, arrays.PeriodArray):
        array = array.to_timestamp()
    if isinstance(array, arrays.DatetimeArray) and array.tz is not None:
        array = array.tz_convert(None)
    return from_array(np.asarray(array))


def _categorical(array: Any) -> Column:
    categories = read_array(array.categories.array)
    if categories.codes is not None or getattr(categories.values, "num_chunks", 1) != 1:
        categories = Column(array.categories.tolist())
    dtype: Any = "ordered" if array.ordered else "categorical"
    return categories._replace(codes=np.ascontiguousarray(array.codes), dtype=dtype)
