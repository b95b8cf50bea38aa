"""Whatever the user calls a table, as columns that can be filled and put together again."""

import math
import sys
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property
from importlib import import_module
from numbers import Real
from typing import Any

import numpy as np

from nearwood._filling.arrow_column import ArrowColumn
from nearwood._filling.column import ArrayColumn, Column, ListColumn, with_values
from nearwood._filling.fill import Fill
from nearwood._filling.pandas_column import PandasColumn
from nearwood._filling.polars_column import PolarsColumn
from nearwood._filling.rows import Rows, with_cells, with_items
from nearwood._input.arrow import is_arrow
from nearwood._input.containers import as_record
from nearwood._input.pandas_frames import is_pandas, stored_array
from nearwood._input.sparse import is_sparse


def _is_of(value: Any, library: str, *classes: str) -> bool:
    module = sys.modules.get(library)
    return module is not None and isinstance(value, tuple(getattr(module, name) for name in classes))


def column_of(data: Any) -> Column:
    if stored_array(data) is not None:
        return PandasColumn(data)
    if _is_of(data, "polars", "Series"):
        return PolarsColumn(data)
    if _is_of(data, "pyarrow", "Array", "ChunkedArray"):
        return ArrowColumn(data)
    return ListColumn(data) if isinstance(data, Sequence) else ArrayColumn(np.asanyarray(data))


def _for_polars(cells: Any) -> Any:
    """Return a column of objects with None for NaN, which Polars takes only among numbers. Any other stays as it is."""
    are_objects = isinstance(cells, list | tuple) or getattr(cells, "dtype", None) == np.dtype(object)
    if not are_objects or all(cell is None or isinstance(cell, Real) for cell in cells):
        return cells
    return [None if isinstance(cell, float) and math.isnan(cell) else cell for cell in cells]


class Container(ABC):
    """A table that the core has read, which is never changed. Positions are those of that reading."""

    def __init__(self, data: Any, names: list[str] | None) -> None:
        self.data, self.names = data, names

    @abstractmethod
    def column(self, position: int) -> Column: ...

    @abstractmethod
    def filled(self, fills: Mapping[int, Fill]) -> Any:
        """Return a copy with the gaps filled in the columns at these positions."""

    def selected(self, positions: list[int], library: str) -> Any:
        """Return some named columns, in a form from which scikit-learn can make a frame of that library."""
        assert self.names is not None
        columns = {self.names[position]: self.column(position).data for position in positions}
        return {name: _for_polars(cells) for name, cells in columns.items()} if library == "polars" else columns


class _Array(Container):
    def column(self, position: int) -> ArrayColumn:
        return ArrayColumn(self.data[:, position])

    def filled(self, fills: Mapping[int, Fill]) -> Any:
        changes = [((fill.rows, position), self.column(position).values(fill)) for position, fill in fills.items()]
        return with_values(self.data, changes)


class _Matrix(_Array):
    """`numpy.matrix`, whose columns have two dimensions."""

    def column(self, position: int) -> ArrayColumn:
        return ArrayColumn(np.asarray(self.data)[:, position])


class _SparseMatrix(Container):
    """A gap is a stored NaN, unless 0 is one of the `missing_values`."""

    @cached_property
    def _by_column(self) -> Any:
        return self.data.tocsc()

    def column(self, position: int) -> ArrayColumn:
        return ArrayColumn(self._by_column[:, [position]].toarray().ravel())

    def filled(self, fills: Mapping[int, Fill]) -> Any:
        if not fills:
            return self.data.copy()
        rows = np.concatenate([fill.rows for fill in fills.values()])
        columns = np.repeat(list(fills), [len(fill.rows) for fill in fills.values()])
        values = np.concatenate([self.column(position).values(fill) for position, fill in fills.items()])
        given, shape = self.data.tocoo(), self.data.shape
        stays = ~np.isin(
            np.ravel_multi_index((given.row, given.col), shape), np.ravel_multi_index((rows, columns), shape)
        )
        places = np.append(given.row[stays], rows), np.append(given.col[stays], columns)
        return type(given)((np.append(given.data[stays], values), places), shape).asformat(self.data.format)


class _StructuredArray(Container):
    def column(self, position: int) -> Column:
        return ArrayColumn(self.data[self.data.dtype.names[position]])

    def filled(self, fills: Mapping[int, Fill]) -> Any:
        names = self.data.dtype.names
        columns = {names[position]: self.column(position).filled(fill) for position, fill in fills.items()}
        is_same = all(column.dtype == self.data.dtype[name] for name, column in columns.items())
        fields = [(name, columns.get(name, self.data[name]).dtype) for name in names]
        out = self.data.copy() if is_same else self.data.astype(fields)
        for name, column in columns.items():
            out[name] = column
        return out


