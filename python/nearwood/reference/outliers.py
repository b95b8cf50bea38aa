"""Outlier scores."""

from collections.abc import Collection

from .knn import KNNClassifier
from .schema import Table


def outlier_scores(X: Table, k: int = 5, *, categorical_features: Collection[int] | None = None) -> list[float]:
    """The reference for `nearwood.outlier_scores`."""
    model = KNNClassifier(k, scale="robust", categorical_features=categorical_features).fit(X, [0] * len(X))
    return [distances[-1] for distances in model.kneighbors()[0]]
