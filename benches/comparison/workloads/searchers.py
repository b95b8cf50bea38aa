"""Each library's fastest exact search. A run builds the index and returns the neighbours' rows."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..datasets import Data
from ..peers import import_faiss, without_fallback
from ..workload import THREADS, Run

K = 10


def nearwood(data: Data, metric: str = "euclidean") -> Run:
    from nearwood import NeighborIndex

    def run() -> Any:
        index = NeighborIndex(data["stored"], metric=metric, n_jobs=THREADS)
        return index.query(data["queries"], K)[1]

    return run


def nearwood_index(data: Data, metric: str) -> Run:
    """A run that returns the index itself, after use, in case searching builds part of it."""
    from nearwood import NeighborIndex

    def build(stored: NDArray[Any]) -> NeighborIndex:
        index = NeighborIndex(stored, metric=metric, n_jobs=THREADS)
        index.query(data["queries"][:1000], K)
        return index

    # Code pages and thread stacks do not belong to the index.
    build(data["stored"][:2000])
    return lambda: build(data["stored"])


def scikit_learn(data: Data, algorithm: str, metric: str = "euclidean") -> Run:
    from sklearn.neighbors import NearestNeighbors

    return _estimator_run(NearestNeighbors, data, algorithm, metric)


def onedal(data: Data, algorithm: str, metric: str = "euclidean") -> Run:
    from sklearnex.neighbors import NearestNeighbors

    return without_fallback(_estimator_run(NearestNeighbors, data, algorithm, metric))


def _estimator_run(estimator: Any, data: Data, algorithm: str, metric: str) -> Run:
    def run() -> Any:
        index = estimator(n_neighbors=K, algorithm=algorithm, metric=metric, n_jobs=THREADS)
        return index.fit(data["stored"]).kneighbors(data["queries"])[1]

    return run


def faiss(data: Data, metric: str = "euclidean") -> Run:
    faiss = import_faiss()
    code = {"euclidean": faiss.METRIC_L2, "manhattan": faiss.METRIC_L1}[metric]
    # `knn` is the flat index's search without its copy of the rows. It converts to float32.
    return lambda: faiss.knn(data["queries"], data["stored"], K, metric=code)[1]


def scipy(data: Data) -> Run:
    from scipy.spatial import KDTree

    def run() -> Any:
        # Sliding-midpoint splits build faster than medians and search as well.
        tree = KDTree(data["stored"], leafsize=16, balanced_tree=False)
        return tree.query(data["queries"], K, workers=THREADS)[1]

    return run


def pykdtree(data: Data) -> Run:
    from pykdtree.kdtree import KDTree

    # Its threads come from OMP_NUM_THREADS.
    return lambda: KDTree(data["stored"], leafsize=32).query(data["queries"], k=K)[1]


def pynanoflann(data: Data) -> Run:
    from pynanoflann import KDTree

    def run() -> Any:
        tree = KDTree(n_neighbors=K)
        tree.fit(data["stored"])
        return tree.kneighbors(data["queries"], n_jobs=THREADS)[1]

    return run


def simsimd(data: Data) -> Run:
    from simsimd import cdist

    stored, queries = data["stored"], data["queries"]

    # It has distances but no search, so NumPy selects. With the stored rows outermost, they
    # are read once for a batch of queries that stays in cache.
    def search(batch: NDArray[Any]) -> NDArray[np.intp]:
        squares = np.empty((len(stored), len(batch)), stored.dtype)
        cdist(stored, batch, metric="sqeuclidean", out=squares)
        return np.array([np.argpartition(column, K - 1)[:K].copy() for column in squares.T.copy()])

    def run() -> Any:
        with ThreadPoolExecutor(THREADS) as pool:
            batches = np.array_split(queries, len(queries) // 8)
            return np.concatenate(list(pool.map(search, batches)))

    return run
