"""Build an index and find each query's ten nearest rows."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from .. import datasets, machine
from ..datasets import Data, Sources
from ..workload import KD_TREE, NEARWOOD, NO_GAPS, SCIKIT_LEARN, Contender, Footprint, Judge, Run, Workload
from . import indexes, searchers, truth

FASHION_STORED_ROWS = 63_000
REAL_QUERIES = 20_000
WARM_UP_CALLS, TIMED_CALLS = 2000, 1000
GAP_SHARE = 0.02
# An index may hold this multiple of its input, and these bytes for each row.
INDEX_INPUTS, INDEX_ROW_BYTES = 1.8, 32


def _blobs(_: Sources, rows: int, columns: int, queries: int, dtype: DTypeLike) -> Data:
    return datasets.hold_out(datasets.blobs(rows + queries, columns, dtype), queries)


def _manifold(_: Sources, rows: int, columns: int, queries: int) -> Data:
    return datasets.hold_out(datasets.manifold(rows + queries, columns, np.float64), queries)


def _booleans(_: Sources, rows: int, columns: int, queries: int) -> Data:
    """The signs of blobs, as when embeddings are cut to one bit a column."""
    return datasets.hold_out(datasets.blobs(rows + queries, columns, np.float32) > 0, queries)


def _blobs_with_gaps(_: Sources, rows: int, columns: int, queries: int) -> Data:
    complete = datasets.blobs(rows + queries, columns, np.float64)
    data = datasets.hold_out(datasets.with_gaps(complete, GAP_SHARE), queries)
    return data | {"complete": datasets.hold_out(complete, queries)}


def _real(sources: Sources, read: Callable[[Sources], NDArray[Any]]) -> Data:
    return datasets.hold_out(read(sources), REAL_QUERIES)


def _single_tiles(sources: Sources) -> Data:
    data = _real(sources, datasets.tiles)
    warm_up, timed = np.split(data["queries"][: WARM_UP_CALLS + TIMED_CALLS], [WARM_UP_CALLS])
    return data | {"warm_up": warm_up, "queries": timed}


def _fashion(sources: Sources, queries: int, standardise: bool = False) -> Data:
    images, _ = datasets.fashion_mnist(sources)
    if standardise:
        datasets.standardise(images, FASHION_STORED_ROWS)
    return {"stored": images[:FASHION_STORED_ROWS], "queries": images[FASHION_STORED_ROWS:][:queries]}


def index_limit(data: Data) -> float:
    return float(INDEX_INPUTS * data["stored"].nbytes + INDEX_ROW_BYTES * len(data["stored"]))


def index_footprint(metric: str = "euclidean", k: int = searchers.K) -> Footprint:
    return Footprint(partial(searchers.nearwood_index, metric=metric, k=k), index_limit)


def _gower_without_gaps(data: Data) -> Run:
    return searchers.nearwood(data["complete"], "gower")


def _judge_without_gaps(data: Data) -> Judge:
    return truth.neighbours(data["complete"], searchers.K, "gower")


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
        footprint=index_footprint(metric),
        tenth=datasets.tenth_of_stored if synthetic else None,
    )


def _prunable(name: str, title: str, read: Callable[[Sources], NDArray[Any]]) -> Workload:
    """A real table that lies near few dimensions. The other scans are slower than FAISS's, some by minutes."""
    peers: dict[str, Contender] = {"faiss": searchers.faiss}
    peers |= {peer: partial(indexes.built_and_searched, library) for peer, library in indexes.PRUNING_PEERS.items()}
    return replace(
        _search(name, title, partial(_real, read=read), peers, target=25),
        tenth=datasets.tenth_of_stored,
        warm=partial(indexes.searched_again, indexes.nearwood),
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
_INDEXES = {NEARWOOD: indexes.nearwood, "faiss": indexes.faiss_flat, **indexes.PRUNING_PEERS}
_BOOLEANS = partial(_booleans, rows=150_000, columns=768, queries=1500)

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
        "inner-product",
        "inner product, blobs 100k x 128 float32, 10k queries",
        partial(_blobs, rows=100_000, columns=128, queries=10_000, dtype=np.float32),
        {"faiss": partial(searchers.faiss, metric="inner_product")},
        target=_wide_euclidean_target(5),
        metric="inner_product",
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
    _prunable("tiles", "tiles 777k x 36 float32, 20k queries", datasets.tiles),
    _prunable("flights", "flights 307k x 135 float32, standardised and one-hot, 20k queries", datasets.one_hot_flights),
    Workload(
        name="search-tiles-single",
        title="tiles 777k x 36 float32, one query a call on a warm index",
        load=_single_tiles,
        contenders={name: partial(indexes.searched_singly, library) for name, library in _INDEXES.items()},
        judge=partial(truth.neighbours, k=searchers.K, metric="euclidean"),
        share_label="queries right",
        target=1,
    ),
    _search(
        "manifold",
        "manifold 500k x 20, 50k queries",
        partial(_manifold, rows=500_000, columns=20, queries=50_000),
        {KD_TREE: partial(searchers.nearwood, algorithm="kd_tree")},
        target=1,
    ),
    _search(
        "hamming",
        "Hamming, 150k x 768 booleans, 1,500 queries",
        _BOOLEANS,
        {"faiss": searchers.faiss_hamming},
        target=2,
        metric="hamming",
    ),
    _search(
        "jaccard",
        "Jaccard, 150k x 768 booleans, 1,500 queries",
        _BOOLEANS,
        {"simsimd": searchers.simsimd_jaccard},
        target=25,
        metric="jaccard",
    ),
    replace(
        _search(
            "gower-gaps",
            f"Gower, blobs 120k x 24 with {GAP_SHARE:.0%} gaps, 5k queries",
            partial(_blobs_with_gaps, rows=120_000, columns=24, queries=5000),
            {NO_GAPS: _gower_without_gaps},
            target=0.5,
            metric="gower",
        ),
        own_judges={NO_GAPS: _judge_without_gaps},
    ),
]
