"""PostgreSQL."""

from nearwood.export.sql.characters import quoted, runs
from nearwood.export.sql.dialects.base import Dialect
from nearwood.export.sql.layout import BREAK, case

_NAME_BYTES = 63
_LAST_SHORT_ESCAPE = "\uffff"


def _escaped(parts: list[tuple[bool, str]], short: str, long: str) -> str:
    """Write the runs that need it in escapes of these formats: one for four hexadecimal digits, one for more."""
    return "".join(
        (short if character <= _LAST_SHORT_ESCAPE else long).format(ord(character)) if is_escaped else character
        for is_escaped, run in parts
        for character in run
    )


class PostgreSQL(Dialect):
    title = "PostgreSQL"
    composer = "NORMALIZE"
    _exact_collation = 'COLLATE "C"'
    # Without it, the planner would copy the cleaning into every test.
    _fence = f"{BREAK}OFFSET 0"
    # What a backslash means depends on standard_conforming_strings, and drivers take % for a parameter.
    _troublesome = "\\%"

    def identifier(self, name: str) -> str:
        escaped = _escaped(runs(name, self._troublesome), r"\{:04X}", r"\+{:06X}")
        return ("" if escaped == name else "U&") + quoted(escaped, '"')

    def name_key(self, name: str) -> str:
        return name.encode()[:_NAME_BYTES].decode(errors="ignore")

    def _escaped_string(self, parts: list[tuple[bool, str]]) -> str:
        return "E" + quoted(_escaped(parts, r"\u{:04X}", r"\U{:08X}"))

    def binary(self, value: bytes) -> str:
        return f"DECODE('{value.hex()}', 'hex')"

    def double(self, value: float) -> str:
        """Beside a double, an exact decimal is rounded to the nearest one."""
        return repr(value)

    def typed_double(self, value: float) -> str:
        return f"FLOAT8 '{value!r}'"

    def trimmed(self, text: str) -> str:
        return f"B{super().trimmed(text)}"

    def lower(self, text: str, *, beyond_ascii: bool = False) -> str:
        """The database's own locale might know ASCII alone, or be Turkish, where I is no capital i."""
        return f'LOWER({text} COLLATE "und-x-icu") COLLATE "C"' if beyond_ascii else f"LOWER({text})"

    def matches(self, cell: str, pattern: str) -> str:
        return f"{self.as_text(cell)} ~ '{pattern}'"

    def as_double(self, cell: str) -> str:
        return f"CAST({cell} AS FLOAT8)"

    def parsed_double(self, cell: str) -> str:
        """A cast fails where it would round to infinity or to 0. As NUMERIC, the largest double seems to overflow."""
        exact = f"CAST({cell} AS NUMERIC)"
        overflows = f"ABS({exact}) >= 2.0 ^ 1024 - 2.0 ^ 970{BREAK}  AND PG_TYPEOF({cell}) <> REGTYPE 'float8'"
        underflows = f"ABS({exact}) * 2.0 ^ 1075 <= 1"
        return case([(overflows, f"SIGN({exact}) * FLOAT8 'Infinity'"), (underflows, "0")], self.as_double(cell))

    def seconds(self, cell: str) -> str:
        return self.as_double(f"EXTRACT(EPOCH FROM {cell})")

    def _is_naive(self, cell: str) -> str:
        return f"PG_TYPEOF({cell}) IN ('date', 'timestamp')"

    def _is_zoned(self, cell: str) -> str:
        return f"PG_TYPEOF({cell}) = REGTYPE 'timestamptz'"
