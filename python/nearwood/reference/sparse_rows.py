"""Rows of numbers that are too wide to write out, and how they are read."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

from .cells import Cell, Given
from .schema import Field, GivenTable, Row, Schema, check_width

_NUMBERS = Schema([Field("number")])


@dataclass(frozen=True)
class SparseRow(Sequence[Cell]):
    """`entries` are its cells by column, with None for a gap. Any other cell is its column's origin, or else 0."""

    width: int
    entries: Mapping[int, float | None]
    origins: Mapping[int, float] = field(default_factory=dict, repr=False)

    def __len__(self) -> int:
        return self.width

    def __getitem__(self, j: Any) -> Any:
        if not 0 <= j < self.width:
            raise IndexError(j)
        return self.entries.get(j, self.origins.get(j, 0.0))


def entries_of(row: Sequence[Given]) -> Mapping[int, Any]:
    return row.entries if isinstance(row, SparseRow) else dict(enumerate(row))


class SparseSchema(Schema):
    """That of a model that keeps its rows sparse. Every column holds numbers, so it lists none."""

    def __init__(self, width: int) -> None:
        super().__init__([])
        self.width = width

    def needed(self, used: Iterable[int], *, allow_gaps: bool) -> list[int]:
        return []

    def read(self, table: GivenTable, *, allow_gaps: bool, only: Collection[int] | None = None) -> list[Row]:
        """Every column is read. The rows may be dense too."""
        check_width(table, self.width)
        rows: list[Row] = []
        for i, row in enumerate(table):
            cells: dict[int, Any] = {j: _NUMBERS.read_cell(given, 0) for j, given in entries_of(row).items()}
            if not allow_gaps and (gaps := [j for j, cell in cells.items() if cell is None]):
                raise ValueError(f"row {i} has a gap in column {min(gaps)}")
            rows.append(SparseRow(self.width, {j: cells[j] for j in sorted(cells) if cells[j] != 0}))
        return rows

    def grown(self, table: GivenTable) -> Self:
        return self
