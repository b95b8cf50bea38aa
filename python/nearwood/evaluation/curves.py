"""How scores rank one class against the rest: ROC and precision-recall curves, and each row's part in the AUC."""

import math
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from sklearn import metrics

from nearwood._residuals import Floats, average, scaled
from nearwood.evaluation.outcomes import Outcomes
from nearwood.evaluation.uncertainty import mean_margin

# A side that weighs less than this power of two of the other is raised to it, or it would vanish. No figure shows that.
_LIGHTEST_SIDE = -300


class Curve(NamedTuple):
    """For ROC, false and true positive rates. For precision-recall, recall, precision and average precision."""

    x: Floats
    y: Floats
    area: float


class Ranked(NamedTuple):
    """Rows of a class and of the rest. `ranks` number the distinct scores, since scikit-learn refuses infinite ones."""

    is_member: NDArray[np.bool_]
    ranks: NDArray[np.intp]
    weights: Floats

    @classmethod
    def by(cls, scores: NDArray[Any], is_member: NDArray[np.bool_], weights: Floats | None) -> Self:
        return cls(
            is_member, _ranks(scores), np.ones(len(scores)) if weights is None else _in_range(weights, is_member)
        )

    def part(self, rows: NDArray[np.intp]) -> Self:
        return self.by(self.ranks[rows], self.is_member[rows], self.weights[rows])

    @property
    def has_both_sides(self) -> bool:
        return bool(self.is_member.any() and not self.is_member.all())

    def roc(self) -> Curve:
        x, y, _ = metrics.roc_curve(self.is_member, self.ranks, sample_weight=self.weights)
        return Curve(x, y, float(metrics.auc(x, y)))

    def precision_recall(self) -> Curve:
        y, x, _ = metrics.precision_recall_curve(
            self.is_member, self.ranks, sample_weight=self.weights, drop_intermediate=True
        )
        return Curve(x, y, float(-np.diff(x) @ y[:-1]))

    def auc(self) -> float:
        return float(np.average(self.auc_by_row(), weights=self.weights)) if self.has_both_sides else math.nan

    def auc_by_row(self) -> Floats:
        """Return values whose mean is the AUC, and whose spread gives DeLong's variance of it.

        A row's placement is the share of the other side that it is ranked rightly against, with ties as halves.
        """
        is_member, ranks, weights = self
        members, others = (np.bincount(ranks, weights * side) for side in (is_member, ~is_member))
        others_below = (others.cumsum() - others / 2) / others.sum()
        members_above = 1 - (members.cumsum() - members / 2) / members.sum()
        auc = members @ others_below / members.sum()
        placements = np.where(is_member, others_below[ranks], members_above[ranks])
        side_shares = np.where(is_member, members.sum(), others.sum()) / weights.sum()
        return np.asarray(auc + (placements - auc) / side_shares)


def ranked(outcomes: Outcomes, at: int) -> Ranked:
    """Rank the rows by their score for one class."""
    assert outcomes.scores is not None
    found = Ranked.by(_order(outcomes.scores, at), outcomes.actual == at, outcomes.weights)
    # A constant model's answer differs a little by fold, which is no ranking of the rows.
    is_constant = np.array_equal(found.ranks, _ranks(_order(outcomes.base_rates, at))[outcomes.folds])
    return found._replace(ranks=np.zeros_like(found.ranks)) if is_constant else found


def ranked_by_base_rate(outcomes: Outcomes, at: int) -> Ranked:
    return Ranked.by(outcomes.base_rates[outcomes.folds, at], outcomes.actual == at, outcomes.weights)


def traced_classes(outcomes: Outcomes) -> list[int]:
    """Return the classes that have curves, the positive one first. That takes scores, and rows on both sides."""
    present = np.flatnonzero(outcomes.support).tolist()
    if outcomes.scores is None or len(present) < 2:
        return []
    return sorted(present, key=lambda at: at != outcomes.positive)


def central_classes(outcomes: Outcomes) -> list[int]:
    """Return the classes whose areas make the report's own: the positive one, or without one all."""
    return [at for at in traced_classes(outcomes) if outcomes.positive in (None, at)]


def auc_by_row(outcomes: Outcomes) -> Floats:
    central = central_classes(outcomes)
    return np.asarray(sum(ranked(outcomes, at).auc_by_row() for at in central) / len(central))


def outranks(outcomes: Outcomes, rival: Outcomes | None = None) -> bool:
    """Tell whether the AUC is clearly above a rival's on the same rows, or else above that of chance."""
    if not central_classes(outcomes):
        return False
    lead = auc_by_row(outcomes) - (auc_by_row(rival) if rival and central_classes(rival) else 0.5)
    return average(lead, outcomes.weights) > mean_margin(lead, outcomes)


def fold_aucs(outcomes: Outcomes) -> list[float]:
    """Return each fold's own AUC, over the central classes that it can rank, or NaN if there are none."""
    if not (central := central_classes(outcomes)):
        return []
    folds = np.split(np.arange(len(outcomes.folds)), np.flatnonzero(np.diff(outcomes.folds)) + 1)
    by_class = [[whole.part(rows).auc() for rows in folds] for whole in (ranked(outcomes, at) for at in central)]
    return np.ma.masked_invalid(by_class).mean(axis=0).filled(math.nan).tolist()  # type: ignore[no-any-return]


def _in_range(weights: Floats, is_member: NDArray[np.bool_]) -> Floats:
    fractions, heaviest = np.empty(len(weights)), scaled(weights).exponent
    for side in filter(np.any, [is_member, ~is_member]):
        own = scaled(weights[side])
        fractions[side] = np.ldexp(own.fractions, max(own.exponent - heaviest, _LIGHTEST_SIDE))
    return fractions


def _order(scores: Floats, at: int) -> NDArray[Any]:
    """Return what sorts rows by a class's score. Of two probabilities, the smaller has the digits to break a tie."""
    own = scores[:, at]
    if scores.shape[1] != 2:
        return own
    return _ranks(own) * len(own) + _ranks(np.where(own > 0.5, -scores[:, 1 - at], 0))


def _ranks(scores: NDArray[Any]) -> NDArray[np.intp]:
    return np.unique(scores, return_inverse=True)[1]
