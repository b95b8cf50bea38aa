"""Fill the gaps of an array from each row's five nearest, unscaled, as scikit-learn's imputer does."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import datasets
from ..datasets import Data, Sources
from ..workload import NEARWOOD, SCIKIT_LEARN, THREADS, Judge, Run, Workload

ROWS, COLUMNS, K = 20_000, 20, 5
JUDGED_ROWS = 100
# In a column that is nearly empty, one row in this many has a value.
SPARSE_STEP = 100


def nearwood(data: Data) -> Run:
    from nearwood import KNNImputer

    return partial(KNNImputer(K, scale=None, n_jobs=THREADS).fit_transform, data["table"])


def scikit_learn(data: Data) -> Run:
    from sklearn.impute import KNNImputer

    return partial(KNNImputer(n_neighbors=K).fit_transform, data["table"])


def _completed(row: NDArray[np.float64], table: NDArray[np.float64]) -> NDArray[np.float64]:
    squares = (table - row) ** 2
    shared = (~np.isnan(squares)).sum(axis=1)
    order = np.argsort(np.where(shared > 0, np.nansum(squares, axis=1) / np.maximum(shared, 1), np.inf))
    completed = row.copy()
    for column in np.flatnonzero(np.isnan(row)):
        cells = table[order, column]
        completed[column] = cells[~np.isnan(cells)][:K].mean()
    return completed


def _judge(data: Data) -> Judge:
    """The share of rows with gaps whose values are right."""
    table = data["table"]
    rows = np.flatnonzero(np.isnan(table).any(axis=1))[:JUDGED_ROWS]
    expected = np.array([_completed(table[row], table) for row in rows])

    def share(filled: Any) -> float:
        return float(np.isclose(filled[rows], expected).all(axis=1).mean())

    return share


def _load(_: Sources, share: float, has_sparse_column: bool) -> Data:
    table = datasets.with_gaps(datasets.blobs(ROWS, COLUMNS, np.float64), share)
    if has_sparse_column:
        table[np.arange(ROWS) % SPARSE_STEP > 0, 0] = np.nan
    return {"table": table}


def _workload(name: str, share: float, *, has_sparse_column: bool = False, target: float = 1) -> Workload:
    sparse = " and a column nearly empty" if has_sparse_column else ""
    return Workload(
        name=f"impute-{name}",
        title=f"KNNImputer, fit and transform, blobs {ROWS // 1000}k x {COLUMNS} with {share:.0%} gaps{sparse}",
        load=partial(_load, share=share, has_sparse_column=has_sparse_column),
        contenders={NEARWOOD: nearwood, SCIKIT_LEARN: scikit_learn},
        judge=_judge,
        share_label="rows right",
        target=target,
    )


WORKLOADS = [
    _workload("few-gaps", 0.05, target=20),
    _workload("many-gaps", 0.3),
    _workload("sparse-column", 0.05, has_sparse_column=True),
]
