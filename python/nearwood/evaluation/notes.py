"""What a reader of a classifier's report should know about its outcomes."""

import numpy as np

from nearwood._display import first_few
from nearwood.evaluation import curves
from nearwood.evaluation.layout import figure
from nearwood.evaluation.outcomes import Outcomes

# Stratified folds stay within this, unless they test only a few rows of the class each.
_TOLERATED_POOLING_BIAS = 0.05


def notes_on(outcomes: Outcomes) -> list[str]:
    return [*_untrained(outcomes), *_never_predicted(outcomes), *_pooling_bias(outcomes)]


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
