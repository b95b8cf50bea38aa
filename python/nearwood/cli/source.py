"""A file's header and rows, read by DuckDB."""

import glob
import re
import shutil
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from operator import itemgetter
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import duckdb

from nearwood._warnings import warn
from nearwood.cli.messages import listing

_BATCH_CELLS = 200_000
_DUCKDB_ENCODINGS = {"utf-8", "utf-16", "latin-1"}
_ENCODING_HINT = "Give --encoding, such as cp1252 (Excel on Western Windows), utf-16 or latin-1"


class Batch(NamedTuple):
    """`numbers` count from 1 below the header. `cells` are rows of text; `columns` have a Parquet file's types."""

    numbers: Sequence[int]
    cells: list[tuple[Any, ...]]
    columns: list[tuple[Any, ...]]


def is_parquet(path: str) -> bool:
    return Path(path).suffix.lower() in {".parquet", ".pq"}


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def exact_path(path: str | Path) -> str:
    """Return SQL for this one local file: DuckDB expands patterns and `~`, and follows URLs."""
    return literal(glob.escape(str(Path(path).absolute())))


@contextmanager
def opened(args: Namespace) -> Iterator["Source"]:
    path = Path(args.data)
    size = path.stat().st_size
    if not path.is_file():
        raise ValueError(f"{args.data} is not a regular file")
    if not size:
        raise ValueError(f"{args.data} is empty")
    with TemporaryDirectory(prefix="nearwood-") as spill:
        config: dict[str, Any] = {
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "memory_limit": "512MB",
            "temp_directory": spill,
            "threads": 1,  # Python takes rows more slowly than one thread reads them.
        }
        try:
            with duckdb.connect(config=config) as database:
                database.execute("SET enable_progress_bar = false; SET TimeZone = 'UTC'")
                yield Source(database, args, spill)
        except duckdb.Error as error:
            raise ValueError(f"{args.data}: {_cause(str(error))}") from error.__cause__


def _cause(message: str) -> str:
    """Shorten DuckDB's page of advice, which names options that the command does not have."""
    if "Error when sniffing" in message:
        return "not a table: look for rows of unequal length, an unclosed quote, mixed line endings or a wrong --sep"
    head = re.split(r"\n\s*(?:Possible |LINE \d|file = |The currently supported|It is possible)", message)[0]
    head = re.sub(r"Original Line:.*\n", "", head).removeprefix("Invalid Input Error: ")[:300]
    return f"{head.rstrip().rstrip('.')}. {_ENCODING_HINT}" if "encod" in head else head


def _readable(path: str, encoding: str, spill: str) -> tuple[str | Path, str]:
    """Return a file and its encoding for DuckDB, which would have to download an extension for most encodings."""
    if encoding.lower() in _DUCKDB_ENCODINGS:
        return path, encoding.lower()
    copy = Path(spill, "utf-8.csv")
    try:
        with Path(path).open(encoding=encoding, newline="") as old, copy.open("w", encoding="utf-8", newline="") as new:
            shutil.copyfileobj(old, new)
    except (LookupError, UnicodeError):
        raise ValueError(f"{path} cannot be read in the encoding {encoding!r}. {_ENCODING_HINT}") from None
    return copy, "utf-8"


class Source:
    """An open file. Its rows can be read once."""

    def __init__(self, database: duckdb.DuckDBPyConnection, args: Namespace, spill: str) -> None:
        self.database = database
        self.path: str = args.data
        self.is_typed = is_parquet(self.path)
        self.header = self._start_parquet() if self.is_typed else self._start_text(args, spill)
        self.names = [name.strip() for name in self.header]

    def _start_parquet(self) -> list[str]:
        self.scan = f"read_parquet({exact_path(self.path)}, hive_partitioning = false)"
        columns = self.database.execute(f"DESCRIBE FROM {self.scan}").fetchall()
        # Python would need pytz for times with a zone.
        values = [
            f"#{at}::TIMESTAMP" if kind == "TIMESTAMP WITH TIME ZONE" else f"#{at}"
            for at, (_, kind, *_) in enumerate(columns, 1)
        ]
        self.database.execute(f"SELECT COLUMNS(*)::VARCHAR, {', '.join(values)} FROM {self.scan}")
        return [column[0] for column in columns]

    def _start_text(self, args: Namespace, spill: str) -> list[str]:
        path, encoding = _readable(self.path, args.encoding, spill)
        # Left to itself, DuckDB drops rows that start with '#', strips apostrophes and renames columns.
        options = f"""{exact_path(path)}, all_varchar = true, header = false, comment = '', quote = '"',
            escape = '"', hive_partitioning = false, encoding = {literal(encoding)}"""
        if args.sep is not None:
            options += f", sep = {literal(args.sep)}"
        if args.skip is not None:
            options += f", skip = {args.skip}"
        elif skipped := self.database.execute(f"SELECT SkipRows FROM sniff_csv({options})").fetchall()[0][0]:
            warn(f"{self.path}: skipped {skipped} line(s) above the header; --skip sets that number")
        self.scan = f"read_csv({options})"
        header = self.database.execute(f"FROM {self.scan}").fetchone()
        if header is None:
            raise ValueError(f"{self.path} has no header")
        return [name or "" for name in header]

    def matches(self, name: str) -> list[int]:
        """Return the columns with this very name, or else those that differ by spaces or letter case."""
        exact = [at for at, own in enumerate(self.header) if own == name]
        return exact or [at for at, own in enumerate(self.header) if _folded(own) == _folded(name)]

    def find(self, name: str) -> int:
        found = self.matches(name)
        if len(found) > 1:
            raise ValueError(f"{self.path} has {len(found)} columns named {name!r}")
        if not found:
            raise ValueError(f"{self.path} has no column {name!r}; its header is {listing(self.header)}{self._hint()}")
        return found[0]

    def _hint(self) -> str:
        if self.is_typed:
            return ""
        if len(self.header) == 1:
            return ". That is one column: either a line (even one of spaces) differs in length, or --sep is needed"
        return (
            ". If that is another line, give --skip with the number of lines above the header,"
            " which needs a cell for every column, row names included"
        )

    def batches(self) -> Iterator[Batch]:
        width, done, empty = len(self.header), 0, 0
        while rows := self.database.fetchmany(max(1, _BATCH_CELLS // width)):
            numbers: Sequence[int] = range(done + 1, done + len(rows) + 1)
            done += len(rows)
            if self.is_typed:
                yield Batch(numbers, [row[:width] for row in rows], _columns(rows, range(width, 2 * width)))
                continue
            # With one column, an empty row is a gap.
            blank = {at for at, row in enumerate(rows) if not (row[0] and row[0].strip()) and _is_blank(row)}
            if blank and width > 1:
                empty += len(blank)
                numbers = [number for at, number in enumerate(numbers) if at not in blank]
                rows = [row for at, row in enumerate(rows) if at not in blank]
            if rows:
                yield Batch(numbers, rows, _columns(rows, range(width)))
        if empty:
            warn(f"{self.path}: left out {empty} row(s) in which every cell is empty")


def _columns(rows: list[tuple[Any, ...]], positions: range) -> list[tuple[Any, ...]]:
    # `zip(*rows)` makes an iterator for each row, which keeps the garbage collector busy.
    return [tuple(map(itemgetter(at), rows)) for at in positions]


def _is_blank(row: tuple[Any, ...]) -> bool:
    return not any(cell and cell.strip() for cell in row)


def _folded(name: str) -> str:
    return " ".join(name.split()).casefold()
