"""A tree as one SQL expression."""

import datetime as dt
import math
import sys
from collections import Counter
from decimal import Decimal
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np

from nearwood._display import Category, Feature, show_number
from nearwood._input.plain import standard_time
from nearwood.export.structure import Node, Split, Structure

_MOST_SPLITS_DEEP = 500
# Before version 3.46, SQLite's parser has room for little more than this.
_MOST_NESTED = 14
# SQLite may round a decimal the wrong way if it is near the middle of two doubles. 17 digits are always this close.
_SAFE_SHARE_OF_GAP = Decimal("0.46")
# SQLite rounds twice below this, so a smaller value is written as a quotient by a power of two, which is exact.
_LEAST_PARSED, _LIFT = 1e-280, 2.0**200
# Unicode's white space, which the core trims.
_BLANKS = "' \t\n\v\f\r\x85\xa0\u1680" + "".join(map(chr, range(0x2000, 0x200B))) + "\u2028\u2029\u202f\u205f\u3000'"


def to_sql(tree: Structure, table: str | None) -> str:
    nodes = tree.merged()
    nesting, depth = [0] * len(nodes), [0] * len(nodes)
    for at in reversed(range(len(nodes))):
        if split := nodes[at].split:
            shallower, deeper = sorted([nesting[split.left], nesting[split.right]])
            nesting[at], depth[at] = max(shallower + 1, deeper), 1 + max(depth[split.left], depth[split.right])
    if depth[0] > _MOST_SPLITS_DEEP or nesting[0] > _MOST_NESTED:
        raise ValueError(
            f"the tree is too deep for one SQL expression: it is {depth[0]} splits deep and needs {nesting[0]} nested "
            f"CASEs, where databases take {_MOST_SPLITS_DEEP} and {_MOST_NESTED}. Prune it, or set max_depth"
        )
    return _expression(nodes, nesting, [_Column(feature, table) for feature in tree.features])


def _expression(nodes: list[Node], nesting: list[int], columns: list["_Column"]) -> str:
    """Nest only the simpler child of each split; the other goes on as the next WHEN of the same CASE."""
    parts = []
    pending: list[str | tuple[int, int]] = [(0, 0)]
    while pending:
        item = pending.pop()
        if isinstance(item, str):
            parts.append(item)
            continue
        at, level = item
        indent, steps = "\n" + "  " * (level + 1), list[str | tuple[int, int]]()
        while split := nodes[at].split:
            left = nesting[split.left] <= nesting[split.right]
            inner, at = (split.left, split.right) if left else (split.right, split.left)
            steps += [
                f"{indent}WHEN {columns[split.feature.position].test(split, left=left)} THEN ",
                (inner, level + 1),
            ]
        last = _label(nodes[at].prediction)
        pending += reversed(["CASE", *steps, f"{indent}ELSE {last}{indent[:-2]}END"] if steps else [last])
    return "".join(parts)


def _quoted(text: str, quote: str = "'") -> str:
    if "\0" in text:
        raise ValueError(f"SQL cannot hold {text!r}, which has a NUL character")
    return quote + text.replace(quote, quote * 2) + quote


def _double(value: float) -> str:
    """Return a literal that SQLite too reads as this very double, though some versions round decimals wrongly."""
    if 0 < abs(value) < _LEAST_PARSED:
        return f"({_double(value * _LIFT)} / {_double(_LIFT)})"
    gap = math.ulp(math.nextafter(value, 0))
    is_safe = abs(Decimal(repr(value)) - Decimal(value)) <= _SAFE_SHARE_OF_GAP * Decimal(gap)
    # Without an exponent, DuckDB would compare a float32 column in float32.
    shortest = repr(value) if "e" in repr(value) else f"{value!r}e0"
    return shortest if is_safe else f"{value:.16e}"


def _label(value: Any) -> str:
    if isinstance(value, bytes):
        raise ValueError(f"databases share no literal for bytes, such as the label {value!r}: decode the labels")
    if isinstance(value, dt.timedelta | np.timedelta64):
        return _quoted(_duration(value))
    if isinstance(value, np.datetime64):
        # SQLite has no type for times, so the literal is text, which DuckDB casts.
        return _quoted(str(standard_time(value)).replace("T", " "))
    if isinstance(value, bool | int):
        return str(value).upper()
    return _double(float(value)) if isinstance(value, Real) else _quoted(str(value))


def _duration(span: dt.timedelta | np.timedelta64) -> str:
    """Return text that DuckDB casts to an interval, and that SQLite's date functions take as a modifier."""
    standard = standard_time(span)
    if isinstance(standard, dt.timedelta):
        nanoseconds = standard // dt.timedelta(microseconds=1) * 1000 + getattr(standard, "nanoseconds", 0)
    elif np.datetime_data(standard.dtype)[0] == "ns":
        nanoseconds = standard.item()
    else:
        return str(span)  # Months and years have no length in seconds.
    return f"{Decimal(nanoseconds).scaleb(-9).normalize():f} seconds"


