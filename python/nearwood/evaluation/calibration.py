"""Whether probabilities mean what they say."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nearwood._display import show_label, show_weight
from nearwood._residuals import Floats, average, scaled
from nearwood.evaluation.layout import Grid, figures_for, span
from nearwood.evaluation.listing import Listing
from nearwood.evaluation.outcomes import Outcomes
from nearwood.evaluation.uncertainty import Entries, share_interval

# Deciles are the custom, and two bins are the fewest that show a slope.
_FEWEST_BINS, _MOST_BINS = 2, 10
# With fewer rows of the rarer outcome, a bin's observed share is mostly noise.
_EVENTS_A_BIN = 5


@dataclass(frozen=True, eq=False, repr=False)
class Calibration(Listing):
    """Bins of probability, from low to high. Each array has an entry a bin.

    Attributes
    ----------
    positive : label or None
        The class of the probabilities. Without one, they are those of each row's most probable class.
    lowest, highest, predicted : ndarray
        The least, the greatest and the mean probability in the bin.
    observed : ndarray
        The share of the bin that came true.
    observed_interval : ndarray
        A row of two ends for each bin: the 95% interval of `observed`.
    support : ndarray
        The bin's rows, or the sum of their weights.
    """

    lowest: Floats
    highest: Floats
    predicted: Floats
    observed: Floats
    observed_interval: Floats
    support: Floats

    def _grid(self) -> Grid:
        aligned = figures_for(self.predicted.tolist())

        def show(value: float) -> str:
            return f"{value:.1e}" if value and not float(aligned(value)) else aligned(value)

        rows = [
            [
                " to ".join(dict.fromkeys([show(lowest), show(highest)])),
                show_weight(float(support)),
                show(predicted),
                show(observed),
                span(interval, show),
            ]
            for lowest, highest, predicted, observed, interval, support in zip(*self._arrays().values(), strict=True)
        ]
        subject = "each row's most probable class" if self.positive is None else show_label(self.positive)
        return Grid(f"Calibration of {subject}", ["probability", "rows", "predicted", "observed", "95% interval"], rows)


def calibration_of(outcomes: Outcomes) -> Calibration | None:
    """Bin the probabilities of the positive class, or without one those of each row's most probable class."""
    if outcomes.scores is None or not outcomes.has_probabilities:
        return None
    named = outcomes.scores.argmax(axis=1) if outcomes.positive is None else outcomes.positive
    probabilities = outcomes.scores[np.arange(len(outcomes.actual)), named]
    came_true = np.asarray(outcomes.actual == named, dtype=np.float64)
    weights = np.ones(len(came_true)) if outcomes.weights is None else outcomes.weights
    bins = _bins(probabilities, came_true, scaled(weights).fractions)

    def one_bin(inside: NDArray[np.bool_]) -> tuple[Any, ...]:
        own, entries = probabilities[inside], Entries(weights[inside], outcomes.units[inside])
        return (
            own.min(),
            own.max(),
            average(own, entries.weights),
            average(came_true[inside], entries.weights),
            share_interval(came_true[inside], entries, min(len(own), outcomes.distinct_rows)),
            weights[inside].sum(),
        )

    arrays = map(np.array, zip(*(one_bin(bins == at) for at in np.unique(bins)), strict=True))
    return Calibration(outcomes.positive_label, *arrays)


def _bins(probabilities: Floats, came_true: Floats, weights: Floats) -> NDArray[np.intp]:
    """Number each row's bin. Equal probabilities share one, and where there are few, each has its own.

    Bins of equal width would put all of a rare event's probabilities in the first. Bins of equal weight would
    spend most on rows where nothing happens. So a bin holds an equal part of the rows and the expected events together.
    """
    values, ranks = np.unique(probabilities, return_inverse=True)
    if len(values) <= _MOST_BINS:
        return ranks
    events = int(min(came_true.sum(), len(came_true) - came_true.sum()))
    count = min(max(events // _EVENTS_A_BIN, _FEWEST_BINS), _MOST_BINS)
    rows = np.bincount(ranks, weights) / weights.sum()
    expected = rows * (values if rows @ values <= 0.5 else 1 - values)
    parts = (rows + expected / (expected.sum() or 1)) / 2
    middles = parts.cumsum() - parts / 2
    return np.asarray(np.minimum((middles * count).astype(np.intp), count - 1)[ranks])
