"""Training data, as the core takes it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nearwood._input import Table


class Training(NamedTuple):
    """`options` is JSON with the `categorical` columns, the `missing` mode and the `class_weight`."""

    table: Table
    classes: NDArray[np.uint16]
    class_count: int
    sample_weight: NDArray[np.float64] | None
    options: str
    n_jobs: int | None
