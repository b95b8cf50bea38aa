"""The separator and the header of delimited text, where the options do not give them."""

import glob
from collections import Counter
from contextlib import suppress
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from duckdb import InvalidInputException

from nearwood._core import spelt_value
from nearwood._input.spelling import Spelling
from nearwood._warnings import warn
from nearwood.cli.database import connect
from nearwood.cli.quotes import are_plain, refuse_a_split_cell
from nearwood.cli.records import Dialect, Record, records
from nearwood.cli.source import is_tsv
from nearwood.cli.text_file import TextFile

# Far more than any title has, and few enough to read at once from a file of any width.
_SAMPLE_LINES = 200
# One number can be a name, such as a year. This share of them is likelier a row of data.
_SHARE_OF_NUMBERS = 1 / 3


def separator(file: TextFile, spelling: Spelling) -> str:
    """Return a tab for a TSV file that has one, and otherwise what DuckDB's sniffer finds."""
    with file.lines() as lines:
        sample = "".join(line.rstrip("\r\n") + "\n" for line in islice(lines, _SAMPLE_LINES) if line.strip())
    if is_tsv(file.plain_name) and "\t" in sample:
        return "\t"
    if sample.count('"') % 2:  # The sample ends inside a cell.
        sample = sample.rpartition('"')[0]
    usual, marks = ",", set(sample.partition("\n")[0]) & set(",;\t|")
    # Commas in numbers would outvote the separator, so they count only where the first line has no other.
    if "," in (spelling.decimal, spelling.thousands) and marks != {","}:
        usual, sample = "," if '"' in sample else ";", sample.replace(",", ".")
    # Text that DuckDB cannot make out is read with the usual separator, and that reading names the line at fault.
    with TemporaryDirectory(prefix="nearwood-") as folder, connect() as database, suppress(InvalidInputException):
        path = Path(folder, "sample.csv")
        path.write_text(sample, "utf-8", newline="")
        literal = glob.escape(str(path)).replace("'", "''")
        [(found, width)] = database.execute(
            f"""SELECT Delimiter, len(Columns) FROM sniff_csv('{literal}', null_padding = true, header = false,
            all_varchar = true, comment = '', quote = '"', escape = '"')"""
        ).fetchall()
        if width > 1:
            return str(found)
    return usual


def first_record(file: TextFile, dialect: Dialect, skip: int | None) -> Record:
    """Return the header or the first row: the first record below the title, whose lines have fewer cells."""
    sample = [record for record in islice(records(file, dialect, skip or 0), _SAMPLE_LINES) if not record.is_blank]
    if not sample:
        raise ValueError(f"{file.path} has no header")
    counts = Counter(len(record.cells) for record in sample)
    width = max(counts, key=lambda width: width * counts[width])
    # Some programs end each row with a separator, but not the header.
    has_spare = all(not record.cells[-1].strip() for record in sample if len(record.cells) == width)
    first = sample[0] if skip is not None else next(one for one in sample if len(one.cells) >= width - has_spare)
    if first is not sample[0]:
        # A fault in its quotes can make a row wider than the header.
        refuse_a_split_cell(file, first, dialect)
        if not are_plain(file, dialect):
            next(records(file, dialect, first.line - 1, strict=True))
        warn(f"{file.path}: skipped {first.line - 1} line(s) above the header; --skip sets that number")
    return first._replace(cells=[*first.cells, ""]) if has_spare and len(first.cells) == width - 1 else first


def warn_of_a_row_as_header(file: TextFile, header: Record, spelling: Spelling) -> None:
    values = [spelt_value(cell, spelling) for cell in header.cells]
    figures = [value for value in values if type(value) in (int, float, tuple)]
    are_positions = len(figures) > 2 and figures == list(range(len(figures)))  # As pandas names an array's columns.
    if len(figures) >= _SHARE_OF_NUMBERS * len(values) and not are_positions:
        warn(
            f"{file.path}: line {header.line} is taken for the header, but holds numbers or dates;"
            " give --no-header if it is a row"
        )
