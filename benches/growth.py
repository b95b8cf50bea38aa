"""Run each public call on a table, and on one with ten times the rows, columns, classes or categories.

It prints the calls whose time or memory grows much more than tenfold, on one thread, and exits with 1 if there are any.
"""

import argparse
import fnmatch
import importlib
import sys

from tenfold.calls import SUBJECTS
from tenfold.measuring import Cost, Failure, Outcome, Refusal, measure
from tenfold.tables import AXES

# Sorting and caches add a little to a linear cost.
MOST_GROWTH = 20
# Smaller costs are mostly noise.
LEAST_SECONDS, LEAST_BYTES = 0.01, 4 * 2**20
# Where the job itself grows faster.
EXPECTED = {
    "medoid/rows fit": "bounds rule out all but about the root of the rows, and each of those meets every row",
    "medoid/categories fit": "nearly all rows are a mismatch apart, so the triangle inequality rules few out",
    "*/classes to_onnx": "it holds a probability for each leaf and class",
    "*/classes cross-validate": "it scores each row for each class",
}
# Loaded on first use, which would count in a call.
LAZY_MODULES = ("nearwood.evaluation", "nearwood.export.onnx.model")


def grows_too_fast(small: Outcome | None, large: Outcome) -> bool:
    if isinstance(small, Cost) and isinstance(large, Cost):
        growths = large.seconds / max(small.seconds, LEAST_SECONDS), large.bytes / max(small.bytes, LEAST_BYTES)
        return max(growths) > MOST_GROWTH
    return isinstance(large, Failure)


def shown(outcome: Outcome | None) -> str:
    if isinstance(outcome, Cost):
        return f"{outcome.seconds:7.3f} s {outcome.bytes / 2**20:6.0f} MiB"
    if isinstance(outcome, Refusal):
        return f"refused: {outcome.message[:60]}"
    return "" if outcome is None else outcome.cause


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="*", default=["*"], help="patterns such as 'tree/*' or '*/classes'")
    parser.add_argument("--all", action="store_true", help="print every call")
    options = parser.parse_args()
    for module in LAZY_MODULES:
        importlib.import_module(module)
    flagged = 0
    for axis_name, axis in AXES.items():
        subjects = [s for s in SUBJECTS if any(fnmatch.fnmatch(f"{s}/{axis_name}", own) for own in options.only)]
        tables = [axis.make(axis.small), axis.make(10 * axis.small)] if subjects else []
        for subject in subjects:
            small, large = (measure(subject, table) for table in tables)
            for call, outcome in large.items():
                name, is_steep = f"{subject}/{axis_name} {call}", grows_too_fast(small.get(call), outcome)
                reasons = [reason for pattern, reason in EXPECTED.items() if fnmatch.fnmatch(name, pattern)]
                flagged += is_steep and not reasons
                if is_steep or options.all:
                    verdict = f"  (expected: {reasons[0]})" if reasons else "  (too steep)" * is_steep
                    print(f"{name:50} {shown(small.get(call))}  ->  {shown(outcome)}{verdict}", flush=True)
    print(f"{flagged} calls grow more than {MOST_GROWTH} times without a reason")
    return int(flagged > 0)


if __name__ == "__main__":
    sys.exit(main())
