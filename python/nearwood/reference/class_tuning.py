"""What tuning does with classes: the Brier scores and the error rate, the smoothing, and mutual information."""

import math
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from .content_order import Example
from .information import about_classes, column_information
from .leave_one_out import SINGLE_PRECISION, TOLERANCE, Loss, LossOf, Neighborhood, Score, is_clearly_better
from .sampling import TuningSample
from .tuning import Trial, Tuning
from .vote import blend, class_priors, vote

MOST_VDM_CLASSES = 32
FEWEST_BALANCED_ROWS = 30
"""Balancing lifts no class more than one of this many rows."""

PLAIN_SMOOTHING = 1.0
SMOOTHINGS = [2.0**exponent for exponent in range(-8, 11)]


def brier(votes: Sequence[float], target: int) -> float:
    total = math.fsum(votes)
    return math.fsum((own / total - (label == target)) ** 2 for label, own in enumerate(votes))


def class_loss(balance: Sequence[float], neighborhood: Neighborhood, target: int) -> Loss:
    """A tie for the lead is half an error. `balance` has the factor that evens out each class's weight."""
    voters, (k, weights), is_certain = neighborhood
    shares = vote(voters, k, weights, [0] * len(balance))
    rival = max((share for label, share in enumerate(shares) if label != target), default=0.0)
    is_tie = abs(shares[target] - rival) <= TOLERANCE
    terms = {
        "brier": brier(shares, target),
        "balanced_brier": balance[target] * brier([*map(math.prod, zip(shares, balance, strict=True))], target),
        "error": 0.5 if is_tie else float(shares[target] < rival),
    }
    if not is_certain:
        return Loss(terms, {"brier": 2.0, "balanced_brier": 2 * balance[target], "error": 1.0})
    # Only whole votes add up exactly, so any other tie may round either way.
    is_whole = weights == "uniform" and len(voters) == k and all(voter.weight % 1 == 0 for voter in voters)
    doubts = {"brier": 0.0, "balanced_brier": 0.0, "error": 0.5 if is_tie and not is_whole else 0.0}
    return Loss(terms, doubts, shares[target])


def log_loss(right_share: float | None, prior: float, k: int, smoothing: float) -> Loss:
    """Where rounding decides the right class's share, it may be any from 0 to 1."""

    def given(share: float) -> float:
        return -math.log(max(blend(share, prior, k, smoothing), sys.float_info.min))

    loss = given(right_share or 0.0)
    return Loss({"loss": loss}, {"loss": loss - given(1.0) if right_share is None else loss * SINGLE_PRECISION})


@dataclass(kw_only=True)
class ClassTuning(Tuning):
    """Targets are positions in `classes_`."""

    class_count: int
    smoothing: float | str

    def priors(self, sample: TuningSample) -> list[float]:
        return class_priors([e.target for e in sample.examples], [e.weight for e in sample.examples], self.class_count)

    def loss_on(self, sample: TuningSample) -> LossOf:
        priors = self.priors(sample)
        factors = [1 / max(prior, FEWEST_BALANCED_ROWS / len(sample.examples)) for prior in priors]
        total = math.fsum(prior * factor for prior, factor in zip(priors, factors, strict=True))
        return partial(class_loss, [factor / total for factor in factors])

    def is_smoothing_free(self) -> bool:
        return self.smoothing == "auto"

    def smoothings(self, chosen: Trial | None) -> set[float | None]:
        if chosen is None or not self.is_smoothing_free():
            return {PLAIN_SMOOTHING if self.is_smoothing_free() else float(self.smoothing)}
        sample, (losses, shares), k = self.samples[chosen.stage], self.known_scores[chosen], chosen.setting.n_neighbors
        priors = self.priors(sample)
        rows = [
            (loss.right_share, priors[sample.examples[i].target]) for i, loss in zip(sample.shares, losses, strict=True)
        ]
        scores = {own: Score([log_loss(*row, k, own) for row in rows], shares) for own in SMOOTHINGS}
        means = {own: score.mean() for own, score in scores.items() if own >= k * SMOOTHINGS[0]}
        least = min(mean.total + mean.doubt for mean in means.values()) + SINGLE_PRECISION
        return {
            best if is_better else PLAIN_SMOOTHING
            for best, mean in means.items()
            if mean.total - mean.doubt <= least
            for is_better in is_clearly_better(scores[best], scores[PLAIN_SMOOTHING])
        }

    def information(self, examples: Sequence[Example]) -> list[float]:
        return column_information(examples, self.schema.categories, about_classes)

    def tries_encoding(self) -> bool:
        return self.class_count <= MOST_VDM_CLASSES
