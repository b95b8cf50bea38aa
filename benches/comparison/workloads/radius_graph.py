"""The graph of all rows within a radius, with its distances in order, as DBSCAN takes it."""

from functools import partial
from typing import Any

import numpy as np

from .. import datasets
from ..datasets import Data, Sources
from ..workload import NEARWOOD, SCIKIT_LEARN, THREADS, Judge, Run, Workload

ROWS, COLUMNS = 100_000, 3
# A row then has about 70 neighbours, and up to three times as many where blobs overlap.
RADIUS = 0.27
JUDGED_ROWS = 100


def _run(estimator: Any, data: Data) -> Run:
    def run() -> Any:
        index = estimator(radius=RADIUS, n_jobs=THREADS).fit(data["stored"])
        return index.radius_neighbors_graph(data["stored"], mode="distance", sort_results=True)[:JUDGED_ROWS]

    return run


def nearwood(data: Data) -> Run:
    from nearwood import NearestNeighbors

    return _run(NearestNeighbors, data)


def scikit_learn(data: Data) -> Run:
    from sklearn.neighbors import NearestNeighbors

    return _run(NearestNeighbors, data)


def _share_right(expected: list[Any], graph: Any) -> float:
    found = np.split(graph.indices, graph.indptr[1:-1])
    return float(np.mean([np.array_equal(*pair) for pair in zip(found, expected, strict=True)]))


def _judge(data: Data) -> Judge:
    """The share of rows with the right neighbours in the right order."""
    expected = []
    for row in data["stored"][:JUDGED_ROWS]:
        distances = np.linalg.norm(data["stored"] - row, axis=1)
        within = np.flatnonzero(distances <= RADIUS)
        expected.append(within[np.argsort(distances[within])])
    return partial(_share_right, expected)


def _load(_: Sources) -> Data:
    return {"stored": datasets.blobs(ROWS, COLUMNS, np.float64)}


WORKLOADS = [
    Workload(
        name="graph-radius",
        title=f"NearestNeighbors, fit and sorted radius graph, blobs {ROWS // 1000}k x {COLUMNS}",
        load=_load,
        contenders={NEARWOOD: nearwood, SCIKIT_LEARN: scikit_learn},
        judge=_judge,
        share_label="rows right",
        target=1,
    )
]
