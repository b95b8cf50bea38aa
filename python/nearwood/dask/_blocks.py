"""A Dask array as blocks of whole rows, each of which knows its place."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
from dask.delayed import Delayed, delayed
from numpy.typing import NDArray

# The core names a cell as "column 2, row 7: ...".
CELL_ROW = re.compile(r"(?<=, row )\d+(?=: )")
_QUERY_ROW = re.compile(r"(?<=between query row )\d+")


class Block(NamedTuple):
    start: int
    rows: Delayed


def check_2d(array: Any) -> None:
    if array.ndim != 2:
        raise ValueError(f"Expected a 2D array, got a {array.ndim}D array instead")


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


def renumber(message: str, start: int) -> str:
    """Count the rows that a message names from `start`."""
    for pattern in (CELL_ROW, _QUERY_ROW):
        message = pattern.sub(lambda row: str(start + int(row[0])), message, count=1)
    return message


@contextmanager
def rows_counted_from(start: int) -> Iterator[None]:
    try:
        yield
    except (TypeError, ValueError) as error:
        error.args = (renumber(str(error), start),)
        raise
