"""The exact merge of the neighbours that several shards found."""

from typing import NamedTuple

import numpy as np
from dask.delayed import Delayed, delayed
from numpy.typing import NDArray

from nearwood._errors import InputError

# At distance infinity, this row number sorts after every real neighbour.
NO_ROW = np.iinfo(np.int64).max
# Bounds the candidates that one task holds.
_FAN_IN = 8


class Found(NamedTuple):
    """Candidates for each query, and by query the error to raise if it has too few at a finite distance."""

    distances: NDArray[np.float64]
    rows: NDArray[np.int64]
    overflows: dict[int, InputError]


def merge(parts: list[Found], k: int) -> Found:
    distances = np.hstack([part.distances for part in parts])
    rows = np.hstack([part.rows for part in parts])
    best = np.lexsort((rows, distances))[:, :k]
    overflows = {query: error for part in reversed(parts) for query, error in part.overflows.items()}
    return Found(np.take_along_axis(distances, best, 1), np.take_along_axis(rows, best, 1), overflows)


def merge_lazily(parts: list[Delayed], k: int) -> Delayed:
    while len(parts) > 1:
        parts = [delayed(merge)(parts[at : at + _FAN_IN], k) for at in range(0, len(parts), _FAN_IN)]
    return parts[0]


def finish(batches: list[Found]) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
    """Join the answers to consecutive batches of queries."""
    for batch in batches:
        for query, error in sorted(batch.overflows.items()):
            if np.isinf(batch.distances[query, -1]):
                raise error
    return np.vstack([batch.distances for batch in batches]), np.vstack([batch.rows for batch in batches])
