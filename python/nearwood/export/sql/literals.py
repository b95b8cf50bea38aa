"""Values as SQL literals that SQLite and DuckDB read alike."""

import datetime as dt
import math
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np

from nearwood._input.plain import standard_time

# SQLite may round a decimal the wrong way if it is near the middle of two doubles. 17 digits are always this close.
_SAFE_SHARE_OF_GAP = Decimal("0.46")
# SQLite rounds twice below this, so a smaller value is written as a quotient by a power of two, which is exact.
_LEAST_PARSED, _LIFT = 1e-280, 2.0**200


def quoted(text: str, quote: str = "'") -> str:
    if "\0" in text:
        raise ValueError(f"SQL cannot hold {text!r}, which has a NUL character")
    return quote + text.replace(quote, quote * 2) + quote


def double(value: float) -> str:
    """Return a literal that SQLite too reads as this very double, though some versions round decimals wrongly."""
    if 0 < abs(value) < _LEAST_PARSED:
        return f"({double(value * _LIFT)} / {double(_LIFT)})"
    gap = math.ulp(math.nextafter(value, 0))
    is_safe = abs(Decimal(repr(value)) - Decimal(value)) <= _SAFE_SHARE_OF_GAP * Decimal(gap)
    # Without an exponent, DuckDB would compare a float32 column in float32.
    shortest = repr(value) if "e" in repr(value) else f"{value!r}e0"
    return shortest if is_safe else f"{value:.16e}"


def literal(value: Any) -> str:
    if isinstance(value, bytes):
        raise ValueError(f"databases share no literal for bytes, such as the label {value!r}: decode the labels")
    if isinstance(value, dt.timedelta | np.timedelta64):
        return quoted(_duration(value))
    if isinstance(value, np.datetime64):
        # SQLite has no type for times, so the literal is text, which DuckDB casts.
        return quoted(str(standard_time(value)).replace("T", " "))
    if isinstance(value, bool | int):
        return str(value).upper()
    return double(float(value)) if isinstance(value, Real) else quoted(str(value))


def _duration(span: dt.timedelta | np.timedelta64) -> str:
    """Return text that DuckDB casts to an interval, and that SQLite's date functions take as a modifier."""
    standard = standard_time(span)
    if isinstance(standard, dt.timedelta):
        nanoseconds = standard // dt.timedelta(microseconds=1) * 1000 + getattr(standard, "nanoseconds", 0)
    elif np.datetime_data(standard.dtype)[0] == "ns":
        nanoseconds = standard.item()
    else:
        return str(span)  # Months and years have no length in seconds.
    return f"{Decimal(nanoseconds).scaleb(-9).normalize():f} seconds"


def moment(seconds: float) -> str:
    """Return the last microsecond that is no later than `seconds`."""
    whole = math.floor(seconds)
    micros = round((seconds - whole) * 1e6)
    micros -= whole + micros / 1e6 > seconds
    time = dt.datetime(1970, 1, 1) + dt.timedelta(seconds=whole, microseconds=micros)
    return time.isoformat(" ", "microseconds")
