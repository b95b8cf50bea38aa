"""Cells that show how a column is written, and new cells in their likeness.

A list has no dtype, and one row may have no cell but its gap, so an imputer keeps examples of each training column.
"""

import datetime as dt
import json
from contextlib import suppress
from decimal import MAX_PREC, Context, Decimal
from itertools import compress
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nearwood import _core
from nearwood._filling.times import iso_texts_like, times_like
from nearwood._input.pandas_frames import is_pandas
from nearwood._saving.tagged import tag, untag

_TIMES = (dt.date, np.datetime64)
_DURATIONS = (dt.timedelta, dt.time, np.timedelta64)
# The kinds of column whose gaps take one of the values that it already has.
CHOSEN_KINDS = ("category", "ordered", "boolean")
_EXACTLY = Context(prec=MAX_PREC)


def _present(imputer: _core.Imputer, column: int, cells: list[Any]) -> list[Any]:
    return list(compress(cells, (~np.isnan(imputer.encode_cells(column, cells))).tolist()))


def by_code(imputer: _core.Imputer, column: int, cells: list[Any]) -> dict[int, Any]:
    """Return a cell for each category, level or truth value among `cells`, whatever their order."""
    present = _present(imputer, column, cells)
    # 1 and True are equal, but not alike.
    distinct = sorted((cell for _, cell in set(zip(map(type, present), present, strict=True))), key=repr)
    codes = imputer.encode_cells(column, distinct).tolist()
    return {int(code): cell for code, cell in zip(codes, distinct, strict=True) if code >= 0 and code.is_integer()}


def finest(imputer: _core.Imputer, column: int, cells: list[Any]) -> Any:
    """Return the cell of a column of numbers or times that is written most precisely, or None if all are gaps."""
    present = _present(imputer, column, cells)
    # Any float or integer stands for all others, so most columns need no closer look.
    if present and (types := set(map(type, present))) <= {float, int}:
        return 0.0 if float in types else 0
    return max(present, key=_fineness, default=None)


def _fineness(cell: Any) -> tuple[int, float, str]:
    """Order cells by type, then by their digits. The last part only keeps the order of the rows from deciding."""
    if isinstance(cell, str):
        digits = len(cell.strip()) if isinstance(_core.spelt_value(cell), tuple) else _decimals(cell)
        return 0, np.inf if digits is None else digits, cell
    if isinstance(cell, Decimal):
        return 2, -int(cell.as_tuple().exponent), ""
    is_coarse = type(cell) is dt.date or (isinstance(cell, Integral | np.bool_) and not isinstance(cell, _DURATIONS))
    return 1 if is_coarse else 3, 0, repr(cell)


def _decimals(text: str) -> int | None:
    """Return the digits after the point of a number that is text, or None if an exponent moves the point."""
    return None if "e" in text.lower() else len(text.strip().partition(".")[2])


def is_plain_number(cell: Any) -> bool:
    return isinstance(cell, Real | np.bool_) and not isinstance(cell, _DURATIONS)


def cells_like(values: NDArray[np.float64], example: Any, *, are_times: bool) -> list[Any]:
    """Return numbers, or the seconds of times, in the type and spelling of `example`, rounded to its precision."""
    if isinstance(example, str):
        return iso_texts_like(values, example) if are_times else _number_texts(values, _decimals(example))
    if isinstance(example, _TIMES if are_times else _DURATIONS) or is_pandas(example, "Period"):
        return times_like(values, example)
    if are_times:
        return times_like(values, dt.datetime.min)
    if isinstance(example, Decimal):
        return [_EXACTLY.quantize(Decimal(value), example) for value in values.tolist()]
    return list(map(round, values.tolist()) if isinstance(example, Integral) else values.tolist())


def _number_texts(values: NDArray[np.float64], decimals: int | None) -> list[str]:
    return [repr(value) if decimals is None else f"{value:z.{decimals}f}" for value in values.tolist()]


def storable(cells: list[Any]) -> list[Any]:
    """Return the cells that a model file can hold, as it gives them back, so that saving changes no answer."""
    kept = []
    for cell in cells:
        with suppress(TypeError):
            kept.append(untag(json.loads(json.dumps(tag(cell, strict=True)))))
    return kept
