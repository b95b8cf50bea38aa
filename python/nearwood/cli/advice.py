"""The core's errors about a cell, with the file's line and the option to give."""

import math
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import pyarrow as pa

from nearwood import _core
from nearwood._errors import COLUMN_ADVICE, InputError, renumbering, retitling
from nearwood._input.spelling import Spelling
from nearwood.cli.messages import quoted
from nearwood.cli.source import Source

_THOUSANDS_MARKS = ",. '\u2019"
_FOR_CATEGORIES = "If the column holds categories, list it in --categorical"


@contextmanager
def explaining(
    source: Source, X: pa.Table | pa.RecordBatch, *, first_row: int = 0, schema: _core.Schema | None = None
) -> Iterator[None]:
    """Reword the errors about `X`, which holds the file's rows from `first_row` on. Scoring gives its `schema`."""
    with retitling(lambda row: source.place(first_row + row)), renumbering(int, lambda stored: stored + 1):
        try:
            yield
        except InputError as error:
            if error.row is not None and error.column is not None:
                cause = _cause(error, X[error.column][error.row], source.spelling, schema)
                if error.kind == "numbers_as_text" and source.is_typed:
                    raise ValueError(f"{error.cause}. In {source.place(first_row + error.row)}, {cause}") from None
                error.cause = cause
                if error.kind in COLUMN_ADVICE:
                    error.kind = "type"  # Else the message would end in the library's advice.
            raise


def _cause(error: InputError, cell: pa.Scalar, spelling: Spelling, schema: _core.Schema | None) -> str:
    if error.kind == "missing":
        return "a value is missing, which a model with missing='error' refuses"
    if error.kind not in ("numbers_as_text", "dates_as_text", "type") or (text := text_of(cell)) is None:
        return error.cause
    if error.kind == "numbers_as_text":
        return f"{not_a_number(text, spelling)}. {_FOR_CATEGORIES}"
    if error.kind == "dates_as_text":
        return f"{_not_a_date(text, spelling)}. {_FOR_CATEGORIES}"
    if schema is None:
        return error.cause
    at = error.column if isinstance(error.column, int) else (schema.names or []).index(str(error.column))
    return (
        _not_a_date(text, spelling)
        if not schema.is_sparse and schema.kinds[at] == "time"
        else not_a_number(text, spelling)
    )


def text_of(cell: pa.Scalar) -> str | None:
    """Return None for a cell of another type."""
    cell = cell.value if isinstance(cell, pa.DictionaryScalar) else cell
    return _core.clean_text(cell.as_py()) if isinstance(cell, pa.StringScalar) and cell.is_valid else None


def has_figures(text: str) -> bool:
    """Tell a misspelt number from a word, or from a spreadsheet's error such as `#DIV/0!`."""
    return any(character.isdigit() for character in text) and not text.startswith("#")


def not_a_number(text: str, spelling: Spelling) -> str:
    with suppress(ValueError):
        if math.isinf(float(text)):
            return f"infinity is not allowed ({quoted(text)})"
    if isinstance(_core.spelt_value(text, spelling), tuple):
        return f"{quoted(text)} is not a plain number, but a date"
    if not has_figures(text):
        return f"{quoted(text)} is not a number: give --na={quoted(text)} if it marks a gap"
    if options := _options_that_read(text, spelling):
        return f"{quoted(text)} is not a plain number: give {' or '.join(options)}"
    mark = "comma" if spelling.decimal == "," else "point"
    return f"{quoted(text)} is not a plain number with a decimal {mark} (--decimal): use 0 to 9, without units"


def _options_that_read(text: str, spelling: Spelling) -> list[str]:
    """Ask the core under which marks the text is a number."""
    options = []
    for decimal in ",.":
        for thousands in (None, *(mark for mark in _THOUSANDS_MARKS if mark != decimal and mark in text)):
            if type(_core.spelt_value(text, Spelling(decimal, thousands))) in (int, float):
                flags = [f"--decimal {decimal}"] if decimal in text and decimal != (spelling.decimal or ".") else []
                if thousands is not None:
                    flags.append(f"--thousands {thousands if thousands in ',.' else repr(thousands)}")
                options.append(" ".join(flags))
                break
    return list(dict.fromkeys(filter(None, options)))


def _not_a_date(text: str, spelling: Spelling) -> str:
    if not has_figures(text):
        return f"{quoted(text)} is not a date: give --na={quoted(text)} if it marks a gap"
    if spelling.date_format is not None:
        return f"{quoted(text)} is no date in ISO 8601 or in the --date-format {spelling.date_format}"
    return f"{quoted(text)} is not an ISO 8601 date: give its --date-format, such as %d/%m/%Y or %m/%d/%Y"
