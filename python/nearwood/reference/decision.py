"""Choosing a class from a row's probabilities, by a threshold or by costs. Classes are known by position."""

import math
from collections.abc import Mapping, Sequence


def class_by_threshold(probabilities: Sequence[float], positive: int, threshold: float) -> int:
    """`positive` from the threshold on, and below it the most probable of the others; on a tie the first."""
    others = [c for c in range(len(probabilities)) if c != positive]
    if probabilities[positive] >= threshold or not others:
        return positive
    return max(others, key=lambda c: probabilities[c])


def expected_costs(probabilities: Sequence[float], costs: Mapping[tuple[int, int], float]) -> list[float]:
    """Of assigning each class. A pair `(actual, assigned)` that is not given costs 1, or 0 if it is right."""
    classes = range(len(probabilities))
    return [
        math.fsum(probabilities[actual] * costs.get((actual, assigned), actual != assigned) for actual in classes)
        for assigned in classes
    ]


def class_by_costs(probabilities: Sequence[float], costs: Mapping[tuple[int, int], float]) -> int:
    """The least expected cost; on a tie the more probable class, and then the first."""
    expected = expected_costs(probabilities, costs)
    return min(range(len(probabilities)), key=lambda c: (expected[c], -probabilities[c]))
