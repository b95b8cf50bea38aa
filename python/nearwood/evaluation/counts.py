"""Counts of right and wrong answers: of each pair of classes, and of one class against the rest."""

import math
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from nearwood.evaluation.outcomes import Outcomes


class Counts(NamedTuple):
    """True and false positives and negatives: rows, or sums of weights. A share of nothing is NaN."""

    tp: float
    fp: float
    fn: float
    tn: float

    @property
    def support(self) -> float:
        return self.tp + self.fn

    @property
    def precision(self) -> float:
        return _share(self.tp, self.tp + self.fp)

    @property
    def recall(self) -> float:
        return _share(self.tp, self.support)

    @property
    def f1(self) -> float:
        return _share(2 * self.tp, 2 * self.tp + self.fp + self.fn)


class Confusion(NamedTuple):
    """The cells of the confusion matrix that are not 0, row by row. All of them would take classes² of memory."""

    size: int
    actual: NDArray[np.intp]
    assigned: NDArray[np.intp]
    amounts: NDArray[Any]

    @classmethod
    def of(cls, outcomes: Outcomes) -> Self:
        size = len(outcomes.labels)
        cells, numbers = np.unique(outcomes.actual * size + outcomes.assigned, return_inverse=True)
        return cls(size, cells // size, cells % size, np.bincount(numbers, outcomes.weights))

    def matrix(self) -> NDArray[Any]:
        matrix = np.zeros((self.size, self.size), dtype=self.amounts.dtype)
        matrix[self.actual, self.assigned] = self.amounts
        return matrix

    def counts(self) -> list[Counts]:
        """Return each class against the rest."""
        is_right, total = self.actual == self.assigned, self.amounts.sum().item()
        tp, fp, fn = (
            np.bincount(classes, self.amounts * chosen, self.size).astype(self.amounts.dtype)
            for classes, chosen in [(self.actual, is_right), (self.assigned, ~is_right), (self.actual, ~is_right)]
        )
        rest = total - tp - fp - fn
        # Sums of weights leave a rounding error where there are no rows at all.
        tn = np.where(rest > total * 1e-14, rest, 0)
        return list(map(Counts, tp.tolist(), fp.tolist(), fn.tolist(), tn.tolist()))


def _share(part: float, whole: float) -> float:
    return part / whole if whole else math.nan
