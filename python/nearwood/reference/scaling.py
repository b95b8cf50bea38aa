"""Column statistics, and the four scalings."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Sequence

from .rounding import IsConstant


def unit(values: Sequence[float]) -> float:
    """A power of two that keeps the squares of the values in range."""
    largest = max(abs(x) for x in values)
    if largest > 2.0**400:
        return 2.0**-600
    return 2.0**600 if largest < 2.0**-400 else 1.0


def span(values: Sequence[float]) -> float:
    """The largest value less the smallest; 0 without any."""
    difference = max(values, default=0.0) - min(values, default=0.0)
    if math.isinf(difference):
        raise ValueError("the range of a column overflows")
    return difference


def mean_and_std(values: Sequence[float]) -> tuple[float, float]:
    u = unit(values)
    ys = [x * u for x in values]
    m = math.fsum(ys) / len(ys)
    std = math.sqrt(math.fsum((y - m) * (y - m) for y in ys) / len(ys)) / u
    return m / u, max(std, math.ulp(0.0))


def quantile(ordered: Sequence[float], q: float) -> float:
    position = (len(ordered) - 1) * q
    a, b = ordered[math.floor(position)], ordered[math.ceil(position)]
    t = position - math.floor(position)
    return a if a == b else a * (1 - t) + b * t


def rank(ordered: Sequence[float], x: float) -> float:
    """The position of `x` among the sorted values, from 0 to 1."""
    if x <= ordered[0]:
        return 0.0
    if x >= ordered[-1]:
        return 1.0
    first, last = bisect_left(ordered, x), bisect_right(ordered, x) - 1
    if first <= last:
        position = (first + last) / 2
    else:
        a, b = ordered[last], ordered[last + 1]
        position = last + (x - a) / (b - a)
    return position / (len(ordered) - 1)


class Scaling:
    """One scaling, fitted on the values of a column that is not constant."""

    def __init__(self, kind: str, values: Sequence[float], is_constant: IsConstant) -> None:
        self.kind = kind
        self.ordered = sorted(values)
        self.centre, self.spread = self.ordered[0], span(values)
        if kind == "standard":
            self.centre, self.spread = mean_and_std(values)
        elif kind == "robust":
            q25, self.centre, q75 = (quantile(self.ordered, q) for q in (0.25, 0.5, 0.75))
            last = len(values) - 1
            middle_half = self.ordered[math.floor(last * 0.25) : math.ceil(last * 0.75) + 1]
            self.spread = q75 - q25 if q75 - q25 > 0 and not is_constant(middle_half) else mean_and_std(values)[1]
        elif kind not in ("range", "rank"):
            raise ValueError(f"unknown scale {kind!r}")

    def apply(self, x: float) -> float:
        if self.kind == "rank":
            return rank(self.ordered, x)
        scaled = (x - self.centre) / self.spread
        if math.isinf(scaled):
            raise ValueError(f"{x} overflows when scaled")
        return scaled
