"""Values of any offset and magnitude, as numbers that ticks can show."""

import math

import numpy as np

from nearwood._display import show_number
from nearwood._residuals import Floats

# Between these powers of ten, ticks are short enough to be written in full.
_PLAIN_POWERS = range(-3, 6)
# Values that agree in this many digits lose them, or their ticks would all read alike.
_SHARED_DIGITS = 4


def readable(values: Floats, name: str) -> tuple[Floats, str]:
    """Return the values less the digits that they share and in plain units, with a name that says so."""
    if origin := _origin(values):
        name = f"{name} {'-' if origin > 0 else '+'} {show_number(abs(origin))}"
    return in_plain_units(values - origin, name)


def in_plain_units(values: Floats, name: str) -> tuple[Floats, str]:
    """Divide very large or small values by a power of ten. Matplotlib draws 1e-300 as 0."""
    largest = float(np.abs(values).max())
    if not largest or (power := math.floor(math.log10(largest))) in _PLAIN_POWERS:
        return values, name
    # In two steps, since the least floats' power of ten is itself no float.
    return values / 10.0 ** (power // 2) / 10.0 ** (power - power // 2), f"{name}, in units of 1e{power}"


def show_among(value: float, values: Floats) -> str:
    """Return a value with enough digits to place it among the others."""
    origin = _origin(values)
    return f"{show_number(origin)} + {value - origin:.4g}".replace("+ -", "- ") if origin else f"{value:.6g}"


def _origin(values: Floats) -> float:
    """Return a round number near values that differ only in late digits, or else 0."""
    low, high = float(values.min()), float(values.max())
    if not 0 < high - low < abs(high) * 10.0**-_SHARED_DIGITS:
        return 0.0
    return round(low, -math.floor(math.log10(high - low)) - 1)