def _moment(seconds: float) -> str:
    """Return the last microsecond that is no later than `seconds`."""
    whole = math.floor(seconds)
    micros = round((seconds - whole) * 1e6)
    micros -= whole + micros / 1e6 > seconds
    moment = dt.datetime(1970, 1, 1) + dt.timedelta(seconds=whole, microseconds=micros)
    return moment.isoformat(" ", "microseconds")


class _Column:
    """The tests on one column. Each is true for the rows that go one way, and false or NULL for the others."""

    def __init__(self, feature: Feature, table: str | None) -> None:
        self.feature = feature
        name = ".".join(_quoted(part, '"') for part in (table, feature.title) if part is not None)
        text = f"TRIM(CAST({name} AS VARCHAR), {_BLANKS})"
        self.name = name
        # DuckDB spells a timestamp with a zone in the session's zone, but can compare it as it is.
        self.is_local = f"(({text} LIKE '%:%-%' OR {text} LIKE '%:%+%') AND {text} NOT LIKE '%+00%')"
        kinds = {type(category) for category in feature.categories}
        self.is_time = feature.kind == "time" or kinds == {tuple}
        self.is_text = str in kinds
        if self.is_time:
            # Databases differ on dates, but all can compare them as ISO 8601 text.
            self.value = f"RTRIM(REPLACE({text}, 'T', ' '), 'Z')"
        else:
            self.value = text if self.is_text else name
        if self.is_time or self.is_text:
            self.is_gap = f"COALESCE({text}, '') = ''"
        elif kinds == {bool}:
            self.is_gap = f"{name} IS NULL"
        else:
            # Where NaN exists, it is greater than every number.
            self.is_gap = f"({name} IS NULL OR {name} > {sys.float_info.max!r})"

    @cached_property
    def spellings(self) -> Counter[str]:
        return Counter(_spelling(category).lower() for category in self.feature.categories)

    def test(self, split: Split, *, left: bool) -> str:
        sign = "<=" if left else ">"
        if split.threshold is not None and self.is_time:
            limit = _moment(split.threshold)
            passes = self._by_zone(f"{self.name} {sign} '{limit}+00:00'", f"{self.value} {sign} '{limit}~'")
        elif split.threshold is not None:
            # SQLite compares integers exactly, where the core has rounded them.
            value = self.value if abs(split.threshold) < 2**53 else f"{self.value} + 0e0"
            passes = f"{value} {sign} {_double(split.threshold)}"
        elif split.codes:
            listed = self._among([self.feature.categories[code] for code in split.codes])
            passes = listed if left else f"NOT {listed}"
        else:
            passes = "1 = 1" if (split.codes is None) == left else "1 = 0"
        return f"{passes} OR {self.is_gap}" if split.missing_left == left else f"{passes} AND NOT {self.is_gap}"

    def _by_zone(self, local: str, as_text: str) -> str:
        """Return a test on times. In the one on text, `~` sorts after every spelling of the same microsecond."""
        return f"(CASE WHEN {self.is_local} THEN {local} ELSE {as_text} END)"

    def _among(self, categories: list[Category]) -> str:
        if self.is_time:
            # Text is padded to the microsecond, so that a date equals its own midnight.
            padded = (
                f"SUBSTR({self.value} || SUBSTR('0000-00-00 00:00:00.000000', LENGTH({self.value}) + 1), 1, 26) || '~'"
            )
            moments = [_moment(category[0]) for category in categories if isinstance(category, tuple)]
            zoned, plain = (", ".join(f"'{moment}{end}'" for moment in moments) for end in ("+00:00", "~"))
            return self._by_zone(f"{self.name} IN ({zoned})", f"{padded} IN ({plain})")
        if not self.is_text:
            return f"({self.value} IN ({', '.join(map(_label, categories))}))"
        texts = [_spelling(category) for category in categories]
        folded = [f"LOWER({_quoted(text)})" for text in texts if self.spellings[text.lower()] == 1]
        exact = [_quoted(text) for text in texts if self.spellings[text.lower()] > 1]
        # Among text, SQLite spells a boolean as a digit.
        exact += [f"'{flag:d}'" for flag in categories if isinstance(flag, bool) and not self.spellings[f"{flag:d}"]]
        lists = [(f"LOWER({self.value})", folded), (self.value, exact)]
        return "(" + " OR ".join(f"{value} IN ({', '.join(items)})" for value, items in lists if items) + ")"


def _spelling(category: Category) -> str:
    return show_number(category) if isinstance(category, float) else str(category)
