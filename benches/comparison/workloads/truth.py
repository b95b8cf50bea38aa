"""Judges, so that a fast wrong answer shows. Distances are direct float64 NumPy."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..datasets import Data, standardise
from ..workload import Judge

SAMPLED_QUERIES = 100
# Room for another order of summation in float64, and none for float32.
TOLERANCE = 1e-12
# Small enough for the differences to stay in cache.
BLOCK_VALUES = 32_768


def neighbours(data: Data, k: int, metric: str) -> Judge:
    """The share of queries given k nearest rows. It goes by true distance, so ties are free."""
    stored = data["stored"]
    sample = _sample(data["queries"])
    queries = data["queries"][sample]
    nearest = [np.sort(np.partition(d, k - 1)[:k]) for d in _matrix(queries, stored, metric)]

    def is_right(query: NDArray[Any], rows: NDArray[Any], expected: NDArray[Any]) -> bool:
        if len(rows) != k or len(set(rows)) != k or rows.min() < 0:
            return False
        found = np.sort(_distances(query, stored[rows], metric))
        return np.allclose(found, expected, rtol=TOLERANCE, atol=0)

    return lambda rows: float(np.mean(list(map(is_right, queries, rows[sample], nearest))))


def distances(data: Data) -> Judge:
    """The share of Euclidean distances that are right."""
    sample = _sample(data["queries"])
    expected = _matrix(data["queries"][sample], data["stored"], "euclidean")
    return lambda found: float(np.isclose(found[sample], expected, rtol=TOLERANCE, atol=0).mean())


def accuracy(data: Data) -> Judge:
    expected = np.asarray(data["test_labels"])
    return lambda predicted: float(np.mean(np.asarray(predicted) == expected))


def r2(data: Data) -> Judge:
    expected = np.asarray(data["test_labels"])
    return lambda predicted: float(
        1 - np.mean((np.reshape(predicted, expected.shape) - expected) ** 2) / expected.var()
    )


def neighbour_means(data: Data, k: int) -> Judge:
    """The share of rows given the mean target of their k nearest, once standardised. There must be no ties."""
    sample, rows = _sample(data["test"]), len(data["train"])
    points = np.concatenate([data["train"], data["test"][sample]], dtype=np.float64)
    standardise(points, rows)
    nearest = [np.argpartition(d, k - 1)[:k].copy() for d in _matrix(points[rows:], points[:rows], "euclidean")]
    values = data["train_labels"][np.array(nearest)]
    # A mean can cancel to nearly 0, so its error is relative to its terms.
    allowed = TOLERANCE * np.abs(values).mean(axis=1)
    return lambda predicted: float(np.mean(np.abs(predicted[sample] - values.mean(axis=1)) <= allowed))


def _sample(queries: NDArray[Any]) -> NDArray[np.int64]:
    return np.random.default_rng(0).choice(len(queries), SAMPLED_QUERIES, replace=False)


def _matrix(queries: NDArray[Any], stored: NDArray[Any], metric: str) -> NDArray[np.float64]:
    matrix = np.empty((len(queries), len(stored)))
    step = max(1, BLOCK_VALUES // stored.shape[1])
    for start in range(0, len(stored), step):
        block = stored[start : start + step].astype(np.float64)
        for query, row in zip(queries, matrix, strict=True):
            row[start : start + step] = _distances(query, block, metric)
    return matrix


def _distances(query: NDArray[Any], rows: NDArray[Any], metric: str) -> Any:
    differences = rows - query.astype(np.float64)
    if metric == "manhattan":
        return np.abs(differences, out=differences).sum(axis=1)
    return np.sqrt(np.einsum("ij,ij->i", differences, differences))
