"""What tuning does with classes: the Brier score and the error rate, VDM, and mutual information."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from .content_order import Example
from .information import column_information, relative_weights
from .leave_one_out import TOLERANCE, Loss, Neighborhood
from .schema import Table
from .space import FitEncoding
from .tuning import Tuning
from .vdm import ValueDifference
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

    def column_weights(self, examples: Sequence[Example]) -> list[float]:
        return relative_weights(column_information(examples, self.schema.categories))

    def tries_encoding(self) -> bool:
        return self.class_count <= MOST_VDM_CLASSES

    def encoding(self, examples: Sequence[Example], held_out: Collection[int]) -> FitEncoding:
        kept = [i for i in range(len(examples)) if i not in held_out]
        labels, weights = [examples[i].target for i in kept], [examples[i].weight for i in kept]

        def fit(rows: Table, categorical: Collection[int]) -> ValueDifference:
            return ValueDifference([rows[i] for i in kept], categorical, labels, weights, self.class_count)

        return fit
