"""Time nearwood's search beside scikit-learn's over rows, columns, k and batch size, on two threads.

The data are float64 blobs. A speed-up is scikit-learn's time over nearwood's. Sending a small batch
to two workers slows scikit-learn down, so it gets the better of `n_jobs=2` and its default there.
"""

import argparse
from dataclasses import astuple, dataclass
from itertools import product

import numpy as np
from threadpoolctl import threadpool_limits

from comparison import datasets, machine, report
from comparison.workload import THREADS
from quick import timing
from quick.timing import Matrix, Timing, duration

FORCED = ("brute", "kd_tree")
# Caps on rows × columns, and on that times the batch wherever a search may have to scan.
MOST_CELLS = 50_000_000
MOST_TERMS = 20_000_000_000
MOST_FORCED_TERMS = 2_000_000_000
TREE_COLUMNS = 4
# Below this many seconds, starting workers is a large part of scikit-learn's query.
SHORT_QUERY = 0.05


@dataclass(frozen=True)
class Point:
    rows: int
    columns: int
    k: int
    batch: int
    metric: str = "euclidean"

    def __str__(self) -> str:
        return f"{self.metric} {self.rows}x{self.columns} k={self.k} batch={self.batch}"

    @property
    def terms(self) -> int:
        return self.rows * self.columns * self.batch

    @property
    def affordable(self) -> bool:
        scans = self.columns > TREE_COLUMNS or self.metric == "cosine"
        return self.rows * self.columns <= MOST_CELLS and (not scans or self.terms <= MOST_TERMS)


def subset() -> list[Point]:
    """The grid's corners, and both sides of each place where either library changes its engine."""
    return [
        *(Point(100, columns, k, batch) for columns, k in ((1, 1), (2000, 100)) for batch in (1, 1000)),
        *(Point(1000, columns, 10, batch) for columns in (3, 32) for batch in (1, 10_000)),
        *(Point(10_000, columns, 10, 1000) for columns in (1, 4, 8, 12, 16, 64, 512)),
        *(Point(10_000, 2000, k, batch) for k, batch in ((10, 1), (10, 200), (1000, 200))),
        *(Point(100_000, columns, 10, 1) for columns in (3, 8, 12, 16, 128)),
        *(Point(100_000, columns, 10, 500) for columns in (8, 12, 24)),
        *(Point(100_000, 64, 10, batch) for batch in (4, 8, 64)),
        *(Point(50_000, columns, k, 500) for columns in (3, 32) for k in (1, 100, 1000)),
        Point(1000, 16, 1000, 1000),
        *(Point(1_000_000, columns, 10, batch) for columns, batch in ((2, 10_000), (6, 1), (16, 1), (16, 100))),
        Point(10_000_000, 1, 1, 1000),
        *(
            Point(20_000, columns, 10, batch, metric)
            for metric in ("manhattan", "cosine", "chebyshev")
            for columns, batch in ((4, 500), (64, 1), (64, 200))
        ),
        Point(50_000, 2, 10, 500, "haversine"),
    ]


def grid() -> list[Point]:
    rows = [10**power for power in range(2, 8)]
    columns = (1, 2, 4, 8, 12, 16, 32, 128, 512, 2000)
    points = [Point(*shape) for shape in product(rows, columns, (1, 10, 100, 1000), (1, 10, 100, 1000))]
    for metric in ("manhattan", "cosine", "chebyshev", "haversine"):
        widths = (2,) if metric == "haversine" else (4, 16, 128)
        points += [Point(*shape, metric) for shape in product(rows[:5], widths, (10,), (1, 1000))]
    return [point for point in points if point.k <= point.rows and point.affordable]


def tables(point: Point) -> tuple[Matrix, Matrix]:
    cells = datasets.blobs(point.rows + point.batch, point.columns, np.float64)
    if point.metric == "haversine":
        cells *= 0.1  # radians
    return cells[: point.rows], cells[point.rows :]


def time_scikit_learn(point: Point, X: Matrix, Q: Matrix, budget: float) -> Timing:
    shared = timing.measure(timing.scikit_learn(point.metric), X, Q, point.k, budget)
    if shared.query > SHORT_QUERY:
        return shared
    alone = timing.measure(timing.scikit_learn(point.metric, None), X, Q, point.k, budget)
    return Timing(*map(min, astuple(shared), astuple(alone)))


def time_forced(point: Point, algorithm: str, X: Matrix, Q: Matrix, budget: float) -> list[str]:
    scans = algorithm == "brute" or point.columns > TREE_COLUMNS
    if scans and point.terms > MOST_FORCED_TERMS:
        return ["-", "-"]
    forced = timing.measure(timing.nearwood(point.metric, algorithm), X, Q, point.k, budget)
    return [duration(forced.build), duration(forced.query)]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--full", action="store_true", help="the whole grid, not a minute's worth of it")
    add("--algorithms", action="store_true", help="time forced brute and kd_tree too")
    add("--only", nargs="+", default=[""], metavar="SUBSTRING", help="choose points by name, such as 'x16 k=10 '")
    add("--budget", type=float, default=0.15, metavar="SECONDS", help="repeat a timing for this long (default 0.15)")
    arguments = parser.parse_args()
    offered = grid() if arguments.full else subset()
    arguments.points = [point for point in offered if any(part in str(point) for part in arguments.only)]
    if not arguments.points:
        parser.error(f"no point matches; their names look like {str(offered[0])!r}")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    forced = FORCED if arguments.algorithms else ()
    times = [f"{name} {part}" for name in ("nearwood", "scikit-learn", *forced) for part in ("build", "query")]
    print(report.machine(machine.describe()))
    timing.print_header("Sweep", ["point", *times, "query speed-up", "with the build"])

    slower_query, slower_total = [], []
    for point in arguments.points:
        X, Q = tables(point)
        ours = timing.measure(timing.nearwood(point.metric), X, Q, point.k, arguments.budget)
        cells = [cell for algorithm in forced for cell in time_forced(point, algorithm, X, Q, arguments.budget)]
        theirs = time_scikit_learn(point, X, Q, arguments.budget)
        durations = map(duration, (ours.build, ours.query, theirs.build, theirs.query))
        speed_ups = f"{theirs.query / ours.query:.2f}x", f"{theirs.total / ours.total:.2f}x"
        timing.print_row([str(point), *durations, *cells, *speed_ups])
        if ours.query > theirs.query:
            slower_query.append(f"{point}: {duration(ours.query)} against {duration(theirs.query)}")
        if ours.total > theirs.total:
            slower_total.append(f"{point}: {duration(ours.total)} against {duration(theirs.total)}")
    timing.print_list("Slower than scikit-learn: the query alone", slower_query)
    timing.print_list("Slower than scikit-learn: with the build", slower_total)


if __name__ == "__main__":
    with threadpool_limits(THREADS):
        main()
