"""Checking the column that a node chose under "gain_ratio" or "auto".

Logarithms decide here, so every quantity is held as the least and the most that it may be, and a
choice is wrong only if it is wrong throughout. Any split within `TOLERANCE` of a column's best may
stand for the column, at its own price. That doubt passes down the tree in the track record.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from .choice import LEAST_GAIN, NEARLY, credit, division_price, net_gain, next_record, split_information
from .splits import TOLERANCE, Sample, Split, effective_observations, group, impurity, tally


class Bounds(NamedTuple):
    least: float
    most: float


class Offer(NamedTuple):
    """What is known of one column's best split."""

    gain: Bounds  # less the price
    information: Bounds


Record = Mapping[int, Bounds]


def next_bounds(record: Record, offered: Mapping[int, Bounds], least_gain: float) -> Record:
    """The record one level down, given the net gains of the columns that have a split."""
    gains = {j: offered.get(j, Bounds(0, 0)) for j in record}
    return {
        j: Bounds(
            next_record(own.least, gains[j].least, [gains[k].most for k in gains if k != j], least_gain),
            next_record(own.most, gains[j].most, [gains[k].least for k in gains if k != j], least_gain),
        )
        for j, own in record.items()
    }


def nearly_best(options: Sequence[Split]) -> list[Split]:
    best = max(split.gain for split in options)
    return [split for split in options if split.gain >= best - TOLERANCE]


def offer_of(options: Sequence[Split], samples: Sequence[Sample], j: int, criterion: str) -> Offer:
    equals = nearly_best(options)
    gains = [net_gain(split, samples, j, criterion) for split in equals]
    information = [split_information(split, samples) for split in equals]
    # Sides with exactly the same class shares gain nothing, however the logarithms round.
    margin = TOLERANCE if any(split.gain for split in equals) else LEAST_GAIN / 2
    return Offer(
        Bounds(min(gains) - margin, max(gains) + margin),
        Bounds(min(information) - TOLERANCE, max(information) + TOLERANCE),
    )


def heuristic_offer(samples: Sequence[Sample], j: int, criterion: str) -> Offer:
    """A heuristic search may find no division, and none gains more than a branch for each category would."""
    whole, branches = tally(samples), [tally(members) for members in group(samples, j).values()]
    below = math.fsum(branch.total() / whole.total() * impurity(branch.values(), "entropy") for branch in branches)
    most = min(1, impurity(whole.values(), "entropy") - below)
    price = division_price(len(branches)) / effective_observations(samples) if criterion == "auto" else 0
    return Offer(Bounds(-math.inf, most - price + TOLERANCE), Bounds(0, 1))


def offers_of(found: Mapping[int, list[Split] | None], samples: Sequence[Sample], criterion: str) -> dict[int, Offer]:
    """One for each column that may have a split."""
    return {
        j: heuristic_offer(samples, j, criterion) if options is None else offer_of(options, samples, j, criterion)
        for j, options in found.items()
        if options != []
    }


def least_mean(certain: Sequence[float], optional: Sequence[float]) -> float:
    """The least mean of all the certain values and any of the optional ones."""
    ascending = sorted(optional)
    return min(math.fsum([*certain, *ascending[:n]]) / (len(certain) + n) for n in range(len(optional) + 1))


class Contest(NamedTuple):
    """The columns' offers at one node."""

    offers: Mapping[int, Offer]
    record: Record
    criterion: str
    rows: float
    may_try: bool

    def inherited(self) -> Record:
        return next_bounds(self.record, {j: offer.gain for j, offer in self.offers.items()}, LEAST_GAIN)

    def surely_positive(self) -> list[int]:
        return [j for j, offer in self.offers.items() if offer.gain.least > LEAST_GAIN]

    def credited(self, j: int) -> Bounds:
        """A column's gain with its credit, supposing that the gain is positive."""
        gain, record = self.offers[j].gain, self.record[j]
        return Bounds(
            max(gain.least, 0) + credit(record.least, self.rows, self.criterion),
            gain.most + credit(record.most, self.rows, self.criterion),
        )

    def mean_gain(self, j: int, own: float) -> Bounds:
        """The mean of the credited positive gains, if that of column `j` is `own`."""
        others = [k for k, offer in self.offers.items() if k != j and offer.gain.most > LEAST_GAIN]
        positive = self.surely_positive()
        certain = [Bounds(own, own), *(self.credited(k) for k in others if k in positive)]
        optional = [self.credited(k) for k in others if k not in positive]
        return Bounds(
            least_mean([gain.least for gain in certain], [gain.least for gain in optional]),
            -least_mean([-gain.most for gain in certain], [-gain.most for gain in optional]),
        )

    def check_split(self, chosen: int) -> Iterator[str]:
        may_be_positive = self.offers[chosen].gain.most > LEAST_GAIN
        if self.surely_positive():
            yield from self.check_ratio(chosen) if may_be_positive else ["it has no positive gain, but a column does"]
        elif not may_be_positive:
            yield from self.check_try(chosen)

    def check_ratio(self, chosen: int) -> Iterator[str]:
        own = self.credited(chosen).most
        if own < self.mean_gain(chosen, own).least * NEARLY:
            yield "it gains less than the mean of the columns"
        for j in self.surely_positive():
            rival = self.credited(j).least
            is_higher = rival * self.offers[chosen].information.least > own * self.offers[j].information.most
            if is_higher and rival >= self.mean_gain(j, rival).most * NEARLY:
                yield f"column {j} has a higher gain ratio"

    def check_try(self, chosen: int) -> Iterator[str]:
        """For a split that was made without a positive gain."""
        if self.criterion == "gain_ratio":
            if any(j < chosen and offer.gain.least > -math.inf for j, offer in self.offers.items()):
                yield "no column gains anything, so the first should be split"
        elif not self.may_try:
            yield "it has no positive net gain, and too few rows for a try, or too many levels above it"
        else:
            better = [j for j, offer in self.offers.items() if offer.gain.least > self.offers[chosen].gain.most]
            yield from (f"column {j} has a higher net gain" for j in better)

    def must_split(self) -> bool:
        """Whether "auto" splits this node, given that it has a split."""
        return bool(self.surely_positive()) or self.may_try
