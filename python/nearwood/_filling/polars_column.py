"""Polars' series."""

import sys
from decimal import Decimal
from typing import Any

import numpy as np

from nearwood._filling.column import Column, ListColumn
from nearwood._filling.fill import Fill


class PolarsColumn(Column):
    def __init__(self, data: Any) -> None:
        super().__init__(data)
        self.polars, self.dtype = sys.modules["polars"], data.dtype

    def example(self) -> Any:
        if self.dtype == self.polars.Decimal:
            return Decimal(1).scaleb(-self.dtype.scale)
        return None if self._numpy_dtype() is None else self.polars.Series([0]).cast(self.dtype).item()

    def cells(self) -> list[Any]:
        if self.dtype == self.polars.Enum:
            return list(self.dtype.categories.to_list())
        is_text = self.dtype in (self.polars.String, self.polars.Categorical)
        return list((self.data.unique() if is_text else self.data).to_list())

    def filled(self, fill: Fill) -> Any:
        try:
            return self._filled(fill)
        except (self.polars.exceptions.PolarsError, TypeError) as error:
            raise fill.refusal(f"its type, {self.dtype}, cannot hold the values for its gaps ({error})") from None

    def _filled(self, fill: Fill) -> Any:
        data, polars = self.data, self.polars
        if self.dtype == polars.Object:
            return polars.Series(data.name, ListColumn(self.cells()).filled(fill), dtype=polars.Object)
        values = self._values(fill)
        if len(values) == len(data):
            return values.alias(data.name)
        if self.dtype == polars.Enum:
            data = data.cast(polars.String).cast(values.dtype)
        elif values.dtype != self.dtype:
            raise fill.refusal(f"its type, {self.dtype}, cannot hold values such as {values[0]!r}")
        return polars.concat([data, values.alias(data.name)]).gather(fill.sources(len(data)))

    def _values(self, fill: Fill) -> Any:
        """Return what goes into the gaps, in the column's type if that is of the right sort."""
        own, polars = self.dtype, self.polars
        if own == polars.Enum:
            categories, codes = fill.with_categories(self.cells())
            texts = list(map(str, categories))
            return polars.Series(texts, dtype=polars.Enum(texts)).gather(codes)
        if own in (polars.String, polars.Categorical):
            return polars.Series(fill.texts(self.cells()), dtype=own)
        if own == polars.Decimal and (decimals := fill.decimals(own.scale)) is not None:
            return polars.Series(decimals).cast(own)
        if (dtype := self._numpy_dtype()) is None or (values := fill.array(dtype)) is None:
            return polars.Series(fill.cells(self.cells()))
        return polars.Series(values.view(np.int64) if dtype.kind in "Mm" else values).cast(own)

    def _numpy_dtype(self) -> np.dtype[Any] | None:
        """Return None for a type that is no number, boolean or time."""
        own, polars = self.dtype, self.polars
        if own.is_temporal():
            unit = "D" if own == polars.Date else getattr(own, "time_unit", "ns")
            return np.dtype(f"{'M' if own in (polars.Date, polars.Datetime) else 'm'}8[{unit}]")
        if own == polars.Boolean:
            return np.dtype(bool)
        # NumPy has no integers of 128 bits.
        return np.dtype(str(own).lower().replace("128", "64")) if own.is_integer() or own.is_float() else None
