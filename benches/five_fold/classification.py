"""The classifiers' accuracy, Brier score and AUC, beside their peers'."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.metrics import roc_auc_score

from comparison.datasets import Data
from comparison.workloads import truth

from . import markdown
from .markdown import PeerColumn
from .measuring import Figures, Row, means, measure, rows_and_refusals
from .tables import Peers

# On a table of this many rows or more, a gap of this size to the peer is hardly chance.
LARGE_TABLE_ROWS = 200
CLEAR_SHORTFALL = 0.02

# Our rows, each with the peer's figures.
Compared = list[tuple[Row, Figures]]


def judge(model: Any, data: Data) -> Figures:
    """The Brier score is summed over the classes, of which training may have lacked some."""
    probabilities = model.predict_proba(data["test"])
    is_class = np.asarray(data["test_labels"])[:, None] == model.classes_
    brier = ((probabilities - is_class) ** 2).sum(axis=1) + ~is_class.any(axis=1)
    figures = {"accuracy": truth.accuracy(data)(model.predict(data["test"])), "brier": float(brier.mean())}
    if len(model.classes_) == 2 and is_class.any(axis=0).all():
        figures["auc"] = float(roc_auc_score(is_class[:, 1], probabilities[:, 1]))
    return figures


def leaves_remark(compared: Compared) -> str:
    ours, theirs = means([row.figures for row, _ in compared]), means([peer for _, peer in compared])
    ratio = f"{ours['leaves'] / theirs['leaves']:.2f} times C5.0's" if "leaves" in theirs else "no figures to compare"
    return f"Leaves, geometric mean: {ratio}."


def shortfall_remark(compared: Compared) -> str:
    behind = [
        row.table.stem
        for row, peer in compared
        if row.size >= LARGE_TABLE_ROWS and peer["accuracy"] - row.figures["accuracy"] > CLEAR_SHORTFALL
    ]
    return (
        f"Tables of {LARGE_TABLE_ROWS} rows or more over {100 * CLEAR_SHORTFALL:g} points below the grid search: "
        f"{', '.join(behind) or 'none'}."
    )


@dataclass(frozen=True)
class Rival:
    contestant: str
    figures: tuple[str, ...]
    remark: Callable[[Compared], str]


@dataclass(frozen=True)
class Model:
    estimator: str
    rival: Rival | None = None
    # Whether it is meant to match the ensembles, whose accuracy is then shown too.
    rivals_ensembles: bool = False


MODELS = {
    "tree": Model("TreeClassifier", Rival("c50", ("accuracy", "leaves"), leaves_remark)),
    "knn": Model("KNNClassifier", Rival("sk_knn_tuned", ("accuracy",), shortfall_remark), rivals_ensembles=True),
    "forest": Model("ForestClassifier", rivals_ensembles=True),
    "centroid": Model("CentroidClassifier"),
    "medoid": Model("MedoidClassifier"),
    "rote": Model("RoteClassifier"),
    "least-squares": Model("LeastSquaresClassifier"),
}


def sections(names: Iterable[str], peers: Peers) -> Iterator[str]:
    results = {}
    for model in map(MODELS.__getitem__, names):
        outcomes = results[model.estimator] = [measure(model.estimator, table, judge) for table in peers]
        columns, remarks = [], []
        if rival := model.rival:
            rows, _ = rows_and_refusals(outcomes)
            columns = [PeerColumn(rival.contestant, figure) for figure in rival.figures]
            compared = [(row, peer) for row in rows if (peer := peers[row.table].get(rival.contestant))]
            remarks = [rival.remark(compared)] if compared else []
        brier_columns = markdown.peer_columns(peers, "brier")
        if model.rivals_ensembles:
            columns += [column._replace(figure="accuracy") for column in brier_columns]
        if model.rival or model.rivals_ensembles:
            columns += brier_columns
        yield markdown.scores(f"{model.estimator}()", outcomes, peers, columns, remarks)
    yield markdown.summary("Summary", ["accuracy", "brier"], results)


def rare_sections(names: Iterable[str], peers: Peers) -> Iterator[str]:
    """Where one class is rare, accuracy says little, so the peers show their AUC."""
    results = {}
    for model in map(MODELS.__getitem__, names):
        outcomes = results[model.estimator] = [measure(model.estimator, table, judge) for table in peers]
        columns = markdown.peer_columns(peers, "auc") if model.rival or model.rivals_ensembles else []
        yield markdown.scores(f"{model.estimator}(): rare classes", outcomes, peers, columns)
    yield markdown.summary("Summary of rare classes", ["auc", "brier"], results)
