"""SQL tests on times, and on categories that are times."""

import datetime as dt
from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from functools import cached_property

from nearwood._display import Category
from nearwood.export.spellings import spellings
from nearwood.export.sql.columns import Gaps
from nearwood.export.sql.layout import among, case
from nearwood.export.sql.quantities import Quantities

# Without these at its end, every spelling of a time in UTC is the same, and a date equals its own midnight.
_ZERO_TAIL = "0:.+Z "
_EPOCH, _MICROSECOND = dt.datetime(1970, 1, 1), dt.timedelta(microseconds=1)
# Every microsecond that SQL can write, counted from the epoch.
_MICROSECONDS = range((dt.datetime.min - _EPOCH) // _MICROSECOND, (dt.datetime.max - _EPOCH) // _MICROSECOND + 1)
# In microseconds. By the year 9999, doubles are 32 apart, whether they count those or seconds.
_MOST_ROUNDING = 128


def _seconds(microseconds: int) -> float:
    """Return the double that the core makes of a time."""
    whole, rest = divmod(microseconds, 10**6)
    return whole + rest / 1e6


class _Moments(Quantities):
    def _microseconds(self, seconds: float) -> list[dt.datetime]:
        """Return the microseconds that round to `seconds`, or else the last one before it.

        Centuries from 1970, several share a double.
        """
        if not _seconds(_MICROSECONDS[0]) <= seconds <= _seconds(_MICROSECONDS[-1]):
            raise ValueError(f"SQL has only the years 1 to 9999, and the tree tests {self.feature.title!r} beyond them")
        guess = round(seconds * 1e6) - _MICROSECONDS.start
        near = _MICROSECONDS[max(guess - _MOST_ROUNDING, 0) : guess + _MOST_ROUNDING]
        start, stop = (bisect(near, seconds, key=_seconds) for bisect in (bisect_left, bisect_right))
        return [_EPOCH + count * _MICROSECOND for count in near[min(start, stop - 1) : stop]]

    def _moments(self, times: Iterable[Category]) -> list[dt.datetime]:
        return [moment for time in times if isinstance(time, tuple) for moment in self._microseconds(time[0])]


class Times(_Moments):
    @property
    def is_unreadable(self) -> str:
        return self._is_neither(self.dialect.is_time(self.cell), self._text)

    @cached_property
    def _converted(self) -> str:
        return self.dialect.as_time(self.cell)

    @property
    def _cleaned(self) -> str:
        lookalikes = [*self.marks.words, *(text for number in self.marks.numbers for text in spellings(number))]
        marked = [self.dialect.moment(time) for time in self._moments(self.marks.times)]
        is_marked = [among(self._converted, marked)] if marked else []
        return self._parsed(self.dialect.is_time(self.cell), lookalikes, is_marked)

    def _compared(self, sign: str, threshold: float, gaps: Gaps) -> str:
        return self._with_gaps(
            f"{self._value(gaps)} {sign} {self.dialect.moment(self._microseconds(threshold)[-1])}", gaps
        )

    def _among(self, categories: list[Category], gaps: Gaps, *, is_negated: bool) -> str:
        moments = map(self.dialect.moment, self._moments(categories))
        return self._with_gaps(among(self._value(gaps), moments, is_negated=is_negated), gaps)


class PortableTimes(_Moments):
    """SQLite and DuckDB share no function for times, but both can compare them as ISO 8601 text in UTC."""

    @cached_property
    def _raw(self) -> str:
        return self.dialect.as_text(self.cell)

    @cached_property
    def _text(self) -> str:
        return self.dialect.trimmed(self._raw)

    @cached_property
    def _spaced(self) -> str:
        return f"REPLACE({self._text}, 'T', ' ')"

    @cached_property
    def _is_local(self) -> str:
        """DuckDB spells a timestamp with a zone in the connection's zone, and text may have any offset."""
        return f"({self._raw} LIKE '%:%-%' OR {self._raw} LIKE '%:%+%') AND {self._raw} NOT LIKE '%+00%'"

    @cached_property
    def _holds_date(self) -> str:
        words = [f"NOT ({test})" for test in self._spelt(self.marks.words)]
        return " AND ".join([f"COALESCE({self._raw}, '') LIKE '%____-__-__%'", *words])

    @property
    def is_unreadable(self) -> str:
        # SQLite has no type for times, and casts one to the number of its year.
        stays_local = f"CAST(CAST({self.cell} AS TIMESTAMPTZ) AS TEXT) NOT LIKE '%:%'"
        is_local = f"{self._holds_date} AND {self._is_local}"
        return case([(is_local, stays_local)], self._is_neither(self._holds_date, self._text))

    def _unless_gap(self, passes: str) -> str:
        is_marked = [(self._is_one_of(self._moments(self.marks.times)), "NULL")] if self.marks.times else []
        return case([(f"NOT ({self._holds_date})", "NULL"), *is_marked], passes)

    @property
    def _cleaned(self) -> str:
        return self._unless_gap(self._raw)

    def _with_gaps(self, passes: str, gaps: Gaps) -> str:
        return super()._with_gaps(self._unless_gap(passes) if gaps.occur else passes, gaps)

    def _by_zone(self, test: str, in_utc: str) -> str:
        return case([(self._is_local, f"CAST({self.cell} AS TIMESTAMPTZ) {test}")], in_utc)

    def _compared(self, sign: str, threshold: float, gaps: Gaps) -> str:
        # `~` sorts after every spelling of the same microsecond.
        limit = self._microseconds(threshold)[-1].isoformat(" ", "microseconds")
        passes = self._by_zone(f"{sign} '{limit}+00:00'", f"RTRIM({self._spaced}, 'Z') {sign} '{limit}~'")
        return self._with_gaps(passes, gaps)

    def _is_one_of(self, moments: list[dt.datetime]) -> str:
        texts = [moment.isoformat(" ", "microseconds") for moment in moments]
        zoned = ", ".join(f"'{text}+00:00'" for text in texts)
        stem = f"RTRIM(SUBSTR({self._spaced}, 1, {len(texts[0])}), '{_ZERO_TAIL}')"
        return self._by_zone(f"IN ({zoned})", among(stem, (f"'{text.rstrip(_ZERO_TAIL)}'" for text in texts)))

    def _among(self, categories: list[Category], gaps: Gaps, *, is_negated: bool) -> str:
        return self._with_gaps(f"{'NOT ' * is_negated}{self._is_one_of(self._moments(categories))}", gaps)
