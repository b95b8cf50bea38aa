"""Filling gaps from the nearest rows."""

import math
from collections import Counter
from dataclasses import KW_ONLY, dataclass
from typing import Self

from .column_types import TypeRules
from .content_order import cell_key
from .distances import Metric
from .estimator import Estimator
from .features import Features
from .rounding import is_constant
from .schema import Cell, Row, Table
from .search import nearest
from .vote import Count, Voter, mean_vote


@dataclass
class KNNImputer(Estimator):
    """Its answers are cells as they were read: floats, a level's number, or a category. Unread columns are None."""

    n_neighbors: int = 5
    _: KW_ONLY
    weights: str = "uniform"
    scale: str | None = "standard"

    def type_rules(self) -> TypeRules:
        return TypeRules(
            self.categorical_features, self.ignore_features, self.missing_values, booleans_are_numbers=True
        )

    def fit(self, X: Table) -> Self:
        self.fit_rows(X)
        return self

    def fit_rows(self, X: Table) -> None:
        self.cells_ = self.fit_columns(X)
        self.features_ = Features(
            self.schema_,
            self.cells_,
            self.schema_.filled,
            scale=self.scale,
            impute=False,
            keep_constant=self.scale is None,
            needs_all=False,
            is_constant=is_constant,
        )
        self.rows_ = self.features_.transform(self.cells_)
        categorical = {at for at, j in enumerate(self.features_.columns) if j in self.schema_.categories}
        self.metric_ = Metric("euclidean", 2, {}, self.rows_, categorical)

    def transform(self, X: Table) -> list[Row]:
        """A level that training never saw is no gap to fill, but it is read as None."""
        return [self.complete(row, self.gaps(given)) for given, row in zip(X, self.read(X), strict=True)]

    def gaps(self, given: Row) -> list[int]:
        """The columns of a row that are filled."""
        return [j for j in self.schema_.filled if self.schema_.is_gap(given[j], j)]

    def complete(self, row: Row, gaps: list[int]) -> Row:
        if not gaps:
            return row
        [query] = self.features_.transform([row])
        distances = [self.metric_.distance(query, other) if query else math.inf for other in self.rows_]
        return [self.value(distances, j) if j in gaps else cell for j, cell in enumerate(row)]

    def value(self, distances: list[float], j: int) -> Cell:
        donors = [(distance, i) for i, distance in enumerate(distances) if self.cells_[i][j] is not None]
        closest = nearest(donors, min(self.n_neighbors, len(donors)))
        voters = [Voter(distance, self.cells_[i][j], 1.0) for distance, i in closest if distance < math.inf]
        if not voters:
            return self.vote([Voter(0.0, self.cells_[i][j], 1.0) for _, i in donors], 1, j)
        return self.vote(voters, min(self.n_neighbors, len(voters)), j)

    def vote(self, voters: list[Voter], k: int, j: int) -> Cell:
        kind = self.schema_.fields[j].kind
        if kind not in ("category", "boolean"):
            mean = mean_vote(voters, k, self.weights)
            return float(round(mean)) if kind == "ordered" else mean
        count, sizes = Count.among(voters, k, self.weights), Counter(row[j] for row in self.cells_)

        def rank(category: Cell) -> tuple[float, float, int]:
            own = [(voter.distance, 1.0) for voter in voters if voter.target == category]
            return -count.total(own), min(own)[0], -sizes[category]

        categories: list[Cell] = sorted({voter.target for voter in voters}, key=cell_key)
        return min(categories, key=rank)
