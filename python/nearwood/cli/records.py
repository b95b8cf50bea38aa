"""Delimited text record by record, with line numbers.

PyArrow reads the rows, but does not count lines and forgives a quote that never closes. This slower reader gives the
header, the line of a row that is at fault, and the verdict on doubtful quotes.
"""

import csv
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from nearwood.cli.text_file import TextFile

# The most that PyArrow parses at once. A row must fit, and it reads some 32 blocks ahead.
BLOCK_BYTES = 2 << 20
# Quotes after a space are still on the cell here.
_BLANK_CELL = re.compile(r'\s*| +"\s*" *')
NO_QUOTES = "--quote none if quotes are plain text in this file"


class Dialect(NamedTuple):
    separator: str
    quote: str | None


class Record(NamedTuple):
    line: int
    last_line: int
    cells: list[str]

    @property
    def is_blank(self) -> bool:
        return all(_BLANK_CELL.fullmatch(cell) for cell in self.cells)


def records(file: TextFile, dialect: Dialect, skip: int, *, strict: bool = False) -> Iterator[Record]:
    """Yield the records after the first `skip` lines. `strict` refuses a quoted cell that does not end at its quote."""
    csv.field_size_limit(BLOCK_BYTES)
    with file.lines() as lines:
        below: Iterable[str] = (line for at, line in enumerate(lines) if at >= skip)
        reader = csv.reader(
            below,
            delimiter=dialect.separator,
            quotechar=dialect.quote,
            quoting=csv.QUOTE_MINIMAL if dialect.quote else csv.QUOTE_NONE,
            strict=strict,
        )
        line = skip + 1
        try:
            for cells in reader:
                yield Record(line, skip + reader.line_num, cells)
                line = skip + reader.line_num + 1
        except csv.Error as error:
            cause = (
                f"a cell is over {BLOCK_BYTES >> 20} MiB long, or its quote is never closed"
                if "field limit" in str(error)
                else "a cell starts with a quote, but does not end with one"
            )
            raise ValueError(f"{file.path}, line {line}: {cause}. Mend it, or give {NO_QUOTES}") from None
