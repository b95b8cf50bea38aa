"""Column weights from the mutual information with the target."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Sequence
from typing import Any

from .content_order import Example
from .moments import standardised
from .schema import Cell, column

MOST_BINS = 16
FEWEST_IN_CATEGORY = 5
LEAST_INFORMATION = 1e-12
LEAST_UNEXPLAINED = 1e-12
FLOOR = 1e-3
"""No column weighs less than this share of the best one."""

Information = Callable[[Sequence[Hashable], Sequence[Any], Sequence[float]], float]
"""Gives the nats beyond chance, from each row's bin, target and share of the weight."""


def category_bins(cells: Sequence[Cell]) -> list[Hashable]:
    """Each cell's bin. Rare categories share one, and gaps have their own."""
    rows = Counter(cells)
    return [("own", cell) if cell is None or rows[cell] >= FEWEST_IN_CATEGORY else "rare" for cell in cells]


def number_bins(cells: Sequence[Cell]) -> list[Hashable]:
    """Each cell's bin. Bins fill from the lowest value up; a value that would fill one alone starts its own."""
    rows = Counter(cell for cell in cells if cell is not None)
    full = math.ceil(rows.total() / min(max(math.isqrt(rows.total()) // 2, 2), MOST_BINS))
    bins: dict[Cell, int | None] = {None: None}
    current = filled = 0
    for value in sorted(rows):
        if filled >= full or rows[value] >= full:
            current, filled = current + 1, 0
        bins[value] = current
        filled += rows[value]
    return [bins[cell] for cell in cells]


def entropy(outcomes: Sequence[Hashable], shares: Sequence[float]) -> float:
    """In nats."""
    parts = defaultdict(list)
    for outcome, share in zip(outcomes, shares, strict=True):
        parts[outcome].append(share)
    return -math.fsum(p * math.log(p) for p in map(math.fsum, parts.values()) if p > 0)


def chance(bins: Sequence[Hashable], classes: int, shares: Sequence[float]) -> float:
    """The Miller-Madow bias, with Kish's effective number of rows."""
    rows = 1 / math.fsum(share * share for share in shares)
    return (len(set(bins)) - 1) * (classes - 1) / (2 * rows)


def about_classes(bins: Sequence[Hashable], labels: Sequence[Hashable], shares: Sequence[float]) -> float:
    both = list(zip(bins, labels, strict=True))
    information = entropy(bins, shares) + entropy(labels, shares) - entropy(both, shares)
    return information - chance(bins, len(set(labels)), shares)


def about_values(bins: Sequence[Hashable], values: Sequence[float], shares: Sequence[float]) -> float:
    members = defaultdict(list)
    for own, z, share in zip(bins, standardised(values, shares), shares, strict=True):
        members[own].append((z, share))
    explained = math.fsum(
        math.fsum(z * share for z, share in rows) ** 2 / math.fsum(share for _, share in rows)
        for rows in members.values()
    )
    return -math.log(max(1 - explained, LEAST_UNEXPLAINED)) / 2 - chance(bins, 2, shares)


def relative_weights(information: Sequence[float]) -> list[float]:
    """In proportion to the information, above a floor, and with a mean of 1."""
    best = max(LEAST_INFORMATION, *information)
    weights = [max(own / best, FLOOR) if own > LEAST_INFORMATION else FLOOR for own in information]
    mean = math.fsum(weights) / len(weights)
    return [weight / mean for weight in weights]


def column_information(examples: Sequence[Example], categorical: Collection[int], about: Information) -> list[float]:
    """What each column tells about the target, which is negative where chance would give more."""
    rows, targets = [example.row for example in examples], [example.target for example in examples]
    total = math.fsum(example.weight for example in examples)
    shares = [example.weight / total for example in examples]
    binned = [(category_bins if j in categorical else number_bins)(column(rows, j)) for j in range(len(rows[0]))]
    return [about(bins, targets, shares) for bins in binned]
