"""The errors that nearwood raises, and their wording."""

import copy
from typing import Any, Literal, Self, TypeAlias

InputKind: TypeAlias = Literal[
    "shape", "column", "missing", "infinite", "type", "overflow", "distance_overflow", "target", "weight"
]

# What has rows, but is no column of the table.
_ARGUMENTS = {"target": "y", "weight": "sample_weight"}


def column_title(column: str | int) -> str:
    return f"column {column!r}"


class InputError(ValueError):
    """The data cannot be used as it is.

    Attributes
    ----------
    kind : str
        `"shape"`, `"column"`, `"missing"`, `"infinite"`, `"type"`, `"overflow"`, `"distance_overflow"`, `"target"` or
        `"weight"`.
    column : str, int or None
        The column's name, or its position where columns have no names.
    row : int or None
        The row's position, from 0.
    other_row : int or None
        For a distance that overflows, the row at its other end.
    cause : str
        The message, without the place where there is a row.
    """

    def __init__(
        self,
        cause: str,
        *,
        kind: InputKind = "shape",
        column: str | int | None = None,
        row: int | None = None,
        other_row: int | None = None,
    ) -> None:
        self.cause, self.kind, self.column, self.row, self.other_row = cause, kind, column, row, other_row
        self._row_title = None if row is None else f"row {row}"
        super().__init__(self._message())

    def _message(self) -> str:
        if self._row_title is None:
            return self.cause
        subject = _ARGUMENTS.get(self.kind, "X") if self.column is None else column_title(self.column)
        if self.kind != "distance_overflow":
            return f"{subject}, {self._row_title}: {self.cause}"
        other = self.cause if self.other_row is None else f"{self.cause} {self.other_row}"
        return (
            f"the distance between query {self._row_title} and {other} overflows; they differ most in {subject}. "
            "Scale the values down"
        )

    def _moved(self, row: int | None, title: str | None = None, **fields: Any) -> Self:
        """Return this error of one row for a caller who knows it as `row`, or only by a `title` such as "line 7"."""
        moved = copy.copy(self)
        vars(moved).update(fields, row=row, _row_title=title or f"row {row}")
        moved.args = (moved._message(),)
        return moved


class InputTypeError(InputError, TypeError):
    """Data of a type that nearwood cannot read. scikit-learn expects a `TypeError` for that."""


class CoreBugError(RuntimeError):
    """The base of the exception that a panic in the core raises."""

    # The extension makes this the base of an existing class, which needs the same memory layout.
    __slots__ = ()

    def __str__(self) -> str:
        return f"a bug in nearwood stopped this call: {super().__str__()}"

    def __reduce__(self) -> tuple[type[RuntimeError], tuple[str]]:
        # The subclass cannot be imported, but a worker process must be able to send it.
        return RuntimeError, (str(self),)
