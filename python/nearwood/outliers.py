"""Finding the rows that are unlike the others."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from nearwood import _core
from nearwood._input.containers import read_table
from nearwood._options.checks import integer, jobs
from nearwood.estimators._training import reading


def outlier_scores(
    X: Any,
    k: int = 5,
    *,
    categorical_features: Any = None,
    ignore_features: Any = "auto",
    missing_values: Any = None,
    n_jobs: int | None = None,
) -> NDArray[np.float64]:
    """Return each row's Euclidean distance to its `k`-th nearest other row, on robustly scaled columns.

    Gaps take the column's median, and categories count as one-hot columns would.
    The options are as for `KNNClassifier`.
    """
    table, k = read_table(X), integer("k", k, 1)
    options = reading(table, categorical_features, ignore_features, "impute", missing_values)
    return _core.outlier_scores(table, k, options, jobs(n_jobs))
