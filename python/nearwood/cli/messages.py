"""Errors and warnings as single lines, in the command line's terms."""

import re
import sys
from collections.abc import Sequence

from nearwood._display import first_few
from nearwood._errors import ContinuousLabelsError, InputError
from nearwood.cli.arguments import REGRESSORS

REGRESSOR_OPTIONS = f"--model {' or '.join(REGRESSORS)}"


def say(level: str, message: str) -> None:
    line = " ".join(message.split())
    print(f"nearwood: {level}: {printable(line)}", file=sys.stderr)


def printable(text: str) -> str:
    """Escape the control characters that a file's cells could send to the terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", lambda found: repr(found[0])[1:-1], text)


def describe(error: Exception) -> str:
    if isinstance(error, ModuleNotFoundError) and error.name == "duckdb":
        return "reading files needs DuckDB: pip install duckdb"
    if isinstance(error, OSError) and error.filename and error.strerror:
        return f"{error.filename}: {error.strerror}"
    if isinstance(error, InputError) and error.kind == "numbers_as_text":
        return f"{error.cause}. Convert it to numbers or, if these are categories, list it in --categorical"
    if isinstance(error, ContinuousLabelsError):
        return f"the target has fractions or infinity, which are not classes; for numbers, use {REGRESSOR_OPTIONS}"
    return str(error) or type(error).__name__


def listing(names: Sequence[object], limit: int = 12) -> str:
    return first_few(names, limit, lambda name: repr(name)[:80])
