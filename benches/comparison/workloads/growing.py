"""An index that gains rows in small batches, and is searched after each."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from .. import datasets
from ..datasets import Data, Sources
from ..peers import import_faiss
from ..workload import NEARWOOD, THREADS, Footprint, Run, Workload
from . import truth
from .search import index_limit
from .searchers import K

ROWS, COLUMNS, BATCH = 200_000, 32, 100


def _load(_: Sources) -> Data:
    return datasets.hold_out(datasets.blobs(ROWS + truth.SAMPLED_QUERIES, COLUMNS, np.float32), truth.SAMPLED_QUERIES)


def _batches(data: Data) -> Iterator[Any]:
    return (data["stored"][start : start + BATCH] for start in range(0, len(data["stored"]), BATCH))


def nearwood_index(data: Data) -> Run:
    from nearwood import NeighborIndex

    def grow() -> NeighborIndex:
        batches = _batches(data)
        index = NeighborIndex(next(batches), n_jobs=THREADS)
        for batch in batches:
            index.query(batch[:1], K)
            index.add(batch)
        return index

    return grow


def nearwood(data: Data) -> Run:
    grow = nearwood_index(data)
    return lambda: grow().query(data["queries"], K)[1]


def faiss(data: Data) -> Run:
    faiss = import_faiss()

    def run() -> Any:
        batches, index = _batches(data), faiss.IndexFlatL2(COLUMNS)
        index.add(next(batches))
        for batch in batches:
            index.search(batch[:1], K)
            index.add(batch)
        return index.search(data["queries"], K)[1]

    return run


WORKLOADS = [
    Workload(
        name="index-growth",
        title=f"Adding blobs {ROWS // 1000}k x {COLUMNS} in batches of {BATCH}, with one query before each",
        load=_load,
        contenders={NEARWOOD: nearwood, "faiss": faiss},
        judge=lambda data: truth.neighbours(data, K, "euclidean"),
        share_label="queries right",
        target=1,
        footprint=Footprint(nearwood_index, index_limit),
    )
]
