"""Column statistics, and the four scalings."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from typing import Any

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


def multiple(x: float, times: int) -> list[float]:
    """A few terms whose exact sum is that of so many `x`."""
    return [math.ldexp(x, bit) for bit in range(times.bit_length()) if times >> bit & 1]


def mean_and_std(values: Sequence[float], zeros: int = 0) -> tuple[float, float]:
    """Of the values and so many further zeros."""
    u, count = unit(values), len(values) + zeros
    ys = [x * u for x in values]
    m = math.fsum(ys) / count
    std = math.sqrt(math.fsum([(y - m) * (y - m) for y in ys] + multiple(m * m, zeros)) / count) / u
    return m / u, max(std, math.ulp(0.0))


class SortedWithZeros(Sequence[float]):
    """Some values in order, with further zeros in their place, which are not written out."""

    def __init__(self, values: Sequence[float], zeros: int) -> None:
        self.values, self.zeros = sorted(values), zeros
        self.negatives = bisect_left(self.values, 0.0)

    def __len__(self) -> int:
        return len(self.values) + self.zeros

    def __getitem__(self, at: Any) -> Any:
        at = range(len(self))[at]
        if at < self.negatives:
            return self.values[at]
        return 0.0 if at < self.negatives + self.zeros else self.values[at - self.zeros]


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
    """One scaling, fitted on the values of a column that is not constant, and on so many further `zeros`."""

    def __init__(self, kind: str, values: Sequence[float], is_constant: IsConstant, zeros: int = 0) -> None:
        self.kind = kind
        self.ordered = SortedWithZeros(values, zeros) if zeros else sorted(values)
        self.centre, self.spread = self.ordered[0], span([self.ordered[0], self.ordered[-1]])
        if kind == "standard":
            self.centre, self.spread = mean_and_std(values, zeros)
        elif kind == "robust":
            q25, self.centre, q75 = (quantile(self.ordered, q) for q in (0.25, 0.5, 0.75))
            last = len(self.ordered) - 1
            middle_ends = [self.ordered[math.floor(last * 0.25)], self.ordered[math.ceil(last * 0.75)]]
            has_middle = q75 - q25 > 0 and not is_constant(middle_ends)
            self.spread = q75 - q25 if has_middle else mean_and_std(values, zeros)[1]
        elif kind not in ("range", "rank"):
            raise ValueError(f"unknown scale {kind!r}")

    def apply(self, x: float) -> float:
        if self.kind == "rank":
            return rank(self.ordered, x)
        scaled = (x - self.centre) / self.spread
        if math.isinf(scaled):
            raise ValueError(f"{x} overflows when scaled")
        return scaled
