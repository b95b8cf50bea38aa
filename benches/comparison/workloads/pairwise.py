"""The full float64 matrix of distances.

FAISS gives only float32, and scikit-learn-intelex leaves these metrics to scikit-learn.
"""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import numpy as np

from .. import datasets
from ..datasets import Data, Sources, queries_of
from ..workload import NEARWOOD, SCIKIT_LEARN, THREADS, Contender, Run, Workload
from . import metrics, truth

COLUMNS = 64


def _tables(data: Data) -> list[Any]:
    """A table alone tells a library that the matrix is symmetric."""
    return [data[name] for name in ("queries", "stored") if name in data]


def nearwood(data: Data, metric: str = "euclidean") -> Run:
    from nearwood import pairwise_distances

    return lambda: pairwise_distances(*_tables(data), metric=metric, n_jobs=THREADS)


def scikit_learn(data: Data) -> Run:
    from sklearn.metrics import pairwise_distances

    # Its matrix product is threaded already; `n_jobs` would add a copy of the result.
    return lambda: pairwise_distances(*_tables(data))


def scipy_options(metric: str, queries: Any) -> dict[str, Any]:
    """Left to itself, `cdist` would take its statistics from both tables, and again for each thread's part."""
    if metric == "seuclidean":
        return {"V": queries.var(axis=0, ddof=1)}
    return {"VI": metrics.precision_of(queries)} if metric == "mahalanobis" else {}


def scipy(data: Data, metric: str = "euclidean") -> Run:
    from scipy.spatial.distance import cdist

    queries, stored = queries_of(data), data["stored"]

    # `cdist` has no threads of its own, but it releases the GIL.
    def run() -> Any:
        matrix = np.empty((len(queries), len(stored)))
        options = scipy_options(metric, queries)
        parts = np.array_split(queries, THREADS), np.array_split(matrix, THREADS)
        with ThreadPoolExecutor(THREADS) as pool:
            list(pool.map(lambda part, out: cdist(part, stored, metric, out=out, **options), *parts))
        return matrix

    return run


def simsimd(data: Data) -> Run:
    from simsimd import cdist

    queries, stored = queries_of(data), data["stored"]

    def run() -> Any:
        # NumPy asks for huge pages, which makes its buffer cheaper to fill than simsimd's own.
        matrix = np.empty((len(queries), len(stored)))
        cdist(queries, stored, metric="euclidean", threads=THREADS, out=matrix)
        return matrix

    return run


def _two_tables(_: Sources, queries: int, rows: int) -> Data:
    first, second = np.split(datasets.blobs(queries + rows, COLUMNS, np.float64), [queries])
    return {"queries": first, "stored": second}


def _one_table(_: Sources, rows: int) -> Data:
    return {"stored": datasets.blobs(rows, COLUMNS, np.float64)}


_EUCLIDEAN: dict[str, Contender] = {NEARWOOD: nearwood, SCIKIT_LEARN: scikit_learn, "scipy": scipy, "simsimd": simsimd}
_pairwise = partial(Workload, share_label="distances right")
_euclidean = partial(_pairwise, contenders=_EUCLIDEAN, judge=partial(truth.distances, metric="euclidean"), target=1)

WORKLOADS = [
    _euclidean(
        name="pairwise-euclidean",
        title=f"4k x 4k x {COLUMNS}",
        load=partial(_two_tables, queries=4000, rows=4000),
        tenth=datasets.tenth_of_stored,
    ),
    _euclidean(name="pairwise-self", title=f"4k x {COLUMNS} with itself", load=partial(_one_table, rows=4000)),
    # scikit-learn hands this metric to SciPy.
    _pairwise(
        name="pairwise-mahalanobis",
        title=f"Mahalanobis, 500 x 3k x {COLUMNS}",
        load=partial(_two_tables, queries=500, rows=3000),
        contenders={NEARWOOD: partial(nearwood, metric="mahalanobis"), "scipy": partial(scipy, metric="mahalanobis")},
        judge=partial(truth.distances, metric="mahalanobis"),
        target=3,
    ),
]
