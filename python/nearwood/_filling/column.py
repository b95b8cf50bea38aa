"""What a column of any library can do for an imputer, and the columns of Python and NumPy."""

import datetime as dt
import math
from abc import ABC, abstractmethod
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nearwood._filling.fill import Fill

# A cell for each of NumPy's kinds of numbers, booleans and times.
EXAMPLES: dict[str, Any] = {"f": 0.0, "i": 0, "u": 0, "b": False, "M": dt.datetime(1970, 1, 1), "m": dt.timedelta()}


class Column(ABC):
    """One column of a user's table, which is never changed."""

    def __init__(self, data: Any) -> None:
        self.data = data

    def example(self) -> Any:
        """Return a cell of the column's type, or None where the type does not say how its cells are written."""
        return None

    @abstractmethod
    def cells(self) -> list[Any]:
        """Return at least one of each cell, as Python objects. Gaps may be among them."""

    @abstractmethod
    def filled(self, fill: Fill) -> Any:
        """Return a copy with its gaps filled. Its type changes only where it cannot hold such values at all."""


class ListColumn(Column):
    """A sequence of objects."""

    def cells(self) -> list[Any]:
        return list(self.data)

    def filled(self, fill: Fill) -> Any:
        cells = self.cells()
        for row, cell, number in zip(fill.rows.tolist(), fill.cells(cells), fill.values.tolist(), strict=True):
            # NaN is a float, so as in NumPy and pandas it makes floats of the integers around it.
            is_float = isinstance(cells[row], float | np.floating) and math.isnan(cells[row])
            cells[row] = number if is_float and type(cell) is int and not fill.column.is_chosen else cell
        return tuple(cells) if isinstance(self.data, tuple) else cells


class ArrayColumn(Column):
    """A NumPy array, masked or not."""

    def example(self) -> Any:
        dtype = self.data.dtype
        return dt.date(1970, 1, 1) if dtype == np.dtype("M8[D]") else EXAMPLES.get(dtype.kind)

    def cells(self) -> list[Any]:
        return list(np.ma.compressed(self.data).tolist())

    def filled(self, fill: Fill) -> Any:
        return with_values(self.data, [(fill.rows, self.values(fill))])

    def values(self, fill: Fill) -> NDArray[Any]:
        """Return what goes into the gaps: in the array's dtype, as longer text, or else as objects."""
        dtype = self.data.dtype
        if dtype.kind in EXAMPLES:
            values = fill.array(dtype)
            return objects(fill.cells([])) if values is None else values
        if dtype.kind == "O":
            filled = ListColumn(np.ma.array(self.data).tolist()).filled(fill)
            return objects([filled[row] for row in fill.rows.tolist()])
        texts = fill.texts([cell.decode() if isinstance(cell, bytes) else cell for cell in self.cells()])
        return np.array([text.encode() for text in texts] if dtype.kind == "S" else texts)


def objects(cells: list[Any]) -> NDArray[np.object_]:
    return np.fromiter(cells, dtype=object, count=len(cells))


def with_values(array: Any, changes: list[tuple[Any, NDArray[Any]]]) -> Any:
    """Return a copy of an array with values put at each index. A masked one keeps its mask on the other cells."""
    out = np.ma.getdata(array).astype(reduce(_wider, (values.dtype for _, values in changes), array.dtype))
    for index, values in changes:
        out[index] = values
    if not isinstance(array, np.ma.MaskedArray):
        return out
    mask = np.ma.getmaskarray(array).copy()
    for index, _ in changes:
        mask[index] = False
    fill_value = array.fill_value if out.dtype == array.dtype else None
    return np.ma.array(out, mask=mask, fill_value=fill_value, hard_mask=array.hardmask)


def _wider(own: np.dtype[Any], other: np.dtype[Any]) -> np.dtype[Any]:
    """Return an array's own dtype, unless the values for its gaps are objects or longer text."""
    return other if other.kind == "O" or (own.kind in "US" and other.itemsize > own.itemsize) else own
