"""How far an accuracy, or a gap between two, may be off: 95% bounds."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import stats

from nearwood.evaluation.outcomes import Outcomes

_QUANTILE = 0.975


class Gap(NamedTuple):
    """How far a model's accuracy lies below the best, give or take `margin`."""

    difference: float
    margin: float

    @property
    def within_noise(self) -> bool:
        return self.difference <= self.margin


def accuracy_interval(outcomes: Outcomes) -> tuple[float, float]:
    """Return Wilson's interval, for as many independent rows as the tested ones are worth."""
    accuracy = float(np.average(outcomes.hits, weights=outcomes.weights))
    shares = np.bincount(outcomes.units, _shares(outcomes))
    # Units whose rows are all right or all wrong are worth the least; rows that vary within a unit add to that.
    rows = 1 / float(shares @ shares)
    variance = _variance(outcomes.hits, outcomes)
    if 0 < accuracy < 1 and 0 < variance < math.inf and np.bincount(outcomes.units).max() > 1:
        rows = max(rows, min(outcomes.distinct_rows, accuracy * (1 - accuracy) / variance))
    z = float(stats.norm.ppf(_QUANTILE))
    centre, scale = accuracy + z * z / (2 * rows), 1 + z * z / rows
    spread = z * math.sqrt(accuracy * (1 - accuracy) / rows + (z / (2 * rows)) ** 2)
    return max(0.0, min(accuracy, (centre - spread) / scale)), min(1.0, max(accuracy, (centre + spread) / scale))


def gap(best: Outcomes, other: Outcomes, by_fold: NDArray[np.float64], test_to_train: float) -> Gap:
    """Pair two models by row and by fold, and take the wider margin: a few folds can agree by luck."""
    differences = best.hits - other.hits
    units = np.count_nonzero(np.bincount(best.units))
    margin = _margin(_variance(differences, best), int(units))
    if len(by_fold) > 1:
        # Nadeau and Bengio's correction: the folds share most of their training rows.
        variance = float(by_fold.var(ddof=1)) * (1 / len(by_fold) + test_to_train)
        margin = max(margin, _margin(variance, len(by_fold)))
    return Gap(max(0.0, float(np.average(differences, weights=best.weights))), margin)


def _margin(variance: float, samples: int) -> float:
    return float(stats.t.ppf(_QUANTILE, samples - 1)) * math.sqrt(variance) if samples > 1 else math.inf


def _shares(outcomes: Outcomes) -> NDArray[np.float64]:
    weights = np.ones(len(outcomes.actual)) if outcomes.weights is None else outcomes.weights
    return np.asarray(weights / weights.sum())


def _variance(values: NDArray[np.float64], outcomes: Outcomes) -> float:
    """Return the variance of the weighted mean, with only the units taken to be independent."""
    shares, units = _shares(outcomes), int(np.count_nonzero(np.bincount(outcomes.units)))
    residuals = np.bincount(outcomes.units, shares * (values - shares @ values))
    return float(residuals @ residuals) * units / (units - 1) if units > 1 else math.inf
