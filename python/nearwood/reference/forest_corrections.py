"""How a regression forest mends its pull toward the middle. Each correction is folded into the leaves."""

import math
import sys
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from .forest import Nodes, unit_for
from .moments import Moments
from .tree import is_leaf

GREATEST_FACTOR = 2.0


class Point(NamedTuple):
    x: float
    y: float
    weight: float


def weighted_mean(terms: Iterable[tuple[float, float]]) -> float:
    """Of values with their weights; NaN if they have none."""
    listed = list(terms)
    total = math.fsum(weight for _, weight in listed)
    return math.fsum(value * weight for value, weight in listed) / total if total else math.nan


class Corrections:
    """The targets as `values`, times the `unit`, and `weights` whose mean is 1. An answer is None if always in bag."""

    def __init__(self, targets: Sequence[float], weights: Sequence[float]) -> None:
        self.unit = unit_for(max(map(abs, targets)))
        self.values = [target * self.unit for target in targets]
        moments, total = Moments(self.values, weights), math.fsum(weights)
        self.centre, self.deviation = moments.mean, moments.deviation
        self.weights = [weight / total * len(weights) for weight in weights]

    def residuals(self, answers: Sequence[float | None]) -> list[float]:
        return [0.0 if own is None else value - own for value, own in zip(self.values, answers, strict=True)]

    def slope(self, xs: Sequence[float | None], ys: Sequence[float]) -> tuple[float, float] | None:
        """Of the least-squares line through the origin, with its sandwich variance."""
        if not self.deviation:
            return None
        rows = zip(xs, ys, self.weights, strict=True)
        points = [Point(x / self.deviation, y / self.deviation, weight) for x, y, weight in rows if x is not None]
        spread = weighted_mean((x * x, weight) for x, _, weight in points)
        if not spread * spread > 0:
            return None
        slope = weighted_mean((x * y, weight) for x, y, weight in points) / spread
        scatter = weighted_mean((weight * (x * (y - slope * x)) ** 2, weight) for x, y, weight in points)
        return slope, scatter / (spread * spread * len(xs))

    def stretch(self, answers: Sequence[float | None]) -> float:
        """The slope of the targets on the answers, less the part of its difference from 1 that chance explains."""
        xs = [None if own is None else own - self.centre for own in answers]
        slope, variance = self.slope(xs, [value - self.centre for value in self.values]) or (1.0, 0.0)
        off = slope - 1
        # No answer is stretched beyond the targets.
        below, above = min(self.values) - self.centre, max(self.values) - self.centre
        room = max(min(((below if x < 0 else above) / x for x in xs if x), default=math.inf), 1)
        return min(within_limits(1 + off - variance / off), room) if off * off > variance else 1.0

    def boost(self, answers: Sequence[float | None], corrections: Sequence[float | None]) -> float:
        """How many times the second stage counts."""
        xs = [None if answer is None else own for answer, own in zip(answers, corrections, strict=True)]
        slope, _ = self.slope(xs, self.residuals(answers)) or (0.0, 0.0)
        return within_limits(slope)

    def stretched(self, nodes: Nodes, factor: float) -> Nodes:
        return nodes if factor == 1 else self.folded(nodes, factor, self.unit, self.centre)

    def folded(self, nodes: Nodes, factor: float, unit: float = 1.0, origin: float = 0.0) -> Nodes:
        """Each leaf lies `factor` times as far from the centre as it did from `origin`. The defaults suit residuals."""

        def corrected(value: float) -> float:
            moved = (self.centre + factor * (value * unit - origin)) / self.unit
            return min(max(moved, -sys.float_info.max), sys.float_info.max)

        return [node | {"value": corrected(node["value"])} if is_leaf(node) else node for node in nodes]

    def r2(self, answers: Sequence[float | None]) -> float:
        def standardised(value: float) -> float:
            return (value - self.centre) / self.deviation if self.deviation else 0.0

        rows = [
            (value, own, w) for value, own, w in zip(self.values, answers, self.weights, strict=True) if own is not None
        ]
        return 1 - weighted_mean(((standardised(value) - standardised(own)) ** 2, w) for value, own, w in rows)


def within_limits(factor: float) -> float:
    return min(max(factor, 0.0), GREATEST_FACTOR)
