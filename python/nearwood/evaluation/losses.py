"""What each tested row's probabilities cost under the proper scores."""

from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from nearwood._residuals import Floats, average
from nearwood.evaluation.outcomes import Outcomes

# scikit-learn's, so that a right class given probability 0 costs about 36.
_LEAST_PROBABILITY = np.finfo(np.float64).eps


class Forecasts(NamedTuple):
    """Entry `i` has the probabilities in row `rows[i]` of `table`, so entries can share their fold's base rates."""

    table: Floats
    rows: NDArray[np.intp]
    actual: NDArray[np.intp]

    @classmethod
    def of_model(cls, outcomes: Outcomes) -> Self:
        assert outcomes.scores is not None
        return cls(outcomes.scores, np.arange(len(outcomes.actual)), outcomes.actual)

    @classmethod
    def of_base_rates(cls, outcomes: Outcomes) -> Self:
        return cls(outcomes.base_rates, outcomes.folds, outcomes.actual)

    def brier(self) -> Floats:
        """Return the squared errors, summed over the classes."""
        right, squares = self.table[self.rows, self.actual], np.einsum("ij,ij->i", self.table, self.table)
        return np.asarray((1 - right) ** 2 + (squares[self.rows] - right**2))

    def log_loss(self) -> Floats:
        # Probabilities that were rounded, or computed in float32, miss a sum of 1.
        right = self.table[self.rows, self.actual] / self.table.sum(axis=1)[self.rows]
        return np.asarray(np.log(1 / np.maximum(right, _LEAST_PROBABILITY)))


def mean_losses(outcomes: Outcomes, loss: Callable[[Forecasts], Floats]) -> tuple[float | None, float | None]:
    """Return the model's mean loss, and that of the base rates."""
    if not outcomes.has_probabilities:
        return None, None
    model, base_rates = loss(Forecasts.of_model(outcomes)), loss(Forecasts.of_base_rates(outcomes))
    return average(model, outcomes.weights), average(base_rates, outcomes.weights)
