"""MySQL and MariaDB, in SQL that both read, whatever their `sql_mode` says of quotes and backslashes."""

from nearwood.export.sql.characters import quoted
from nearwood.export.sql.dialects.base import DATE_PATTERN, Dialect

# MariaDB counts this as a space, which it has not been since Unicode 6.3.
_NO_SPACE = "\N{MONGOLIAN VOWEL SEPARATOR}"
# Negated, the classes hold no `:name`, which SQLAlchemy would take for a parameter.
_WHITE_SPACE = f"[^[:^space:]{_NO_SPACE}]"
_SPACE = f"[^[:^blank:]{_NO_SPACE}\t]"


class MySQL(Dialect):
    title = "MySQL or MariaDB"
    # In MariaDB, a subquery in FROM cannot see the row that is scored.
    most_splits_with_values = 0
    time_types = ("DATE", "TIME", "TIMESTAMP")
    bits = ("_utf8mb4 X'00'", "_utf8mb4 X'01'")
    _exact_collation = "COLLATE utf8mb4_bin"
    # What a backslash means depends on NO_BACKSLASH_ESCAPES, and drivers take % for a parameter.
    _troublesome = "\\%"

    def identifier(self, name: str) -> str:
        return quoted(name, "`")

    def name_key(self, name: str) -> str:
        return name.lower()

    def _escaped_string(self, parts: list[tuple[bool, str]]) -> str:
        return f"CONCAT({', '.join(self._characters(run) if is_escaped else quoted(run) for is_escaped, run in parts)})"

    def _characters(self, run: str) -> str:
        # Without a collation of its own it would clash with the connection's.
        return f"_utf8mb4 X'{run.encode().hex().upper()}' {self._exact_collation}"

    def as_text(self, cell: str) -> str:
        return f"CONVERT({cell} USING utf8mb4)"

    def trimmed(self, text: str) -> str:
        return f"REGEXP_REPLACE({text}, {self.string(f'^{_WHITE_SPACE}+|{_WHITE_SPACE}+$')}, '')"

    def plainly_spaced(self, text: str) -> str:
        return f"REGEXP_REPLACE({text}, {self.string(_SPACE)}, ' ')"

    def matches(self, cell: str, pattern: str) -> str:
        return f"{self.as_text(cell)} REGEXP '{pattern}'"

    def has_digit(self, cell: str) -> str:
        return self.matches(cell, "[0-9]")

    def number_or_null(self, cell: str) -> str:
        return self.as_double(cell)

    def is_mistyped(self, cell: str) -> str:
        """Text that is no number would be 0, and the TIME 01:00:00 would be 10000. With a number, both make text."""
        return f"CHARSET(COALESCE({cell}, 0)) <> 'binary'"

    def parsed_double(self, cell: str) -> str:
        """A bare ENUM would be the position of its value."""
        return self.as_double(f"COALESCE({cell})")

    def seconds(self, cell: str) -> str:
        """MySQL's TIME_TO_SEC drops the fraction."""
        return f"TIMESTAMPDIFF(MICROSECOND, CAST(0 AS TIME), {cell}) / 1e6"

    def is_time(self, cell: str) -> str:
        return self.matches(cell, DATE_PATTERN + "([ T][0-9:.]+(Z|[+]00[0:]*)?)? *$")

    def as_time(self, cell: str) -> str:
        """MariaDB reads no zone, and MySQL would convert to the connection's."""
        return f"CAST(SUBSTRING_INDEX(REPLACE(TRIM({cell}), 'Z', ''), '+', 1) AS DATETIME(6))"
