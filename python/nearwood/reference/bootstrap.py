"""A forest's rows in content order, and how often a bootstrap draws each."""

import math
from collections import Counter
from collections.abc import Collection, Hashable, Mapping, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

from .content_order import Example, by_content, by_group_content
from .generator import Generator
from .observations import case_counts
from .sampling import without_copies
from .schema import Schema, Table

MOST_LISTED_CASES = 2**17
"""Weights that count cases become that many rows, in all up to this many, or as many as the table has."""

MOST_DRAWS = 255
"""A row's draws are counted in a byte."""


class ForestTable(NamedTuple):
    """The training rows. A regressor has no `classes`, and `weights` include the `class_weights`."""

    schema: Schema
    rows: Table
    targets: Sequence[Any]
    classes: Sequence[Any] = ()
    weights: Sequence[float] | None = None
    class_weights: Mapping[Any, float] | None = None
    groups: Sequence[Hashable] | None = None

    def examples(self) -> list[Example]:
        """The stratum of each is the position of its class."""
        rows, positions = self.schema.read(self.rows, allow_gaps=True), {c: at for at, c in enumerate(self.classes)}
        given = zip(
            rows, self.targets, self.weights or [1.0] * len(rows), self.groups or [None] * len(rows), strict=True
        )
        return [Example(row, y, weight, positions.get(y, 0), group) for row, y, weight, group in given if weight > 0]


class Case(NamedTuple):
    """A row as the trees get it. A bootstrap draws units, and with each all of its cases."""

    example: Example
    unit: int
    observations: float = 1.0


def cases_of(table: ForestTable) -> list[Case]:
    grouped = by_group_content(table.examples())
    if grouped[0].group is None:
        grouped = [example._replace(group=at) for at, example in enumerate(by_content(grouped))]
    ordered = by_content(grouped)
    counts = case_counts(ordered, table.class_weights) if table.classes else None
    cases = listed(ordered, counts) if counts else with_copies_together(ordered, table.schema.categories)
    numbers = {group: at for at, group in enumerate(dict.fromkeys(example.group for example in grouped))}
    if table.groups is None or len(numbers) == len(grouped):
        return cases
    return [case._replace(unit=numbers[case.example.group]) for case in cases]


def listed(ordered: Sequence[Example], counts: Sequence[float]) -> list[Case]:
    """Each row as often as it counts, or in proportion to that."""
    share = min(max(MOST_LISTED_CASES, len(ordered)) / sum(counts), 1)
    rows = []
    for example, count in zip(ordered, counts, strict=True):
        times = math.ceil(count * share)
        rows += [example._replace(weight=example.weight / times)] * times
    return [Case(example, unit) for unit, example in enumerate(rows)]


def with_copies_together(ordered: Sequence[Example], categorical: Collection[int]) -> list[Case]:
    """A row and its copies are one unit, and one observation."""
    originals = set(map(id, without_copies(ordered, categorical)))
    units = [count - 1 for count in accumulate(int(id(example) in originals) for example in ordered)]
    sizes = Counter(units)
    return [Case(example, unit, 1 / sizes[unit]) for example, unit in zip(ordered, units, strict=True)]


def unit_count(cases: Sequence[Case]) -> int:
    return 1 + max(case.unit for case in cases)


def draws(cases: Sequence[Case], count: int, generator: Generator) -> list[int]:
    """How often each case comes up in `count` draws of a unit, with replacement."""
    units = unit_count(cases)
    drawn = Counter(generator.below(units) for _ in range(count))
    return [min(drawn[case.unit], MOST_DRAWS) for case in cases]
