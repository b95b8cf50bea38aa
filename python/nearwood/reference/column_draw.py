"""The splits that a forest's node may choose among: those of the columns that it draws."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import NamedTuple

from .forest_recipe import Setting
from .generator import Generator
from .schema import Schema, column, numbers
from .splits import Objective, Sample, Split, group, impurity, splits, tally, weight_of


class Offer(NamedTuple):
    """A drawn column's splits, or None where the library searches it by a heuristic, and what each must pay."""

    column: int
    splits: list[Split] | None
    charge: Fraction = Fraction(0)

    def best(self) -> Split | None:
        return max(self.splits or (), key=lambda split: split.gain, default=None)

    def net(self, split: Split) -> Fraction:
        return Fraction(split.gain) - self.charge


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
            yield Offer(j, found, self.charge(samples, j) if is_category else Fraction(0))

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
        """For each category beyond two, what a group of its own would gain by chance: the variance over the rows."""
        if self.criterion == "gini":
            mixed = float(impurity(tally(samples).values(), "gini"))
            variance = min(mixed, 1 - mixed)
        else:
            variance = math.log2(math.e) / 2 if self.criterion == "entropy" else 1.0
        total = weight_of(samples)
        # Kish's formula, in which copies are one row.
        per_row = math.fsum((sample.weight / total) ** 2 / (sample.observations or 1) for sample in samples)
        return Fraction(max(len(group(samples, j)) - 2, 0) * variance * per_row)
