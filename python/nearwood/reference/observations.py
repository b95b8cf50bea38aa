"""How many independent observations each labelled row amounts to."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from .content_order import Example, by_content
from .sampling import MOST_CASES, without_copies
from .schema import Row

STEPS = 1024
SMALL_COUNT = 10
HANDFUL = 30
ROWS_PER_SHARED_CELLS = 4
SHARING_ROWS_PER_CLASS = 10
EXPECTED_PAIRS = 10


def observations(
    rows: Sequence[Row],
    labels: Sequence[Any],
    weights: Sequence[float],
    categorical: Collection[int],
    class_weights: Mapping[Any, float] | None = None,
) -> list[float]:
    """`rows` have been read. `weights` are positive, and include the `class_weights`."""
    examples = list(map(Example, rows, labels, weights, labels))
    if counts := case_counts(examples, class_weights):
        return counts
    by_class = defaultdict(list)
    for example in examples:
        by_class[example.target].append(example.weight)
    usual = {label: usual_weight(own) for label, own in by_class.items()}
    counted = set(map(id, without_copies(by_content(examples), categorical)))
    shares = {id(e): min(e.weight / usual[e.target] * 2, 1) for e in examples}
    return [max(math.ceil(shares[id(e)] * STEPS), 1) / STEPS if id(e) in counted else 0 for e in examples]


def case_counts(examples: Sequence[Example], class_weights: Mapping[Any, float] | None) -> list[float] | None:
    """How many cases each row stands for, if its weight says so."""
    labels, weights = [example.target for example in examples], [example.weight for example in examples]
    factors = [1.0 if class_weights is None else class_weights[label] for label in labels]
    counts = [round(weight / factor, 0) for weight, factor in zip(weights, factors, strict=True)]
    are_whole = all(count * factor == weight for count, factor, weight in zip(counts, factors, weights, strict=True))
    differ_in_a_class = len(set(zip(labels, counts, strict=True))) > len(set(labels))
    return counts if are_whole and differ_in_a_class and sum(counts) < 2**53 and are_counts(counts, examples) else None


def usual_weight(weights: Sequence[float]) -> float:
    """The mean, but at most the ninth decile. Half of its class's makes a row one whole observation."""
    return min(math.fsum(weights) / len(weights), sorted(weights)[(len(weights) - 1) * 9 // 10])


def are_counts(counts: Sequence[float], examples: Sequence[Example]) -> bool:
    """Whether whole weights count cases: this is a cross table, or small ones stand in a small table."""
    n, labels = len(counts), defaultdict(list)
    for example in examples:
        labels[tuple(example.row)].append(example.target)
    sharing = sum(len(own) for own in labels.values() if len(set(own)) > 1)
    many_share = sharing * ROWS_PER_SHARED_CELLS >= n
    if n <= (MOST_CASES if many_share else HANDFUL) and min(counts) < SMALL_COUNT:
        return True
    if any(len(set(own)) < len(own) for own in labels.values()):
        return False
    classes = len({example.target for example in examples})
    is_tally = min(counts) < SMALL_COUNT and expected_pairs(examples) >= EXPECTED_PAIRS
    return many_share or sharing >= SHARING_ROWS_PER_CLASS * classes or is_tally


def expected_pairs(examples: Sequence[Example]) -> float:
    """The pairs of rows that would be the same, if the class and the columns were drawn independently."""

    def equal_pairs(values: Iterable[Any]) -> int:
        return sum(math.comb(count, 2) for count in Counter(values).values())

    expected = float(equal_pairs(example.target for example in examples))
    for column in zip(*(example.row for example in examples), strict=True):
        expected *= equal_pairs(column) / math.comb(len(examples), 2)
    return expected
