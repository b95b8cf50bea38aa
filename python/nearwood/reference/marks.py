"""The user's own marks for a gap."""

import math
import struct
from collections.abc import Iterable
from contextlib import suppress

from .cells import LARGEST_EXACT_INTEGER, Cell, Given, Value, clean, type_of
from .spelling import spelt

INFINITIES = (math.inf, -math.inf)


def meaning(value: Value) -> tuple[str, Value]:
    """Equal for all the spellings of a value, but not for 0 and False. Infinity is spelt `inf`."""
    own = str(value) if value in INFINITIES else spelt(value)
    return type_of(own), own


class Marks:
    def __init__(self, missing_values: Iterable[Given] = ()) -> None:
        self.meanings = {meaning(mark) for mark in map(clean, missing_values) if mark is not None}
        for number in [mark for kind, mark in self.meanings if kind == "number"]:
            assert isinstance(number, int | float)
            if number % 1 or abs(number) > LARGEST_EXACT_INTEGER:
                with suppress(OverflowError):  # float32 has no such number
                    self.meanings.add(meaning(struct.unpack("<f", struct.pack("<f", number))[0]))

    def read(self, given: Given) -> Cell:
        """The value of a cell, or None for a gap or one of these marks."""
        cell = clean(given)
        if cell is None or (self.meanings and meaning(cell) in self.meanings):
            return None
        if cell in INFINITIES:
            raise ValueError("infinity is not a value")
        return cell
