"""Choosing among the columns' best splits of values. Under "auto", gains are in bits for the whole node."""

import math
from collections.abc import Mapping, Sequence

from .choice import TrackRecord, credit, highest_gain, may_try, next_records, price
from .splits import Sample, Split, group

PRICE_SHARE = 0.5
LEAST_UNEXPLAINED = 1e-9

LEAST_BITS = 1e-9
"""A smaller net gain is taken for rounding, and so is not positive."""


def net_bits(explained: float, rows: int, groups: int, full_price: float) -> float:
    return -math.log2(max(1 - explained, LEAST_UNEXPLAINED)) * (rows - groups) / 2 - PRICE_SHARE * full_price


def net_gain(split: Split, samples: Sequence[Sample], j: int) -> float:
    groups = 2 if split.categories is None else len(group(samples, j))
    return net_bits(float(split.gain), len(samples), groups, price(split, samples, j))


def credited(gain: float, record: float) -> float:
    return gain + credit(record, 1, "auto") if gain > LEAST_BITS else gain


def choose(
    best: Mapping[int, Split],
    samples: Sequence[Sample],
    record: TrackRecord,
    criterion: str,
    all_rows: float,
    depth: int,
) -> tuple[int | None, TrackRecord]:
    """The column to split on, if any, and the children's record. The first of equals wins."""
    if criterion == "squared_error":
        return highest_gain(best), record
    gains = {j: net_gain(split, samples, j) for j, split in best.items()}
    allowed = [j for j in gains if gains[j] > LEAST_BITS or may_try(len(samples), all_rows, depth)]
    chosen = max(allowed, key=lambda j: credited(gains[j], record[j]), default=None)
    return chosen, next_records(record, gains, LEAST_BITS)
