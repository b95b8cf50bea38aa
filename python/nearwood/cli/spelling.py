"""Gaps, numbers and dates, as the options say that the file spells them."""

import datetime as dt
import re
from argparse import Namespace
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

_Value = TypeVar("_Value")

NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", re.ASCII)
BOOLEANS = {"true": True, "false": False}
_OUTSIDE_NUMBERS = re.compile(r"[^0-9.eE+\- ]")
_SWAP_MARKS = str.maketrans(",.", ".,")


class Spelling:
    def __init__(self, args: Namespace) -> None:
        self.gaps = {"", *(text.strip() for text in args.na)}
        self.has_decimal_comma = args.decimal == ","
        self.date_format: str | None = args.date_format

    def texts(self, cells: Sequence[Any]) -> list[Any]:
        """Return the cells with text trimmed, and None for a gap."""
        gaps = self.gaps
        return [(None if (text := cell.strip()) in gaps else text) if type(cell) is str else cell for cell in cells]

    def number(self, text: str) -> float | None:
        text = text.translate(_SWAP_MARKS) if self.has_decimal_comma else text
        return float(text) if NUMBER.fullmatch(text) else None

    def date(self, text: str) -> dt.datetime | None:
        if self.date_format is not None:
            with suppress(ValueError):
                return dt.datetime.strptime(text, self.date_format)
        with suppress(ValueError):
            return dt.datetime.fromisoformat(text)
        return None

    def numbers(self, name: str, cells: Sequence[Any], rows: Sequence[int]) -> NDArray[np.float64]:
        # `float` is far faster than the pattern, and on these characters accepts the same texts.
        is_plain = len(self.gaps) == 1 and not self.has_decimal_comma
        if is_plain and not _OUTSIDE_NUMBERS.search("".join(filter(None, cells))):
            with suppress(TypeError, ValueError):  # A gap ends this attempt.
                return np.fromiter(map(float, cells), np.float64, len(cells))
            with suppress(ValueError):
                return np.array([float(cell or "nan") for cell in cells])
        return np.array(self.parsed(name, cells, rows, self.number, self.not_a_number), dtype=np.float64)

    def dates(self, name: str, cells: Sequence[Any], rows: Sequence[int]) -> list[dt.datetime | None]:
        return self.parsed(name, cells, rows, self.date, not_a_date)

    def not_a_number(self, text: str) -> str:
        if NUMBER.fullmatch(text.translate(_SWAP_MARKS)) and not self.has_decimal_comma:
            return "is not a plain number: give --decimal , if that is a decimal comma, or remove thousands separators"
        if has_figures(text):
            mark = "comma" if self.has_decimal_comma else "point"
            return f"is not a plain number with a decimal {mark} (--decimal): remove units and thousands separators"
        return f"is not a number: give --na={text!r} if it marks a gap"

    def parsed(
        self,
        name: str,
        cells: Sequence[Any],
        rows: Sequence[int],
        parse: Callable[[str], _Value | None],
        fault: Callable[[str], str],
    ) -> list[_Value | None]:
        """Return the cells' values. `fault` says what is wrong with a text for which `parse` gives None."""
        texts = self.texts(cells)
        values = {text: parse(text) for text in dict.fromkeys(texts) if text is not None}
        for text, value in values.items():
            if value is None:
                raise ValueError(f"column {name!r}, row {rows[texts.index(text)]}: {text!r} {fault(text)}")
        return [values.get(text) for text in texts]


def boolean(text: str) -> bool | None:
    return BOOLEANS.get(text.lower())


def has_figures(text: str) -> bool:
    """Tell a misspelt number from a word, or from a spreadsheet's error such as `#DIV/0!`."""
    return any(character.isdigit() for character in text) and not text.startswith("#")


def is_text(cells: Sequence[Any]) -> bool:
    """Tell a column of text from one that has a Parquet file's other types."""
    return isinstance(next((cell for cell in cells if cell is not None), None), str)


def not_a_date(text: str) -> str:
    if any(character.isdigit() for character in text):
        return "is not an ISO 8601 date: give its --date-format, such as %d/%m/%Y or %m/%d/%Y"
    return f"is not a date: give --na={text!r} if it marks a gap"
