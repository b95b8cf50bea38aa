"""Orders of the rows that follow from their content alone, and the folds that are dealt from them."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any, NamedTuple

from .cells import Time
from .generator import Generator
from .schema import Cell, Row


class Example(NamedTuple):
    """A training row that weighs more than 0, as it was read, with gaps in the columns that are left out."""

    row: Row
    target: Any
    weight: float
    stratum: Any  # samples and folds keep each one's share: the class, or the same for all rows
    group: Any = None  # in tuning, the rows of a group tell nothing of each other


def cell_key(cell: Cell) -> tuple[int, float | str]:
    """Numbers, then times, then text, then gaps."""
    if cell is None:
        return 3, 0
    if isinstance(cell, Time):
        return 1, cell.seconds
    return (2, cell) if isinstance(cell, str) else (0, cell)


def content(example: Example) -> tuple[Any, ...]:
    return example.stratum, [*map(cell_key, example.row)], example.target, example.weight


def by_content(examples: Sequence[Example]) -> list[Example]:
    """By stratum, then cell by cell, then by target and by weight."""
    return sorted(examples, key=content)


def by_group_content(examples: Sequence[Example]) -> list[Example]:
    """One group after another, ordered by what their rows hold. Groups of one row each are as good as none."""
    members: dict[Any, list[Example]] = {}
    for example in by_content(examples):
        members.setdefault(example.group, []).append(example)
    if len(members) == len(examples):
        return [example._replace(group=None) for example in examples]
    return [example for group in sorted(members.values(), key=lambda own: [*map(content, own)]) for example in group]


def strata(examples: Sequence[Example]) -> list[list[Example]]:
    """The runs of examples with one stratum."""
    return [list(members) for _, members in groupby(examples, key=lambda example: example.stratum)]


def scrambled(examples: Sequence[Example]) -> list[Example]:
    """Each stratum after a Fisher-Yates shuffle. One generator, which starts at 0, serves them all in turn."""
    generator, shuffled = Generator(0), []
    for members in strata(examples):
        for last in reversed(range(1, len(members))):
            other = generator.below(last + 1)
            members[last], members[other] = members[other], members[last]
        shuffled += members
    return shuffled


def deal(positions: Sequence[int], folds: int) -> list[Sequence[int]]:
    """Like cards: one to each fold in turn."""
    return [positions[fold::folds] for fold in range(folds)]


def without(examples: Sequence[Example], positions: Sequence[int]) -> list[Example]:
    held_out = set(positions)
    return [example for i, example in enumerate(examples) if i not in held_out]
