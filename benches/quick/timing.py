"""Build and query times of nearwood and its peers."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.neighbors import NearestNeighbors

import nearwood as nw
from comparison import peers
from comparison.workload import THREADS

Matrix = NDArray[np.floating[Any]]
# Takes queries and k, and returns distances and row numbers.
Search = Callable[[Matrix, int], Any]
Builder = Callable[[Matrix], Search]

MOST_REPEATS = 50


@dataclass(frozen=True)
class Timing:
    build: float
    query: float
    # The build and its first query, which pays for whatever an index makes lazily.
    total: float


def measure(builder: Builder, X: Matrix, Q: Matrix, k: int, budget: float) -> Timing:
    """The best times of as many runs as start within `budget` seconds, and of one at least."""
    build = query = total = math.inf
    deadline = time.perf_counter() + budget
    for _ in range(MOST_REPEATS):
        search, built = timed(partial(builder, X))
        _, first = timed(partial(search, Q, k))
        again = timed(partial(search, Q, k))[1] if first < budget else first
        build, query, total = min(build, built), min(query, first, again), min(total, built + first)
        del search  # or two indexes would be held at once
        if time.perf_counter() > deadline:
            break
    return Timing(build, query, total)


def timed(call: Callable[[], Any]) -> tuple[Any, float]:
    start = time.perf_counter()
    answer = call()
    return answer, time.perf_counter() - start


def nearwood(metric: str, algorithm: str = "auto") -> Builder:
    return lambda X: nw.NeighborIndex(X, metric=metric, algorithm=algorithm, n_jobs=THREADS).query


def scikit_learn(metric: str, n_jobs: int | None = THREADS) -> Builder:
    return lambda X: NearestNeighbors(metric=metric, n_jobs=n_jobs).fit(X).kneighbors


def faiss(metric: str) -> Builder:
    """A flat index, for "euclidean" or "cosine"."""
    library = peers.import_faiss()
    library.omp_set_num_threads(THREADS)

    def prepared(rows: Matrix) -> Matrix:
        if metric != "cosine":
            return np.ascontiguousarray(rows, dtype=np.float32)
        unit = np.array(rows, dtype=np.float32, order="C")
        library.normalize_L2(unit)
        return unit

    def build(X: Matrix) -> Search:
        index = (library.IndexFlatIP if metric == "cosine" else library.IndexFlatL2)(X.shape[1])
        index.add(prepared(X))
        return lambda Q, k: index.search(prepared(Q), k)

    return build


def duration(seconds: float) -> str:
    if seconds < 0.999e-3:
        return f"{seconds * 1e6:.3g} µs"
    return f"{seconds * 1e3:.3g} ms" if seconds < 0.999 else f"{seconds:.3g} s"


def print_header(title: str, names: Sequence[str]) -> None:
    print(f"## {title}\n")
    print_row(names)
    print_row(["---"] * len(names))


def print_row(cells: Sequence[str]) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def print_list(title: str, items: Sequence[str]) -> None:
    print(f"\n## {title}\n")
    print("\n".join(f"- {item}" for item in items) or "None.")
