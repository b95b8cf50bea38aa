"""Telling a column's rounding errors from its variation."""

import math
from collections.abc import Callable, Collection, Sequence

from .schema import Row, Table, column, numbers

IsConstant = Callable[[Sequence[float]], bool]

DOUBLE_ERROR = 2.0**-45
SINGLE_ERROR = 2.0**-19
RESIDUE_UNITS = [2.0**exponent for exponent in range(-56, -22)]
LARGEST_COUNT = 2.0**53
DOUBLE_PRECISION = 2.0**-51
SINGLE_PRECISION = 2.0**-22
LARGEST_ERROR_SHARE = 1 / 16


def is_float32(x: float, spare_digits: int = 0) -> bool:
    """It has 24 binary digits, none of them below 2 ** -149, and is below 2 ** 128. The last, spare ones are 0."""
    _, exponent = math.frexp(x)
    return exponent <= 128 and x % 2.0 ** (max(exponent - 24, -149) + spare_digits) == 0


def is_few(x: float, unit: float) -> bool:
    """It is a small whole number of units, as what is left of `1 - sum(shares)` is."""
    return x % unit == 0 and abs(x) <= 256 * unit


def is_constant(values: Sequence[float]) -> bool:
    """Whether the values are equal but for rounding."""
    least, most = min(values, default=0.0), max(values, default=0.0)
    magnitude = max(abs(least), abs(most))
    if magnitude <= SINGLE_ERROR and any(is_few(least, unit) and is_few(most, unit) for unit in RESIDUE_UNITS):
        return True
    if most - least >= 1 and magnitude <= LARGEST_COUNT:
        return False
    return most - least <= magnitude * (SINGLE_ERROR if is_float32(least) and is_float32(most) else DOUBLE_ERROR)


def precision(values: Sequence[float]) -> float:
    """The relative error that rounding may have left in the values."""
    if all(x % 1 == 0 and abs(x) <= LARGEST_COUNT for x in values):
        return 0.0
    is_single = all(map(is_float32, values)) and not all(is_float32(x, spare_digits=2) for x in values)
    return SINGLE_PRECISION if is_single else DOUBLE_PRECISION


def error_share(precision: float, offset: float) -> float:
    """A column's rounding error in standard deviations, where its mean is `offset` of them from 0."""
    return min(precision * math.hypot(1, offset), LARGEST_ERROR_SHARE) if precision else 0.0


def are_equal(values: Sequence[float]) -> bool:
    """What a legacy model took for constant."""
    return len(set(values)) < 2


def levelled(rows: Table, categorical: Collection[int]) -> list[Row]:
    """The rows, with the least value of each constant number column in place of its others."""
    columns = {j: numbers(column(rows, j)) for j in range(len(rows[0])) if j not in categorical}
    levels = {j: min(values) for j, values in columns.items() if values and is_constant(values)}
    return [[None if cell is None else levels.get(j, cell) for j, cell in enumerate(row)] for row in rows]
