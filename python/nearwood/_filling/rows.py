"""Copies of single rows, of whichever type, with some cells replaced."""

import copy
from collections.abc import Mapping, MutableMapping
from typing import Any

import numpy as np

from nearwood._filling.column import objects
from nearwood._input.pandas_frames import is_pandas


class Rows(list[Any]):
    """A list of rows. scikit-learn expects a `shape` of whatever a transformer returns."""

    @property
    def shape(self) -> tuple[int, int]:
        return len(self), len(self[0]) if self else 0


def with_items(mapping: Mapping[Any, Any], changes: Mapping[Any, Any]) -> Any:
    changed = copy.copy(mapping) if isinstance(mapping, MutableMapping) else dict(mapping)
    changed.update(changes)
    return changed


def with_cells(row: Any, changes: Mapping[Any, Any]) -> Any:
    """`changes` go by key in a row that has keys, and otherwise by position."""
    if isinstance(row, Mapping):
        return with_items(row, changes)
    if hasattr(row, "_replace"):
        return row._replace(**{row._fields[key] if isinstance(key, int) else key: changes[key] for key in changes})
    is_series = is_pandas(row, "Series")
    cells = [changes.get(key, cell) for key, cell in (row.items() if is_series else enumerate(row))]
    if is_series:
        dtype = object if row.dtype == object else None
        return type(row)(_array_like(cells, np.asarray(row)), index=row.index, name=row.name, dtype=dtype)
    if isinstance(row, np.ndarray):
        return _array_like(cells, row) if changes else row.copy()
    return tuple(cells) if isinstance(row, tuple) else cells


def _array_like(cells: list[Any], row: Any) -> Any:
    """Return the cells in the row's dtype if that can hold them, and otherwise in one that can."""
    if row.dtype.kind == "O" or (row.dtype.kind not in "US" and any(isinstance(cell, str) for cell in cells)):
        return objects(cells)
    array = np.array(cells)
    if row.dtype.kind not in "fiub" or array.dtype.kind not in "fiub":
        return array
    own = array.astype(row.dtype)
    return own if row.dtype.kind == "f" or np.array_equal(own, array) else array
