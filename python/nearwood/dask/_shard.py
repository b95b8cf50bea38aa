"""The index of one block, which lives on a worker."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from nearwood._errors import InputError
from nearwood._input.containers import read_table
from nearwood.dask._blocks import join, rows_counted_from
from nearwood.dask._merge import NO_ROW, Found, merge
from nearwood.index import NeighborIndex


class Shard:
    """`sentinels` are rows that give the index the whole array's ranges or categories. They are never reported."""

    def __init__(self, rows: NDArray[Any], start: int, sentinels: NDArray[Any] | None, options: dict[str, Any]) -> None:
        self.start, self.count = start, len(rows)
        if sentinels is not None:
            # Keeping narrow rows narrow halves the index.
            rows = join([rows, sentinels.astype(rows.dtype) if rows.dtype == np.float32 else sentinels], 0)
        self.stored = len(rows)
        self.size = rows.size * max(rows.itemsize, 4)
        with rows_counted_from(start):
            self.index = NeighborIndex(rows, **options, n_jobs=1)

    def __sizeof__(self) -> int:
        # The scheduler moves the smaller input of a task, and cannot see the core's memory.
        return self.size

    def search(self, queries: Any, first: int, k: int, leaves_self_out: bool) -> Found:
        """Return up to `k` candidates for each query, by global row number. The first query's number is `first`."""
        wanted = min(k + leaves_self_out + self.stored - self.count, self.stored)
        with rows_counted_from(first):
            found = self._nearest(queries, wanted)
        distances, rows = found.distances, found.rows
        unwanted = rows >= self.count
        if leaves_self_out:
            unwanted |= rows == np.arange(len(rows))[:, None] + (first - self.start)
        rows[~unwanted] += self.start
        distances[unwanted], rows[unwanted] = np.inf, NO_ROW
        overflows = {query: self._counted_globally(error, first + query) for query, error in found.overflows.items()}
        return merge([Found(distances, rows, overflows)], k)

    def _nearest(self, queries: Any, k: int) -> Found:
        try:
            return Found(*self.index.query(queries, k), {})
        except InputError as error:
            if error.kind != "distance_overflow":
                raise
        # Other shards may have enough nearer rows, so only the merge can tell whether an overflow counts.
        schema = self.index._index.schema
        cells, _ = schema.encode(read_table(queries, schema))
        found = Found(np.full((len(cells), k), np.inf), np.full((len(cells), k), NO_ROW), {})
        for query in range(len(cells)):
            self._fill_short_of_overflow(found, query, cells[query : query + 1], k)
        return found

    def _fill_short_of_overflow(self, found: Found, query: int, cells: NDArray[np.float64], k: int) -> None:
        """Bisect for the most neighbours that one query can have."""
        possible, impossible = 0, k + 1
        while impossible - possible > 1:
            try:
                found.distances[query, :k], found.rows[query, :k] = self.index.query(cells, k)
                possible = k
            except InputError as error:
                found.overflows[query], impossible = error, k
            k = (possible + impossible) // 2

    def _counted_globally(self, overflow: InputError, query: int) -> InputError:
        if overflow.other_row is not None and overflow.other_row < self.count:
            return overflow._moved(query, other_row=self.start + overflow.other_row)
        return overflow._moved(query, other_row=None, cause="a stored row")  # A sentinel has no number.
