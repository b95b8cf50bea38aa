"""Columns of known values, and the many ways in which a container can hold each.

A value is an int, a float, a Decimal, a bool, text, one of NumPy's times, or None.
"""

import datetime as dt
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import pairwise
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pyarrow as pa

from nearwood import reference
from property_tables import pick

PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
ZONES = (None, "UTC", "Asia/Kolkata", "America/New_York")
INTEGER_TYPES = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
TEXT_TYPES = (pa.string(), pa.large_string(), pa.string_view())
# A string view holds up to 12 bytes itself, and the first 4 of a longer text.
WORDS = (
    *("a", "b", " b ", "NA", "?", "12", "twelve bytes", "thirteen byte", "thirteen bytf", "x" * 300, "x" * 299 + "y"),
    *("Malm\u00f6", "Malmo\u0308", "New York", "New\u00a0York", "東京", "🌳 in the wood", "", "  "),
)


def integers(rng, n):
    limits = np.iinfo(pick(rng, INTEGER_TYPES))
    ends = [limits.min, limits.max, 0, 1]
    return ends + rng.integers(limits.min, limits.max, n, limits.dtype, endpoint=True).tolist()


def floats(rng, n):
    return (rng.normal(size=n) * pick(rng, (1, 1000))).astype(pick(rng, ("f2", "f4", "f8"))).tolist()


def decimals(rng, n):
    digits, scale = pick(rng, (4, 9, 18, 30)), pick(rng, (1, 2, 4))
    return [Decimal(f"{pick(rng, '+-')}{''.join(map(str, rng.integers(10, size=digits)))}e-{scale}") for _ in range(n)]


def booleans(rng, n):
    return [False, True]


def words(rng, n):
    return ["word", *(pick(rng, WORDS) for _ in range(n))]


def codes(rng, n):
    return [f"{code:03}" for code in rng.integers(100, size=n)]


def times(rng, n):
    """Either side of 1970, and within the range of nanoseconds."""
    moments = rng.integers(-(10**18), 4 * 10**18, n).astype("M8[ns]")
    return list(moments.astype(f"M8[{pick(rng, ('Y', 'M', 'D', 'D', 'h', *PER_SECOND))}]"))


def durations(rng, n):
    return list(rng.integers(-(10**15), 10**15, n).astype("m8[ns]").astype(f"m8[{pick(rng, list(PER_SECOND))}]"))


def times_of_day(rng, n):
    return list(rng.integers(86_400 * 10**9, size=n).astype("m8[ns]").astype(f"m8[{pick(rng, list(PER_SECOND))}]"))


SORTS = (integers, floats, decimals, booleans, words, codes, times, durations, times_of_day)


def nanoseconds(time):
    return int(time.astype(f"{time.dtype.kind}8[ns]").astype(np.int64))


def reference_cell(value):
    if not isinstance(value, np.datetime64 | np.timedelta64):
        return value
    whole, rest = divmod(nanoseconds(value), 10**9)
    return reference.Time(whole + rest / 1e9) if isinstance(value, np.datetime64) else whole + rest / 1e9


