"""Outlier scores."""

from typing import Any

from .knn import KNNClassifier
from .schema import Table


def outlier_scores(X: Table, k: int = 5, **reading: Any) -> list[float]:
    """The reference for `nearwood.outlier_scores`. `reading` holds an estimator's options for reading a table."""
    model = KNNClassifier(k, scale="robust", **reading).fit(X, [0] * len(X))
    return [distances[-1] for distances in model.kneighbors()[0]]
