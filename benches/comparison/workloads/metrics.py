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


def correlation(query: Rows, rows: Rows) -> Any:
    def standardised(values: Rows) -> Any:
        centred = values - values.mean(axis=-1, keepdims=True)
        return centred / np.linalg.norm(centred, axis=-1, keepdims=True)

    return euclidean(standardised(query), standardised(rows)) ** 2 / 2


def seuclidean(query: Rows, rows: Rows, variances: Rows) -> Any:
    return np.sqrt(((rows - query) ** 2 / variances).sum(axis=1))


def nan_euclidean(query: Rows, rows: Rows) -> Any:
    """The rows must share a column."""
    return np.sqrt(np.nanmean((rows - query) ** 2, axis=1) * len(query))


def canberra(query: Rows, rows: Rows) -> Any:
    """For values that are not 0."""
    return (np.abs(rows - query) / (np.abs(rows) + np.abs(query))).sum(axis=1)


def braycurtis(query: Rows, rows: Rows) -> Any:
    return manhattan(query, rows) / manhattan(-query, rows)


def jensenshannon(query: Rows, rows: Rows) -> Any:
    """For positive values, in a form that does not cancel between nearly equal shares."""
    p, q = query / query.sum(), rows / rows.sum(axis=1, keepdims=True)
    lean = (p - q) / (p + q)
    return np.sqrt(((p + q) * (2 * lean * np.arctanh(lean) + np.log1p(-lean * lean))).sum(axis=1) / 4)


def inner_product(query: Rows, rows: Rows) -> Any:
    return -(rows @ query)


# A numerator and a denominator, from the columns where both rows have a one, the first, the second, and neither.
OF_SETS: dict[str, Callable[[Any, Any, Any, Any], tuple[Any, Any]]] = {
    "dice": lambda both, a, b, _: (a + b, 2 * both + a + b),
    "yule": lambda both, a, b, neither: (2 * a * b, both * neither + a * b),
    "rogerstanimoto": lambda both, a, b, neither: (2 * (a + b), both + neither + 2 * (a + b)),
    "russellrao": lambda both, a, b, neither: (a + b + neither, both + a + b + neither),
    "sokalsneath": lambda both, a, b, _: (2 * (a + b), both + 2 * (a + b)),
}


def between_sets(query: Rows, rows: Rows, name: str) -> Any:
    counts = (((query != 0) == ours) & ((rows != 0) == theirs) for ours in (True, False) for theirs in (True, False))
    numerator, denominator = OF_SETS[name](*(cells.sum(axis=1) for cells in counts))
    return numerator / np.maximum(denominator, 1)


def precision_of(table: NDArray[Any]) -> Any:
    return np.linalg.inv(np.cov(table, rowvar=False))


def fitted(name: str, table: NDArray[Any]) -> Metric:
    """The metric of that name, with any statistics that it needs taken from `table`."""
    if name == "gower":
        return partial(gower, ranges=np.nanmax(table, axis=0) - np.nanmin(table, axis=0))
    if name == "mahalanobis":
        return partial(mahalanobis, precision=precision_of(table))
    if name == "seuclidean":
        return partial(seuclidean, variances=table.var(axis=0, ddof=1))
    if name in OF_SETS:
        return partial(between_sets, name=name)
    plain = [euclidean, manhattan, hamming, jaccard, correlation, nan_euclidean, canberra, braycurtis]
    return {metric.__name__: metric for metric in (*plain, jensenshannon, inner_product)}[name]
