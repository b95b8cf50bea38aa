"""A choice among the rows of an index."""

from collections.abc import Iterable
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray


def row_numbers(option: str, rows: Any, numbered: int) -> NDArray[np.int64]:
    """Read as `chosen_rows` does, and list a mask's rows."""
    chosen = chosen_rows(option, rows, numbered)
    return (np.flatnonzero(chosen) if chosen.dtype == np.uint8 else chosen).astype(np.int64, copy=False)


def chosen_rows(option: str, rows: Any, numbered: int) -> NDArray[np.int64] | NDArray[np.uint8]:
    """Read one row number or several; or a mask with a place for each of the `numbered` rows, which gives bytes."""
    is_unlisted = isinstance(rows, Iterable) and not hasattr(rows, "__array__") and not isinstance(rows, str | bytes)
    given = np.atleast_1d(list(rows) if is_unlisted else np.asarray(rows))
    if given.dtype == object and all(isinstance(row, Integral | np.bool_) for row in given):
        given = np.array(given.tolist())
    if given.ndim != 1 or (given.size and given.dtype.kind not in "biu"):
        raise ValueError(
            f"{option} must be row numbers or a boolean mask, with no missing value, not {given.ndim}-D {given.dtype}"
        )
    if given.dtype.kind == "u":
        return np.minimum(given.astype(np.uint64), np.iinfo(np.int64).max).astype(np.int64)
    if given.dtype.kind != "b":
        return given.astype(np.int64, copy=False)
    if len(given) != numbered:
        raise ValueError(
            f"{option} is a mask of {len(given)} rows, but the index has numbered {numbered}, removed ones included"
        )
    return np.ascontiguousarray(given).view(np.uint8)
