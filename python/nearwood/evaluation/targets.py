"""The two kinds of target, and how each is dealt into folds."""

import warnings
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import GroupKFold, KFold, StratifiedGroupKFold, StratifiedKFold
from sklearn.utils import check_random_state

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
        with warnings.catch_warnings():
            # The report has a note instead, which names the classes.
            warnings.filterwarnings("ignore", "The least populated class|The number of unique classes")
            if groups is not None:
                return _stratified_groups(count, self.numbers, groups, random_state)
            return list(
                StratifiedKFold(count, shuffle=True, random_state=random_state).split(self.numbers, self.numbers)
            )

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
        kind = KFold if groups is None else GroupKFold
        return list(kind(count, shuffle=True, random_state=random_state).split(self.numbers, groups=groups))

    def notes(self, count: int) -> list[str]:
        return []


def _stratified_groups(count: int, y: NDArray[Any], groups: Rows, seed: Any) -> list[tuple[Rows, Rows]]:
    # scikit-learn 1.6 shuffles the groups' class counts but not the groups, so it is given them already shuffled.
    shuffled = check_random_state(seed).permutation(groups.max() + 1).argsort()[groups]
    folds = np.empty(len(y), dtype=np.intp)
    for at, (_, test) in enumerate(StratifiedGroupKFold(count).split(y, y, shuffled)):
        folds[test] = at
    # Its greedy search can leave a fold empty. That one takes a group from the fold that has the most.
    for empty in np.setdiff1d(np.arange(count), folds):
        fullest = np.bincount(folds[np.unique(groups, return_index=True)[1]]).argmax()
        folds[groups == np.bincount(groups[folds == fullest]).argmax()] = empty
    return [(np.flatnonzero(folds != at), np.flatnonzero(folds == at)) for at in range(count)]