@dataclass(frozen=True)
class Column:
    """`values` are taken from `pool`, which is in the order of the levels if `dtype` is "ordered"."""

    sort: object
    pool: list
    values: list
    dtype: str = "plain"

    def take(self, rows):
        return replace(self, values=[self.values[row] for row in rows])

    def heading(self, name):
        levels = list(map(reference_cell, self.pool)) if self.dtype == "ordered" else None
        return reference.Heading(name, self.dtype != "plain", levels)

    def codes(self, pool):
        return [None if value is None else pool.index(value) for value in self.values]

    def units(self):
        """Those that hold every time of the pool."""
        return [unit for unit, n in PER_SECOND.items() if all(nanoseconds(t) % (10**9 // n) == 0 for t in self.pool)]

    def frequency(self):
        """That of the periods which start at the pool's times, if any."""
        return {"Y": "Y", "M": "M", "D": "D", "h": "h"}.get(np.datetime_data(self.pool[0].dtype)[0])


def random_column(rng, sort, rows, dtype="plain", gap_rate=0.0):
    pool = list(dict.fromkeys(sort(rng, pick(rng, (2, 5, 12)))))
    if dtype == "ordered" and sort is words:
        pool = ["word", *rng.permutation(["low", "mid", "high", "Malm\u00f6", "a level with a long name"]).tolist()]
    # The first value stays, so that the column keeps its type.
    values = [pool[0], *(None if rng.random() < gap_rate else pick(rng, pool) for _ in range(rows - 1))]
    return Column(sort, pool, values, dtype)


def as_text(value):
    if isinstance(value, np.datetime64):
        return str(value.astype(np.result_type(value.dtype, "M8[D]")))
    if isinstance(value, Decimal) and value == int(value):
        return str(int(value))  # with a point it would be a float, which has fewer digits
    return str(reference_cell(value))


def python_forms(column):
    """Functions that each give a value as one type of Python object."""
    forms = [lambda value: value, as_text]
    if column.sort is integers:
        forms.append(lambda value: np.uint64(value) if value > 0 else np.int64(value))
    elif column.sort in (floats, booleans, words, codes):
        forms.append(lambda value: np.array(value)[()])
    elif column.sort is times:
        forms += [pd.Timestamp, lambda value: pd.Timestamp(value, tz="UTC").tz_convert("Asia/Kolkata")]
        if "us" in column.units():
            zone = ZoneInfo("America/New_York")
            forms.append(lambda value: value.astype("M8[us]").item().replace(tzinfo=dt.UTC).astimezone(zone))
        if column.frequency():
            forms.append(lambda value: pd.Timestamp(value).to_period(column.frequency()))
        if column.frequency() in ("Y", "M", "D"):
            forms.append(lambda value: value.item())
    elif column.sort in (durations, times_of_day):
        forms.append(pd.Timedelta)
        if "us" in column.units():
            forms.append(lambda value: value.item())
        if "us" in column.units() and column.sort is times_of_day:
            forms.append(lambda value: (dt.datetime.min + value.item()).time())
    return forms


def python_cells(rng, column):
    """Cells of one type or of several, with every kind of gap."""
    forms = python_forms(column)
    forms = pick(rng, (forms, [pick(rng, forms)]))
    gaps = (None, None, float("nan"), pd.NA, pd.NaT, "")
    return [pick(rng, gaps) if value is None else pick(rng, forms)(value) for value in column.values]


def arrow_types(column):
    """Every type that holds the pool without loss."""
    pool, sort = column.pool, column.sort
    if sort is integers:
        fitting = [name for name in INTEGER_TYPES if np.iinfo(name).min <= min(pool) <= max(pool) <= np.iinfo(name).max]
        exact = [pa.float64(), pa.decimal128(20, 0)] if max(map(abs, pool)) <= 2**53 else []
        return [*map(pa.type_for_alias, fitting), *exact]
    if sort is floats:
        return [pa.from_numpy_dtype(own) for own in ("f2", "f4", "f8") if np.array(pool, own).tolist() == pool]
    if sort is decimals:
        digits, scale = max(len(d.as_tuple().digits) for d in pool), -pool[0].as_tuple().exponent
        widths = {pa.decimal32: 9, pa.decimal64: 18, pa.decimal128: 38, pa.decimal256: 76}
        return [own(most, scale) for own, most in widths.items() if digits <= most]
    if sort is times:
        dates = [pa.date32(), pa.date64()] * 4 if column.frequency() in ("Y", "M", "D") else []
        return [*dates, *(pa.timestamp(unit, zone) for unit in column.units() for zone in ZONES)]
    if sort is durations:
        return [pa.duration(unit) for unit in column.units()]
    if sort is times_of_day:
        return [(pa.time32 if unit in ("s", "ms") else pa.time64)(unit) for unit in column.units()]
    return [pa.bool_()] if sort is booleans else list(TEXT_TYPES)


def arrow_array(values, kind):
    if kind in TEXT_TYPES:
        return pa.array([None if value is None else as_text(value) for value in values], kind)
    if pa.types.is_floating(kind):
        numbers = np.array([value or 0 for value in values], kind.to_pandas_dtype())
        return pa.array(numbers, mask=np.array([value is None for value in values], bool))
    if not pa.types.is_temporal(kind):
        return pa.array(values, kind)
    step = {pa.date32(): 86_400 * 10**9, pa.date64(): 10**6}.get(kind) or 10**9 // PER_SECOND[kind.unit]
    counts = [None if value is None else nanoseconds(value) // step for value in values]
    return pa.array(counts, f"int{kind.bit_width}").view(kind)


def dictionary_array(rng, column, kind, index_type):
    """An unordered one has its values in an order of its own, with unused ones, and may hold its gaps as a value."""
    pool = column.pool
    if column.dtype == "ordered":
        return pa.DictionaryArray.from_arrays(
            pa.array(column.codes(pool), index_type), arrow_array(pool, kind), ordered=True
        )
    pool = [pool[at] for at in rng.permutation(len(pool)) if pool[at] in column.values or rng.random() < 0.5]
    codes = column.codes(pool)
    if rng.random() < 0.3:
        codes, pool = [pick(rng, (None, len(pool))) if code is None else code for code in codes], [*pool, None]
    dictionary = arrow_array([column.pool[0], *pool], kind)[1:]
    return pa.DictionaryArray.from_arrays(pa.array(codes, index_type), dictionary)


def run_end_array(rng, column, kind, end_type):
    values = column.values
    ends = [at + 1 for at in range(len(values)) if at + 1 == len(values) or values[at] != values[at + 1]]
    runs = arrow_array([values[end - 1] for end in ends], kind)
    return pa.RunEndEncodedArray.from_arrays(pa.array(ends, end_type), runs)


def pieces(rng, column):
    """Yield the column in parts, some empty: each among other cells, with the slice that cuts it out."""
    rows = len(column.values)
    cuts = sorted([0, rows, *rng.integers(rows + 1, size=pick(rng, (0, 1, 4)))])
    for start, stop in pairwise(cuts):
        # Offsets either side of a byte of the validity bitmap.
        before = rng.integers(rows, size=pick(rng, (0, 1, 7, 8, 13))).tolist()
        yield column.take([*before, *range(start, stop), 0]), slice(len(before), len(before) + stop - start)


def chunked_array(rng, column, kinds=None, *, may_have_runs=True):
    # Text counts as what it spells only where no dtype declares it.
    spelt = [pick(rng, TEXT_TYPES)] if column.dtype == "plain" else []
    kind = pick(rng, kinds or arrow_types(column) * 3 + spelt)
    index_type, end_type = pick(rng, INTEGER_TYPES), pick(rng, ("int16", "int32", "int64"))
    has_runs = may_have_runs and rng.random() < 0.2

    def chunk(part):
        if column.dtype != "plain":
            return dictionary_array(rng, part, kind, index_type)
        return run_end_array(rng, part, kind, end_type) if has_runs else arrow_array(part.values, kind)

    return pa.chunked_array([chunk(part)[cut] for part, cut in pieces(rng, column)])
