"""What a metric needs to know of all the rows, gathered block by block without rounding."""

from itertools import combinations_with_replacement
from typing import Any

import numpy as np
from dask.delayed import delayed
from numpy.typing import NDArray

from nearwood.dask._blocks import Block, as_numbers, rows_counted_from
from nearwood.index import NeighborIndex

# Every float is a 53-bit integer times 2 ** (exponent - 53), so it is a whole number of these units.
_LEAST_EXPONENT = -1073
_UNITS_IN_ONE = 1 << (53 - _LEAST_EXPONENT)
# This many halves of significands add up exactly in a float, and fit the cache.
_BATCH = 1 << 16
_HALF_BITS = 26


def extremes(blocks: list[Block]) -> NDArray[np.float64]:
    """Return each column's least and greatest value as two rows, with NaN for a column that has none."""
    parts = delayed(np.concatenate)([delayed(_extremes)(block.rows) for block in blocks])
    return _extremes(parts.compute())


def _extremes(rows: NDArray[Any]) -> NDArray[np.float64]:
    numbers = as_numbers(rows)
    # An infinity must be refused by its own block, which knows its row.
    numbers[np.isinf(numbers)] = np.nan
    return np.stack([np.fmin.reduce(numbers), np.fmax.reduce(numbers)])


def covariance(blocks: list[Block], count: int, width: int) -> NDArray[np.float64]:
    """Return the sample covariance of `count` rows, with the bits that one index would find."""
    sums = delayed(_add)([delayed(_column_sums)(block.rows, block.start) for block in blocks]).compute()
    means = np.array([_rounded(total, column) / count for column, total in enumerate(sums)])
    sums = delayed(_add)([delayed(_product_sums)(block.rows, means) for block in blocks]).compute()
    matrix = np.empty((width, width))
    for (i, j), total in zip(combinations_with_replacement(range(width), 2), sums, strict=True):
        matrix[i, j] = matrix[j, i] = _rounded(total, i) / (count - 1)
    return matrix


def _column_sums(rows: NDArray[Any], start: int) -> list[int | None]:
    numbers = as_numbers(rows)
    if not np.isfinite(numbers).all():
        # An index refuses the cell in the usual words.
        with rows_counted_from(start):
            NeighborIndex(numbers, algorithm="brute", n_jobs=1)
    return [_exact_sum(column) for column in numbers.T]


def _product_sums(rows: NDArray[Any], means: NDArray[np.float64]) -> list[int | None]:
    with np.errstate(all="ignore"):
        centred = np.ascontiguousarray((as_numbers(rows) - means).T)
        return [_exact_sum(x * y) for x, y in combinations_with_replacement(centred, 2)]


def _exact_sum(values: NDArray[np.float64]) -> int | None:
    """Return the sum in units, or None if a value is not finite."""
    if not np.isfinite(values).all():
        return None
    total = 0
    for start in range(0, len(values), _BATCH):
        fractions, exponents = np.frexp(values[start : start + _BATCH])
        significands = (fractions * 2.0**53).astype(np.int64)
        for half, shift in [(significands >> _HALF_BITS, _HALF_BITS), (significands & ((1 << _HALF_BITS) - 1), 0)]:
            sums = np.bincount(exponents - _LEAST_EXPONENT, weights=half)
            total += sum(int(sums[at]) << (at + shift) for at in np.flatnonzero(sums).tolist())
    return total


def _add(parts: list[list[Any]]) -> list[int | None]:
    return [None if None in terms else sum(terms) for terms in zip(*parts, strict=True)]


def _rounded(units: int | None, column: int) -> float:
    try:
        if units is not None:
            return units / _UNITS_IN_ONE  # Python rounds a quotient of integers correctly.
    except OverflowError:
        pass
    raise ValueError(f"the covariance of column {column} overflows")
