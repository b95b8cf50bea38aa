"""The user's own marks for a gap."""

import math
import re
import struct
from collections.abc import Iterable
from contextlib import suppress

from .cells import LARGE_INTEGER, Cell, Given, Value, clean, type_of
from .spelling import CODE, NUMBER, spelt

INFINITY = re.compile(r"[+-]?inf(inity)?")


def meaning(value: Value) -> tuple[str, Value]:
    """Equal for all the spellings of a value, but not for 0 and False. Numbers are compared as floats."""
    own = spelt(value)
    if isinstance(own, str) and not CODE.fullmatch(own):
        text = own.lower().replace("−", "-")
        if INFINITY.fullmatch(text) or NUMBER.fullmatch(text):  # too large to spell a number
            return "number", float(text)
    return type_of(own), float(str(own)) if type_of(own) == "number" else own


def in_float32(number: float) -> float:
    """The number itself, if float32 has none near it."""
    with suppress(OverflowError):
        return float(struct.unpack("<f", struct.pack("<f", number))[0]) or number
    return number


class Marks:
    def __init__(self, missing_values: Iterable[Given] = ()) -> None:
        self.meanings = {meaning(mark) for mark in map(clean, missing_values) if mark is not None}
        numbers = [float(mark) for kind, mark in self.meanings if kind == "number"]
        self.meanings |= {("number", in_float32(x)) for x in numbers if not x.is_integer() or abs(x) > LARGE_INTEGER}

    def read(self, given: Given) -> Cell:
        """The value of a cell, or None for a gap or one of these marks."""
        cell = clean(given)
        if cell is None or (self.meanings and meaning(cell) in self.meanings):
            return None
        if cell in (math.inf, -math.inf):
            raise ValueError("infinity is not a value")
        return cell
