"""Find every row's nearest other rows, as clustering and embedding methods do first."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import datasets
from ..datasets import FASHION_TRAINING_ROWS, Data, Sources
from ..workload import NEARWOOD, THREADS, Deferred, Run, Workload
from . import searchers, truth
from .search import index_footprint

K = 15
TILES = 300_000
# It counts a row as its own neighbour, and needs a few to spare for a recall of 99 %.
DESCENT_NEIGHBOURS = 20
# Enough to take the paths that the whole table takes, so that numba has compiled them all.
DESCENT_WARM_UP_ROWS = 10_000


def pynndescent(data: Data) -> Run:
    """It is approximate: no exact peer comes near its time."""
    from pynndescent import NNDescent

    def descend(stored: NDArray[Any]) -> Deferred:
        rows, _ = NNDescent(stored, n_neighbors=DESCENT_NEIGHBOURS, n_jobs=THREADS, random_state=0).neighbor_graph
        return Deferred(partial(_nearest_others, rows))

    descend(data["stored"][:DESCENT_WARM_UP_ROWS])
    return partial(descend, data["stored"])


def _nearest_others(rows: NDArray[Any]) -> NDArray[Any]:
    # Among duplicates, a row need not come first in its own list.
    is_itself = rows == np.arange(len(rows))[:, None]
    return np.take_along_axis(rows, np.argsort(is_itself, axis=1, kind="stable")[:, :K], axis=1)


def _fashion(sources: Sources) -> Data:
    return {"stored": datasets.fashion_mnist(sources)[0][:FASHION_TRAINING_ROWS]}


def _tiles(sources: Sources) -> Data:
    return {"stored": datasets.tiles(sources)[:TILES]}


def _graph(name: str, title: str, load: Callable[[Sources], Data], target: float) -> Workload:
    return Workload(
        name=f"graph-{name}",
        title=f"every row's {K} nearest, {title}",
        load=load,
        contenders={NEARWOOD: partial(searchers.nearwood, k=K), "pynndescent": pynndescent},
        judge=partial(truth.graph_recall, k=K),
        share_label="recall",
        target=target,
        footprint=index_footprint(k=K),
    )


WORKLOADS = [
    _graph("fashion", "Fashion-MNIST 60k x 784 float32", _fashion, target=2),
    _graph("tiles", "tiles 300k x 36 float32", _tiles, target=3),
]
