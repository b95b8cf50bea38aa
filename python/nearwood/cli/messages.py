"""Errors and warnings as single lines, in the command line's terms."""

import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from nearwood._display import first_few


def say(level: str, message: str) -> None:
    line = " ".join(message.replace("categorical_features", "--categorical").split())
    print(f"nearwood: {level}: {printable(line)}", file=sys.stderr)


def printable(text: str) -> str:
    """Escape the control characters that a file's cells could send to the terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", lambda found: repr(found[0])[1:-1], text)


def describe(error: Exception) -> str:
    if isinstance(error, ModuleNotFoundError) and error.name == "duckdb":
        return "reading files needs DuckDB: pip install duckdb"
    if isinstance(error, OSError) and error.filename and error.strerror:
        return f"{error.filename}: {error.strerror}"
    return str(error) or type(error).__name__


def listing(names: Sequence[object], limit: int = 12) -> str:
    return first_few(names, limit, lambda name: repr(name)[:80])


@contextmanager
def numbering(rows: Sequence[int]) -> Iterator[None]:
    """Replace the library's position in a batch with the file's row number."""

    def renumber(found: re.Match[str]) -> str:
        return f"row {rows[int(found[1])]}" if int(found[1]) < len(rows) else found[0]

    try:
        yield
    except ValueError as error:
        raise ValueError(re.sub(r"\brow (\d+)", renumber, str(error), count=1)) from None
