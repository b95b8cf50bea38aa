"""PyArrow's arrays."""

import sys
from decimal import Decimal
from importlib import import_module
from typing import Any

import numpy as np

from nearwood._filling.column import EXAMPLES, Column
from nearwood._filling.fill import Fill

_MILLISECONDS_A_DAY = 86_400_000


def _objects(array: Any) -> list[Any]:
    """PyArrow gives pandas' intervals and periods as what they are stored as."""
    is_of_pandas = getattr(array.type, "extension_name", "").startswith("pandas.")
    return list(array.to_pandas().array if is_of_pandas else array.to_pylist())


class ArrowColumn(Column):
    """An array or a chunked array."""

    def __init__(self, data: Any) -> None:
        super().__init__(data)
        self.pyarrow = sys.modules["pyarrow"]

    def example(self) -> Any:
        own, types = self.data.type, self.pyarrow.types
        if types.is_decimal(own):
            return Decimal(1).scaleb(-own.scale)
        if (dtype := self._numpy_dtype()) is None:
            return None
        if dtype.kind not in "Mm":
            return EXAMPLES[dtype.kind]
        return self.pyarrow.array([0], f"int{own.bit_width}").view(own)[0].as_py()

    def cells(self) -> list[Any]:
        data = self._whole()
        if self.pyarrow.types.is_dictionary(data.type):
            return _objects(data.dictionary)
        return _objects(data.unique() if self._is_text() else data)

    def filled(self, fill: Fill) -> Any:
        try:
            filled = self._filled(self._whole(), fill)
        except MemoryError:  # Arrow's is an ArrowException too.
            raise
        except (self.pyarrow.ArrowException, TypeError) as error:
            raise fill.refusal(f"its type, {self.data.type}, cannot hold the values for its gaps ({error})") from None
        is_chunked = isinstance(self.data, self.pyarrow.ChunkedArray)
        return self.pyarrow.chunked_array([filled]) if is_chunked else filled

    def _whole(self) -> Any:
        return self.data.combine_chunks() if isinstance(self.data, self.pyarrow.ChunkedArray) else self.data

    def _filled(self, data: Any, fill: Fill) -> Any:
        pyarrow, own = self.pyarrow, data.type
        if pyarrow.types.is_dictionary(own):
            return self._filled_dictionary(data, fill)
        if pyarrow.types.is_run_end_encoded(own):
            compute = import_module("pyarrow.compute")
            return compute.run_end_encode(ArrowColumn(compute.run_end_decode(data)).filled(fill), own.run_end_type)
        if pyarrow.types.is_string_view(own):  # PyArrow cannot take from views.
            return ArrowColumn(data.cast(pyarrow.large_string())).filled(fill).cast(own)
        values = self._values(fill)
        if values.type != own:
            if len(fill.rows) < len(data):
                raise fill.refusal(f"its type, {own}, cannot hold values such as {values[0].as_py()!r}")
            return values
        return self._put(data, fill, values)

    def _put(self, data: Any, fill: Fill, values: Any) -> Any:
        return self.pyarrow.concat_arrays([data, values]).take(fill.sources(len(data)))

    def _filled_dictionary(self, data: Any, fill: Fill) -> Any:
        pyarrow, declared = self.pyarrow, _objects(data.dictionary)
        categories, codes = fill.with_categories(declared)
        indices, dictionary = data.indices, data.dictionary
        if len(categories) > len(declared):
            # A column that had only gaps may have categories of any type.
            dictionary = pyarrow.array(categories, dictionary.type if declared else None)
            positions = {category: at for at, category in enumerate(categories)}
            indices = pyarrow.array([positions[category] for category in declared], indices.type).take(indices)
        indices = self._put(indices, fill, pyarrow.array(codes, indices.type))
        return pyarrow.DictionaryArray.from_arrays(indices, dictionary, ordered=data.type.ordered)

    def _values(self, fill: Fill) -> Any:
        """Return what goes into the gaps, in the column's type if that is of the right sort."""
        pyarrow, own, types = self.pyarrow, self.data.type, self.pyarrow.types
        if self._is_text():
            return pyarrow.array(fill.texts(self.cells()), own)
        if types.is_decimal(own) and (decimals := fill.decimals(own.scale)) is not None:
            return pyarrow.array(decimals, own)
        if (dtype := self._numpy_dtype()) is None or (values := fill.array(dtype)) is None:
            is_binary = types.is_binary(own) or types.is_large_binary(own) or types.is_fixed_size_binary(own)
            return pyarrow.array(fill.cells(self.cells()), own if is_binary else None)
        if dtype.kind not in "Mm":
            return pyarrow.array(values, own)
        ticks = values.view(np.int64) * (_MILLISECONDS_A_DAY if types.is_date64(own) else 1)
        return pyarrow.array(ticks).cast(f"int{own.bit_width}").view(own)

    def _is_text(self) -> bool:
        own, types = self.data.type, self.pyarrow.types
        return bool(types.is_string(own) or types.is_large_string(own))

    def _numpy_dtype(self) -> np.dtype[Any] | None:
        """Return None for a type that is no number, boolean or time."""
        own, types = self.data.type, self.pyarrow.types
        if types.is_date(own):
            return np.dtype("M8[D]")
        if types.is_timestamp(own) or types.is_duration(own) or types.is_time(own):
            return np.dtype(f"{'M' if types.is_timestamp(own) else 'm'}8[{own.unit}]")
        if types.is_boolean(own):
            return np.dtype(bool)
        kinds = {"f": types.is_floating, "i": types.is_signed_integer, "u": types.is_unsigned_integer}
        return next((np.dtype(f"{kind}{own.bit_width // 8}") for kind, test in kinds.items() if test(own)), None)
