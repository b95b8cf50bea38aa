"""What answers cost. A pair of classes that the table does not give costs 1, or 0 if the answer is right."""

import numpy as np
from numpy.typing import NDArray

from nearwood._records import Costs
from nearwood._residuals import Floats


def costs_of(actual: NDArray[np.intp], assigned: NDArray[np.intp], costs: Costs) -> Floats:
    given = {(own, answer): cost for own, answer, cost in costs.entries}
    size = int(assigned.max()) + 1
    cells, numbers = np.unique(actual * size + assigned, return_inverse=True)
    pairs = (divmod(cell, size) for cell in cells.tolist())
    return np.array([given.get(pair, pair[0] != pair[1]) for pair in pairs], dtype=np.float64)[numbers]


def constant_costs(shares: Floats, costs: Costs) -> Floats:
    """Return the mean cost of always answering each class, given the classes' shares of the rows."""
    means = 1 - shares
    for actual, assigned, cost in costs.entries:
        means[assigned] += shares[actual] * (cost - (actual != assigned))
    return means
