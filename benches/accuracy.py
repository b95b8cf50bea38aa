"""Five-fold accuracy with default settings, on a folder of tables, as Markdown.

A table is a parquet file with its labels in `target`. If the folder has a `peer_accuracy.csv`
(columns table, contestant, accuracy, leaves), that chooses the tables and gives the peers' figures.
"""

import argparse
import csv
import sys
import time
import warnings
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean, geometric_mean
from typing import Any

import numpy as np

import nearwood as nw
from comparison import datasets, report
from comparison.workload import THREADS

# On a table of this many rows or more, kNN may trail the grid search by this much at most.
LARGE_TABLE_ROWS = 200
LARGEST_SHORTFALL = 0.02


@dataclass(frozen=True)
class Score:
    accuracy: float
    leaves: float | None


@dataclass(frozen=True)
class Row:
    table: str
    size: int
    seconds: float
    ours: Score
    peer: Score | None


@dataclass(frozen=True)
class Refusal:
    table: str
    reason: str


@dataclass(frozen=True)
class Goal:
    peer: str
    peer_title: str
    target: float
    # The verdict on the model's other target, from the rows that have a peer.
    second_target: Callable[[list[Row]], str]


@dataclass(frozen=True)
class Model:
    estimator: str
    goal: Goal | None = None


def leaves_target(rows: list[Row]) -> str:
    ours, theirs = mean_score(row.ours for row in rows), mean_score(row.peer for row in rows)
    if not (ours and ours.leaves and theirs and theirs.leaves):
        return "Leaves: no figures to compare."
    verdict = report.verdict(ours.leaves <= theirs.leaves)
    return f"Leaves, geometric mean: {ours.leaves:.1f}; the limit is C5.0's {theirs.leaves:.1f} ({verdict})."


def shortfall_target(rows: list[Row]) -> str:
    behind = [
        row.table
        for row in rows
        if row.peer and row.size >= LARGE_TABLE_ROWS and row.peer.accuracy - row.ours.accuracy > LARGEST_SHORTFALL
    ]
    return (
        f"Tables of {LARGE_TABLE_ROWS} rows or more over {100 * LARGEST_SHORTFALL:g} points below the grid search: "
        f"{', '.join(behind) or 'none'} ({report.verdict(not behind)})."
    )


MODELS = {
    "tree": Model("TreeClassifier", Goal("c50", "C5.0", 0.883, leaves_target)),
    "knn": Model("KNNClassifier", Goal("sk_knn_tuned", "grid-searched kNN", 0.895, shortfall_target)),
    "centroid": Model("CentroidClassifier"),
    "medoid": Model("MedoidClassifier"),
    "rote": Model("RoteClassifier"),
    "least-squares": Model("LeastSquaresClassifier"),
}


def read_peers(folder: Path) -> dict[str, dict[str, Score]]:
    """Each table's scores by contestant."""
    path = folder / "peer_accuracy.csv"
    if not path.is_file():
        return {table.stem: {} for table in sorted(folder.glob("*.parquet"))}
    peers: dict[str, dict[str, Score]] = {}
    for line in csv.DictReader(path.read_text().splitlines()):
        score = Score(float(line["accuracy"]), float(line["leaves"]) if line["leaves"] else None)
        peers.setdefault(line["table"], {})[line["contestant"]] = score
    return peers


def cross_validate(estimator: Any, frame: Any) -> Score:
    folds = datasets.folds(len(frame))
    accuracies, leaves = [], []
    for fold in range(datasets.FOLDS):
        data = datasets.labelled(frame[folds != fold], frame[folds == fold])
        model = estimator(n_jobs=THREADS).fit(data["train"], data["train_labels"])
        accuracies.append(np.mean(model.predict(data["test"]) == data["test_labels"].to_numpy()))
        if hasattr(model, "get_n_leaves"):
            leaves.append(model.get_n_leaves())
    return Score(fmean(accuracies), fmean(leaves) if leaves else None)


def measure(model: Model, folder: Path, table: str, peers: Mapping[str, Score]) -> Row | Refusal:
    frame = datasets.table(datasets.Sources(folder), table)
    estimator = getattr(nw, model.estimator)
    start = time.perf_counter()
    with warnings.catch_warnings():
        # Rare categories are bound to be unseen in some fold.
        warnings.simplefilter("ignore", UserWarning)
        try:
            score = cross_validate(estimator, frame)
        except ValueError as error:
            return Refusal(table, str(error))
    peer = peers.get(model.goal.peer) if model.goal else None
    return Row(table, len(frame), time.perf_counter() - start, score, peer)


