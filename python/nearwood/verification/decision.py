"""Checking the label of a classifier that has a decision."""

from collections.abc import Callable
from functools import partial
from typing import Any

from nearwood._decision import decision_of
from nearwood._records import Threshold
from nearwood.reference.decision import class_by_costs, class_by_threshold

Rule = Callable[[list[float]], int]
"""Gives the position of a class for a row's probabilities."""


def rule_of(classifier: Any, classes: list[Any]) -> Rule | None:
    """Return the reference's rule for the fitted decision. A classifier's parameter may be waiting for the next fit."""
    scorer = classifier.scorer() if hasattr(classifier, "scorer") else classifier
    if (decision := decision_of(classes, scorer.decision)) is None:
        return None
    if isinstance(decision, Threshold):
        return partial(class_by_threshold, positive=decision.positive, threshold=decision.threshold)
    return partial(class_by_costs, costs={(actual, assigned): cost for actual, assigned, cost in decision.entries})
