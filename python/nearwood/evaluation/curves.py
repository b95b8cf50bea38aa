"""How scores rank one class against the rest: ROC and precision-recall curves, and each row's part in the AUC."""

import math
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from nearwood._input.groups import ranks_of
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
    """Rows of a class and of the rest. `ranks` number the distinct scores, from the lowest."""

    is_member: NDArray[np.bool_]
    ranks: NDArray[np.intp]
    weights: Floats

    @classmethod
    def by(cls, scores: NDArray[Any], is_member: NDArray[np.bool_], weights: Floats | None) -> Self:
        return cls(
            is_member, ranks_of(scores), np.ones(len(scores)) if weights is None else _in_range(weights, is_member)
        )

    def part(self, rows: NDArray[np.intp]) -> Self:
        return self.by(self.ranks[rows], self.is_member[rows], self.weights[rows])

    @property
    def has_both_sides(self) -> bool:
        return bool(self.is_member.any() and not self.is_member.all())

    def roc(self) -> Curve:
        found, false_alarms = self._down_to_each_rank()
        turns = (np.diff(found, 2) != 0) | (np.diff(false_alarms, 2) != 0)
        x, y = (np.append(0, _ends_and(turns, totals) / totals[-1]) for totals in (false_alarms, found))
        return Curve(x, y, float((np.diff(x) * (y[1:] + y[:-1])).sum() / 2))

    def precision_recall(self) -> Curve:
        found, false_alarms = self._down_to_each_rank()
        # Of the points with one recall, the first and the last draw the line.
        found, false_alarms = (_ends_and(found[2:] > found[:-2], totals)[::-1] for totals in (found, false_alarms))
        x, y = np.append(found / found[0], 0), np.append(found / (found + false_alarms), 1)
        return Curve(x, y, float(-np.diff(x) @ y[:-1]))

    def _by_rank(self) -> tuple[Floats, Floats]:
        """Return the weights of the members and of the others."""
        members, others = (np.bincount(self.ranks, self.weights * side) for side in (self.is_member, ~self.is_member))
        return members.astype(np.float64, copy=False), others.astype(np.float64, copy=False)

    def _down_to_each_rank(self) -> tuple[Floats, Floats]:
        """Return their running totals from the highest rank. A rank whose weight has underflowed is no point."""
        members, others = self._by_rank()
        has_weight = members + others > 0
        return members[has_weight][::-1].cumsum(), others[has_weight][::-1].cumsum()

    def auc(self) -> float:
        return float(np.average(self.auc_by_row(), weights=self.weights)) if self.has_both_sides else math.nan

    def auc_by_row(self) -> Floats:
        """Return values whose mean is the AUC, and whose spread gives DeLong's variance of it.

        A row's placement is the share of the other side that it is ranked rightly against, with ties as halves.
        """
        is_member, ranks, weights = self
        members, others = self._by_rank()
        others_below = (others.cumsum() - others / 2) / others.sum()
        members_above = 1 - (members.cumsum() - members / 2) / members.sum()
        auc = members @ others_below / members.sum()
        placements = np.where(is_member, others_below[ranks], members_above[ranks])
        side_shares = np.where(is_member, members.sum(), others.sum()) / weights.sum()
        return np.asarray(auc + (placements - auc) / side_shares)


def ranked(outcomes: Outcomes, at: int) -> Ranked:
    """Rank the rows by their score for one class."""
    assert outcomes.scores is not None
    scores = _order(outcomes.scores, at) if outcomes.has_probabilities else outcomes.scores[:, at]
    found = Ranked.by(scores, outcomes.actual == at, outcomes.weights)
    # A constant model's answer differs a little by fold, which is no ranking of the rows.
    is_constant = np.array_equal(found.ranks, ranks_of(_order(outcomes.base_rates, at))[outcomes.folds])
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


def aucs_by_fold(whole: Ranked, outcomes: Outcomes) -> list[float]:
    folds = np.split(np.arange(len(outcomes.folds)), np.flatnonzero(np.diff(outcomes.folds)) + 1)
    return [whole.part(rows).auc() for rows in folds]


def mean_by_fold(by_class: list[list[float]]) -> list[float]:
    """Return each fold's AUC over the classes that it can rank, or NaN if there are none."""
    if not by_class:
        return []
    return np.ma.masked_invalid(by_class).mean(axis=0).filled(math.nan).tolist()  # type: ignore[no-any-return]


def _ends_and(is_kept: NDArray[np.bool_], values: Floats) -> Floats:
    """Return the first and the last value, and those between them that are kept."""
    return values if len(values) <= 2 else values[np.concatenate([[True], is_kept, [True]])]


def _in_range(weights: Floats, is_member: NDArray[np.bool_]) -> Floats:
    fractions, heaviest = np.empty(len(weights)), scaled(weights).exponent
    for side in filter(np.any, [is_member, ~is_member]):
        own = scaled(weights[side])
        fractions[side] = np.ldexp(own.fractions, max(own.exponent - heaviest, _LIGHTEST_SIDE))
    return fractions


def _order(scores: Floats, at: int) -> NDArray[Any]:
    """Return what sorts rows by a class's probability. Of two, the smaller has the digits to break a tie."""
    own = scores[:, at]
    if scores.shape[1] != 2:
        return own
    return ranks_of(own) * len(own) + ranks_of(np.where(own > 0.5, -scores[:, 1 - at], 0))
