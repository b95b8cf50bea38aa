"""How a file writes its numbers, dates and gaps. The core's one grammar reads them."""

from dataclasses import dataclass
from typing import Any, NamedTuple


class Spelling(NamedTuple):
    """`src/table/grammar/spelling.rs` says what each field means."""

    decimal: str | None = None
    thousands: str | None = None
    date_format: str | None = None
    gaps: tuple[Any, ...] = ()
    is_file: bool = False
    suspects_thousands: bool = False


@dataclass(frozen=True)
class Spelt:
    """A table, with the spelling of its text."""

    table: Any
    spelling: Spelling

    def __len__(self) -> int:
        return len(self.table)
