"""Which columns name their rows, and so say nothing about other rows."""

from collections.abc import Sequence
from itertools import product

from .cells import Value, type_of
from .spelling import INTEGER

FEWEST_VARIED_VALUES = 50

ALWAYS_IDS = ("__index_level_0__", "__null_dask_index__")
INDEX_NAMES = (*ALWAYS_IDS, "level_0", "...1", "#", "")
COUNTERS = ("index", "idx", "row", "rowname", "rownames", "no", "nr", "uid", "pk", "sno", "srno", "slno", "unnamed")
THINGS = (
    *("row", "record", "line", "serial", "obs", "observation", "case", "sample", "subject", "object", "item"),
    *("person", "user", "customer", "client", "member", "patient", "passenger", "student", "employee"),
    *("account", "order", "product", "session", "transaction"),
)
ENDINGS = ("id", "index", "idx", "number", "num", "no", "nr")
JOINED_NAMES = {*COUNTERS, *map("".join, product(THINGS, ENDINGS))}


def words(name: str) -> list[str]:
    """In lower case. A capital starts a word, but capitals in a run are one: `userIDNumber` has three."""
    spaced = ""
    for at, letter in enumerate(name):
        before, after = name[:at][-1:], name[at + 1 : at + 2]
        if letter.isupper() and (before.islower() or after.islower()):
            spaced += " "
        spaced += letter if letter.isalpha() else " "
    return spaced.lower().split()


def is_id_name(name: str) -> bool:
    own = words(name) or [""]
    return name in INDEX_NAMES or own[0] == "id" or own[-1] in ("id", "uuid", "guid") or "".join(own) in JOINED_NAMES


def is_whole(value: Value) -> bool:
    """A whole number, or a code like `007`."""
    if isinstance(value, str):
        return INTEGER.fullmatch(value) is not None
    return type_of(value) == "number" and (isinstance(value, int) or float(value).is_integer())


def is_id(name: str | None, values: Sequence[Value]) -> bool:
    """`values` are a column's cells as what they spell, without its gaps."""
    distinct = len(set(values))
    is_varied = len(values) >= FEWEST_VARIED_VALUES and 10 * distinct >= 9 * len(values)
    if name in ALWAYS_IDS or (is_varied and all(isinstance(value, str) for value in values)):
        return True
    all_differ = distinct == len(values) >= 2
    return name is not None and is_id_name(name) and all(map(is_whole, values)) and (all_differ or is_varied)
