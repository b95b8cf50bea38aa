"""The two kinds of target, and how each is dealt into folds."""

import warnings
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import GroupKFold, KFold, StratifiedGroupKFold, StratifiedKFold

from nearwood._display import first_few
from nearwood._input.plain import plain_labels

Rows = NDArray[np.intp]


class Labels(NamedTuple):
    """`numbers` are positions in `classes`."""

    classes: NDArray[Any]
    numbers: NDArray[np.uint16]

    def take(self, rows: Rows) -> NDArray[Any]:
        return self.classes[self.numbers[rows]]

    def present(self, rows: Rows) -> list[Any]:
        return plain_labels(self.classes[np.unique(self.numbers[rows])])

    def deal(self, count: int, groups: Rows | None, random_state: Any) -> list[tuple[Rows, Rows]]:
        if (largest := np.bincount(self.numbers).max()) < count:
            raise ValueError(
                f"cv={count} needs a class of {count} rows, but the largest has {largest}: use fewer folds"
            )
        kind = StratifiedKFold if groups is None else StratifiedGroupKFold
        with warnings.catch_warnings():
            # The report has a note instead, which names the classes.
            warnings.filterwarnings("ignore", "The least populated class|The number of unique classes")
            return _shuffled(kind, count, self.numbers, groups, random_state)

    def notes(self, count: int) -> list[str]:
        sizes = zip(plain_labels(self.classes), np.bincount(self.numbers).tolist(), strict=True)
        rare = [f"{label!r} ({size})" for label, size in sizes if size < count]
        return [f"classes with fewer rows than the {count} folds have rough figures: {first_few(rare)}"] if rare else []


class Values(NamedTuple):
    numbers: NDArray[np.float64]

    def take(self, rows: Rows) -> NDArray[np.float64]:
        return self.numbers[rows]

    def deal(self, count: int, groups: Rows | None, random_state: Any) -> list[tuple[Rows, Rows]]:
        if len(self.numbers) < count:
            raise ValueError(f"cv={count} needs {count} rows, but there are {len(self.numbers)}: use fewer folds")
        return _shuffled(KFold if groups is None else GroupKFold, count, self.numbers, groups, random_state)

    def notes(self, count: int) -> list[str]:
        return []


def _shuffled(kind: Any, count: int, y: NDArray[Any], groups: Rows | None, seed: Any) -> list[tuple[Rows, Rows]]:
    if groups is not None and groups.max() + 1 < count:
        raise ValueError(f"cv={count} needs {count} groups, but there are {groups.max() + 1}: use fewer folds")
    return list(kind(count, shuffle=True, random_state=seed).split(y, y, groups))
