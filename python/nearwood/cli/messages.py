"""Errors and warnings as single lines, in the command line's terms."""

import io
import re
import sys
from collections.abc import Sequence

from nearwood._display import first_few
from nearwood._errors import ContinuousLabelsError
from nearwood._warnings import ColumnWarning, QuantityWarning
from nearwood.cli.arguments import REGRESSORS

REGRESSOR_OPTIONS = f"--model {', '.join(REGRESSORS[:-1])} or {REGRESSORS[-1]}"

_LONGEST_EXCERPT = 80
_TO_KEEP = "name it in --categorical, or give --param ignore_features=None, to keep it"
_ADVICE = {
    "id": _TO_KEEP,
    "only_ids": _TO_KEEP,
    "numbers_as_text": "see --na, --decimal, --thousands and --categorical",
    "dates_as_text": "give its --date-format, or name it in --categorical",
    "units": "remove the units, or name it in --categorical",
    "codes": "name it in --categorical if it holds codes, or else remove the zeros",
    "gap_mark": "give it to --na if it marks a gap, or name the column in --categorical",
    "thousands": "give --thousands . if it does, or else --decimal .",
}


def say(level: str, message: str) -> None:
    line = " ".join(message.split())
    print(f"nearwood: {level}: {printable(line)}", file=sys.stderr)


def printable(text: str) -> str:
    """Escape the control characters that a file's cells could send to the terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", lambda found: repr(found[0])[1:-1], text)


def print_as_utf8() -> None:
    """Make standard output a file for other programs: UTF-8, with its line ends as they are written."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", newline="")


def describe(error: Exception) -> str:
    if isinstance(error, ModuleNotFoundError) and (error.name or "").partition(".")[0] in ("duckdb", "pyarrow"):
        return "reading files needs DuckDB and PyArrow: pip install duckdb pyarrow"
    if isinstance(error, OSError) and error.filename and error.strerror:
        return f"{error.filename}: {error.strerror}"
    if isinstance(error, ContinuousLabelsError):
        return f"the target has fractions or infinity, which are not classes; for numbers, use {REGRESSOR_OPTIONS}"
    return str(error) or type(error).__name__


def describe_warning(warning: Warning | str) -> str:
    if isinstance(warning, ColumnWarning):
        return f"{warning.cause}; {_ADVICE[warning.kind]}" if warning.kind in _ADVICE else warning.cause
    if isinstance(warning, QuantityWarning):
        return f"{warning.cause}; for a quantity, use {REGRESSOR_OPTIONS}"
    return str(warning)


def quoted(value: object) -> str:
    return repr(value)[:_LONGEST_EXCERPT]


def listing(names: Sequence[object], limit: int = 12) -> str:
    return first_few(names, limit, quoted)
