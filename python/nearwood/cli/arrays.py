"""Arrow arrays to and from their buffers.

`pa.array` and `pa.scalar` import pandas, which takes longer than scoring a small file.
"""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray


def numbers(values: NDArray[Any]) -> pa.Array:
    """Return a 1-D array of integers or floats as Arrow's."""
    content = pa.py_buffer(np.ascontiguousarray(values))
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [None, content])


def flags(values: NDArray[np.bool_]) -> pa.Array:
    return numbers(values.view(np.uint8)).cast(pa.bool_())


def texts(values: Sequence[str]) -> pa.Array:
    encoded = [value.encode(errors="backslashreplace") for value in values]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    return pa.StringArray.from_buffers(len(encoded), pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded)))


@cache
def text(value: str) -> pa.Scalar:
    return texts([value])[0]


def _offsets(cells: pa.Array) -> NDArray[np.int32]:
    return np.frombuffer(cells.buffers()[1], np.int32)[cells.offset : cells.offset + len(cells) + 1]


def content(cells: pa.Array) -> bytes:
    """Return the cells of a `string` array, end to end."""
    offsets = _offsets(cells)
    return bytes(memoryview(cells.buffers()[2] or b"")[offsets[0] : offsets[-1]])


def holds_any(cells: pa.Array, characters: bytes) -> bool:
    """Search all the cells at once, which is many times faster than a kernel that visits each."""
    return any(map(content(cells).__contains__, characters))
