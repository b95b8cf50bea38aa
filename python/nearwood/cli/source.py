"""A file's header, and its rows as Arrow batches."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

import pyarrow as pa

from nearwood._core import clean_text
from nearwood._input.spelling import Spelling
from nearwood.cli.messages import listing


def is_parquet(path: str) -> bool:
    return Path(path).suffix.lower() in {".parquet", ".pq"}


def is_tsv(path: str | Path) -> bool:
    return Path(path).suffix.lower() in {".tsv", ".tab"}


class Source(ABC):
    """An open file.

    Attributes
    ----------
    schema : the columns, under the names that the file gives them
    names : those that a model gets
    is_typed : False where every cell is text, and an empty one stands for null
    has_header : False where the names are made up
    index : the positions of the columns that hold a frame's index
    """

    path: str
    schema: pa.Schema
    names: list[str]
    spelling: Spelling
    is_typed: bool
    has_header = True
    index: frozenset[int] = frozenset()

    @abstractmethod
    def batches(self) -> Iterator[pa.RecordBatch]:
        """Read the rows, a few megabytes at a time."""

    @abstractmethod
    def place(self, row: int) -> str:
        """Return where the file has a row, given its position among those that `batches` yields."""

    def read(self, columns: list[int]) -> pa.Table:
        """Return these columns whole."""
        schema = pa.schema(map(self.schema.field, columns))
        table = pa.Table.from_batches((batch.select(columns) for batch in self.batches()), schema)
        names = [self.names[at] for at in columns]
        return table.rename_columns(names).replace_schema_metadata(self.schema.metadata)

    def matches(self, name: str) -> list[int]:
        """Return the columns with this very name, or else those that differ by spaces or letter case."""
        exact: list[int] = self.schema.get_all_field_indices(name)
        return exact or self._by_folded_name.get(_folded(name), [])

    @cached_property
    def _by_folded_name(self) -> dict[str, list[int]]:
        positions: dict[str, list[int]] = {}
        for at, name in enumerate(self.names):
            positions.setdefault(_folded(name), []).append(at)
        return positions

    def find(self, name: str) -> int:
        found = self.matches(name)
        if len(found) > 1:
            raise ValueError(f"{self.path} has {len(found)} columns named {name!r}")
        if not found:
            known = "its header is" if self.has_header else "its columns are called"
            raise ValueError(f"{self.path} has no column {name!r}; {known} {listing(self.schema.names)}{self.hint()}")
        return found[0]

    def hint(self) -> str:
        """Return the advice for a header that is not the one expected."""
        return ""


def _folded(name: str) -> str:
    return " ".join(clean_text(name).split()).casefold()
