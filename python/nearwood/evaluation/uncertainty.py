"""How far a figure, or a gap between two, may be off: 95% bounds."""

import math
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray
from scipy import stats

from nearwood._residuals import average, scaled

_QUANTILE = 0.975
_NORMAL_QUANTILE = float(stats.norm.ppf(_QUANTILE))


class Sample(Protocol):
    """The tested entries. Those of one unit (a group, or a row tested again) are not independent."""

    @property
    def weights(self) -> NDArray[np.float64] | None: ...
    @property
    def units(self) -> NDArray[np.intp]: ...


class Entries(NamedTuple):
    """Some of a sample's entries."""

    weights: NDArray[np.float64] | None
    units: NDArray[np.intp]


class Gap(NamedTuple):
    """By how much a model's score is worse than the best, give or take `margin`."""

    difference: float
    margin: float

    @property
    def within_noise(self) -> bool:
        return self.difference <= self.margin


def share_interval(hits: NDArray[np.float64], sample: Sample, distinct_rows: int) -> tuple[float, float]:
    """Return Wilson's interval for the mean of `hits`, for as many independent rows as the tested ones are worth."""
    share = average(hits, sample.weights)
    shares = np.bincount(sample.units, _shares(sample))
    # Units whose rows are all right or all wrong are worth the least; rows that vary within a unit add to that.
    rows = 1 / float(shares @ shares)
    if 0 < share < 1 and np.bincount(sample.units).max() > 1 and 0 < (variance := _variance(hits, sample)) < math.inf:
        rows = max(rows, min(distinct_rows, share * (1 - share) / variance))
    z = _NORMAL_QUANTILE
    centre, scale = share + z * z / (2 * rows), 1 + z * z / rows
    spread = z * math.sqrt(share * (1 - share) / rows + (z / (2 * rows)) ** 2)
    return max(0.0, min(share, (centre - spread) / scale)), min(1.0, max(share, (centre + spread) / scale))


def ratio_factor(above: NDArray[np.float64], below: NDArray[np.float64], sample: Sample) -> float:
    """Return by what factor the ratio of two means may be off either way, or NaN where the sample cannot tell.

    This is a t interval for the ratio's logarithm, since errors are skewed and a mean of them is never below 0.
    """
    shares = _shares(sample)
    unit_shares = np.bincount(sample.units, shares)
    # Rounding must not make two equal units worth less than two.
    worth = round(1 / float(unit_shares @ unit_shares), 9)
    if worth < 2 or not shares @ below:
        return math.nan
    if not shares @ above:
        return 1.0
    return math.exp(_margin(_variance(above / (shares @ above) - below / (shares @ below), sample), worth))


def gap(excess: NDArray[np.float64], sample: Sample, by_fold: NDArray[np.float64], test_to_train: float) -> Gap:
    """Judge how much more a model loses than the best, by row and by fold.

    The wider margin counts, since a few folds can agree by luck.
    """
    margin = mean_margin(excess, sample)
    if len(by_fold) > 1:
        # Nadeau and Bengio's correction: the folds share most of their training rows.
        variance = float(by_fold.var(ddof=1)) * (1 / len(by_fold) + test_to_train)
        margin = max(margin, _margin(variance, len(by_fold)))
    return Gap(max(0.0, average(excess, sample.weights)), margin)


def mean_margin(values: NDArray[np.float64], sample: Sample) -> float:
    """Return how far the weighted mean of a value for each entry may be off."""
    return _margin(_variance(values, sample), int(np.count_nonzero(np.bincount(sample.units))))


def _margin(variance: float, samples: float) -> float:
    return float(stats.t.ppf(_QUANTILE, samples - 1)) * math.sqrt(variance) if samples > 1 else math.inf


def _shares(sample: Sample) -> NDArray[np.float64]:
    weights = np.ones(len(sample.units)) if sample.weights is None else scaled(sample.weights).fractions
    return np.asarray(weights / weights.sum())


def _variance(values: NDArray[np.float64], sample: Sample) -> float:
    """Return the variance of the weighted mean, with only the units taken to be independent."""
    shares, units = _shares(sample), int(np.count_nonzero(np.bincount(sample.units)))
    residuals = np.bincount(sample.units, shares * (values - shares @ values))
    return float(residuals @ residuals) * units / (units - 1) if units > 1 else math.inf
