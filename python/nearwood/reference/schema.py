"""Reading cells: what is a gap, a number or a category."""

import math
import re
from collections.abc import Collection, Sequence

Cell = float | str | None
"""Integers and booleans pass for floats. Once a cell is read, None is the only gap."""

Row = Sequence[Cell]
Table = Sequence[Row]

PLAIN_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", re.ASCII)


def clean(cell: Cell) -> Cell:
    """Trim text, and turn every kind of gap into None."""
    if isinstance(cell, str):
        return cell.strip() or None
    if cell is None or math.isnan(cell):
        return None
    if math.isinf(cell):
        raise ValueError("infinity is not a value")
    return cell


def column(table: Table, j: int) -> list[Cell]:
    return [row[j] for row in table]


def numbers(cells: Sequence[Cell]) -> list[float]:
    """The cells of a number column, without its gaps."""
    return [float(cell) for cell in cells if cell is not None]


def is_id(cells: Sequence[Cell]) -> bool:
    """Whether a column is text with 50 values or more that all differ."""
    values = [cell for cell in map(clean, cells) if cell is not None]
    is_text = all(isinstance(value, str) for value in values)
    return is_text and len(values) >= 50 and len(set(values)) == len(values)


def spelling(category: float | str) -> str:
    """A category as lower-case text: `7.0` is "7" and `True` is "true"."""
    if isinstance(category, str | bool):
        return str(category).lower()
    return repr(float(category) + 0.0).removesuffix(".0")


class Schema:
    """The column types and the known categories of a training table."""

    def __init__(
        self, table: Table, categorical_features: Collection[int] | None = None, *, booleans_are_numbers: bool = False
    ) -> None:
        if not table or not table[0]:
            raise ValueError("the table is empty")
        self.width = len(table[0])
        self.check_width(table)
        self.categories: dict[int, set[float | str]] = {}
        self.spellings: dict[int, set[tuple[str, float | str]]] = {}
        for j in range(self.width):
            values = [cell for cell in map(clean, column(table, j)) if cell is not None]
            text = any(isinstance(value, str) for value in values)
            boolean = bool(values) and all(isinstance(value, bool) for value in values)
            if text or (boolean and not booleans_are_numbers) or j in (categorical_features or ()):
                self.categories[j] = set(values)  # a set already takes 1, 1.0 and True for one
                self.spellings[j] = {(spelling(value), value) for value in values}

    def check_width(self, table: Table) -> None:
        if any(len(row) != self.width for row in table):
            raise ValueError(f"every row must have {self.width} cells")

    def read(self, table: Table, *, allow_gaps: bool) -> list[Row]:
        """The rows, with floats in number columns, categories in the others, and None for gaps."""
        self.check_width(table)
        rows: list[Row] = [[self.read_cell(c, j) for j, c in enumerate(row)] for row in table]
        for i, row in enumerate(rows):
            if not allow_gaps and None in row:
                raise ValueError(f"row {i} has a gap in column {row.index(None)}")
        return rows

    def read_cell(self, cell: Cell, j: int) -> Cell:
        cell = clean(cell)
        if cell is None:
            return None
        if j not in self.categories:
            if isinstance(cell, str) and not PLAIN_NUMBER.fullmatch(cell):
                raise ValueError(f"column {j} holds numbers, not {cell!r}")
            return clean(float(cell))
        return cell if cell in self.categories[j] else self.read_unseen(cell, j)

    def read_unseen(self, cell: float | str, j: int) -> Cell:
        """The one known category that is spelt like this one, else the cell as it is."""
        alike = {known for spelt, known in self.spellings[j] if spelt == spelling(cell)}
        if isinstance(cell, str) and PLAIN_NUMBER.fullmatch(cell):
            alike |= {float(cell)} & self.categories[j]
        elif not alike and not isinstance(cell, str | bool):
            texts = [known for known in self.categories[j] if isinstance(known, str)]
            alike = {text for text in texts if PLAIN_NUMBER.fullmatch(text) and float(text) == cell}
        return alike.pop() if len(alike) == 1 else cell
