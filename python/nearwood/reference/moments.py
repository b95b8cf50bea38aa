"""Weighted means and deviations of values of any magnitude.

Values and weights are multiplied by powers of two first, which changes no digit but keeps products in range.
"""

import math
from collections.abc import Sequence

EXPONENT = 300
"""The largest value and the largest weight come just under 2 to this power, so a weight times a square fits."""


def shifted(numbers: Sequence[float]) -> tuple[list[float], int]:
    """The numbers times a power of two, and its exponent."""
    exponent = EXPONENT - math.frexp(max(map(abs, numbers)))[1]
    return [math.ldexp(x, exponent) for x in numbers], exponent


def unshifted_mean(mean: float, values: Sequence[float], exponent: int) -> float:
    """A mean of shifted values, kept within them and shifted back. It is never -0."""
    return math.ldexp(min(max(mean, min(values)), max(values)), -exponent) + 0.0


class Moments:
    """The `mean` and the `deviation` of some values, whose weights are positive."""

    def __init__(self, values: Sequence[float], weights: Sequence[float]) -> None:
        (xs, self.exponent), (ws, _) = shifted(values), shifted(weights)
        rows, total = list(zip(xs, ws, strict=True)), math.fsum(ws)
        mean = math.fsum(w * x for x, w in rows) / total
        self.mean, self.deviation = unshifted_mean(mean, xs, self.exponent), 0.0
        if min(values) < max(values):
            # The corrected two-pass formula: under a large offset, the rounding of the mean is not negligible.
            rounding = math.fsum(w * (x - mean) for x, w in rows) / total
            variance = math.fsum(w * (x - mean) * (x - mean) for x, w in rows) / total - rounding * rounding
            root = min(math.sqrt(max(variance, 0)), math.nextafter(2.0**EXPONENT, 0))  # so that it cannot overflow
            self.deviation = max(math.ldexp(root, -self.exponent), math.ulp(0.0))


def standardised(values: Sequence[float], weights: Sequence[float]) -> list[float]:
    """How many deviations each value lies above the mean: 0 if all are equal."""
    moments = Moments(values, weights)
    mean, deviation, *xs = (math.ldexp(x, moments.exponent) for x in (moments.mean, moments.deviation, *values))
    return [(x - mean) / deviation if deviation else 0.0 for x in xs]
