"""Exact neighbour search."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from nearwood import _core
from nearwood._input.containers import Table, read_table
from nearwood._options.checks import integer, jobs, one_of
from nearwood._options.metrics import resolve_default
from nearwood._progress import progress

ALGORITHMS = ["auto", "brute", "kd_tree", "box_tree"]


class NeighborIndex:
    """An exact index over the rows of a table. It keeps its own copy of them, and scales nothing.

    Parameters
    ----------
    X : table
    metric, p, metric_params, n_jobs
        As for `pairwise_distances`.
    algorithm : {"auto", "brute", "kd_tree", "box_tree"}
        It changes the speed, never an answer. A tree that is named is built at once.
    verbose : bool
        Whether long searches show a progress bar.
    """

    def __init__(
        self,
        X: Any,
        *,
        metric: str = "euclidean",
        p: float | None = None,
        metric_params: Mapping[str, Any] | None = None,
        algorithm: str = "auto",
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        table = read_table(X)
        _, core, weights = resolve_default(metric, p, metric_params, table)
        self.n_jobs = jobs(n_jobs)
        self.verbose = verbose
        self._index = _core.Index(table, core, weights, one_of("algorithm", algorithm, ALGORITHMS), self.n_jobs)

    @property
    def algorithm_(self) -> str:
        """The algorithm in use. Under `"auto"` it may change to a tree, once queries have paid for one."""
        return self._index.algorithm

    def query(self, Q: Any = None, k: int = 1) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
        """Return the distances and row numbers of each query's `k` nearest rows, by (distance, row number).

        `Q=None` queries every stored row, with that row itself left out.
        """
        with progress(self.verbose, "search"):
            return self._index.nearest(self._queries(Q), integer("k", k, 1), jobs(self.n_jobs))

    def query_radius(self, Q: Any, radius: ArrayLike) -> tuple[NDArray[np.object_], NDArray[np.object_]]:
        """Return, for each query, an array of distances and an array of the rows no farther than `radius`.

        `radius` is one number, or one for each query. `Q=None` is as for `query`.
        """
        radii = np.asarray(radius, dtype=np.float64).ravel().tolist()
        with progress(self.verbose, "search"):
            distances, rows, counts = self._index.within(self._queries(Q), radii, jobs(self.n_jobs))
        bounds = list(pairwise([0, *np.cumsum(counts).tolist()]))

        def split(values: NDArray[Any]) -> NDArray[np.object_]:
            return np.fromiter((values[start:end] for start, end in bounds), dtype=object, count=len(bounds))

        return split(distances), split(rows)

    def _queries(self, Q: Any) -> Table | None:
        return None if Q is None else read_table(Q, self._index.schema)
