"""A Dask array as blocks of whole rows, each of which knows its place."""

from contextlib import AbstractContextManager
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
from dask.delayed import Delayed, delayed
from numpy.typing import NDArray

from nearwood._errors import InputError, renumbering


class Block(NamedTuple):
    start: int
    rows: Delayed


def check_2d(array: Any) -> None:
    if array.ndim != 2:
        raise InputError(f"Expected a 2D array, got a {array.ndim}D array instead", kind="shape")


def with_known_sizes(array: Any) -> Any:
    check_2d(array)
    # Dask fills the sizes in place, and the array is the caller's.
    return array.copy().compute_chunk_sizes() if np.isnan(array.shape).any() else array


def row_blocks(array: Any) -> list[Block]:
    """Return the blocks that have rows. Chunk sizes must be known."""
    sizes = array.chunks[0]
    return [
        Block(start, pieces[0] if len(pieces) == 1 else delayed(join)(list(pieces), 1))
        for start, size, pieces in zip(accumulate(sizes, initial=0), sizes, array.to_delayed(), strict=False)
        if size
    ]


def join(pieces: list[NDArray[Any]], axis: int) -> NDArray[Any]:
    # NumPy's plain concatenation drops masks.
    library: Any = np.ma if any(isinstance(piece, np.ma.MaskedArray) for piece in pieces) else np
    joined: NDArray[Any] = library.concatenate(pieces, axis)
    return joined


def as_numbers(rows: NDArray[Any]) -> NDArray[np.float64]:
    """Return the values that the core would read, with NaN for a masked cell."""
    with np.errstate(over="ignore"):  # The core names the cell that became infinite.
        numbers = np.array(rows, dtype=np.float64)
    if isinstance(rows, np.ma.MaskedArray):
        numbers[rows.mask] = np.nan
    return numbers


def rows_counted_from(start: int) -> AbstractContextManager[None]:
    return renumbering(lambda row: start + row)
