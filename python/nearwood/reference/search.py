"""Searching by measuring every distance and sorting."""

import math
from collections.abc import Collection, Sequence

from .column_types import Heading, TypeRules, booleans_are_numbers
from .distances import APART_FROM_ITSELF, Metric, Params, resolve
from .schema import Row, Table

Neighbor = tuple[float, int]
"""A distance and a row number."""

Found = tuple[list[list[float]], list[list[int]]]
"""Distances and row numbers, one list of each a query."""


def reported(distance: float) -> float:
    if math.isnan(distance):
        raise ValueError("a distance overflows")
    return distance


def measure(metric: Metric, stored: Table, queries: Table | None) -> list[list[Neighbor]]:
    """Each query's distance to each stored row. None asks for the stored rows, less themselves."""
    return [
        [(metric.distance(query, row), i) for i, row in enumerate(stored) if queries is not None or i != q]
        for q, query in enumerate(stored if queries is None else queries)
    ]


def sort_key(distance: float) -> float:
    """A distance that overflows counts as infinite until it has to be reported."""
    return math.inf if math.isnan(distance) else distance


def within(candidates: Sequence[Neighbor], radius: float) -> list[Neighbor]:
    """The candidates no farther than the radius, by distance and then row number."""
    return sorted((reported(d), i) for d, i in candidates if sort_key(d) <= radius)


def nearest(candidates: Sequence[Neighbor], k: int) -> list[Neighbor]:
    """The k nearest candidates, and any that tie with the last of them."""
    if not 1 <= k <= len(candidates):
        raise ValueError(f"cannot find {k} neighbours among {len(candidates)} rows")
    return within(candidates, sorted(sort_key(d) for d, _ in candidates)[k - 1])


def unzip(lists: Sequence[Sequence[Neighbor]]) -> Found:
    return [[d for d, _ in found] for found in lists], [[i for _, i in found] for found in lists]


class NeighborIndex:
    """The reference for `nearwood.NeighborIndex`.

    Plain cells have no categorical dtype, so `categorical_features` or `headings` stand in for one.
    """

    def __init__(
        self,
        X: Table,
        *,
        metric: str = "euclidean",
        p: float | None = None,
        metric_params: Params | None = None,
        categorical_features: Collection[int] | None = None,
        headings: Sequence[Heading] | None = None,
    ) -> None:
        name, p = resolve(metric, p)
        self.allow_gaps = name in ("gower", "nan_euclidean")
        self.schema = TypeRules(categorical_features, booleans_are_numbers=booleans_are_numbers(name)).schema(
            X, headings
        )
        self.rows = self.read(X)
        self.metric = Metric(name, p, metric_params or {}, self.rows, self.schema.categories)

    def read(self, table: Table) -> list[Row]:
        return self.schema.read(table, allow_gaps=self.allow_gaps)

    def queries(self, table: Table) -> list[Row]:
        rows = self.read(table)
        self.metric.check(rows)
        return rows

    def candidates(self, Q: Table | None) -> list[list[Neighbor]]:
        return measure(self.metric, self.rows, None if Q is None else self.queries(Q))

    def query(self, Q: Table | None, k: int) -> Found:
        return unzip([nearest(candidates, k)[:k] for candidates in self.candidates(Q)])

    def query_radius(self, Q: Table | None, radius: float | Sequence[float]) -> Found:
        lists = self.candidates(Q)
        radii = radius if isinstance(radius, Sequence) else [radius] * len(lists)
        return unzip([within(c, r) for c, r in zip(lists, radii, strict=True)])


def pairwise_distances(
    A: Table,
    B: Table | None = None,
    *,
    metric: str = "euclidean",
    p: float | None = None,
    metric_params: Params | None = None,
    categorical_features: Collection[int] | None = None,
) -> list[list[float]]:
    """The reference for `nearwood.pairwise_distances`."""
    index = NeighborIndex(A, metric=metric, p=p, metric_params=metric_params, categorical_features=categorical_features)
    others = index.rows if B is None else index.queries(B)
    has_zero_diagonal = B is None and index.metric.name not in APART_FROM_ITSELF
    return [
        [0.0 if has_zero_diagonal and i == j else reported(index.metric.distance(a, b)) for j, b in enumerate(others)]
        for i, a in enumerate(index.rows)
    ]
