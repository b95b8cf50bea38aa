"""Weighted means of errors and of their squares, for values of any offset and magnitude."""

import math
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from nearwood._input.weights import checked_weights

Floats: TypeAlias = NDArray[np.float64]


class Scaled(NamedTuple):
    """Numbers as `fractions * 2**exponent`. A power of two changes no digit, and keeps squares of 1e200 in range."""

    fractions: Floats
    exponent: int

    def restore(self, fraction: float) -> float:
        """Return a figure of the fractions in the numbers' own unit."""
        return _shifted(fraction, self.exponent)

    def mean_square(self, weights: Floats | None) -> float:
        """Return that of the fractions."""
        return average(self.fractions**2, weights)

    def root_mean_square(self, weights: Floats | None) -> float:
        return self.restore(math.sqrt(self.mean_square(weights)))

    def mean_magnitude(self, weights: Floats | None) -> float:
        return self.restore(average(np.abs(self.fractions), weights))


def weighed_rows(sample_weight: Any, rows: int) -> tuple[NDArray[np.intp], Floats | None]:
    """Return the rows whose weight is above 0, and those weights."""
    weights = checked_weights(sample_weight, rows)
    return (np.arange(rows), None) if weights is None else (np.flatnonzero(weights), weights[weights > 0])


def scaled(values: Floats) -> Scaled:
    exponent = math.frexp(np.abs(values).max())[1]
    return Scaled(np.ldexp(values, -exponent), exponent)


def differences(left: Floats, right: Floats | float) -> Scaled:
    with np.errstate(over="ignore"):
        plain = left - right
    if np.isfinite(plain).all():
        return scaled(plain)
    fractions, exponent = scaled(left / 2 - right / 2)
    return Scaled(fractions, exponent + 1)


def average(fractions: Floats, weights: Floats | None) -> float:
    return float(np.average(fractions, weights=None if weights is None else scaled(weights).fractions))


def mean(values: Floats, weights: Floats | None) -> float:
    """Return the mean, kept within the values, so that equal ones give exactly their own. Weights are above 0."""
    parts = scaled(values)
    return float(np.clip(parts.restore(average(parts.fractions, weights)), values.min(), values.max()))


def deviations(values: Floats, weights: Floats | None) -> Scaled:
    """Return the differences from the mean."""
    fractions, exponent = differences(values, mean(values, weights))
    # The rounding of a mean near 1.7e9 is no small part of differences near 0.001.
    return Scaled(fractions - average(fractions, weights), exponent)


def r_squared(actual: Floats, predicted: Floats, weights: Floats | None) -> float:
    """Return 1 less the squared error over the variance of `actual`, or NaN if it has none. Weights are above 0."""
    errors, spread = differences(actual, predicted), deviations(actual, weights)
    if not (variance := spread.mean_square(weights)):
        return math.nan
    return 1 - _shifted(errors.mean_square(weights) / variance, 2 * (errors.exponent - spread.exponent))


def _shifted(value: float, exponent: int) -> float:
    with np.errstate(over="ignore"):
        return float(np.ldexp(value, exponent))
