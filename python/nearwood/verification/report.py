"""What a verification found."""

import reprlib
from dataclasses import dataclass
from typing import Any

_SHOWN = 10


@dataclass(frozen=True)
class Mismatch:
    """One disagreement. `expected` is the reference's side, and `row` is None for a fault in the fit."""

    row: int | None
    what: str
    expected: Any
    actual: Any

    def __str__(self) -> str:
        brief = reprlib.Repr()
        brief.maxlist, brief.maxstring, brief.maxother = 12, 300, 300
        place = "fit" if self.row is None else f"row {self.row}"
        return f"{place}, {self.what}: expected {brief.repr(self.expected)}, got {brief.repr(self.actual)}"


@dataclass(frozen=True, repr=False)
class Verification:
    """The number of rows scored, and every disagreement with the reference. It is true when there is none."""

    rows: int
    mismatches: list[Mismatch]

    @property
    def ok(self) -> bool:
        return not self.mismatches

    def __bool__(self) -> bool:
        return self.ok

    def __repr__(self) -> str:
        count = len(self.mismatches)
        verdict = f"{count or 'no'} {'mismatch' if count == 1 else 'mismatches'} with the reference"
        lines = [f"{self.rows} {'row' if self.rows == 1 else 'rows'} verified: {verdict}"]
        lines += map(str, self.mismatches[:_SHOWN])
        if count > _SHOWN:
            lines.append(f"and {count - _SHOWN} more")
        return "\n  ".join(lines)
