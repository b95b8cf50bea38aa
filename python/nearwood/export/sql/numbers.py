"""SQL tests on numbers, and on categories that are numbers."""

import sys
from collections.abc import Iterable

from nearwood._display import Category
from nearwood._input.columns import LARGEST_EXACT_INTEGER
from nearwood.export.sql.columns import Column, any_of, is_mark, one_of
from nearwood.export.sql.literals import double, literal, quoted
from nearwood.export.sql.spellings import spellings


def _as_double(value: str) -> str:
    return f"CAST({value} AS DOUBLE PRECISION)"


def _doubles(numbers: Iterable[float]) -> str:
    return ", ".join(double(float(number)) for number in numbers)


class Numbers(Column):
    """A column that is typed, or in SQLite may be text.

    SQLite reads text as a number only if it is compared with a CAST. Text that is no number is then greater than every
    number, as NaN is in other databases.
    """

    def _versus(self, sign: str, number: float) -> str:
        return f"{self.name} {sign} {_as_double(double(number))}"

    def _value(self, *, has_gaps: bool) -> str:
        return _as_double(self.name)

    @property
    def _is_marked(self) -> list[str]:
        """The tests for those of the model's marks that are not greater than every number."""
        return [
            *([f"{_as_double(self.name)} IN ({_doubles(self.marks.numbers)})"] if self.marks.numbers else []),
            *([self._versus("<", -sys.float_info.max)] if "-inf" in self.marks.infinities else []),
            *one_of(self.text, (quoted(word) for word in self.marks.words if word.isdigit())),
        ]

    @property
    def _is_gap(self) -> str:
        return any_of([f"{self.name} IS NULL", self._versus(">", sys.float_info.max), *self._is_marked])

    def _compared(self, sign: str, threshold: float, *, has_gaps: bool) -> str:
        if abs(threshold) < LARGEST_EXACT_INTEGER:
            return self._versus(sign, threshold)
        # SQLite compares integers exactly, where the core has rounded them.
        return f"{_as_double(self.name)} {sign} {double(threshold)}"

    def _gaps_exceed(self, threshold: float) -> bool:
        return not self._is_marked and abs(threshold) < LARGEST_EXACT_INTEGER

    def _among(self, categories: list[Category], *, has_gaps: bool) -> str:
        numbers = [category for category in categories if isinstance(category, int | float)]
        value = self._value(has_gaps=has_gaps)
        among = f"{value} IN ({_doubles(numbers)})"
        large = [number for number in numbers if isinstance(number, int) and abs(number) >= LARGEST_EXACT_INTEGER]
        if not large:
            return f"({among})"
        # Integers that share a double are different categories.
        exactly = f"CAST({self.name} AS DECIMAL(38, 0)) IN ({', '.join(map(literal, large))})"
        return f"CASE WHEN {value} IN ({_doubles(large)}) THEN {exactly} ELSE {among} END"


class NumbersAsText(Numbers):
    """A column that may be text in any database. DuckDB fails on casting a gap mark, so a CASE keeps those from it."""

    @property
    def is_unreadable(self) -> str:
        return f"TRIM({self.text}, ' 0123456789+-.eE') <> ''\n    AND NOT ({is_mark(f'TRIM({self.text})', self.marks)})"

    def _value(self, *, has_gaps: bool) -> str:
        """Return the cell as a double, or NULL for a gap."""
        number = _as_double(self.name)
        if not has_gaps:
            return number
        others = [*self.marks.words, *(text for time in self.marks.times for text in spellings(time))]
        lookalikes = [text for text in others if any(map(str.isdigit, text))]
        # After its sign and point a number has a digit, which NaN and the usual gap marks have not.
        not_numbers = [
            f"LTRIM({self.text}, ' +-.') NOT BETWEEN '0' AND '9z'",
            *one_of(f"TRIM({self.text})", map(quoted, lookalikes)),
        ]
        marked = [f"{number} IN ({_doubles(self.marks.numbers)})"] if self.marks.numbers else []
        return f"CASE {''.join(f'WHEN {test} THEN NULL ' for test in not_numbers + marked)}ELSE {number} END"

    @property
    def _is_gap(self) -> str:
        return f"{self._value(has_gaps=True)} IS NULL"

    def _compared(self, sign: str, threshold: float, *, has_gaps: bool) -> str:
        return f"{self._value(has_gaps=has_gaps)} {sign} {double(threshold)}"

    def _gaps_exceed(self, threshold: float) -> bool:
        return False

    def _with_gaps(self, passes: str, *, gaps_pass: bool) -> str:
        return f"COALESCE({passes}, TRUE)" if gaps_pass else passes
