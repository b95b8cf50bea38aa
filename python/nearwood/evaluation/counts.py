"""One class against the rest."""

import math
from typing import NamedTuple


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


def _share(part: float, whole: float) -> float:
    return part / whole if whole else math.nan
