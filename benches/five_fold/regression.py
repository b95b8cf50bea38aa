"""The regressors' R², beside every peer that has figures."""

from collections.abc import Iterable, Iterator
from typing import Any

from comparison.datasets import Data
from comparison.workloads import truth

from . import markdown
from .measuring import Figures, measure
from .tables import Peers

MODELS = {"tree-regressor": "TreeRegressor", "knn-regressor": "KNNRegressor", "forest-regressor": "ForestRegressor"}


def judge(model: Any, data: Data) -> Figures:
    return {"r2": truth.r2(data)(model.predict(data["test"]))}


def sections(names: Iterable[str], peers: Peers) -> Iterator[str]:
    results = {}
    for estimator in map(MODELS.__getitem__, names):
        results[estimator] = [measure(estimator, table, judge) for table in peers]
        yield markdown.scores(
            f"{estimator}(): regression", results[estimator], peers, markdown.peer_columns(peers, "r2")
        )
    yield markdown.summary("Summary of regression", ["r2"], results)
