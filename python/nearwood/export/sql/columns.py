"""What the SQL tests on every kind of column share: where gaps and unseen values go."""

from collections.abc import Iterable

from nearwood import _core
from nearwood._display import Category, Feature
from nearwood.export.sql.literals import quoted
from nearwood.export.sql.spellings import Marks
from nearwood.export.structure import Split

_ALWAYS, _NEVER = "1 = 1", "1 = 0"
# Unicode's white space, which the core trims.
_BLANKS = "' \t\n\v\f\r\x85\xa0\u1680" + "".join(map(chr, range(0x2000, 0x200B))) + "\u2028\u2029\u202f\u205f\u3000'"


def one_of(value: str, literals: Iterable[str]) -> list[str]:
    """Return the test that a value is among some literals, or no test if there are none."""
    listed = ", ".join(dict.fromkeys(literals))
    return [f"{value} IN ({listed})"] if listed else []


def any_of(tests: list[str]) -> str:
    return f"({' OR '.join(tests)})"


def is_mark(text: str, marks: Marks) -> str:
    """Return the test for a usual gap mark, or one of the model's own."""
    usual = [quoted(mark.lower()) for mark in ["", *_core.GAP_MARKS, *marks.infinities]]
    return " OR ".join([*one_of(f"LOWER({text})", usual), *one_of(text, map(quoted, marks.texts()))])


class Column:
    """Each test is true for the rows that go one way, and false or NULL for the others.

    Without `has_gaps`, an earlier test has sent the column's gaps elsewhere.
    """

    def __init__(self, feature: Feature, table: str | None, marks: Marks, cleans_text: bool) -> None:
        self.feature, self.marks, self.cleans_text = feature, marks, cleans_text
        self.name = ".".join(quoted(part, '"') for part in (table, feature.title) if part is not None)
        self.text = f"CAST({self.name} AS VARCHAR)"
        self.trimmed = f"TRIM({self.text}, {_BLANKS})"

    @property
    def is_unreadable(self) -> str | None:
        """The test for a cell that the other tests could misread, if there can be any."""
        return None

    def test(self, split: Split, *, left: bool, has_gaps: bool) -> str:
        gaps_pass = has_gaps and split.missing_left == left
        if (codes := split.left_codes) is not None:
            # What is not listed passes a negated test. Unseen categories go right, and unseen levels with the gaps.
            is_negated = gaps_pass if self.feature.is_ordered else not left
            listed = codes if is_negated != left else sorted(self.feature.codes.difference(codes))
            if listed:
                among = self._among([self.feature.categories[code] for code in listed], has_gaps=has_gaps)
                passes = f"NOT {among}" if is_negated else among
                return self._with_gaps(passes, gaps_pass=gaps_pass) if has_gaps else passes
            values_pass = is_negated
        elif split.threshold is not None:
            passes = self._compared("<=" if left else ">", split.threshold, has_gaps=has_gaps)
            if not split.missing_left and self._gaps_exceed(split.threshold):
                return f"{passes} OR {self.name} IS NULL" if gaps_pass else passes
            return self._with_gaps(passes, gaps_pass=gaps_pass) if has_gaps else passes
        else:
            values_pass = left
        if values_pass == gaps_pass:
            return _ALWAYS if values_pass else _NEVER
        is_gap = self._is_gap
        if self.feature.is_ordered:
            is_gap = self._with_gaps(f"NOT {self._among(self.feature.categories, has_gaps=True)}", gaps_pass=True)
        return is_gap if gaps_pass else f"NOT ({is_gap})"

    @property
    def _is_gap(self) -> str:
        raise NotImplementedError

    def _among(self, categories: list[Category], *, has_gaps: bool) -> str:
        raise NotImplementedError

    def _compared(self, sign: str, threshold: float, *, has_gaps: bool) -> str:
        raise NotImplementedError

    def _gaps_exceed(self, threshold: float) -> bool:
        """Tell whether every gap but NULL compares as greater than this."""
        return False

    def _with_gaps(self, passes: str, *, gaps_pass: bool) -> str:
        return f"{passes} OR {self._is_gap}" if gaps_pass else f"{passes} AND NOT {self._is_gap}"
