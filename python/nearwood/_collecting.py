"""Holding an Arrow stream in memory, for code that reads a table more than once."""

from importlib import import_module
from importlib.util import find_spec
from typing import Any

import narwhals.stable.v2 as narwhals

from nearwood._input.arrow import is_arrow
from nearwood._input.spelling import Spelt

# Each library's constructor of a table. PyArrow is first, since Polars has no ordered categories.
_CONSTRUCTORS = {"pyarrow": "table", "polars": "DataFrame"}


def collected(table: Any) -> Any:
    """Return a table whose rows can be read again and picked. One that is in memory stays as it is."""
    if isinstance(table, Spelt):
        return Spelt(collected(table.table), table.spelling)
    return _collect(table) if _is_stream(table) else table


def _is_stream(data: Any) -> bool:
    if not is_arrow(data) or hasattr(type(data), "take"):
        return False
    wrapped = narwhals.from_native(data, eager_only=True, allow_series=True, pass_through=True)
    return not isinstance(wrapped, narwhals.DataFrame | narwhals.Series)


def _collect(stream: Any) -> Any:
    for library, constructor in _CONSTRUCTORS.items():
        if find_spec(library) is not None:
            return getattr(import_module(library), constructor)(stream)
    raise ImportError(
        f"this {type(stream).__name__} is a stream, but its rows are needed more than once. "
        "Holding them in memory takes PyArrow or Polars: pip install pyarrow"
    )
