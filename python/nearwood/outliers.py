"""Finding the rows that are unlike the others."""

import json
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nearwood import _core
from nearwood._input.containers import read_table
from nearwood._options.checks import integer, jobs
from nearwood._options.metrics import preparation
from nearwood.estimators._training import Training, categorical_columns, warn_of_doubtful_ids


def outlier_scores(
    X: Any, k: int = 5, *, categorical_features: Any = None, n_jobs: int | None = None
) -> NDArray[np.float64]:
    """Return each row's Euclidean distance to its `k`-th nearest other row, on robustly scaled columns.

    Gaps take the column's median, and categories count as one-hot columns would.
    """
    table, k = read_table(X), integer("k", k, 1)
    options = json.dumps(
        {"categorical": categorical_columns(categorical_features, table), "missing": "impute", "class_weight": None}
    )
    request = {
        "n_neighbors": 1,
        "weighting": "uniform",
        "preparation": preparation("euclidean", None, "robust"),
        "informed": False,
        "algorithm": "auto",
        "free": {},
    }
    training = Training(table, np.zeros(table.rows, np.uint16), 1, None, options, jobs(n_jobs))
    model, _ = _core.fit_knn(training, json.dumps(request))
    warn_of_doubtful_ids(model.schema, table)
    return model.kneighbors(None, k, jobs(n_jobs))[0][:, -1].copy()
