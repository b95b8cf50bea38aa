"""Each library's fastest exact search. A run builds the index and returns the neighbours' rows."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ..datasets import Data
from ..peers import import_faiss, without_fallback
from ..workload import THREADS, Run

K = 10
WARM_UP_ROWS = 2000
SIMSIMD_BATCH = 8


def nearwood(data: Data, metric: str = "euclidean", algorithm: str = "auto", k: int = K) -> Run:
    """Without queries, it finds each stored row's neighbours."""
    from nearwood import NeighborIndex

    def run() -> Any:
        index = NeighborIndex(data["stored"], metric=metric, algorithm=algorithm, n_jobs=THREADS)
        return index.query(data.get("queries"), k)[1]

    return run


def nearwood_index(data: Data, metric: str, k: int) -> Run:
    """A run that returns the index itself after all the queries, since it builds engines once they pay."""
    from nearwood import NeighborIndex

    def build(stored: NDArray[Any]) -> NeighborIndex:
        index = NeighborIndex(stored, metric=metric, n_jobs=THREADS)
        index.query(data.get("queries"), k)
        return index

    # Code pages and thread stacks do not belong to the index.
    build(data["stored"][:WARM_UP_ROWS])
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
    code = {"euclidean": faiss.METRIC_L2, "manhattan": faiss.METRIC_L1, "inner_product": faiss.METRIC_INNER_PRODUCT}[
        metric
    ]
    # `knn` is the flat index's search without its copy of the rows. It converts to float32.
    return lambda: faiss.knn(data["queries"], data["stored"], K, metric=code)[1]


def faiss_hamming(data: Data) -> Run:
    faiss = import_faiss()
    # Its default, a heap, is faster here than its counting variant and its binary flat index.
    return lambda: faiss.knn_hamming(_packed(data["queries"]), _packed(data["stored"]), K)[1]


def _packed(flags: NDArray[np.bool_]) -> NDArray[np.uint8]:
    return np.packbits(flags, axis=1)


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

    stored = data["stored"]
    return partial(_select, partial(cdist, metric="sqeuclidean"), stored, data["queries"], stored.dtype)


def simsimd_jaccard(data: Data) -> Run:
    from simsimd import cdist

    fill = partial(cdist, metric="jaccard", dtype="bin8")
    return lambda: _select(fill, _packed(data["stored"]), _packed(data["queries"]), np.float32)


def _select(cdist: Callable[..., Any], stored: NDArray[Any], queries: NDArray[Any], dtype: DTypeLike) -> Any:
    """SimSIMD has distances but no search, so NumPy selects."""

    # With the stored rows outermost, they are read once for a batch of queries that stays in cache.
    def search(batch: NDArray[Any]) -> NDArray[np.intp]:
        keys = np.empty((len(stored), len(batch)), dtype)
        cdist(stored, batch, out=keys)
        return np.array([np.argpartition(column, K - 1)[:K].copy() for column in keys.T.copy()])

    with ThreadPoolExecutor(THREADS) as pool:
        batches = np.array_split(queries, len(queries) // SIMSIMD_BATCH)
        return np.concatenate(list(pool.map(search, batches)))
