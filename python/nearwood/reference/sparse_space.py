"""The space of sparse rows. It is that of their dense form, but that only the Minkowski family centres its columns."""

from collections import defaultdict
from collections.abc import Callable, Sequence

from .distances import MINKOWSKI_FAMILY, Metric, check_cells
from .rounding import is_constant
from .scaling import Scaling, SortedWithZeros, quantile
from .schema import Row, Table
from .space import SpaceOptions
from .sparse_rows import SparseRow, entries_of

SPARSE_METRICS = ("euclidean", "sqeuclidean", "manhattan", "cosine", "inner_product", "jaccard")


class SparseColumn:
    """The statistics of a column that has these `entries`, gaps among them, and so many `zeros`."""

    def __init__(self, entries: Sequence[float | None], zeros: int, options: SpaceOptions) -> None:
        values = [x for x in entries if x is not None]
        self.fill = quantile(SortedWithZeros(values, zeros), 0.5) if values or zeros else 0.0
        filled = [self.fill if x is None else x for x in entries]
        varies = not is_constant(filled + [0.0] * min(zeros, 1))
        self.is_used = varies or (options.counts_constants() and bool(values or zeros))
        self.scaling = None
        if varies and (scale := options.resolved_scale()) is not None:
            self.scaling = Scaling(scale, filled, is_constant, zeros)
            if options.resolved_metric()[0] not in MINKOWSKI_FAMILY:
                self.scaling.centre = 0.0

    def coordinate(self, cell: float | None) -> float:
        x = self.fill if cell is None else cell
        return x if self.scaling is None else self.scaling.apply(x)


class SparseMetric(Metric):
    """It measures two rows on the columns in which either has an entry, since any other adds exactly 0."""

    def __init__(self, name: str, weight_of: Callable[[int], float], *, has_columns: bool) -> None:
        super().__init__(name, 2.0, {}, [[0.0] * has_columns], ())
        self.weight_of = weight_of

    def distance(self, a: Row, b: Row) -> float:
        columns = sorted({*entries_of(a), *entries_of(b)})
        if not columns:
            return super().distance([0.0], [0.0])
        xs, ys = [a[j] for j in columns], [b[j] for j in columns]
        return Metric(self.name, self.p, {"w": list(map(self.weight_of, columns))}, [xs], ()).distance(xs, ys)


class SparseSpace:
    """As `Space`, for the rows that a `SparseSchema` has read."""

    def __init__(self, width: int, cells: Table, options: SpaceOptions) -> None:
        name, _ = options.resolved_metric()
        if name not in SPARSE_METRICS or options.missing == "ignore":
            raise ValueError("these options need the dense form of the rows")
        if options.resolved_scale() == "rank" and name not in MINKOWSKI_FAMILY:
            raise ValueError("ranks would move the zeros")
        by_column = defaultdict(list)
        for row in cells:
            for j, cell in entries_of(row).items():
                by_column[j].append(cell)
        self.columns, self.weights = range(width), options.params.get("w")
        self.occupied = {j: SparseColumn(own, len(cells) - len(own), options) for j, own in by_column.items()}
        self.unoccupied = SparseColumn([], len(cells), options)
        self.origins = {j: own.coordinate(0.0) for j, own in self.occupied.items() if self.weight_of(j) > 0}
        candidates = self.columns if self.unoccupied.is_used else self.occupied
        self.metric = SparseMetric(name, self.weight_of, has_columns=any(map(self.weight_of, candidates)))
        self.rows = self.transform(cells)

    def column(self, j: int) -> SparseColumn:
        return self.occupied.get(j, self.unoccupied)

    def weight_of(self, j: int) -> float:
        """0 for a column that is left out."""
        return (1.0 if self.weights is None else float(self.weights[j])) if self.column(j).is_used else 0.0

    def leaves_out_an_entry(self, row: Row) -> bool:
        """Whether the row has one in a column that has a weight, but was constant."""
        return any(
            (self.weights is None or self.weights[j] > 0) and not self.column(j).is_used for j in entries_of(row)
        )

    def transform(self, cells: Table) -> list[Row]:
        rows: list[Row] = []
        for row in cells:
            used = {j: cell for j, cell in entries_of(row).items() if self.weight_of(j) > 0}
            coordinates = {j: self.column(j).coordinate(cell) for j, cell in used.items()}
            check_cells(self.metric.name, [list(used.values()), list(coordinates.values())], range(len(used)))
            rows.append(SparseRow(len(row), coordinates, self.origins))
        return rows