class _RowList(Container):
    @cached_property
    def _records(self) -> list[Any]:
        return self.data if self.names is None else [as_record(row) for row in self.data]

    @cached_property
    def _keys(self) -> Sequence[Any]:
        if self.names is None:
            return range(len(self.data[0]))
        return list(dict.fromkeys(key for record in self._records for key in record))

    def column(self, position: int) -> Column:
        key = self._keys[position]
        # A column that is not read may be absent from some records.
        return ListColumn([row[key] if self.names is None else row.get(key) for row in self._records])

    def filled(self, fills: Mapping[int, Fill]) -> Any:
        changes: dict[int, dict[Any, Any]] = defaultdict(dict)
        for position, fill in fills.items():
            cells = self.column(position).filled(fill)
            for row in fill.rows.tolist():
                changes[row][self._keys[position]] = cells[row]
        rows = (with_cells(row, changes.get(at, {})) for at, row in enumerate(self.data))
        return tuple(rows) if isinstance(self.data, tuple) else Rows(rows) if self.names is None else list(rows)


class _Columns(Container):
    @cached_property
    def _keys(self) -> list[Any]:
        return list(self.data)

    def column(self, position: int) -> Column:
        return column_of(self.data[self._keys[position]])

    def filled(self, fills: Mapping[int, Fill]) -> Any:
        # The others are copied too, so that changing the result cannot change the input.
        columns = {key: cells.copy() for key, cells in self.data.items() if hasattr(cells, "copy")}
        columns |= {self._keys[position]: self.column(position).filled(fill) for position, fill in fills.items()}
        return with_items(self.data, columns)


class _PandasFrame(Container):
    def column(self, position: int) -> Column:
        return PandasColumn(self.data.iloc[:, position])

    def filled(self, fills: Mapping[int, Fill]) -> Any:
        out = self.data.copy()
        for position, fill in fills.items():
            out.isetitem(position, self.column(position).filled(fill))
        return out

    def selected(self, positions: list[int], library: str) -> Any:
        return self.data.iloc[:, positions]


class _PolarsFrame(Container):
    def column(self, position: int) -> Column:
        return PolarsColumn(self.data.to_series(position))

    def filled(self, fills: Mapping[int, Fill]) -> Any:
        return self.data.with_columns([self.column(position).filled(fill) for position, fill in fills.items()])

    def selected(self, positions: list[int], library: str) -> Any:
        frame = self.data[:, positions]
        return frame if library == "polars" else frame.to_dict(as_series=False)


class _ArrowTable(Container):
    """The core does not count the columns that hold pandas' index."""

    def _place(self, position: int) -> int:
        assert self.names is not None
        is_whole = len(self.names) == self.data.num_columns
        return position if is_whole else int(self.data.schema.names.index(self.names[position]))

    def column(self, position: int) -> Column:
        return ArrowColumn(self.data.column(self._place(position)))

    def filled(self, fills: Mapping[int, Fill]) -> Any:
        columns, fields = list(self.data.columns), list(self.data.schema)
        for position, fill in fills.items():
            place = self._place(position)
            columns[place] = self.column(position).filled(fill)
            fields[place] = fields[place].with_type(columns[place].type)
        schema = sys.modules["pyarrow"].schema(fields, self.data.schema.metadata)
        return type(self.data).from_arrays(columns, schema=schema)

    def selected(self, positions: list[int], library: str) -> Any:
        table = self.data.select(list(map(self._place, positions)))
        return table.to_pandas() if library == "pandas" else import_module("polars").from_arrow(table)


def container_of(data: Any, names: list[str] | None) -> Container:
    """`data` is in memory, and `names` are those that reading it gave."""
    if isinstance(data, list | tuple):
        return _RowList(data, names)
    if is_pandas(data, "DataFrame"):
        return _PandasFrame(data, names)
    if _is_of(data, "polars", "DataFrame"):
        return _PolarsFrame(data, names)
    if _is_of(data, "pyarrow", "Table", "RecordBatch"):
        return _ArrowTable(data, names)
    if is_sparse(data):  # One format is a mapping.
        return _SparseMatrix(data, names)
    if isinstance(data, Mapping):
        return _Columns(data, names)
    if is_arrow(data):
        raise TypeError(f"a {type(data).__name__} cannot be given back filled. Make a PyArrow table of it first")
    array = np.asanyarray(data)
    if array.dtype.names is not None:
        return _StructuredArray(array, names)
    return _Matrix(array, names) if isinstance(array, np.matrix) else _Array(array, names)
