"""The full float64 matrix of Euclidean distances.

FAISS gives only float32, and scikit-learn-intelex leaves this metric to scikit-learn.
"""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from .. import datasets
from ..datasets import Data, Sources
from ..workload import NEARWOOD, SCIKIT_LEARN, THREADS, Run, Workload
from . import truth
from .search import tenth_of_stored


def nearwood(data: Data) -> Run:
    from nearwood import pairwise_distances

    return lambda: pairwise_distances(data["queries"], data["stored"], n_jobs=THREADS)


def scikit_learn(data: Data) -> Run:
    from sklearn.metrics import pairwise_distances

    # Its matrix product is threaded already; `n_jobs` would add a copy of the result.
    return lambda: pairwise_distances(data["queries"], data["stored"])


def scipy(data: Data) -> Run:
    from scipy.spatial.distance import cdist

    queries, stored = data["queries"], data["stored"]

    # `cdist` has no threads of its own, but it releases the GIL.
    def run() -> Any:
        matrix = np.empty((len(queries), len(stored)))
        parts = np.array_split(queries, THREADS), np.array_split(matrix, THREADS)
        with ThreadPoolExecutor(THREADS) as pool:
            list(pool.map(lambda part, out: cdist(part, stored, out=out), *parts))
        return matrix

    return run


def simsimd(data: Data) -> Run:
    from simsimd import cdist

    queries, stored = data["queries"], data["stored"]

    def run() -> Any:
        # NumPy asks for huge pages, which makes its buffer cheaper to fill than simsimd's own.
        matrix = np.empty((len(queries), len(stored)))
        cdist(queries, stored, metric="euclidean", threads=THREADS, out=matrix)
        return matrix

    return run


def _load(_: Sources) -> Data:
    queries, stored = np.split(datasets.blobs(8000, 64, np.float64), 2)
    return {"queries": queries, "stored": stored}


WORKLOADS = [
    Workload(
        name="pairwise-euclidean",
        title="4k x 4k x 64",
        load=_load,
        contenders={
            NEARWOOD: nearwood,
            SCIKIT_LEARN: scikit_learn,
            "scipy": scipy,
            "simsimd": simsimd,
        },
        judge=truth.distances,
        share_label="distances right",
        target=1,
        tenth=tenth_of_stored,
    )
]
