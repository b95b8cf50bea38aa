"""The splits that a forest's node may choose among: those of the columns that it draws."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import NamedTuple

from .forest_recipe import Setting
from .generator import Generator
from .schema import Schema, column, numbers
from .splits import Objective, Sample, Split, group, impurity, splits, tally, weight_of
from .squared_error import SquaredError

MARGIN = 0.3
MOST_MARGIN_ROOTS = 3
"""Chance is overstated by the first share, but by at most this many roots of the categories beyond two."""

ROWS_PER_TRIED_CATEGORY = 8
"""With so many, a set split that does not beat chance is still tried where no other does."""

PULL_ROWS = 10
"""The variance within the categories is pulled toward the node's own by this many rows."""


class Offer(NamedTuple):
    """A drawn column's splits, or None under a heuristic search, and the share of its gain that each pays."""

    column: int
    splits: list[Split] | None
    charge: Fraction = Fraction(0)
    may_be_tried: bool = False

    def best(self) -> Split | None:
        return max(self.splits or (), key=lambda split: split.gain, default=None)

    def net(self, split: Split) -> Fraction:
        return Fraction(split.gain) * (1 - self.charge)


@dataclass
class ColumnDraw:
    """`ranks` gives each number its place among the distinct values of its column, in the whole table."""

    schema: Schema
    ranks: Mapping[int, Mapping[float, int]]
    setting: Setting
    objective: Objective
    criterion: str

    def offers(self, samples: Sequence[Sample], generator: Generator) -> Iterator[Offer]:
        """Every column, as the node draws them. It stops at `max_features`, or later at the first that has a split."""
        deck, generator = list(self.schema.filled), replace(generator)
        for drawn in range(len(deck)):
            other = drawn + generator.below(len(deck) - drawn)
            deck[drawn], deck[other] = deck[other], deck[drawn]
            j = deck[drawn]
            is_category = j in self.schema.categories
            if self.setting.splitter == "random" and not is_category:
                yield Offer(j, self.random_split(samples, j, generator))
                continue
            found = splits(samples, j, self.objective, self.setting.min_samples_leaf, categorical=is_category)
            charge = self.charge(samples, j) if is_category else Fraction(0)
            has_rows = len(samples) >= ROWS_PER_TRIED_CATEGORY * len(group(samples, j))
            yield Offer(j, found, charge, bool(charge) and has_rows and found != [])

    def random_split(self, samples: Sequence[Sample], j: int, generator: Generator) -> list[Split]:
        """A list of one split, if the draw leaves both sides enough rows. With gaps, every value may go left."""
        cells, ranks = column([sample.row for sample in samples], j), self.ranks[j]
        values, has_gaps = numbers(cells), None in cells
        if len(set(cells)) == 1:
            return []
        least, greatest = ranks[min(values)], ranks[max(values)]
        last_left = least + generator.below(greatest - least + has_gaps)
        gaps_left = has_gaps and last_left < greatest and generator.below(2) == 1
        low = max(value for value in values if ranks[value] <= last_left)
        sides = zip(samples, cells, strict=True)
        left = [sample for sample, cell in sides if (gaps_left if cell is None else float(cell) <= low)]
        if min(len(left), len(samples) - len(left)) < self.setting.min_samples_leaf:
            return []
        between = (low, min(value for value in values if value > low)) if last_left < greatest else None
        gain = self.objective.gain(self.objective.totals(left), self.objective.totals(samples))
        return [Split(gain, weight_of(left), gaps_left, between)]

    def charge(self, samples: Sequence[Sample], j: int) -> Fraction:
        """The share of its gain that a split into one group a category would owe to chance."""
        groups, total = group(samples, j).values(), weight_of(samples)
        if len(groups) <= 2:
            return Fraction(0)
        whole, within = self.impurities(samples, groups)
        variance = whole if self.criterion != "entropy" else (len(tally(samples)) - 1) * math.log2(math.e) / 2
        # Kish's formula, in which copies are one row.
        rows = 1 / math.fsum((sample.weight / total) ** 2 / (sample.observations or 1) for sample in samples)
        unexplained = (float(within / whole) * rows + PULL_ROWS) / (max(rows - len(groups), 0) + PULL_ROWS)
        further = len(groups) - 2
        classes = 1 / float(1 - whole) if self.criterion == "gini" else len(tally(samples))
        dimensions = 1 if self.criterion == "squared_error" else max(classes - 1, 1)
        counted = further + min(MARGIN * further, MOST_MARGIN_ROOTS * math.sqrt(further)) / math.sqrt(dimensions)
        by_chance = Fraction(variance) * Fraction(counted * min(unexplained, 1) / rows)
        return by_chance / (whole - within) if whole > within else Fraction(1)

    def impurities(self, samples: Sequence[Sample], groups: Iterable[Sequence[Sample]]) -> tuple[Fraction, Fraction]:
        """The node's, and the weighted mean of its groups', in any one unit. Entropy is in bits."""
        if isinstance(self.objective, SquaredError):
            return self.objective.error(samples), sum(map(self.objective.error, groups), Fraction(0))

        def weighted(own: Sequence[Sample]) -> Fraction:
            return Fraction(impurity(tally(own).values(), self.criterion)) * weight_of(own) / weight_of(samples)

        return weighted(samples), sum(map(weighted, groups), Fraction(0))
