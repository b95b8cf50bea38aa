"""pandas' series, indexes and arrays."""

import sys
from typing import Any

import numpy as np

from nearwood._filling.arrow_column import ArrowColumn
from nearwood._filling.column import EXAMPLES, ArrayColumn, Column, ListColumn, objects
from nearwood._filling.fill import Fill
from nearwood._filling.times import nearest_periods
from nearwood._input.pandas_frames import stored_array


class PandasColumn(Column):
    def __init__(self, data: Any) -> None:
        super().__init__(data)
        self.pandas, self.array = sys.modules["pandas"], stored_array(data)

    def _inner(self) -> Column | None:
        """Return the NumPy or Arrow array that the column wraps, if it is no more than that."""
        dtype = self.data.dtype
        if isinstance(dtype, self.pandas.ArrowDtype):
            return ArrowColumn(self.array.__arrow_array__())
        is_numpy = isinstance(dtype, np.dtype | self.pandas.SparseDtype) or type(dtype).__name__ == "NumpyEADtype"
        return ArrayColumn(np.asarray(self.array)) if is_numpy else None

    def example(self) -> Any:
        dtype = self.data.dtype
        if (inner := self._inner()) is not None:
            return inner.example()
        if isinstance(dtype, self.pandas.DatetimeTZDtype):
            return EXAMPLES["M"].replace(tzinfo=dtype.tz)
        return EXAMPLES["M"] if isinstance(dtype, self.pandas.PeriodDtype) else EXAMPLES.get(dtype.kind)

    def cells(self) -> list[Any]:
        if (inner := self._inner()) is not None:
            return inner.cells()
        is_categorical = isinstance(self.array, self.pandas.Categorical)
        return list((self.array.categories if is_categorical else self.array.unique()).tolist())

    def filled(self, fill: Fill) -> Any:
        array, data, pandas = self._filled_array(fill), self.data, self.pandas
        # With the dtype given, pandas does not turn objects into a type of its own choice.
        if isinstance(data, pandas.Series):
            return pandas.Series(array, index=data.index, name=data.name, dtype=array.dtype, copy=False)
        if isinstance(data, pandas.Index):
            return pandas.Index(array, name=data.name, dtype=array.dtype)
        return pandas.array(array, dtype=array.dtype)

    def _filled_array(self, fill: Fill) -> Any:
        array, pandas = self.array, self.pandas
        if (inner := self._inner()) is not None:
            filled = inner.filled(fill)
            if isinstance(array, pandas.arrays.SparseArray):
                return pandas.arrays.SparseArray(filled, fill_value=array.fill_value, kind=array.kind)
            return pandas.arrays.ArrowExtensionArray(filled) if isinstance(inner, ArrowColumn) else filled
        if isinstance(array, pandas.Categorical):
            return self._filled_categorical(fill)
        if (values := self._values(fill)) is None:
            return objects(ListColumn(array.tolist()).filled(fill))
        array = array.copy()
        array[fill.rows] = values
        return array

    def _filled_categorical(self, fill: Fill) -> Any:
        array = self.array
        categories, own_codes = fill.with_categories(self.cells())
        if len(categories) > len(array.categories):
            array = array.set_categories(categories)
        codes = array.codes.copy()
        codes[fill.rows] = own_codes
        return self.pandas.Categorical.from_codes(codes, dtype=array.dtype)

    def _values(self, fill: Fill) -> Any:
        """Return what goes into the gaps of one of pandas' own arrays, or None if it cannot hold such values."""
        dtype, pandas = self.data.dtype, self.pandas
        if isinstance(dtype, pandas.StringDtype):
            return fill.texts(self.cells())
        if isinstance(dtype, pandas.DatetimeTZDtype):
            utc = fill.array(np.dtype(f"M8[{dtype.unit}]"))
            return None if utc is None else pandas.DatetimeIndex(utc).tz_localize("UTC").tz_convert(dtype.tz)
        if isinstance(dtype, pandas.PeriodDtype):
            starts = fill.array(np.dtype("M8[us]"))
            return None if starts is None else nearest_periods(starts, dtype.freq)
        if dtype.kind in "fiub":
            return fill.array(dtype.numpy_dtype)
        cells = fill.cells(self.cells())
        return pandas.array(cells, dtype=dtype) if all(isinstance(cell, dtype.type) for cell in cells) else None
