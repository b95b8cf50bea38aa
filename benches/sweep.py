"""Time nearwood's search over kinds of data, rows, columns, k and batch size, on two threads.

By default it runs beside scikit-learn, and a speed-up is scikit-learn's time over nearwood's. Sending a small
batch to two workers slows scikit-learn down, so it gets the better of `n_jobs=2` and its default there.
With --planner, `algorithm="auto"` runs beside each forced algorithm instead.

A total is a fresh index and its first query. A query alone is on a warm index.
"""

import argparse
import math
from collections.abc import Sequence
from dataclasses import astuple

from threadpoolctl import threadpool_limits

from comparison import machine, report
from comparison.workload import THREADS
from quick import points, timing
from quick.points import Point
from quick.timing import Builder, Matrix, Timing, duration

AUTO = "auto"
FORCED = ("brute", "kd_tree", "box_tree")
# The longest scans to ask of scikit-learn, and of nearwood alone.
MOST_TERMS = 20_000_000_000
MOST_PLANNER_TERMS = 200_000_000_000
# Below this many seconds, starting workers is a large part of scikit-learn's query.
SHORT_QUERY = 0.05
# The most that auto's total may be, as a multiple of the best forced algorithm's.
PLANNER_LIMIT = 1.3
PLANNER_ROUNDS = 2
# A forced algorithm is given up once it has taken both this multiple of auto's total and this many seconds.
HOPELESS_FACTOR, HOPELESS_SECONDS = 4, 0.25
GIVEN_UP = "given up"


def time_scikit_learn(point: Point, X: Matrix, Q: Matrix, budget: float) -> Timing:
    shared = timing.measure(timing.scikit_learn(point.metric), X, Q, point.k, budget)
    if shared.query > SHORT_QUERY:
        return shared
    alone = timing.measure(timing.scikit_learn(point.metric, None), X, Q, point.k, budget)
    return Timing(*map(min, astuple(shared), astuple(alone)))


def hopeful(point: Point, forced: Sequence[str], X: Matrix, Q: Matrix, auto_total: float) -> dict[str, Builder]:
    """Those of the forced algorithms that are worth timing."""
    allowance = max(HOPELESS_FACTOR * auto_total, HOPELESS_SECONDS)
    builders = {algorithm: timing.nearwood(point.metric, algorithm) for algorithm in forced}
    return {name: builder for name, builder in builders.items() if timing.finishes(builder, X, Q, point.k, allowance)}


def forced_cells(point: Point, forced: Sequence[str], X: Matrix, Q: Matrix, auto: Timing, budget: float) -> list[str]:
    cells = {algorithm: [GIVEN_UP, GIVEN_UP] for algorithm in forced}
    for algorithm, builder in hopeful(point, forced, X, Q, auto.total).items():
        cells[algorithm] = durations(timing.measure(builder, X, Q, point.k, budget))
    return [cell for pair in cells.values() for cell in pair]


def durations(times: Timing) -> list[str]:
    return [duration(times.total), duration(times.query)]


def compare_with_scikit_learn(chosen: Sequence[Point], forced: Sequence[str], budget: float) -> None:
    times = [f"{name} {part}" for name in ("nearwood", "scikit-learn", *forced) for part in ("total", "query alone")]
    timing.print_header("Sweep", ["point", *times, "query speed-up", "with the build"])
    slower_query, slower_total = [], []
    for point in chosen:
        X, Q = point.tables()
        ours = timing.measure(timing.nearwood(point.metric), X, Q, point.k, budget)
        cells = forced_cells(point, forced, X, Q, ours, budget)
        theirs = time_scikit_learn(point, X, Q, budget)
        speed_ups = f"{theirs.query / ours.query:.2f}x", f"{theirs.total / ours.total:.2f}x"
        timing.print_row([str(point), *durations(ours), *durations(theirs), *cells, *speed_ups])
        if ours.query > theirs.query:
            slower_query.append(f"{point}: {duration(ours.query)} against {duration(theirs.query)}")
        if ours.total > theirs.total:
            slower_total.append(f"{point}: {duration(ours.total)} against {duration(theirs.total)}")
    timing.print_list("Slower than scikit-learn: the query alone", slower_query)
    timing.print_list("Slower than scikit-learn: with the build", slower_total)


def planner_totals(point: Point, forced: Sequence[str], budget: float) -> dict[str, float]:
    """The best total of auto, and of each forced algorithm that is not given up."""
    X, Q = point.tables()
    auto = timing.nearwood(point.metric, AUTO)
    rough = timing.best_total(auto, X, Q, point.k, budget=0)
    builders = {AUTO: auto, **hopeful(point, forced, X, Q, rough)}
    totals = dict.fromkeys(builders, math.inf)
    # They take turns, so that a busy spell slows them all.
    for _ in range(PLANNER_ROUNDS):
        for name, builder in builders.items():
            totals[name] = min(totals[name], timing.best_total(builder, X, Q, point.k, budget / PLANNER_ROUNDS))
    return totals


def compare_with_forced(chosen: Sequence[Point], forced: Sequence[str], budget: float) -> None:
    header = ["point", AUTO, *forced, f"auto over the best (limit {PLANNER_LIMIT})"]
    timing.print_header("The planner: a fresh index and its first query", header)
    over = []
    for point in chosen:
        totals = planner_totals(point, forced, budget)
        cells = [duration(totals[name]) if name in totals else GIVEN_UP for name in (AUTO, *forced)]
        auto = totals.pop(AUTO)
        verdict = "-"
        if totals:
            best = min(totals, key=totals.__getitem__)
            ratio = auto / totals[best]
            verdict = f"{ratio:.2f} ({report.verdict(ratio <= PLANNER_LIMIT)})"
            if ratio > PLANNER_LIMIT:
                over.append(f"{point}: {ratio:.2f}, {duration(auto)} against {best}'s {duration(totals[best])}")
        timing.print_row([str(point), *cells, verdict])
    timing.print_list("Over the limit", over)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--full", action="store_true", help="the whole grid, not a few minutes' worth of it")
    mode = parser.add_mutually_exclusive_group().add_argument
    mode("--algorithms", action="store_true", help="time the forced algorithms too")
    mode("--planner", action="store_true", help="auto's total over the best forced algorithm's, without scikit-learn")
    add("--without", nargs="+", choices=FORCED, default=[], metavar="ALGORITHM", help="forced algorithms to leave out")
    add("--only", nargs="+", default=[""], metavar="SUBSTRING", help="choose points by name, such as 'x16 k=10 '")
    add("--budget", type=float, default=0.15, metavar="SECONDS", help="repeat a timing for this long (default 0.15)")
    arguments = parser.parse_args()
    arguments.forced = [algorithm for algorithm in FORCED if algorithm not in arguments.without]
    if not arguments.forced:
        parser.error("--without leaves no algorithm")
    most_terms = MOST_PLANNER_TERMS if arguments.planner else MOST_TERMS
    offered = [
        point for point in (points.grid() if arguments.full else points.subset()) if point.affordable(most_terms)
    ]
    arguments.points = [point for point in offered if any(part in str(point) for part in arguments.only)]
    if not arguments.points:
        parser.error(f"no point matches; their names look like {str(offered[0])!r}")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    print(report.machine(machine.describe()))
    if arguments.planner:
        compare_with_forced(arguments.points, arguments.forced, arguments.budget)
    else:
        compare_with_scikit_learn(arguments.points, arguments.forced if arguments.algorithms else [], arguments.budget)


if __name__ == "__main__":
    with threadpool_limits(THREADS):
        main()
