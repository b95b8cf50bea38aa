"""SQL tests on times. Databases differ on those, but all can compare them as ISO 8601 text in UTC."""

from functools import cached_property

from nearwood._display import Category
from nearwood.export.sql.columns import Column, any_of, is_mark, one_of
from nearwood.export.sql.literals import moment, quoted

# Without these at its end, every spelling of a time in UTC is the same, and a date equals its own midnight.
_ZERO_TAIL = "0:.+Z "


class Times(Column):
    @cached_property
    def _spaced(self) -> str:
        return f"REPLACE({self.trimmed}, 'T', ' ')"

    @cached_property
    def _is_local(self) -> str:
        """DuckDB spells a timestamp with a zone in the connection's zone, and text may have any offset."""
        return f"({self.text} LIKE '%:%-%' OR {self.text} LIKE '%:%+%') AND {self.text} NOT LIKE '%+00%'"

    @cached_property
    def _holds_no_date(self) -> str:
        words = [quoted(word) for word in self.marks.words]
        return " OR ".join([f"COALESCE({self.text}, '') NOT LIKE '%____-__-__%'", *one_of(self.trimmed, words)])

    @property
    def is_unreadable(self) -> str:
        # SQLite has no type for times, and casts one to the number of its year.
        stays_local = f"CAST(CAST({self.name} AS TIMESTAMPTZ) AS VARCHAR) NOT LIKE '%:%'"
        return (
            f"CASE WHEN {self._holds_no_date} THEN NOT ({is_mark(self.trimmed, self.marks)})"
            f"\n    WHEN {self._is_local} THEN {stays_local} END"
        )

    @property
    def _is_gap(self) -> str:
        marked = [self._among(self.marks.times, has_gaps=True)] if self.marks.times else []
        return any_of([self._holds_no_date, *marked])

    def _by_zone(self, test: str, in_utc: str) -> str:
        return f"CASE WHEN {self._is_local} THEN CAST({self.name} AS TIMESTAMPTZ) {test} ELSE {in_utc} END"

    def _compared(self, sign: str, threshold: float, *, has_gaps: bool) -> str:
        # `~` sorts after every spelling of the same microsecond.
        limit = moment(threshold)
        return self._by_zone(f"{sign} '{limit}+00:00'", f"RTRIM({self._spaced}, 'Z') {sign} '{limit}~'")

    def _among(self, categories: list[Category], *, has_gaps: bool) -> str:
        moments = [moment(category[0]) for category in categories if isinstance(category, tuple)]
        zoned = ", ".join(f"'{time}+00:00'" for time in moments)
        stems = ", ".join(f"'{time.rstrip(_ZERO_TAIL)}'" for time in moments)
        stem = f"RTRIM(SUBSTR({self._spaced}, 1, {len(moments[0])}), '{_ZERO_TAIL}')"
        return self._by_zone(f"IN ({zoned})", f"{stem} IN ({stems})")
