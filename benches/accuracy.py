"""Five-fold accuracy with default settings, on a folder of tables, as Markdown.

A table is a parquet file with its labels in `target`. If the folder has a `peer_accuracy.csv`
(columns table, contestant, accuracy, leaves), that chooses the tables and gives the peers' figures.
"""

import argparse
import csv
import sys
import time
import warnings
from collections.abc import Callable, Iterable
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
class Model:
    estimator: str
    peer: str
    peer_title: str
    target: float
    # The verdict on the model's other target, from the rows that have a peer.
    second_target: Callable[[list[Row]], str]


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
    "tree": Model("TreeClassifier", "c50", "C5.0", 0.883, leaves_target),
    "knn": Model("KNNClassifier", "sk_knn_tuned", "grid-searched kNN", 0.895, shortfall_target),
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


def measure(model: Model, folder: Path, table: str, peer: Score | None) -> Row:
    frame = datasets.table(datasets.Sources(folder), table)
    estimator = getattr(nw, model.estimator)
    start = time.perf_counter()
    with warnings.catch_warnings():
        # Rare categories are bound to be unseen in some fold.
        warnings.simplefilter("ignore", UserWarning)
        score = cross_validate(estimator, frame)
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


def render(model: Model, rows: list[Row]) -> str:
    has_leaves = rows[0].ours.leaves is not None

    def cells(score: Score | None) -> list[str]:
        accuracy = f"{score.accuracy:.2%}" if score else "-"
        leaves = f"{score.leaves:.1f}" if score and score.leaves else "-"
        return [accuracy, leaves] if has_leaves else [accuracy]

    ours, theirs = mean_score(row.ours for row in rows), mean_score(row.peer for row in rows)
    assert ours is not None
    leaves = ["leaves"] if has_leaves else []
    header = ["table", "rows", "nearwood", *leaves, model.peer_title, *leaves, "time, five folds"]
    body = [[row.table, str(row.size), *cells(row.ours), *cells(row.peer), f"{row.seconds:.2f} s"] for row in rows]
    mean = "mean (leaves: geometric)" if has_leaves else "mean"
    body.append([mean, "-", *cells(ours), *cells(theirs), f"{fmean(row.seconds for row in rows):.2f} s"])

    verdict = report.verdict(ours.accuracy >= model.target)
    lines = [
        f"- Mean accuracy: {ours.accuracy:.2%}; the target on the standard tables is {model.target:.1%} ({verdict})."
    ]
    if compared := [row for row in rows if row.peer]:
        lines.append(f"- {model.second_target(compared)}")
    return "\n".join([report.table(f"{model.estimator}()", header, body), *lines, ""])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=Path, required=True, metavar="FOLDER", help="a folder of parquet files")
    parser.add_argument("--models", nargs="+", choices=MODELS, default=list(MODELS))
    arguments = parser.parse_args()
    peers = read_peers(arguments.tables)
    if not peers:
        parser.error(f"no tables in {arguments.tables}")
    for model in map(MODELS.__getitem__, arguments.models):
        try:
            rows = [measure(model, arguments.tables, table, scores.get(model.peer)) for table, scores in peers.items()]
        except datasets.UnavailableError as error:
            sys.exit(str(error))
        print(render(model, rows), flush=True)


if __name__ == "__main__":
    main()
