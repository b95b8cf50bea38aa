"""Parquet, read by PyArrow."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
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
_SAMPLE_ROWS = 256
# What any cell takes as a float or as text, however well Arrow packs it.
_LEAST_CELL_BYTES = 8
# An interval is months, days and milliseconds.
_INTERVAL_MILLISECONDS = np.array([30 * 86_400_000, 86_400_000, 1], np.int64)


class ParquetSource(Source):
    is_typed = True

    def __init__(self, path: str, spelling: Spelling) -> None:
        self.path, self.spelling = path, spelling
        with self._open() as file:
            self.schema = file.schema_arrow
            intervals = {column.path for column in file.schema if column.converted_type == "INTERVAL"}
        self._intervals = [at for at, name in enumerate(self.schema.names) if name in intervals]
        for at in self._intervals:
            self.schema = self.schema.set(at, self.schema.field(at).with_type(pa.duration("ms")))
            warn(f"column {self.schema.names[at]!r} holds intervals, which become durations; a month is 30 days")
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
            except pa.ArrowNotImplementedError as error:
                raise ValueError(
                    f"{self.path} has a column of a type that PyArrow cannot read ({error});"
                    " save the table with that column cast to another type, or without it"
                ) from None

    def place(self, row: int) -> str:
        return f"row {row + 1}"

    def batches(self) -> Iterator[pa.RecordBatch]:
        with self._open() as file:
            # The file's own sizes count a long text that repeats only once.
            first = next(file.iter_batches(_SAMPLE_ROWS, use_threads=False), None)
            least_bytes = 1 if first is None else _decoded_bytes(first) // len(first) + 1
            for at in range(file.num_row_groups):
                group = file.metadata.row_group(at)
                row_bytes = max(group.total_byte_size // max(group.num_rows, 1), least_bytes)
                yield from map(self._typed, file.iter_batches(max(1, _BATCH_BYTES // row_bytes), row_groups=[at]))

    def _typed(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        for at in self._intervals:
            batch = batch.set_column(at, self.schema.field(at), _as_durations(batch[at]))
        return batch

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


def _decoded_bytes(batch: pa.RecordBatch) -> int:
    plain = (cells.dictionary_decode() if pa.types.is_dictionary(cells.type) else cells for cells in batch.columns)
    return sum(max(cells.nbytes, _LEAST_CELL_BYTES * len(cells)) for cells in plain)


def _as_durations(intervals: pa.Array) -> pa.Array:
    """PyArrow gives Parquet's intervals as their bytes."""
    validity, content = intervals.buffers()
    parts = np.frombuffer(content, "<u4", 3 * (intervals.offset + len(intervals))).reshape(-1, 3)
    buffers = [validity, pa.py_buffer(parts @ _INTERVAL_MILLISECONDS)]
    return pa.Array.from_buffers(pa.duration("ms"), len(intervals), buffers, offset=intervals.offset)


def _as_categories(name: str, cells: pa.Array, num_categories: int, ordered: bool, **_: object) -> pa.Array:
    if isinstance(cells, pa.ExtensionArray) or pa.types.is_nested(cells.type):
        return cells
    levels = cells.unique().drop_null().sort()
    if ordered and len(levels) < num_categories:
        warn(f"column {name!r} had {num_categories} ordered levels, but Parquet keeps only the {len(levels)} in use")
    return pa.DictionaryArray.from_arrays(pc.index_in(cells, levels), levels, ordered=ordered)
