"""What tuning does with classes: the Brier score and the error rate, and mutual information."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from .content_order import Example
from .information import about_classes, column_information
from .leave_one_out import TOLERANCE, Loss, Neighborhood
from .tuning import Tuning
from .vote import vote

MOST_VDM_CLASSES = 32
WORST = {"brier": 2.0, "error": 1.0}


@dataclass(kw_only=True)
class ClassTuning(Tuning):
    """Targets are positions in `classes_`."""

    class_count: int

    def loss(self, neighborhood: Neighborhood, target: Any) -> Loss:
        """A tie for the lead is half an error."""
        voters, (k, weights), is_certain = neighborhood
        probabilities = vote(voters, k, weights, [0] * self.class_count)
        brier = math.fsum((p - (label == target)) ** 2 for label, p in enumerate(probabilities))
        rival = max((p for label, p in enumerate(probabilities) if label != target), default=0.0)
        is_tie = abs(probabilities[target] - rival) <= TOLERANCE
        terms = {"brier": brier, "error": 0.5 if is_tie else float(probabilities[target] < rival)}
        if not is_certain:
            return Loss(terms, WORST)
        # Only whole votes add up exactly, so any other tie may round either way.
        is_whole = weights == "uniform" and len(voters) == k and all(voter.weight % 1 == 0 for voter in voters)
        return Loss(terms, {"brier": 0.0, "error": 0.5 if is_tie and not is_whole else 0.0})

    def information(self, examples: Sequence[Example]) -> list[float]:
        return column_information(examples, self.schema.categories, about_classes)

    def tries_encoding(self) -> bool:
        return self.class_count <= MOST_VDM_CLASSES
