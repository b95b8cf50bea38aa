"""Parquet, read by PyArrow."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from nearwood._input.spelling import Spelling
from nearwood._warnings import warn
from nearwood.cli.source import Source

# Enough that a batch's fixed costs vanish, and little beside the pages that each column holds open.
_BATCH_BYTES = 8 << 20
# With a buffer, a column is read a page at a time. Without one, a whole row group is.
_BUFFER_BYTES = 64 << 10
# What a cell takes in memory, however well the file packs it.
_LEAST_CELL_BYTES = 8


class ParquetSource(Source):
    is_typed = True

    def __init__(self, path: str, spelling: Spelling) -> None:
        self.path, self.spelling = path, spelling
        with self._open() as file:
            self.schema = file.schema_arrow
        self.names = self.schema.names
        self._frame = self.schema.pandas_metadata or {}
        self.index = frozenset(at for at, name in enumerate(self.names) if name in self._frame.get("index_columns", []))

    @contextmanager
    def _open(self) -> Iterator[pq.ParquetFile]:
        # A file, since PyArrow takes some paths for URLs. Spark's dates overflow as nanoseconds.
        with pa.OSFile(str(Path(self.path).absolute())) as file:
            try:
                yield pq.ParquetFile(
                    file, buffer_size=_BUFFER_BYTES, pre_buffer=False, coerce_int96_timestamp_unit="us"
                )
            except (pa.ArrowInvalid, OSError) as error:
                raise ValueError(f"{self.path} is not Parquet, or is cut short or damaged: {error}") from None

    def place(self, row: int) -> str:
        return f"row {row + 1}"

    def batches(self) -> Iterator[pa.RecordBatch]:
        with self._open() as file:
            for at in range(file.num_row_groups):
                group = file.metadata.row_group(at)
                row_bytes = max(group.total_byte_size // max(group.num_rows, 1), _LEAST_CELL_BYTES * len(self.names))
                yield from file.iter_batches(max(1, _BATCH_BYTES // row_bytes), row_groups=[at])

    def read(self, columns: list[int]) -> pa.Table:
        """Return these columns whole, with the categories that pandas declared: Parquet keeps only those of text."""
        table = super().read(columns)
        for column in self._frame.get("columns", []):
            at = table.schema.get_field_index(column.get("field_name") or "")
            if column["pandas_type"] == "categorical" and at >= 0 and not pa.types.is_dictionary(table[at].type):
                field = table.field(at)
                cells = _as_categories(field.name, table[at].combine_chunks(), **column["metadata"])
                table = table.set_column(at, field.with_type(cells.type), cells)
        return table


def _as_categories(name: str, cells: pa.Array, num_categories: int, ordered: bool, **_: object) -> pa.Array:
    if isinstance(cells, pa.ExtensionArray) or pa.types.is_nested(cells.type):
        return cells
    levels = cells.unique().drop_null().sort()
    if ordered and len(levels) < num_categories:
        warn(f"column {name!r} had {num_categories} ordered levels, but Parquet keeps only the {len(levels)} in use")
    return pa.DictionaryArray.from_arrays(pc.index_in(cells, levels), levels, ordered=ordered)
