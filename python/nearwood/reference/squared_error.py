"""The objective for values, in exact arithmetic, and what a node says of them."""

import math
from collections import Counter
from collections.abc import Sequence
from fractions import Fraction

from .moments import Moments
from .splits import Sample
from .tree import Node


class SquaredError:
    """A split gains the share of its node's squared error that it removes."""

    def __init__(self, samples: Sequence[Sample]) -> None:
        exact = {sample.target: Fraction(sample.target) for sample in samples}
        one = max(value.denominator for value in exact.values())
        self.integers = {target: int(value * one) for target, value in exact.items()}

    def totals(self, samples: Sequence[Sample]) -> Counter[str]:
        totals: Counter[str] = Counter()
        for _, target, weight, _ in samples:
            totals["weight"] += weight
            totals["sum"] += weight * self.integers[target]
            totals["squares"] += weight * self.integers[target] ** 2
        return totals

    def gain(self, left: Counter[str], whole: Counter[str]) -> Fraction:
        # The same as `explained` by the two sides, over a common denominator.
        contrast = left["sum"] * whole["weight"] - whole["sum"] * left["weight"]
        spread = whole["squares"] * whole["weight"] - whole["sum"] ** 2
        return Fraction(contrast**2, left["weight"] * (whole["weight"] - left["weight"]) * spread)

    def ranks(self, parts: Sequence[Counter[str]], whole: Counter[str]) -> list[Fraction]:
        return [Fraction(part["sum"], part["weight"]) for part in parts]

    def error(self, samples: Sequence[Sample]) -> Fraction:
        totals = self.totals(samples)
        return totals["squares"] - Fraction(totals["sum"] ** 2, totals["weight"])

    def explained(self, parts: Sequence[Sequence[Sample]]) -> Fraction:
        """The share of the squared error that goes if each part has its own mean."""
        return 1 - sum(map(self.error, parts)) / self.error([sample for part in parts for sample in part])


def summary(samples: Sequence[Sample], one: int) -> Node:
    """A node's statistics in the words of `to_dict()`. `one` stands for a weight of 1."""
    weights = [sample.weight / one for sample in samples]
    moments = Moments([sample.target for sample in samples], weights)
    return {"mean": moments.mean, "deviation": moments.deviation, "weight": math.fsum(weights), "rows": len(samples)}
