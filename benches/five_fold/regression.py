"""The regressors' R², beside every peer that has figures."""

from collections.abc import Iterable, Iterator

from comparison.workloads import truth

from . import markdown
from .markdown import Metric, PeerColumn
from .measuring import measure
from .tables import Peers

R2 = Metric("R²", ".4f")
MODELS = {"tree-regressor": "TreeRegressor", "knn-regressor": "KNNRegressor"}


def sections(names: Iterable[str], peers: Peers) -> Iterator[str]:
    columns = [PeerColumn(name, name) for name in sorted(set().union(*peers.values()))]
    results = {}
    for estimator in map(MODELS.__getitem__, names):
        results[estimator] = [measure(estimator, table, truth.r2) for table in peers]
        yield markdown.scores(f"{estimator}(): R²", R2, results[estimator], peers, columns)
    yield markdown.summary("Summary of regression", R2, results)
