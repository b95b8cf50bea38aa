"""One column, in the form that the core reads."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nearwood._errors import InputError
from nearwood._input.cells import array_seconds

LARGEST_EXACT_INTEGER = 2**53


class Column(NamedTuple):
    """Floats with NaN for a gap, or a list of cells. `codes`, if any, are positions in that list, or -1 for a gap."""

    values: NDArray[np.floating[Any]] | list[Any]
    codes: NDArray[np.int64] | None = None
    is_time: bool = False
    is_declared: bool = False

    def cells(self) -> list[Any]:
        """Return one cell a row."""
        values = self.values if isinstance(self.values, list) else self.values.tolist()
        return values if self.codes is None else [None if code < 0 else values[code] for code in self.codes.tolist()]


def as_floats(array: NDArray[Any]) -> NDArray[np.floating[Any]] | None:
    """Return real numbers as the narrowest contiguous floats that hold them, or None for any other array."""
    kind, size = array.dtype.kind, array.dtype.itemsize
    if kind == "c":
        raise InputError("Complex data not supported", kind="type")
    if kind not in "fiu":
        return None
    # Integers that floats would merge may be categories, so they go as they are.
    if kind != "f" and size == 8 and max(int(array.max(initial=0)), -int(array.min(initial=0))) > LARGEST_EXACT_INTEGER:
        return None
    dtype = np.float32 if size <= (4 if kind == "f" else 2) else np.float64
    if array.dtype == dtype and array.flags.aligned and array.flags.forc:
        return array
    with np.errstate(over="ignore"):  # The core names the cell that became infinite.
        return array.astype(dtype, order="F" if array.flags.f_contiguous else "C")


def from_array(array: NDArray[Any]) -> Column:
    if (floats := as_floats(array)) is not None:
        return Column(floats)
    if array.dtype.kind in "Mm":
        return Column(array_seconds(array), is_time=array.dtype.kind == "M")
    if array.dtype.kind == "b":
        return Column([False, True], array.astype(np.int64))
    return Column(array.tolist())


def with_gaps(column: Column, gaps: NDArray[np.bool_]) -> Column:
    if isinstance(column.values, np.ndarray):
        return column._replace(values=np.where(gaps, np.nan, column.values))
    codes = np.arange(len(gaps), dtype=np.int64) if column.codes is None else column.codes
    return column._replace(codes=np.where(gaps, -1, codes))
