"""Time nearwood on data that floods its screens or its boxes, against its own plain exact scan, on two threads.

With --embeddings, time a real dense set beside scikit-learn and FAISS instead.
"""

import argparse
import math
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from comparison import machine, report
from comparison.workload import NEARWOOD, SCIKIT_LEARN, THREADS
from nearwood import _core
from nearwood.index import ALGORITHMS
from quick import floods, timing
from quick.timing import Builder, Matrix, duration

K = 10
# The most that screening and pruning may cost, as a multiple of the plain scan's time.
LIMIT = 1.2


def search(metric: str, X: Matrix, Q: Matrix, algorithm: str, *, screens: bool) -> tuple[Any, float]:
    """The answer, and the seconds for building and querying: a screen has to pay for its own making."""
    _core.use_screens(screens)
    try:
        return timing.timed(lambda: timing.nearwood(metric, algorithm)(X)(Q, K))
    finally:
        _core.use_screens(True)


def compare_with_plain_scan(arguments: argparse.Namespace) -> int:
    rows, columns, queries = arguments.rows, arguments.columns, arguments.queries or 1000
    title = f"{rows} x {columns}, {queries} queries, k = {K}, build included"
    timing.print_header(title, ["data", "metric", arguments.algorithm, "plain scan", f"ratio (limit {LIMIT})"])
    over, wrong = [], []
    for name, metric in product(arguments.only, ("euclidean", "manhattan")):
        cells = floods.KINDS[name](np.random.default_rng(0), (rows + queries, columns), queries)
        run = partial(search, metric, cells[:rows], cells[rows:])
        screened = plain = math.inf
        # The two take turns, so that a busy spell slows both.
        for _ in range(arguments.repeats):
            answer, seconds = run(arguments.algorithm, screens=True)
            expected, plain_seconds = run("brute", screens=False)
            screened, plain = min(screened, seconds), min(plain, plain_seconds)
        ratio = screened / plain
        verdict = f"{ratio:.2f} ({report.verdict(ratio <= LIMIT)})"
        timing.print_row([name, metric, duration(screened), duration(plain), verdict])
        if ratio > LIMIT:
            over.append(f"{name}, {metric}: {ratio:.2f}")
        if not all(map(np.array_equal, answer, expected)):
            wrong.append(f"{name}, {metric}")
    timing.print_list("Over the limit", over)
    timing.print_list("Answers that differ from the plain scan's", wrong)
    return int(bool(wrong))


def compare_on_embeddings(path: Path, queries: int, repeats: int) -> int:
    cells = np.load(path)
    if cells.ndim != 2 or len(cells) < queries + K:
        raise SystemExit(f"{path} has shape {cells.shape}; a matrix of at least {queries + K} rows is needed")
    Q, X = np.split(np.random.default_rng(0).permutation(cells), [queries])
    builders: dict[str, Callable[[str], Builder]] = {NEARWOOD: timing.nearwood, SCIKIT_LEARN: timing.scikit_learn}
    if find_spec("faiss"):
        builders["faiss"] = timing.faiss
    else:
        print("FAISS is not installed.\n")

    title = f"{path.name}: {len(X)} x {X.shape[1]} {X.dtype}, {queries} queries, k = {K}"
    timing.print_header(title, ["metric", "contender", "query alone", "with the build", "ratio to nearwood"])
    for metric in ("cosine", "euclidean"):
        best = {}
        for name, builder in builders.items():
            runs = [timing.measure(builder(metric), X, Q, K, budget=0) for _ in range(repeats)]
            best[name] = run = min(runs, key=lambda run: run.total)
            times = map(duration, (run.query, run.total))
            timing.print_row([metric, name, *times, f"{run.total / best[NEARWOOD].total:.2f}x"])
    return 0


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    kinds = list(floods.KINDS)
    add("--only", nargs="+", choices=kinds, default=kinds, metavar="KIND", help=f"any of: {', '.join(kinds)}")
    add("--algorithm", choices=ALGORITHMS, default="auto", help="what to time against the plain scan (default auto)")
    add("--rows", type=positive, default=30_000, metavar="N", help="default 30000")
    add("--columns", type=positive, default=64, metavar="N", help="default 64")
    add("--queries", type=positive, metavar="N", help="default 1000, or 3000 with --embeddings")
    add("--repeats", type=positive, default=3, metavar="N", help="take the best of N runs (default 3)")
    add("--embeddings", type=Path, metavar="FILE.npy", help="a matrix; the queries are held out from its rows")
    arguments = parser.parse_args()
    if arguments.rows < K:
        parser.error(f"--rows must be at least {K}")
    if arguments.embeddings and not arguments.embeddings.is_file():
        parser.error(f"there is no file {arguments.embeddings}")

    print(report.machine(machine.describe()))
    if arguments.embeddings:
        return compare_on_embeddings(arguments.embeddings, arguments.queries or 3000, arguments.repeats)
    return compare_with_plain_scan(arguments)


if __name__ == "__main__":
    with threadpool_limits(THREADS):
        raise SystemExit(main())
