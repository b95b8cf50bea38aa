"""The rows that tuning works on."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from itertools import groupby
from typing import NamedTuple

from .content_order import Example, by_content, by_group_content, deal, scrambled, strata

FEWEST_ROWS = 30
"""A smaller table is not tuned, and a stratum keeps this many rows in the large sample, if that has room."""

LEAST_COPIES_PERCENT = 5
PROBED_ROWS = 500
MOST_GRADES = 100
"""A column with no more values than this may be a count or a grade, whose values repeat by chance."""

MOST_CASES = 100
"""A table with no more different rows than this may list the cases of a rule, repeated on purpose."""

MOST_COPIES = 100
"""A row that stands there more often, and is more than one row in this many, has values that many share."""

FOLDS = 5
"""No fold holds out more than one row of the sample in this many."""


def has_measurement(distinct: Sequence[Example], categorical: Collection[int]) -> bool:
    """Whether most values of a numeric column differ, among different rows in content order."""
    probe = [example.row for example in distinct[:: math.ceil(len(distinct) / PROBED_ROWS)]]
    values = [len({row[j] for row in probe}) for j in range(len(probe[0])) if j not in categorical]
    return any(count > len(probe) / 2 and count > MOST_GRADES for count in values)


def repeat_by_chance(examples: Sequence[Example]) -> bool:
    """Whether more than a few of the repeats have cells that also occur with another target, or very often."""
    targets = defaultdict(list)
    for example in examples:
        targets[tuple(example.row)].append(example.target)
    repeats = by_chance = 0
    for own in targets.values():
        repeats += len(own) - len(set(own))
        if len(set(own)) > 1 or len(own) > max(MOST_COPIES, len(examples) // MOST_COPIES):
            by_chance += len(own) - len(set(own))
    return 100 * by_chance >= LEAST_COPIES_PERCENT * repeats


def without_copies(ordered: Sequence[Example], categorical: Collection[int]) -> Sequence[Example]:
    """Each row once if many repeat beside a measurement, not by chance; else the table once if it is all repeated."""
    runs = [list(copies) for _, copies in groupby(ordered, key=lambda example: (example.target, example.row))]
    distinct = [copies[0] for copies in runs]
    if 100 * (len(ordered) - len(distinct)) < LEAST_COPIES_PERCENT * len(ordered):
        return ordered
    if has_measurement(distinct, categorical) and not repeat_by_chance(ordered):
        return distinct
    return ordered[:: math.gcd(*map(len, runs))] if len(distinct) > MOST_CASES else ordered


def tuning_order(examples: Sequence[Example], categorical: Collection[int]) -> list[Example]:
    """The rows that samples are drawn from. Identical ones are in the order of their groups."""
    return scrambled(without_copies(by_content(by_group_content(examples)), categorical))


def stratified(examples: Sequence[Example], most: int, most_of_rare: int) -> dict[int, float]:
    """About `most` positions, evenly spaced within each stratum, with the weight that each then has."""
    n, groups = len(examples), strata(examples)
    fewest = min(most_of_rare, most // 4 // len(groups))  # a quarter of the sample, at most, goes to rare strata
    taken, start = {}, 0
    for size in map(len, groups):
        fair_share = (start + size) * min(most, n) // n - start * min(most, n) // n
        quota = max(fair_share, min(fewest, size))
        makes_up = size * most / (n * quota) if quota > fair_share else 1.0
        for part in range(quota):
            middle = start + (2 * part + 1) * size // (2 * quota)
            taken[middle] = examples[middle].weight * makes_up
        start += size
    return taken


class TuningSample(NamedTuple):
    examples: list[Example]
    shares: dict[int, float]  # the positions of the examples that are scored, with their shares of the score

    @property
    def has_groups(self) -> bool:
        return self.examples[0].group is not None

    def folds(self) -> list[Sequence[int]]:
        """The examples that are held out together from whatever learns from targets: scored ones, or whole groups."""
        if not self.has_groups:
            return deal(list(self.shares), max(2, math.ceil(FOLDS * len(self.shares) / len(self.examples))))
        sizes, fold_of = [0] * FOLDS, {}
        for group, rows in Counter(example.group for example in self.examples).items():
            fold_of[group] = sizes.index(min(sizes))
            sizes[fold_of[group]] += rows
        return [[i for i, e in enumerate(self.examples) if fold_of[e.group] == fold] for fold in range(FOLDS)]

    def fewest_voters(self) -> int:
        """How many rows may vote for a held-out one, at the least."""
        return len(self.examples) - (max(map(len, self.folds())) if self.has_groups else 1)


def draw(ordered: Sequence[Example], most_rows: int, most_scored: int, most_of_rare: int) -> TuningSample:
    taken = stratified(ordered, most_rows, most_of_rare)
    examples = [ordered[i]._replace(weight=weight) for i, weight in taken.items()]
    scored = stratified(examples, most_scored, most_scored)
    total = math.fsum(scored.values())
    return TuningSample(examples, {i: weight / total for i, weight in scored.items()})


def small_sample(ordered: Sequence[Example]) -> TuningSample:
    """For the options: a million cells, but from 1,000 to 4,000 rows."""
    return draw(ordered, min(max(1_000_000 // len(ordered[0].row), 1000), 4000), most_scored=2000, most_of_rare=4000)


def large_sample(ordered: Sequence[Example]) -> TuningSample:
    """For k, the vote and the final column weights: eight million cells, but from 4,000 to 50,000 rows."""
    rows = min(max(8_000_000 // len(ordered[0].row), 4000), 50_000)
    return draw(ordered, rows, most_scored=4000, most_of_rare=FEWEST_ROWS)
