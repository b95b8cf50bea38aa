"""One column, in the form that the core reads."""

from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nearwood._errors import InputError
from nearwood._input.cells import array_seconds

LARGEST_EXACT_INTEGER = 2**53
# NumPy's units that the core converts itself.
TICKS_PER_SECOND = {("s", 1): 1, ("ms", 1): 10**3, ("us", 1): 10**6, ("ns", 1): 10**9}
# Fewer integers become floats as fast as they are searched for a third value.
FEWEST_INTEGER_FLAGS = 2**16


class Column(NamedTuple):
    """`values` are a contiguous array of numbers, a list of cells, or an Arrow array or stream of arrays.

    `codes`, if any, are each row's position among the values, or -1 for a gap. `gaps` masks an array.
    """

    values: Any
    codes: NDArray[np.integer[Any]] | None = None
    gaps: NDArray[np.bool_] | None = None
    is_time: bool = False
    ticks_per_second: int | None = None
    dtype: Literal["categorical", "ordered"] | None = None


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


def as_flags(array: NDArray[Any]) -> NDArray[np.uint8] | None:
    """Return a table of booleans, or a large one of the integers 0 and 1, as contiguous bytes. None for any other."""
    if array.dtype.kind == "b":
        if not array.size:
            return None
    elif array.size < FEWEST_INTEGER_FLAGS or not (are_zeros_and_ones(array[:1]) and are_zeros_and_ones(array)):
        return None
    is_ready = array.itemsize == 1 and array.flags.forc
    return array.view(np.uint8) if is_ready else array.astype(np.uint8, order="F" if array.flags.f_contiguous else "C")


def are_zeros_and_ones(array: NDArray[Any]) -> bool:
    """Return whether an array holds integers, and none but 0 and 1."""
    return array.dtype.kind in "iu" and int(np.bitwise_or.reduce(array, axis=None)) in (0, 1)


def from_array(array: NDArray[Any], gaps: NDArray[np.bool_] | None = None) -> Column:
    """Return a 1-D array, whose cells do not count where `gaps` is true."""
    kind = array.dtype.kind
    gaps = None if gaps is None else np.ascontiguousarray(gaps)
    if kind in "iu":
        return Column(_native(array), None, gaps)
    if kind in "fc":
        return Column(as_floats(array), None, gaps)
    if kind in "Mm":
        ticks = TICKS_PER_SECOND.get(np.datetime_data(array.dtype))
        return Column(_native(array).view(np.int64) if ticks else array_seconds(array), None, gaps, kind == "M", ticks)
    if kind == "b":
        return Column([False, True], array.astype(np.int8) if gaps is None else np.where(gaps, -1, array))
    return Column(array.tolist() if gaps is None else np.where(gaps, None, array.astype(object)).tolist())  # type: ignore[call-overload]


def _native(array: NDArray[Any]) -> NDArray[Any]:
    is_native = array.dtype.isnative and (flags := array.flags).contiguous and flags.aligned
    return array if is_native else np.require(array, array.dtype.newbyteorder("="), ["C", "A"])
