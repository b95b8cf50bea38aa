"""What scores say beyond the assigned label: ROC and precision-recall curves, and log loss."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn import metrics

from nearwood.evaluation.outcomes import Outcomes

Floats = NDArray[np.float64]


class Curve(NamedTuple):
    """For ROC, false and true positive rates. For precision-recall, recall, precision and average precision."""

    x: Floats
    y: Floats
    area: float


def roc(is_member: NDArray[np.bool_], scores: NDArray[Any], weights: Floats | None) -> Curve:
    x, y, _ = metrics.roc_curve(is_member, scores, sample_weight=weights)
    return Curve(x, y, float(metrics.auc(x, y)))


def precision_recall(is_member: NDArray[np.bool_], scores: NDArray[Any], weights: Floats | None) -> Curve:
    y, x, _ = metrics.precision_recall_curve(is_member, scores, sample_weight=weights, drop_intermediate=True)
    return Curve(x, y, float(metrics.average_precision_score(is_member, scores, sample_weight=weights)))


def curves_of(
    outcomes: Outcomes, trace: Callable[[NDArray[np.bool_], NDArray[Any], Floats | None], Curve]
) -> dict[Any, Curve]:
    """Trace each class against the rest, where there are rows of both. Of two classes, the second tells all."""
    if outcomes.scores is None:
        return {}
    curves = {}
    for at in [1] if len(outcomes.labels) == 2 else range(len(outcomes.labels)):
        is_member = outcomes.actual == at
        if is_member.any() and not is_member.all():
            # Only the order counts, and scikit-learn refuses infinite scores.
            ranks = np.unique(outcomes.scores[:, at], return_inverse=True)[1]
            curves[outcomes.labels[at]] = trace(is_member, ranks, outcomes.weights)
    return curves


def log_loss(outcomes: Outcomes) -> float | None:
    if outcomes.scores is None or not outcomes.has_probabilities:
        return None
    if len(outcomes.labels) == 1:
        return 0.0
    # Probabilities that were rounded, or computed in float32, miss 1 by enough to be warned about.
    shares = outcomes.scores / outcomes.scores.sum(axis=1, keepdims=True)
    labels = np.arange(len(outcomes.labels))
    return float(metrics.log_loss(outcomes.actual, shares, sample_weight=outcomes.weights, labels=labels))
