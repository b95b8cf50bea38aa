"""The judges' distances, in direct float64 NumPy."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

Rows = NDArray[np.float64]
# From one query and many rows to a distance for each row.
Metric = Callable[[Rows, Rows], Any]


def euclidean(query: Rows, rows: Rows) -> Any:
    differences = rows - query
    return np.sqrt(np.einsum("ij,ij->i", differences, differences))


def manhattan(query: Rows, rows: Rows) -> Any:
    return np.abs(rows - query).sum(axis=1)


def hamming(query: Rows, rows: Rows) -> Any:
    return (rows != query).mean(axis=1)


def jaccard(query: Rows, rows: Rows) -> Any:
    ours, theirs = query != 0, rows != 0
    return (ours ^ theirs).sum(axis=1) / np.maximum((ours | theirs).sum(axis=1), 1)


def gower(query: Rows, rows: Rows, ranges: Rows) -> Any:
    """Over the columns that both rows have. They must share one."""
    return np.nanmean(np.abs(rows - query) / ranges, axis=1)


def mahalanobis(query: Rows, rows: Rows, precision: Rows) -> Any:
    differences = rows - query
    return np.sqrt(np.einsum("ij,ij->i", differences @ precision, differences))


def precision_of(table: NDArray[Any]) -> Any:
    return np.linalg.inv(np.cov(table, rowvar=False))


def fitted(name: str, table: NDArray[Any]) -> Metric:
    """The metric of that name, with any statistics that it needs taken from `table`."""
    if name == "gower":
        return partial(gower, ranges=np.nanmax(table, axis=0) - np.nanmin(table, axis=0))
    if name == "mahalanobis":
        return partial(mahalanobis, precision=precision_of(table))
    return {"euclidean": euclidean, "manhattan": manhattan, "hamming": hamming, "jaccard": jaccard}[name]
