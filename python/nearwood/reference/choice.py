"""Choosing among the columns' best splits of classes. Gains are in bits a row, and rows are counted as observations."""

import math
from collections.abc import Mapping, Sequence
from fractions import Fraction

from .schema import column, numbers
from .splits import Sample, Split, effective_observations, group, impurity, observations_of, weight_of

LEAST_GAIN = 1e-12
"""A smaller gain is taken for rounding, and so is not positive."""

NEARLY = 1 - 1e-9
"""A gain that is this share of the mean reaches it, so that equal gains all do."""

BITS_PER_CATEGORY = 1.5
MOST_EXTRA_BITS = 4
CREDIT_BITS = 8
MEMORY = 0.8
LARGE_SHARE = 0.25
TRIED_LEVELS = 32

TrackRecord = Mapping[int, float]
"""How well each column did at the nodes above, from 0 to 1."""


def division_price(categories: int) -> float:
    return BITS_PER_CATEGORY * math.log2(2 ** (categories - 1) - 1)


def price(split: Split, samples: Sequence[Sample], j: int) -> float:
    """The bits that it takes to say which of its column's splits this is."""
    if split.categories is not None:
        return division_price(len(group(samples, j)))
    any_row = math.log2(max(effective_observations(samples), 1))
    if split.between is None:
        return any_row
    values = numbers(column([sample.row for sample in samples], j))
    least, low, high, greatest = map(Fraction, [min(values), *split.between, max(values)])
    steps = (greatest - least) / (high - low)
    return min(math.log2(steps.numerator) - math.log2(steps.denominator), any_row + MOST_EXTRA_BITS)


def net_gain(split: Split, samples: Sequence[Sample], j: int, criterion: str) -> float:
    return float(split.gain) - (
        price(split, samples, j) / effective_observations(samples) if criterion == "auto" else 0
    )


def split_information(split: Split, samples: Sequence[Sample]) -> float:
    return float(impurity([split.left_weight, weight_of(samples) - split.left_weight], "entropy"))


def credit(record: float, rows: float, criterion: str) -> float:
    return CREDIT_BITS * record / rows if criterion == "auto" else 0


def next_record(record: float, gain: float, other_gains: Sequence[float], least_gain: float) -> float:
    """A column's record one level down, given its net gain and those of the other columns."""
    return MEMORY * record + (1 - MEMORY) * max(gain, 0) / max(least_gain, gain, *other_gains)


def next_records(record: TrackRecord, gains: Mapping[int, float], least_gain: float) -> TrackRecord:
    return {j: next_record(record[j], gains.get(j, 0), [gains[k] for k in gains if k != j], least_gain) for j in record}


def may_try(rows: float, all_rows: float, depth: int) -> bool:
    """Whether "auto" splits a node even without a positive net gain."""
    return depth < TRIED_LEVELS and rows > LARGE_SHARE * all_rows


def highest_gain(best: Mapping[int, Split]) -> int | None:
    return max(best, key=lambda j: best[j].gain, default=None)


def choose(
    best: Mapping[int, Split],
    samples: Sequence[Sample],
    record: TrackRecord,
    criterion: str,
    all_rows: float,
    depth: int,
) -> tuple[int | None, TrackRecord]:
    """The column to split on, if any, and the children's record. The first of equals wins."""
    if criterion in ("gini", "entropy"):
        return highest_gain(best), record
    gains = {j: net_gain(split, samples, j, criterion) for j, split in best.items()}
    rows, inherited = effective_observations(samples), next_records(record, gains, LEAST_GAIN)
    credited = {j: gain + credit(record[j], rows, criterion) for j, gain in gains.items() if gain > LEAST_GAIN}
    if credited:
        mean = math.fsum(credited.values()) / len(credited)
        good_enough = [j for j in credited if credited[j] >= mean * NEARLY]
        return max(good_enough, key=lambda j: credited[j] / split_information(best[j], samples)), inherited
    if criterion == "gain_ratio":
        return min(gains, default=None), inherited
    tried = gains if may_try(observations_of(samples), all_rows, depth) else {}
    return max(tried, key=lambda j: gains[j], default=None), inherited
