"""Exact neighbour search over rows that do not fit one machine."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
from dask.array.core import Array
from dask.base import is_dask_collection, persist
from dask.delayed import Delayed, delayed
from numpy.typing import NDArray

from nearwood._collecting import collected
from nearwood._errors import InputTypeError
from nearwood._input.containers import read_table
from nearwood._options.checks import integer, one_of
from nearwood._options.metrics import resolve_default
from nearwood._records import Metric
from nearwood.dask._blocks import Block, row_blocks, with_known_sizes
from nearwood.dask._merge import finish, merge_lazily
from nearwood.dask._shard import Shard
from nearwood.dask._statistics import covariance, extremes, variances
from nearwood.index import ALGORITHMS, NeighborIndex

# How each metric that learns `V` does so from all the rows.
_STATISTICS: dict[str, Callable[[list[Block], int, int], Any]] = {"mahalanobis": covariance, "seuclidean": variances}


class ShardedIndex:
    """An index for each block of a Dask array, kept on the workers. It answers as one `NeighborIndex` would.

    Parameters
    ----------
    X : 2-D Dask array of real numbers or booleans
        It must give the same rows each time that it is computed.
    metric, p, metric_params, algorithm
        As for `NeighborIndex`. Statistics that the metric needs come from all the rows.

    Attributes
    ----------
    shape : tuple of int
        The numbers of stored rows and of columns.
    """

    def __init__(
        self,
        X: Array,
        *,
        metric: str = "euclidean",
        p: float | None = None,
        metric_params: Mapping[str, Any] | None = None,
        algorithm: str = "auto",
    ) -> None:
        if not isinstance(X, Array):
            raise InputTypeError(
                f"X must be a Dask array, not {type(X).__name__}; a Dask frame has to_dask_array()", kind="type"
            )
        if X.dtype.kind not in "biuf":
            raise InputTypeError(f"X must hold real numbers or booleans, not {X.dtype}", kind="type")
        one_of("algorithm", algorithm, ALGORITHMS)
        X = with_known_sizes(X)
        count, width = self.shape = (int(X.shape[0]), int(X.shape[1]))
        if not count or not width:
            NeighborIndex(np.empty(self.shape))  # It refuses the shape in the usual words.
        resolved = resolve_default(metric, p, metric_params, read_table(np.empty((0, width))))
        self._blocks = row_blocks(X)

        sentinels: NDArray[Any] | None = None
        if X.dtype.kind == "b":
            # A block may lack one of the two categories.
            sentinels = np.array([[False] * width, [True] * width])
        elif resolved.name == "gower":
            sentinels = extremes(self._blocks)
        learn = _STATISTICS.get(resolved.name) if resolved.core == Metric(resolved.name) else None
        if learn is not None and count > 1:
            metric_params = {"V": learn(self._blocks, count, width)}
        elif learn is not None:
            sentinels = None  # They would pass for a sample.

        options = {"metric": metric, "p": p, "metric_params": metric_params, "algorithm": algorithm}
        build = delayed(partial(Shard, sentinels=sentinels, options=options))
        # Unlike scattered data, persisted tasks keep their recipe, so the scheduler can rebuild a lost shard.
        self._shards: tuple[Delayed, ...] = persist(*(build(rows, start) for start, rows in self._blocks))  # type: ignore[no-untyped-call]
        # Waiting for the shards makes bad rows an error here, not at the first query.
        delayed(len)([shard.count for shard in self._shards]).compute()

    def query(self, Q: Any = None, k: int = 1) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
        """Return the distances and row numbers of each query's `k` nearest rows, by (distance, row number).

        `Q` is a table in memory or a Dask array. `Q=None` queries every stored row, with that row itself left out.
        """
        k = integer("k", k, 1)
        leaves_self_out = Q is None
        if k > (available := self.shape[0] - leaves_self_out):
            rows = "other rows" if leaves_self_out else "rows"
            raise ValueError(f"{k} neighbours were asked for, but there are only {available} {rows}")
        search = delayed(Shard.search)
        batches = [
            merge_lazily([search(shard, queries, first, k, leaves_self_out) for shard in self._shards], k)
            for first, queries in (self._blocks if leaves_self_out else _batches(Q))
        ]
        return finish(delayed(list)(batches).compute())


def _batches(Q: Any) -> list[Block]:
    if isinstance(Q, Array):
        Q = with_known_sizes(Q)
        return row_blocks(Q) or _batches(np.empty(Q.shape))
    if is_dask_collection(Q):
        raise InputTypeError(
            "Q must be a table in memory or a Dask array; a Dask frame has to_dask_array()", kind="type"
        )
    # One task gives the queries to all the shards. The partial keeps Dask from looking for keys among their cells.
    return [Block(0, delayed(partial(_same, collected(Q)))())]


def _same(value: Any) -> Any:
    return value
