"""The shapes of search that the sweep times."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from comparison import datasets

from .timing import Matrix

KINDS = {"blobs": datasets.blobs, "manifold": datasets.manifold}
MOST_CELLS = 50_000_000
# Up to this many columns, every library has a tree that spares it the scan.
TREE_COLUMNS = 4


@dataclass(frozen=True)
class Point:
    rows: int
    columns: int
    k: int
    batch: int
    metric: str = "euclidean"
    kind: str = "blobs"

    def __str__(self) -> str:
        return f"{self.metric} {self.kind} {self.rows}x{self.columns} k={self.k} batch={self.batch}"

    def affordable(self, most_terms: int) -> bool:
        """`most_terms` caps rows × columns × batch, wherever a search may have to scan."""
        scans = self.columns > TREE_COLUMNS or self.metric == "cosine"
        cells = self.rows * self.columns
        return cells <= MOST_CELLS and (not scans or cells * self.batch <= most_terms)

    def tables(self) -> tuple[Matrix, Matrix]:
        """The stored rows and the queries, in float64."""
        cells = KINDS[self.kind](self.rows + self.batch, self.columns, np.float64)
        if self.metric == "haversine":
            cells *= 0.1  # radians
        return cells[: self.rows], cells[self.rows :]


def subset() -> list[Point]:
    """The grid's corners, and both sides of each place where either library changes its engine."""
    return [
        *(Point(100, columns, k, batch) for columns, k in ((1, 1), (2000, 100)) for batch in (1, 1000)),
        *(Point(1000, columns, 10, batch) for columns in (3, 32) for batch in (1, 10_000)),
        *(Point(10_000, columns, 10, 1000) for columns in (1, 4, 8, 12, 16, 64, 512)),
        *(Point(10_000, 2000, k, batch) for k, batch in ((10, 1), (10, 200), (1000, 200))),
        *(Point(100_000, columns, 10, 1) for columns in (3, 8, 12, 16, 128)),
        *(Point(100_000, columns, 10, 500) for columns in (8, 12, 24)),
        *(Point(100_000, columns, 10, 10_000) for columns in (6, 8, 12, 24)),
        *(Point(100_000, 64, 10, batch) for batch in (4, 8, 64)),
        *(Point(50_000, columns, k, 500) for columns in (3, 32) for k in (1, 100, 1000)),
        Point(1000, 16, 1000, 1000),
        *(Point(1_000_000, columns, 10, batch) for columns, batch in ((2, 10_000), (6, 1), (16, 1), (16, 100))),
        Point(10_000_000, 1, 1, 1000),
        *(
            Point(20_000, columns, 10, batch, metric)
            for metric in ("manhattan", "cosine", "chebyshev")
            for columns, batch in ((4, 500), (64, 1), (64, 200))
        ),
        Point(50_000, 2, 10, 500, "haversine"),
        *(Point(500_000, 20, 10, batch, kind="manifold") for batch in (1, 100, 1000, 10_000)),
        *(Point(100_000, columns, 10, batch, kind="manifold") for columns in (12, 128) for batch in (100, 10_000)),
        *(Point(10_000, 64, k, 10_000, kind="manifold") for k in (10, 100)),
        *(Point(100_000, 20, 10, 10_000, metric, "manifold") for metric in ("manhattan", "cosine")),
    ]


def grid() -> list[Point]:
    rows = [10**power for power in range(2, 8)]
    columns = (1, 2, 4, 8, 12, 16, 32, 128, 512, 2000)
    batches = (1, 10, 100, 1000, 10_000)
    points = [Point(n, width, k, batch) for n, width, k, batch in product(rows, columns, (1, 10, 100, 1000), batches)]
    # With no more columns than the surface has dimensions, a manifold is no easier than blobs.
    wide = [width for width in columns if width > datasets.MANIFOLD_DIMENSIONS]
    points += [Point(n, width, 10, batch, kind="manifold") for n, width, batch in product(rows, wide, batches)]
    for metric in ("manhattan", "cosine", "chebyshev", "haversine"):
        widths = (2,) if metric == "haversine" else (4, 16, 128)
        points += [Point(n, width, 10, batch, metric) for n, width, batch in product(rows[:5], widths, (1, 1000))]
    return [point for point in points if point.k <= point.rows]
