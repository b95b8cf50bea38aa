"""Build an index and find each query's ten nearest rows."""

from collections.abc import Callable, Mapping
from functools import partial

import numpy as np
from numpy.typing import DTypeLike

from .. import datasets, machine
from ..datasets import Data, Sources
from ..workload import NEARWOOD, SCIKIT_LEARN, Contender, Footprint, Workload
from . import searchers, truth

FASHION_STORED_ROWS = 63_000


def _blobs(_: Sources, rows: int, columns: int, queries: int, dtype: DTypeLike) -> Data:
    points = datasets.blobs(rows + queries, columns, dtype)
    return {"stored": points[:rows], "queries": points[rows:]}


def _fashion(sources: Sources, queries: int, standardise: bool = False) -> Data:
    images, _ = datasets.fashion_mnist(sources)
    if standardise:
        datasets.standardise(images, FASHION_STORED_ROWS)
    return {"stored": images[:FASHION_STORED_ROWS], "queries": images[FASHION_STORED_ROWS:][:queries]}


def tenth_of_stored(data: Data) -> Data:
    return data | {"stored": data["stored"][: len(data["stored"]) // 10]}


def _index_limit(data: Data) -> float:
    return float(1.6 * data["stored"].nbytes + 32 * len(data["stored"]))


def _wide_euclidean_target(with_amx: float) -> float:
    """The lead comes from a low-precision screen, so it depends on the instruction set."""
    return {"AMX": with_amx, "AVX-512 VNNI": 2.0}.get(machine.instruction_set(), 1.0)


def _scikit_style(algorithm: str, metric: str = "euclidean") -> dict[str, Contender]:
    return {
        SCIKIT_LEARN: partial(searchers.scikit_learn, algorithm=algorithm, metric=metric),
        "onedal": partial(searchers.onedal, algorithm=algorithm, metric=metric),
    }


def _search(
    name: str,
    title: str,
    load: Callable[[Sources], Data],
    peers: Mapping[str, Contender],
    target: float,
    metric: str = "euclidean",
    synthetic: bool = False,
) -> Workload:
    return Workload(
        name=f"search-{name}",
        title=title,
        load=load,
        contenders={NEARWOOD: partial(searchers.nearwood, metric=metric), **peers},
        judge=partial(truth.neighbours, k=searchers.K, metric=metric),
        share_label="queries right",
        target=target,
        footprint=Footprint(partial(searchers.nearwood_index, metric=metric), _index_limit),
        tenth=tenth_of_stored if synthetic else None,
    )


# Scans are no contenders on three columns. Nor are kd-trees from 16 columns up, where they take
# ten times as long as a scan.
_KD_TREES = {
    **_scikit_style("kd_tree"),
    "scipy": searchers.scipy,
    "pykdtree": searchers.pykdtree,
    "pynanoflann": searchers.pynanoflann,
}
_SCANS = {**_scikit_style("brute"), "faiss": searchers.faiss, "simsimd": searchers.simsimd}

WORKLOADS = [
    _search(
        "blobs-3d",
        "blobs 1M x 3, 500k queries",
        partial(_blobs, rows=1_000_000, columns=3, queries=500_000, dtype=np.float64),
        _KD_TREES,
        target=2,
        synthetic=True,
    ),
    _search(
        "blobs-16d",
        "blobs 200k x 16, 10k queries",
        partial(_blobs, rows=200_000, columns=16, queries=10_000, dtype=np.float64),
        _SCANS,
        target=_wide_euclidean_target(4),
        synthetic=True,
    ),
    _search(
        "blobs-128d",
        "blobs 100k x 128 float32, 10k queries",
        partial(_blobs, rows=100_000, columns=128, queries=10_000, dtype=np.float32),
        _SCANS,
        target=_wide_euclidean_target(5),
        synthetic=True,
    ),
    _search(
        "fashion-raw",
        "Fashion-MNIST 63k x 784 float32, 7k queries",
        partial(_fashion, queries=7000),
        _SCANS,
        target=_wide_euclidean_target(5),
    ),
    _search(
        "fashion-standardised",
        "Fashion-MNIST 63k x 784 float32, standardised, 7k queries",
        partial(_fashion, queries=7000, standardise=True),
        _SCANS,
        target=_wide_euclidean_target(5),
    ),
    _search(
        "fashion-manhattan",
        "Fashion-MNIST 63k x 784 float32, Manhattan, 1k queries",
        partial(_fashion, queries=1000),
        {
            **_scikit_style("brute", "manhattan"),
            "faiss": partial(searchers.faiss, metric="manhattan"),
        },
        target=5,
        metric="manhattan",
    ),
]
