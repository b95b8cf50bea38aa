"""Judges, so that a fast wrong answer shows."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..datasets import Data, queries_of, standardise
from ..workload import Judge
from . import metrics
from .metrics import Metric

SAMPLED_QUERIES = 100
# Room for another order of summation in float64, and none for float32.
TOLERANCE = 1e-12
# Small enough for the differences to stay in cache.
BLOCK_VALUES = 32_768


def neighbours(data: Data, k: int, metric: str) -> Judge:
    """The share of queries given k nearest rows. It goes by true distance, so ties are free."""
    stored = data["stored"]
    sample = _sample(data["queries"])
    matrix = _matrix(data["queries"][sample], stored, metrics.fitted(metric, stored))
    return lambda rows: float(np.mean(_hits(matrix, np.asarray(rows)[sample], k) == k))


def graph_recall(data: Data, k: int) -> Judge:
    """The share found of each stored row's k nearest other rows, by Euclidean distance. Ties are free."""
    stored = data["stored"]
    sample = _sample(stored)
    matrix = _matrix(stored[sample], stored, metrics.euclidean)
    matrix[np.arange(len(sample)), sample] = np.inf
    return lambda rows: float(np.mean(_hits(matrix, rows[sample], k)) / k)


def distances(data: Data, metric: str) -> Judge:
    """The share of distances that are right. A metric's statistics come from the queries, the first table."""
    queries = queries_of(data)
    sample = _sample(queries)
    expected = _matrix(queries[sample], data["stored"], metrics.fitted(metric, queries))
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
    nearest = [np.argpartition(d, k - 1)[:k].copy() for d in _matrix(points[rows:], points[:rows], metrics.euclidean)]
    values = data["train_labels"][np.array(nearest)]
    # A mean can cancel to nearly 0, so its error is relative to its terms.
    allowed = TOLERANCE * np.abs(values).mean(axis=1)
    return lambda predicted: float(np.mean(np.abs(predicted[sample] - values.mean(axis=1)) <= allowed))


def _sample(queries: NDArray[Any]) -> NDArray[np.int64]:
    return np.random.default_rng(0).choice(len(queries), SAMPLED_QUERIES, replace=False)


def _hits(matrix: NDArray[np.float64], answers: NDArray[Any], k: int) -> NDArray[np.int64]:
    """For each query, how many of its k nearest rows its answer holds."""
    if answers.shape != (len(matrix), k):
        raise ValueError(f"the sampled answers have shape {answers.shape}")
    hits = []
    for true, rows in zip(matrix, answers, strict=True):
        last = np.partition(true, k - 1)[k - 1]
        low, high = last - abs(last) * TOLERANCE, last + abs(last) * TOLERANCE
        found = true[np.unique(rows[rows >= 0])]
        # Rows that tie for the last place cannot make up for a nearer one that is missing.
        tied_places = k - np.sum(true < low)
        hits.append(np.sum(found < low) + min(np.sum((low <= found) & (found <= high)), tied_places))
    return np.array(hits)


def _matrix(queries: NDArray[Any], stored: NDArray[Any], metric: Metric) -> NDArray[np.float64]:
    matrix = np.empty((len(queries), len(stored)))
    queries = queries.astype(np.float64)
    step = max(1, BLOCK_VALUES // stored.shape[1])
    for start in range(0, len(stored), step):
        block = stored[start : start + step].astype(np.float64)
        for query, row in zip(queries, matrix, strict=True):
            row[start : start + step] = metric(query, block)
    return matrix
