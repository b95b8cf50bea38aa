"""Targets so far from the rest that they alone decide a tuning by squared error."""

import math

import numpy as np
from numpy.typing import NDArray

from nearwood._errors import row_title
from nearwood._records import Training
from nearwood._residuals import Floats, average, deviations, weighed_rows
from nearwood._warnings import warn

# At most one row in this many, at each end, can be wild. A smaller table says too little about its tails.
_ROWS_PER_WILD = 500
# How far outside the usual range a wild target lies, in widths of that range. An ordinary skewed tail ends sooner.
_WIDTHS_OUTSIDE = 10
# With more of the squared error than this, the wild rows outvote all the others.
_DECIDING_SHARE = 0.5


def warn_of_wild_targets(training: Training) -> None:
    """Warn, for a regressor that was tuned by held-out error, if a few targets decided the tuning."""
    rows, weights = weighed_rows(training.sample_weight, len(training.target))
    if len(rows) < _ROWS_PER_WILD:
        return
    values = np.asarray(training.target[rows], dtype=np.float64)
    with np.errstate(under="ignore"):
        is_wild = _is_wild(values)
        if not is_wild.any() or not _decides(is_wild, values, weights):
            return
    first, count = int(is_wild.argmax()), int(is_wild.sum())
    others = f" (the first of {count})" if count > 1 else ""
    warn(
        f"the target {values[first]:.15g} in {row_title(int(rows[first]))}{others} is so far from the rest that it "
        "misleads the tuning. Mend the cell if it is a mistake or marks a gap; if the target is heavy-tailed, fit its "
        "logarithm"
    )


def _is_wild(values: Floats) -> NDArray[np.bool_]:
    tail = math.ceil(len(values) / _ROWS_PER_WILD)
    ends = [tail, len(values) - 1 - tail]
    halves = values / 2  # The difference of two halves cannot overflow.
    low, high = np.partition(halves, ends)[ends]
    if low == high:
        return np.zeros(len(values), dtype=np.bool_)
    # A bound that overflows is infinite, and rightly has no value beyond it.
    with np.errstate(over="ignore"):
        reach = _WIDTHS_OUTSIDE * (high - low)
        return np.asarray((halves < low - reach) | (halves > high + reach))


def _decides(is_wild: NDArray[np.bool_], values: Floats, weights: Floats | None) -> bool:
    squares = deviations(values, weights).fractions ** 2
    return average(squares * is_wild, weights) > _DECIDING_SHARE * average(squares, weights)
