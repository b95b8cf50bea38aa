"""Neighbour search in a table as it is."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from .distances import Metric
from .estimator import DistanceEstimator
from .schema import Row, Table
from .search import Found, nearest, unzip, within
from .space import Space, SpaceOptions

SUMS_OF_TERMS = {"euclidean": "sqeuclidean", "sqeuclidean": "sqeuclidean", "manhattan": "manhattan"}
"""The metrics that take a flag for blank rows, each with the one that gives its sum over the columns."""


def present_cells(row: Row, columns: Sequence[int]) -> int:
    return sum(row[j] is not None for j in columns)


def are_nearly_blank(rows: Table, fitted: Table, columns: Sequence[int]) -> list[bool]:
    """Whether each row has under half as many cells as the upper quartile of the fitted rows."""
    usual = sorted(present_cells(row, columns) for row in fitted)[3 * len(fitted) // 4]
    return [2 * present_cells(row, columns) < usual for row in rows]


def flag_weight(space: Space, cells: Table) -> float:
    """The mean sum of terms between a row and one of nothing but fills. It is 0 where no row needs a flag."""
    metric = space.metric
    if metric.name not in SUMS_OF_TERMS or not any(are_nearly_blank(cells, cells, space.columns)):
        return 0.0
    [middle] = space.transform([[None] * len(cells[0])])
    terms = Metric(SUMS_OF_TERMS[metric.name], metric.p, {"w": metric.weights.values()}, [middle], metric.categorical)
    mean = math.fsum(terms.distance(row, middle) for row in space.rows) / len(cells)
    return mean if math.isfinite(mean) else 0.0


@dataclass(kw_only=True)
class NearestNeighbors(DistanceEstimator):
    """The reference for `nearwood.NearestNeighbors`.

    Where a fitted row is nearly blank and gaps are filled, every row gets one more coordinate, of `flag_weight_`: 1 if
    it is nearly blank, and otherwise 0.
    """

    metric: str = "euclidean"

    def fit(self, X: Table) -> Self:
        self.keep_rows([1.0] * len(X))
        self.fit_rows(X)
        return self

    def space_options(self, feature_weights: Sequence[float] | None) -> SpaceOptions:
        return super().space_options(feature_weights)._replace(keeps_constants=True)

    def fit_rows(self, X: Table) -> None:
        self.cells_, options = self.fit_columns(X), self.space_options(None)
        is_mixed = any(self.schema_.fields[j].kind not in ("number", "boolean") for j in self.schema_.filled)
        self.fit_space(options if is_mixed or self.scale != "auto" else options._replace(scale=None))
        space, metric = self.space_, self.metric_
        self.flag_weight_ = 0.0
        if isinstance(space, Space) and self.missing == "impute":
            self.flag_weight_ = flag_weight(space, self.cells_)
        if self.flag_weight_:
            self.rows_ = self.measured(self.cells_)
            weights = {"w": [*metric.weights.values(), self.flag_weight_]}
            self.metric_ = Metric(metric.name, metric.p, weights, self.rows_, metric.categorical)

    def used_columns(self) -> Sequence[int]:
        return self.schema_.filled

    def measured(self, cells: Table) -> list[Row]:
        rows = super().measured(cells)
        if not self.flag_weight_:
            return rows
        flags = are_nearly_blank(cells, self.cells_, self.space_.columns)
        return [[*row, float(flag)] for row, flag in zip(rows, flags, strict=True)]

    def kneighbors(self, X: Table | None, n_neighbors: int) -> Found:
        return unzip([nearest(own, n_neighbors)[:n_neighbors] for own in self.candidates(X)])

    def radius_neighbors(self, X: Table | None, radius: float) -> Found:
        return unzip([within(own, radius) for own in self.candidates(X)])
