"""What each threshold on the positive class's probability would do to the tested rows."""

import math
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from nearwood._records import Costs
from nearwood._residuals import Floats, scaled
from nearwood.evaluation.costs import costs_of
from nearwood.evaluation.outcomes import Outcomes

# So many digits tell all doubles apart.
_ALL_DIGITS = 17


class Thresholds(NamedTuple):
    """The figures of predicting the positive class from each threshold on. Each array has an entry a threshold.

    Attributes
    ----------
    threshold : ndarray
        The distinct probabilities of the tested rows, rising, and then 1.
    flagged : ndarray
        The share of the rows that are predicted positive.
    precision, recall : ndarray
        Of the positive class. A share of nothing is NaN.
    cost : ndarray
        The mean cost of a row.
    """

    threshold: Floats
    flagged: Floats
    precision: Floats
    recall: Floats
    cost: Floats

    @property
    def cheapest(self) -> float:
        """A threshold of the least cost, ready for `with_decision`. Of equally cheap ones, it flags the fewest rows.

        It is a round number about midway between two tested probabilities, so that printing it moves no row.
        """
        at = len(self.cost) - 1 - int(self.cost[::-1].argmin())
        if at == 0 or not self.flagged[at]:
            return float(at > 0)
        below, above = self.threshold[at - 1 : at + 1].tolist()
        rounded = (float(f"{(below + above) / 2:.{digits}g}") for digits in range(1, _ALL_DIGITS + 1))
        return next((middle for middle in rounded if below < middle < above), float(above))


class Candidates(NamedTuple):
    """Each tested row's probability of the `positive` class, and the class that it gets if that is too low."""

    positive: int
    probabilities: Floats
    otherwise: NDArray[np.intp]
    actual: NDArray[np.intp]
    weights: Floats

    @classmethod
    def of(cls, outcomes: Outcomes) -> Self | None:
        scores, positive = outcomes.scores, outcomes.positive
        if scores is None or not outcomes.has_probabilities or positive is None or len(outcomes.labels) < 2:
            return None
        others = np.delete(scores, positive, axis=1).argmax(axis=1)
        weights = np.ones(len(scores)) if outcomes.weights is None else scaled(outcomes.weights).fractions
        return cls(positive, scores[:, positive].copy(), others + (others >= positive), outcomes.actual, weights)

    def thresholds(self, costs: Costs) -> Thresholds:
        thresholds = np.union1d(self.probabilities, [1.0])
        ranks = thresholds.searchsorted(self.probabilities)

        def sum_at(values: Floats | NDArray[np.bool_] | float) -> Floats:
            return np.asarray(np.bincount(ranks, self.weights * values, len(thresholds)))

        def sum_from(values: Floats | NDArray[np.bool_] | float) -> Floats:
            return sum_at(values)[::-1].cumsum()[::-1]

        flagged, found = sum_from(1.0), sum_from(self.actual == self.positive)
        of_flagged = sum_from(costs_of(self.actual, np.full_like(self.actual, self.positive), costs))
        of_others = np.append(0, sum_at(costs_of(self.actual, self.otherwise, costs)).cumsum()[:-1])
        return Thresholds(
            thresholds,
            flagged / flagged[0],
            found / np.where(flagged, flagged, math.nan),
            found / (found[0] or math.nan),
            (of_flagged + of_others) / flagged[0],
        )