def mean_score(scores: Iterable[Score | None]) -> Score | None:
    """Nothing if a score is absent: a mean over fewer tables would not be comparable."""
    listed = list(scores)
    present = [score for score in listed if score]
    if len(present) < len(listed):
        return None
    leaves = [score.leaves for score in present if score.leaves]
    accuracy = fmean(score.accuracy for score in present)
    return Score(accuracy, geometric_mean(leaves) if len(leaves) == len(present) else None)


def rows_and_refusals(outcomes: list[Row | Refusal]) -> tuple[list[Row], list[Refusal]]:
    return [o for o in outcomes if isinstance(o, Row)], [o for o in outcomes if isinstance(o, Refusal)]


def render(model: Model, outcomes: list[Row | Refusal]) -> str:
    rows, refusals = rows_and_refusals(outcomes)
    goal = model.goal
    has_leaves = any(row.ours.leaves for row in rows)

    def cells(score: Score | None) -> list[str]:
        accuracy = f"{score.accuracy:.2%}" if score else "-"
        leaves = f"{score.leaves:.1f}" if score and score.leaves else "-"
        return [accuracy, leaves] if has_leaves else [accuracy]

    def figures(ours: Score | None, peer: Score | None, seconds: float) -> list[str]:
        return [*cells(ours), *(cells(peer) if goal else []), f"{seconds:.2f} s"]

    leaves = ["leaves"] if has_leaves else []
    header = ["table", "rows", "nearwood", *leaves, *([goal.peer_title, *leaves] if goal else []), "time, five folds"]
    body = [
        [o.table, str(o.size), *figures(o.ours, o.peer, o.seconds)] if isinstance(o, Row) else [o.table, "-", "refused"]
        for o in outcomes
    ]
    notes = [f"Refused {refusal.table}: {refusal.reason}" for refusal in refusals]
    if not refusals:
        ours, theirs = mean_score(row.ours for row in rows), mean_score(row.peer for row in rows)
        mean = "mean (leaves: geometric)" if has_leaves else "mean"
        body.append([mean, "-", *figures(ours, theirs, fmean(row.seconds for row in rows))])
        notes = verdicts(goal, rows) if goal else []
    return report.table(f"{model.estimator}()", header, body) + "".join(f"\n- {note}" for note in notes) + "\n"


def verdicts(goal: Goal, rows: list[Row]) -> list[str]:
    accuracy = fmean(row.ours.accuracy for row in rows)
    verdict = report.verdict(accuracy >= goal.target)
    lines = [f"Mean accuracy: {accuracy:.2%}; the target on the standard tables is {goal.target:.1%} ({verdict})."]
    if compared := [row for row in rows if row.peer]:
        lines.append(goal.second_target(compared))
    return lines


def summary(results: Mapping[Model, list[Row | Refusal]]) -> str:
    body = []
    for model, outcomes in results.items():
        rows, refusals = rows_and_refusals(outcomes)
        accuracy = f"{fmean(row.ours.accuracy for row in rows):.2%}" if rows else "-"
        seconds = f"{sum(row.seconds for row in rows):.2f} s"
        refused = ", ".join(refusal.table for refusal in refusals) or "none"
        body.append([f"{model.estimator}()", f"{len(rows)} of {len(outcomes)}", accuracy, seconds, refused])
    return report.table("Summary", ["model", "tables", "mean accuracy", "total time, five folds", "refused"], body)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=Path, required=True, metavar="FOLDER", help="a folder of parquet files")
    parser.add_argument("--models", nargs="+", choices=MODELS, default=list(MODELS))
    arguments = parser.parse_args()
    peers = read_peers(arguments.tables)
    if not peers:
        parser.error(f"no tables in {arguments.tables}")
    results = {}
    for model in map(MODELS.__getitem__, arguments.models):
        try:
            results[model] = [measure(model, arguments.tables, table, scores) for table, scores in peers.items()]
        except datasets.UnavailableError as error:
            sys.exit(str(error))
        print(render(model, results[model]), flush=True)
    print(summary(results))


if __name__ == "__main__":
    main()
