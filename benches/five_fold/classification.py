"""The classifiers' accuracy, each beside one peer and against its goal."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from statistics import fmean

from comparison import report
from comparison.workloads import truth

from . import markdown
from .markdown import Metric, PeerColumn
from .measuring import Row, Score, mean_score, measure, rows_and_refusals
from .tables import Peers

ACCURACY = Metric("accuracy", ".2%")
# On a table of this many rows or more, kNN may trail the grid search by this much at most.
LARGE_TABLE_ROWS = 200
LARGEST_SHORTFALL = 0.02


# Our rows, each with the peer's score.
Compared = list[tuple[Row, Score]]


@dataclass(frozen=True)
class Goal:
    peer: PeerColumn
    target: float
    # The verdict on the model's other target.
    second_target: Callable[[Compared], str]


@dataclass(frozen=True)
class Model:
    estimator: str
    goal: Goal | None = None


def leaves_target(compared: Compared) -> str:
    ours, theirs = mean_score(row.score for row, _ in compared), mean_score(peer for _, peer in compared)
    if not (ours and ours.leaves and theirs and theirs.leaves):
        return "Leaves: no figures to compare."
    verdict = report.verdict(ours.leaves <= theirs.leaves)
    return f"Leaves, geometric mean: {ours.leaves:.1f}; the limit is C5.0's {theirs.leaves:.1f} ({verdict})."


def shortfall_target(compared: Compared) -> str:
    behind = [
        row.table.stem
        for row, peer in compared
        if row.size >= LARGE_TABLE_ROWS and peer.value - row.score.value > LARGEST_SHORTFALL
    ]
    return (
        f"Tables of {LARGE_TABLE_ROWS} rows or more over {100 * LARGEST_SHORTFALL:g} points below the grid search: "
        f"{', '.join(behind) or 'none'} ({report.verdict(not behind)})."
    )


MODELS = {
    "tree": Model("TreeClassifier", Goal(PeerColumn("c50", "C5.0", has_leaves=True), 0.883, leaves_target)),
    "knn": Model("KNNClassifier", Goal(PeerColumn("sk_knn_tuned", "grid-searched kNN"), 0.895, shortfall_target)),
    "centroid": Model("CentroidClassifier"),
    "medoid": Model("MedoidClassifier"),
    "rote": Model("RoteClassifier"),
    "least-squares": Model("LeastSquaresClassifier"),
}


def verdicts(goal: Goal, rows: list[Row], peers: Peers) -> list[str]:
    accuracy = fmean(row.score.value for row in rows)
    verdict = report.verdict(accuracy >= goal.target)
    lines = [f"Mean accuracy: {accuracy:.2%}; the target on the standard tables is {goal.target:.1%} ({verdict})."]
    if compared := [(row, peer) for row in rows if (peer := peers[row.table].get(goal.peer.contestant))]:
        lines.append(goal.second_target(compared))
    return lines


def sections(names: Iterable[str], peers: Peers) -> Iterator[str]:
    results = {}
    for model in map(MODELS.__getitem__, names):
        outcomes = results[model.estimator] = [measure(model.estimator, table, truth.accuracy) for table in peers]
        rows, _ = rows_and_refusals(outcomes)
        columns = [model.goal.peer] if model.goal else []
        notes = verdicts(model.goal, rows, peers) if model.goal and rows else []
        yield markdown.scores(f"{model.estimator}()", ACCURACY, outcomes, peers, columns, notes)
    yield markdown.summary("Summary", ACCURACY, results)
