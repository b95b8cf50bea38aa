"""Every way to split a node on one column, and what each gains."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from fractions import Fraction
from itertools import combinations, pairwise
from typing import Any, NamedTuple, Protocol

from .schema import Cell, Row, Table

EXHAUSTIVE_CATEGORIES = 10

TOLERANCE = 1e-9
"""Checks allow this much for logarithms, and for weights that the library rounds to shares of a node."""


class Sample(NamedTuple):
    row: Row
    target: Any
    weight: int  # in a unit that all rows share, so that sums are exact
    observations: float | None = None


def weigh(
    rows: Table, targets: Sequence[Any], weights: Sequence[float] | None, observations: Sequence[float] | None = None
) -> tuple[list[Sample], int]:
    """The rows that weigh more than 0, and the integer that stands for a weight of 1."""
    exact = [Fraction(w) for w in ([1.0] * len(rows) if weights is None else weights)]
    one = max(w.denominator for w in exact)
    counted: Sequence[float | None] = [None] * len(rows) if observations is None else observations
    given = zip(rows, targets, exact, counted, strict=True)
    return [Sample(r, c, int(w * one), n) for r, c, w, n in given if w > 0], one


def tally(samples: Iterable[Sample]) -> Counter[Any]:
    totals: Counter[Any] = Counter()
    for sample in samples:
        totals[sample.target] += sample.weight
    return totals


def weight_of(samples: Iterable[Sample]) -> int:
    return sum(sample.weight for sample in samples)


def effective_observations(samples: Sequence[Sample]) -> float:
    """Kish's effective size over the classes, or just the rows where their observations are not known."""
    if samples[0].observations is None:
        return len(samples)
    totals = tally(samples)
    observed = {c: observations_of(sample for sample in samples if sample.target == c) for c in totals}
    return 1 / math.fsum((total / totals.total()) ** 2 / observed[c] for c, total in totals.items())


def observations_of(samples: Iterable[Sample]) -> float:
    return sum(1 if sample.observations is None else sample.observations for sample in samples)


class Objective(Protocol):
    """What splits gain, reckoned from totals that add up over rows."""

    def totals(self, samples: Sequence[Sample]) -> Counter[Any]: ...

    def gain(self, left: Counter[Any], whole: Counter[Any]) -> Fraction | float: ...

    def ranks(self, parts: Sequence[Counter[Any]], whole: Counter[Any]) -> list[Fraction] | None:
        """A number for each part, if the best division of the parts is a cut in the order of those."""


class ClassImpurity(NamedTuple):
    """The objective for classes."""

    criterion: str

    def totals(self, samples: Sequence[Sample]) -> Counter[Any]:
        return tally(samples)

    def gain(self, left: Counter[Any], whole: Counter[Any]) -> Fraction | float:
        """The impurity of a node less the weighted mean of its sides': Gini exactly, else entropy in bits."""
        n, n_left = whole.total(), left.total()
        n_right = n - n_left
        if self.criterion == "gini":
            # The same as the difference of impurities, over a common denominator.
            return Fraction(sum((left[c] * n - w * n_left) ** 2 for c, w in whole.items()), n * n * n_left * n_right)
        # As mutual information, which is exactly 0 where the sides have equal class shares.
        cells = [cell for c, w in whole.items() for cell in ((left[c], w, n_left), (w - left[c], w, n_right))]
        return math.fsum(part / n * (math.log2(part * n) - math.log2(w * side)) for part, w, side in cells if part)

    def ranks(self, parts: Sequence[Counter[Any]], whole: Counter[Any]) -> list[Fraction] | None:
        first = next(iter(whole))
        return [Fraction(part[first], part.total()) for part in parts] if len(whole) <= 2 else None


def impurity(weights: Iterable[float], criterion: str) -> Fraction | float:
    exact = [Fraction(w) for w in weights if w > 0]
    total = sum(exact)
    shares = [w / total for w in exact]
    if criterion == "gini":
        return 1 - sum(p * p for p in shares)
    return math.fsum(p * (math.log2(p.denominator) - math.log2(p.numerator)) for p in shares)


def threshold(low: float, high: float) -> float:
    """The shortest decimal within 2 ulp of the midpoint that parts the two; the nearest such, then the lower."""
    below = above = float((Fraction(low) + Fraction(high)) / 2)
    near = [below]
    for _ in range(2):
        below, above = math.nextafter(below, -math.inf), math.nextafter(above, math.inf)
        near += [below, above]
    parting = [x for x in near if low <= x < high]
    return min(parting, key=lambda x: len(Decimal(repr(x)).normalize().as_tuple().digits), default=low)


class Split(NamedTuple):
    gain: Fraction | float
    left_weight: int
    gaps_left: bool = False
    between: tuple[float, float] | None = None  # neither this nor `categories`: missing or not
    categories: tuple[Cell, ...] | None = None


def group(samples: Iterable[Sample], j: int) -> dict[Cell, list[Sample]]:
    groups = defaultdict(list)
    for sample in samples:
        groups[sample.row[j]].append(sample)
    return dict(groups)


def number_splits(samples: Sequence[Sample], j: int, objective: Objective, min_rows: int) -> Iterator[Split]:
    """In the order that wins ties: gaps to the right first, and then from the lowest threshold."""
    whole, groups = objective.totals(samples), group(samples, j)
    gaps = groups.pop(None, [])
    values = sorted(float(x) for x in groups if x is not None)
    for gaps_left in (False, True) if gaps else (False,):
        start = gaps if gaps_left else []
        left, weight, rows = objective.totals(start), weight_of(start), len(start)
        for low, high in pairwise([*values, math.inf]):
            left.update(objective.totals(groups[low]))
            weight, rows = weight + weight_of(groups[low]), rows + len(groups[low])
            if min_rows <= rows <= len(samples) - min_rows:
                between = (low, high) if high < math.inf else None
                yield Split(objective.gain(left, whole), weight, gaps_left, between)


def category_splits(samples: Sequence[Sample], j: int, objective: Objective, min_rows: int) -> list[Split] | None:
    """Divisions that include the best, or None where there are too many and the library uses a heuristic."""
    whole, groups = objective.totals(samples), group(samples, j)
    totals = {category: objective.totals(members) for category, members in groups.items()}
    weights = {category: weight_of(members) for category, members in groups.items()}
    sides: list[tuple[Cell, ...]]
    if len(groups) <= EXHAUSTIVE_CATEGORIES:
        others = list(groups)[1:]
        sides = [side for size in range(1, len(groups)) for side in combinations(others, size)]
    elif (ranks := objective.ranks(list(totals.values()), whole)) and min(map(len, groups.values())) >= min_rows:
        order = sorted(groups, key=dict(zip(groups, ranks, strict=True)).__getitem__)
        sides = [tuple(order[:size]) for size in range(1, len(order))]
    else:
        return None
    found = []
    for side in sides:
        if min_rows <= sum(len(groups[c]) for c in side) <= len(samples) - min_rows:
            left = Counter({key: sum(totals[c][key] for c in side) for key in whole})
            found.append(
                Split(objective.gain(left, whole), sum(weights[c] for c in side), None in side, categories=side)
            )
    return found


def splits(
    samples: Sequence[Sample], j: int, objective: Objective, min_rows: int, *, categorical: bool
) -> list[Split] | None:
    if categorical:
        return category_splits(samples, j, objective, min_rows)
    return list(number_splits(samples, j, objective, min_rows))
