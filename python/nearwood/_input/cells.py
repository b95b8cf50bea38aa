"""Single cells of uncommon types, as the plain ones that the core reads. A time is a tuple of its UTC seconds."""

import datetime as dt
import sys
from decimal import Decimal
from enum import Enum
from numbers import Complex, Integral, Number
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Plain: TypeAlias = str | int | float | tuple[float] | None

_EPOCH = dt.datetime(1970, 1, 1, tzinfo=dt.UTC)
# The core holds no longer integer exactly.
_MOST_INTEGER_DIGITS = 39
_SECOND = np.timedelta64(1, "s")


def array_seconds(times: NDArray[Any]) -> NDArray[np.float64]:
    """Return dates or durations as whole seconds plus a fraction, which is the same float in any unit."""
    whole = times.astype(f"{times.dtype.kind}8[s]")
    seconds = whole.view(np.int64).astype(np.float64)
    if np.datetime_data(times.dtype)[0] not in {"Y", "M", "W", "D", "h", "m", "s", "generic"}:
        seconds += (times - whole) / _SECOND
    seconds[np.isnat(times)] = np.nan
    return seconds


def _seconds(span: dt.timedelta, nanoseconds: int = 0) -> float:
    return span.days * 86_400 + span.seconds + (span.microseconds * 1000 + nanoseconds) / 10**9


def _instant(moment: dt.date) -> float:
    if not isinstance(moment, dt.datetime):
        moment = dt.datetime.combine(moment, dt.time())
    # The standard library's subtraction also takes pandas' timestamps, whatever their unit and range.
    span = dt.datetime.__sub__(moment if moment.tzinfo else moment.replace(tzinfo=dt.UTC), _EPOCH)
    return _seconds(span, getattr(moment, "nanosecond", 0))


def simplify(cell: Any) -> Plain:
    pandas = sys.modules.get("pandas")
    if cell is np.ma.masked or (pandas is not None and (cell is pandas.NA or cell is pandas.NaT)):
        return None
    if pandas is not None and isinstance(cell, pandas.Interval | pandas.Period):
        return str(cell) if isinstance(cell, pandas.Interval) else (_instant(cell.start_time),)
    match cell:
        case np.bool_():
            return bool(cell)
        case np.datetime64():
            return (float(array_seconds(np.array([cell]))[0]),)
        case np.timedelta64():
            return float(array_seconds(np.array([cell]))[0])
        case Integral():
            return int(cell)
        case Decimal() if cell.is_finite() and cell.adjusted() < _MOST_INTEGER_DIGITS and cell == int(cell):
            return int(cell)
        case Number() if isinstance(cell, Complex) and not hasattr(cell, "as_integer_ratio"):
            raise ValueError("Complex data not supported")
        case Number():
            return float(cell)  # type: ignore[arg-type]
        case dt.date():
            return (_instant(cell),)
        case dt.timedelta():
            return _seconds(cell, getattr(cell, "nanoseconds", 0))
        case dt.time():
            return cell.hour * 3600 + cell.minute * 60 + cell.second + cell.microsecond / 10**6
        case bytes():
            return cell.decode()
        case Enum():
            return cell.name
    if type(cell).__module__ == "uuid":
        return str(cell)
    raise TypeError(f"the argument must be a string, a number, a boolean or a date, not {type(cell).__name__!r}")
