"""Taking rows of a table, in the container that it came in."""

from collections.abc import Mapping, Sequence
from typing import Any

import narwhals.stable.v2 as narwhals
import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from nearwood._input.containers import read_table
from nearwood._input.frames import as_frame


def count_rows(table: Any) -> int:
    if isinstance(table, Mapping):
        return read_table(table).rows  # It also refuses columns of different lengths.
    if sparse.issparse(table):
        return int(table.shape[0])
    if (frame := as_frame(table)) is not None:
        return len(frame)
    if hasattr(table, "__len__"):
        return len(table)
    return read_table(table).rows


def take_rows(table: Any, rows: NDArray[np.intp]) -> Any:
    if isinstance(table, Mapping):
        return {name: take_rows(cells, rows) for name, cells in table.items()}
    if isinstance(table, np.ndarray):
        return table[rows]
    if isinstance(table, Sequence):
        return [table[at] for at in rows.tolist()]
    if sparse.issparse(table):
        return table.tocsr()[rows]
    if hasattr(table, "take"):  # pandas and PyArrow, with their arrays, indexes and batches.
        return table.take(rows)
    wrapped = narwhals.from_native(table, allow_series=True, pass_through=True)
    if isinstance(wrapped, narwhals.DataFrame | narwhals.Series):
        return wrapped[rows].to_native()
    return np.asarray(table)[rows]
