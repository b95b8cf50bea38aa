"""The matrix of distances under the rest of SciPy's metrics, `nan_euclidean` and the inner product, in three shapes."""

from functools import partial
from typing import Any

import numpy as np

from .. import datasets
from ..datasets import Data, Sources
from ..workload import NEARWOOD, SCIKIT_LEARN, Calls, Contender, Deferred, Run, Workload
from . import metrics, pairwise, truth
from .scorers import one_by_one

METRICS = ["correlation", "seuclidean", "canberra", "braycurtis", "jensenshannon", "nan_euclidean", "inner_product"]
# The rows of each table, and their columns.
SHAPES = {"small": (100, 16), "narrow": (2000, 4), "wide": (400, 1000)}
GAP_SHARE = 0.02
# One small call is too short to time.
SMALL_CALLS = 200


def _load(_: Sources, metric: str, rows: int, columns: int) -> Data:
    cells = datasets.blobs(2 * rows, columns, np.float64)
    if metric in metrics.OF_SETS:
        return datasets.hold_out(cells > 0, rows)
    amounts = np.exp(cells / 2)
    return datasets.hold_out(datasets.with_gaps(amounts, GAP_SHARE) if metric == "nan_euclidean" else amounts, rows)


def _scikit_learn(data: Data) -> Run:
    from sklearn.metrics.pairwise import nan_euclidean_distances

    return lambda: nan_euclidean_distances(data["queries"], data["stored"])


def _numpy(data: Data) -> Run:
    return lambda: -(data["queries"] @ data["stored"].T)


def _scipy_on_one_thread(data: Data, metric: str) -> Run:
    """Starting threads would take longer than a small call."""
    from scipy.spatial.distance import cdist

    return lambda: cdist(data["queries"], data["stored"], metric, **pairwise.scipy_options(metric, data["queries"]))


def _many_times(contender: Contender, data: Data) -> Run:
    once = contender(data)

    def forget(_: Any) -> None:
        """Keeping each matrix would charge the next one for fresh pages."""
        once()

    calls = one_by_one(forget, range(SMALL_CALLS))
    return lambda: Calls(calls().seconds, Deferred(once))


def _workload(metric: str, shape: str) -> Workload:
    rows, columns = SHAPES[shape]
    scipy = partial(_scipy_on_one_thread if shape == "small" else pairwise.scipy, metric=metric)
    peers: dict[str, dict[str, Contender]] = {
        "nan_euclidean": {SCIKIT_LEARN: _scikit_learn},
        "inner_product": {"numpy": _numpy},
    }
    contenders = {NEARWOOD: partial(pairwise.nearwood, metric=metric), **peers.get(metric, {"scipy": scipy})}
    return Workload(
        name=f"metric-{metric}-{shape}",
        title=f"{metric}, {rows} x {rows} x {columns}",
        load=partial(_load, metric=metric, rows=rows, columns=columns),
        contenders={name: partial(_many_times, own) if shape == "small" else own for name, own in contenders.items()},
        judge=partial(truth.distances, metric=metric),
        share_label="distances right",
        # A matrix product fuses and reorders its sums, which an exact kernel may not.
        target=None if metric == "inner_product" else 2,
    )


WORKLOADS = [_workload(metric, shape) for metric in (*METRICS, *metrics.OF_SETS) for shape in SHAPES]
