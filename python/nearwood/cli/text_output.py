"""Writing CSV and TSV."""

from collections.abc import Callable

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from nearwood._warnings import warn
from nearwood.cli.answers import Added, Answers, split
from nearwood.cli.arrays import content, holds_any, numbers, text, texts
from nearwood.cli.as_text import as_text, floats
from nearwood.cli.formulas import guarded
from nearwood.cli.source import Source

_LINE_END = "\r\n"


class TextWriter:
    def __init__(
        self, send: Callable[[bytes], object], separator: str, source: Source, added: Added, *, guards_cells: bool
    ) -> None:
        self._send, self._separator, self._guards_cells = send, separator, guards_cells
        self._special = f'{separator}"\r\n'
        self._labels = None if added.label_texts is None else guarded(added.label_texts)[0]
        self._guarded_cells = 0
        header = pa.concat_arrays([self._copied(texts(source.schema.names)), guarded(texts(added.names))[0]])
        self._send((separator.join(self._quoted(header).to_pylist()) + _LINE_END).encode())

    def write(self, batch: pa.RecordBatch, answers: Answers) -> None:
        columns = []
        for field, cells in zip(batch.schema, batch.columns, strict=True):
            is_number = pa.types.is_integer(field.type) or pa.types.is_floating(field.type)
            columns.append(as_text(field, cells) if is_number else self._copied(as_text(field, cells)))
        predictions = numbers(answers.predictions)
        columns.append(floats(predictions) if self._labels is None else self._labels.take(predictions))
        needs_quotes = any(holds_any(cells, self._special.encode()) for cells in columns)
        if answers.probabilities is not None:
            # Probabilities repeat, and looking one up is faster than spelling it.
            shares = numbers(answers.probabilities.T.ravel()).dictionary_encode()
            columns += split(floats(shares.dictionary).take(shares.indices), len(batch))
        self._send(self._quoted_lines(columns) if needs_quotes else self._plain_lines(columns))

    def finish(self) -> None:
        if self._guarded_cells:
            warn(
                f"put an apostrophe before {self._guarded_cells:,} cell(s) that a spreadsheet would run as formulas;"
                " --raw-cells copies them as they are"
            )

    def _copied(self, cells: pa.Array) -> pa.Array:
        if self._guards_cells:
            cells, count = guarded(cells)
            self._guarded_cells += count
        return cells

    def _plain_lines(self, columns: list[pa.Array]) -> bytes:
        lines = pa.BufferOutputStream()
        options = csv.WriteOptions(include_header=False, delimiter=self._separator, quoting_style="none")
        csv.write_csv(pa.RecordBatch.from_arrays(columns, [""] * len(columns)), lines, options)
        return bytes(lines.getvalue()).replace(b"\n", _LINE_END.encode())

    def _quoted_lines(self, columns: list[pa.Array]) -> bytes:
        """PyArrow's writer quotes all text or none, and here every cell is text."""
        *others, last = map(self._quoted, columns)
        ended = pc.binary_join_element_wise(last, text(_LINE_END), text(""))
        return content(pc.binary_join_element_wise(*others, ended, text(self._separator), null_handling="replace"))

    def _quoted(self, cells: pa.Array) -> pa.Array:
        if not holds_any(cells, self._special.encode()):
            return cells
        quoted = pc.binary_join_element_wise(text('"'), pc.replace_substring(cells, '"', '""'), text('"'), text(""))
        return pc.if_else(pc.match_substring_regex(cells, f"[{self._special}]"), quoted, cells)
