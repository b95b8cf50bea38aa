"""Exact Euclidean indexes whose building and searching can be timed together or apart.

Each function imports its library and returns a builder. The peers' settings are the fastest of
those tried on tiles and flights, with the build counted.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

from numpy.typing import NDArray

from ..datasets import Data
from ..peers import import_faiss
from ..workload import THREADS, Run
from .scorers import one_by_one
from .searchers import K

# From queries to their neighbours' rows.
Search = Callable[[NDArray[Any]], Any]
Builder = Callable[[NDArray[Any]], Search]
Library = Callable[[], Builder]

PANORAMA_LEVEL_COLUMNS = 4
PANORAMA_BATCH_ROWS = 2048
PANORAMA_LISTS = 64
KMKNN_CLUSTERS = 2048
KMKNN_ITERATIONS = 3


def built_and_searched(library: Library, data: Data) -> Run:
    build = library()
    return lambda: build(data["stored"])(data["queries"])


def searched_again(library: Library, data: Data) -> Run:
    """The untimed first search pays for whatever the index builds lazily."""
    run = partial(library()(data["stored"]), data["queries"])
    run()
    return run


def searched_singly(library: Library, data: Data) -> Run:
    """One query a call, after as many untimed calls as `data["warm_up"]` has rows."""
    search = library()(data["stored"])
    for query in data["warm_up"][:, None]:
        search(query)
    return one_by_one(search, list(data["queries"][:, None]))


def nearwood() -> Builder:
    from nearwood import NeighborIndex

    def build(stored: NDArray[Any]) -> Search:
        index = NeighborIndex(stored, n_jobs=THREADS)
        return lambda queries: index.query(queries, K)[1]

    return build


def faiss_flat() -> Builder:
    faiss = import_faiss()

    def build(stored: NDArray[Any]) -> Search:
        index = faiss.IndexFlatL2(stored.shape[1])
        index.add(stored)
        return lambda queries: index.search(queries, K)[1]

    return build


def faiss_panorama(inverted: bool = False) -> Builder:
    faiss = import_faiss()

    def build(stored: NDArray[Any]) -> Search:
        columns = stored.shape[1]
        levels = math.ceil(columns / PANORAMA_LEVEL_COLUMNS)
        if inverted:
            pruner = faiss.IndexIVFFlatPanorama(faiss.IndexFlatL2(columns), columns, PANORAMA_LISTS, levels)
            # Probing every list keeps it exact. The lists then only bring the near rows first.
            pruner.nprobe = PANORAMA_LISTS
        else:
            pruner = faiss.IndexFlatL2Panorama(columns, levels, PANORAMA_BATCH_ROWS)
        # Its bounds are tight only where the first columns hold most of the variance.
        index = faiss.IndexPreTransform(faiss.PCAMatrix(columns, columns), pruner)
        index.train(stored)
        index.add(stored)
        return lambda queries: index.search(queries, K)[1]

    return build


def kmknn() -> Builder:
    import ann_search

    ann_search.set_num_threads(THREADS)

    def build(stored: NDArray[Any]) -> Search:
        index = ann_search.KmknnIndex(K, nlist=KMKNN_CLUSTERS, kmeans_iters=KMKNN_ITERATIONS).fit(stored)
        return lambda queries: index.kneighbors(queries)[1]

    return build


PRUNING_PEERS: dict[str, Library] = {
    "faiss-panorama": faiss_panorama,
    "faiss-ivf-panorama": partial(faiss_panorama, inverted=True),
    "kmknn": kmknn,
}
