"""The times of nearwood and its peers, with the build and without."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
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
FIRST_PROBE_QUERIES = 16


@dataclass(frozen=True)
class Timing:
    # A fresh index and its first query, which pays for whatever the index builds lazily.
    total: float
    # On a warm index.
    query: float


def measure(builder: Builder, X: Matrix, Q: Matrix, k: int, budget: float) -> Timing:
    total, search = _fresh_runs(builder, X, Q, k, budget)
    # No cap on these repeats: small batches may need many calls to pay for an engine.
    query = min(timed(partial(search, Q, k))[1] for _ in _turns(budget))
    # A warm query does less than a total, so anything longer is noise.
    return Timing(total, min(query, total))


def best_total(builder: Builder, X: Matrix, Q: Matrix, k: int, budget: float) -> float:
    return _fresh_runs(builder, X, Q, k, budget)[0]


def finishes(builder: Builder, X: Matrix, Q: Matrix, k: int, allowance: float) -> bool:
    """Whether building and querying fit in `allowance` seconds. Batches that double find out without a long wait."""
    deadline = time.perf_counter() + allowance
    search = builder(X)
    done = 0
    while done < len(Q) and time.perf_counter() < deadline:
        batch = Q[done : done + max(done, FIRST_PROBE_QUERIES)]
        search(batch, k)
        done += len(batch)
    return time.perf_counter() < deadline


def _fresh_runs(builder: Builder, X: Matrix, Q: Matrix, k: int, budget: float) -> tuple[float, Search]:
    """The best total, and the last index."""
    total = math.inf
    kept: list[Search] = []
    for _ in islice(_turns(budget), MOST_REPEATS):
        kept.clear()  # or two indexes would be held at once
        start = time.perf_counter()
        kept.append(builder(X))
        kept[0](Q, k)
        total = min(total, time.perf_counter() - start)
    return total, kept[0]


def _turns(budget: float) -> Iterator[None]:
    """As many as start within `budget` seconds, and one at least."""
    deadline = time.perf_counter() + budget
    yield
    while time.perf_counter() < deadline:
        yield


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
