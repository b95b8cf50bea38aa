"""How many independent observations each labelled row amounts to."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from .content_order import Example, by_content
from .sampling import MOST_CASES, has_measurement, without_copies
from .schema import Row

STEPS = 1024
SMALL_COUNT = 10
ROWS_PER_SINGLE_CASE = 5
ROWS_PER_SHARED_CELLS = 4
MOST_GRID_VALUES = 10


def observations(
    rows: Sequence[Row],
    labels: Sequence[Any],
    weights: Sequence[float],
    categorical: Collection[int],
    class_weights: Mapping[Any, float] | None = None,
) -> list[float]:
    """`rows` have been read. `weights` are positive, and include the `class_weights`."""
    examples = list(map(Example, rows, labels, weights, labels))
    ordered = by_content(examples)
    factors = [1.0 if class_weights is None else class_weights[label] for label in labels]
    counts = [round(weight / factor, 0) for weight, factor in zip(weights, factors, strict=True)]
    are_whole = all(count * factor == weight for count, factor, weight in zip(counts, factors, weights, strict=True))
    if are_whole and len(set(counts)) > 1 and sum(counts) < 2**53 and are_counts(counts, ordered, categorical):
        return counts
    by_class = defaultdict(list)
    for example in examples:
        by_class[example.target].append(example.weight)
    full = {label: full_weight(own) for label, own in by_class.items()}
    counted = set(map(id, without_copies(ordered, categorical)))
    steps = [max(math.ceil(min(e.weight / full[e.target], 1) * STEPS), 1) if id(e) in counted else 0 for e in examples]
    return [own / STEPS for own in steps]


def full_weight(weights: Sequence[float]) -> float:
    """The weight from which a row of a class is one whole observation: half the mean, or of a lower ninth decile."""
    return min(math.fsum(weights) / len(weights), sorted(weights)[(len(weights) - 1) * 9 // 10]) / 2


def are_counts(counts: Sequence[float], ordered: Sequence[Example], categorical: Collection[int]) -> bool:
    """Whether whole weights count cases: small ones are common and nothing is measured, or this is a cross table."""
    n = len(counts)
    distinct = list({(example.target, tuple(example.row)): example for example in ordered}.values())
    are_small = min(counts) < SMALL_COUNT if n <= MOST_CASES else counts.count(1) * ROWS_PER_SINGLE_CASE >= n
    if are_small and not has_measurement(distinct, categorical):
        return True
    by_cells = Counter(tuple(example.row) for example in ordered)
    sharing = sum(rows for rows in by_cells.values() if rows > 1)
    values = [len(set(column)) for column in zip(*by_cells, strict=True)]
    is_grid = max(values) <= MOST_GRID_VALUES and math.prod(values) <= 2 * n
    return len(distinct) == n and (sharing * ROWS_PER_SHARED_CELLS >= n or is_grid)
