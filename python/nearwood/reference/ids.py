"""Which columns name their rows, and so say nothing about other rows."""

import re
from collections.abc import Sequence
from itertools import product

from .cells import Value, trim
from .spelling import is_gap_mark, spelt_number

FEWEST_VARIED_VALUES = 50

ALWAYS_AN_ID = re.compile(r"__index_level_\d+__|__null_dask_index__")
AN_INDEX = re.compile(rf"{ALWAYS_AN_ID.pattern}|level_0|\.\.\.\d+|")
PLACEHOLDERS = ("X", "_c0", "column0", "column00", "column000")
ROW_NUMBERS = ("index", "idx", "indexcol", "row", "rowname", "rownames")
COUNTERS = ("no", "nr", "uid", "pk", "sn", "sno", "srno", "slno", "rn", "pid", "fid", "oid")
THINGS = (
    *("row", "record", "line", "serial", "obs", "observation", "case", "sample", "subject", "object", "item"),
    *("person", "user", "customer", "client", "member", "patient", "passenger", "student", "employee"),
    *("account", "order", "product", "session", "transaction", "respondent", "resp", "participant", "subj", "cust"),
    *("emp", "loan", "invoice", "ticket", "claim", "policy", "contract", "application", "trip"),
    *("movie", "store", "event", "encounter", "document", "image", "listing"),
)
ENDINGS = ("id", "index", "idx", "number", "num", "no", "nr", "nbr")
JOINED_NAMES = set(map("".join, product(THINGS, ENDINGS)))


def words(name: str) -> list[str]:
    """In lower case. A capital starts a word, but capitals in a run are one: `userIDNumber` has three."""
    spaced, name = "", name.replace("#", " no ")
    for at, letter in enumerate(name):
        before, after = name[:at][-1:], name[at + 1 : at + 2]
        if letter.isupper() and (before.islower() or after.islower()):
            spaced += " "
        spaced += letter if letter.isalpha() else " "
    return spaced.lower().split()


def is_one_of(name: str, names: Sequence[str]) -> bool:
    return "".join(words(name)) in names and not re.search("[0-9]", name)


def says_row_number(name: str) -> bool:
    is_spelt_out = "".join(words(name)) in ("unnamed", *(f"row{ending}" for ending in ENDINGS))
    return AN_INDEX.fullmatch(trim(name)) is not None or is_spelt_out or is_one_of(name, ROW_NUMBERS)


def is_id_name(name: str) -> bool:
    own = words(name) or [""]
    has_the_word = own[0] == "id" or own[-1] in ("id", "identifier", "uuid", "guid")
    return says_row_number(name) or has_the_word or is_one_of(name, COUNTERS) or "".join(own) in JOINED_NAMES


def is_whole(value: Value) -> bool:
    """A whole number, or a code like `007`."""
    number = spelt_number(value) if isinstance(value, str) else value
    return isinstance(number, int | float) and not isinstance(number, bool) and number % 1 == 0


def is_varied(values: Sequence[Value]) -> bool:
    return len(values) >= FEWEST_VARIED_VALUES and 10 * len(set(values)) >= 9 * len(values)


def is_id(name: str | None, values: Sequence[Value]) -> bool:
    """`values` are a column's cells as what they spell, without its gaps."""
    if is_varied(values) and all(isinstance(value, str) for value in values):
        return True
    if name is None:
        return False
    if ALWAYS_AN_ID.fullmatch(trim(name)):
        return True
    numbers = [value for value in values if not is_gap_mark(value)]
    rows, distinct = len(numbers), set(numbers)
    if not all(map(is_whole, numbers)):
        return False
    if trim(name) in PLACEHOLDERS:
        return rows >= FEWEST_VARIED_VALUES and distinct in (set(range(rows)), set(range(1, rows + 1)))
    if says_row_number(name):
        return len(distinct) >= max(2, rows / 2)
    return is_id_name(name) and (len(distinct) == rows >= 2 or is_varied(numbers))
