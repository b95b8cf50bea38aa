"""What a reader of a classifier's report should know about its outcomes."""

import math
from typing import TYPE_CHECKING

import numpy as np

from nearwood._display import first_few
from nearwood.evaluation import curves
from nearwood.evaluation.layout import figure
from nearwood.evaluation.outcomes import Outcomes

if TYPE_CHECKING:
    from nearwood.evaluation.report import Report

# Stratified folds stay within this, unless they test only a few rows of the class each.
_TOLERATED_POOLING_BIAS = 0.05


def notes_on(outcomes: Outcomes) -> list[str]:
    return [*_untrained(outcomes), *_never_predicted(outcomes), *_pooling_bias(outcomes)]


def notes_on_scores(report: "Report", outcomes: Outcomes) -> list[str]:
    """Say where the probabilities, or the costs that rest on them, do no better than a constant."""
    faults = []
    # One of the two alone may be worse by chance, where events are few.
    losses = [(report.brier, report.baseline_brier), (report.log_loss, report.baseline_log_loss)]
    if all((own or 0) > (baseline or 0) for own, baseline in losses) and curves.outranks(outcomes):
        faults.append(
            "the model ranks the rows, but its probabilities are worse than the base rates. Class weights, resampling "
            "and overfitting do that, and the votes of centroids and medoids are no frequencies"
        )
    cost, constant = report.cost, report.baseline_cost
    if cost is not None and constant is not None and (cost > constant or math.isclose(cost, constant)):
        faults.append(
            f"the decision costs no less than always answering {report.cheapest_label!r}. "
            "Deciding by costs needs probabilities that are true, and that differ enough"
        )
    if faults:
        first = "name a positive class, and " if report.positive is None else ""
        faults[-1] += (
            f". A threshold needs only the ranking: {first}take one from report.thresholds(costs), "
            "for with_decision(threshold=..., positive=report.positive)"
        )
    return faults


def _untrained(outcomes: Outcomes) -> list[str]:
    if not (untrained := [outcomes.labels[at] for at in sorted(outcomes.untrained)]):
        return []
    rest = f" and {len(untrained) - 10} more" if len(untrained) > 10 else ""
    return [f"rows of {untrained[:10]}{rest} count as errors wherever training had none of their class"]


def _never_predicted(outcomes: Outcomes) -> list[str]:
    # A class that training lacked has its own note, and no decision would help it.
    missed = np.setdiff1d(outcomes.actual, outcomes.assigned).tolist()
    if not (labels := [outcomes.labels[at] for at in missed if at not in outcomes.untrained]):
        return []
    return [
        (
            f"{first_few(labels, show=repr)} {'is' if len(labels) == 1 else 'are'} never predicted. "
            f"To predict a class from a lower probability, see with_decision(threshold=..., positive={labels[0]!r})"
        )
    ]


def _pooling_bias(outcomes: Outcomes) -> list[str]:
    """The more of a class a fold tests, the less of it the fold trains on, and so the lower it scores all its rows."""
    # Where a fold lacks a whole class, that has its own note.
    if outcomes.untrained or not (central := curves.central_classes(outcomes)):
        return []
    pooled = float(np.mean([curves.ranked_by_base_rate(outcomes, at).auc() for at in central]))
    if abs(pooled - 0.5) <= _TOLERATED_POOLING_BIAS:
        return []
    return [
        (
            "the folds differ in their class shares, which can bias the AUC and average precision of their pooled "
            f"rows: the folds' base rates alone would have an AUC of {figure(pooled)}. A fold's own is unbiased"
        )
    ]
