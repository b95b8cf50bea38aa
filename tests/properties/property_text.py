"""Strategies for cells of text and for names: what the rules accept, and what they only just refuse."""

from itertools import product

from hypothesis import strategies as st

from nearwood.reference import ids


def joined(*parts):
    """One of each part, which is a strategy or a tuple of texts."""
    return st.tuples(*(st.sampled_from(own) if isinstance(own, tuple) else own for own in parts)).map("".join)


def in_any_case(texts):
    changes = st.sampled_from([str, str, str.lower, str.upper, str.title, str.swapcase])
    return st.builds(lambda text, change: change(text), st.sampled_from(texts), changes)


def one_edit_from(texts, letters):
    def edit(text, place, removed, added):
        at = place % (len(text) + 1)
        return text[:at] + added + text[at + removed :]

    return st.builds(edit, texts, st.integers(0, 40), st.integers(0, 1), st.sampled_from(["", *letters]))


SIGNS = ("", "", "", "-", "+", "−")
SPACES = ("", "", "", "", " ", "\t", "\r\n", "\u00a0", "\u2009", "\u202f", "\u3000", "\u2028", "\x85")
EDGES = (2**53, 2**53 + 1, 2**63 - 1, 2**63, 2**64 - 1, 2**127 - 1, 2**127, 16_777_217)

digits = st.one_of(st.integers(0, 12), st.integers(0, 10**6), st.sampled_from(EDGES)).map(str)
integers = joined(SIGNS, digits)
numbers = st.one_of(
    integers,
    joined(SIGNS, digits, (".", ".0", ".5", ".50", ".1", ".420")),
    joined(SIGNS, ("1", ".5", "2.", "00.5", "12.25"), ("", "e", "E"), SIGNS, ("0", "3", "02", "308", "400")),
    st.floats(allow_nan=False, allow_infinity=False).map(repr),
)
codes = joined(("0", "00"), digits)
booleans = in_any_case(["true", "false"])
dates = st.dates().map(str) | st.sampled_from(["2024-02-29", "1969-12-31", "1970-01-01"])
clocks = st.times().map(str) | joined(
    ("00", "12", "23"), ("", ":30", ":59:59", ":00:00.5", ":00:01.123456789", ":00:60.1234567899")
)
times = dates | joined(dates, ("T", " "), clocks, ("", "", "Z", "+01:00", "-0330", "+05", "-00:00", " +0100", " UTC"))
marks = in_any_case(["?", "NA", "N/A", "n.a.", "#N/A", "#NA", "<NA>", "NaN", "-NaN", "NaT", "null", "\\N", "None"])
words = in_any_case(["a", "yes", "New York", "New\u00a0York", "a\tb"]) | in_any_case(
    ["Malm\u00f6", "Malmo\u0308", "\u212b", "\u00c5", "\ud55c", "\u1112\u1161\u11ab"]
)
near_misses = st.one_of(
    st.sampled_from(
        ["1,5", "1 000", "1_000", "$3.50", "95K", "12.5 kg", "0x10", "inf", "-Infinity", "١٢", "\uff11", "½"]
    ),
    st.sampled_from(["-", ".", "e5", "t", "nil", "n/a.", "\u200b", "\x1f1", "01/02/2020", "1 Mar 2020", "12:30"]),
    st.sampled_from(["2023-02-29", "2024-13-01", "2024-03", "2024-3-1", "20240301", "2024-W09-5", "20240301T123000"]),
    one_edit_from(numbers | booleans | marks, "0.-e, "),
    one_edit_from(times, "09:-T. "),
)

SORTS = (integers, numbers, codes, booleans, times, marks, words, near_misses)


def padded(texts):
    return joined(SPACES, texts, SPACES)


any_text = padded(st.one_of(SORTS))
objects = st.one_of(st.integers(-2, 12), st.sampled_from([0.5, 1.0, 7.0, 2**53 + 1]), st.booleans(), st.dates())
any_cell = st.one_of(any_text, any_text, any_text, objects, st.sampled_from([None, "", " "]))


@st.composite
def columns(draw):
    """Cells of one sort, with gap marks and a stranger or two at times."""
    cells = draw(st.lists(padded(draw(st.sampled_from(SORTS))), min_size=1, max_size=6))
    cells += draw(st.lists(marks | st.none(), max_size=2))
    cells += draw(st.one_of(st.just([]), st.lists(any_cell, max_size=2)))
    return draw(st.permutations(cells))


@st.composite
def varied_columns(draw):
    """Either side of the fewest values, and of the share of distinct ones, that make an id."""
    spellings = [int, float, str, "{:04}".format, "row {}".format, lambda at: at + 0.5, lambda at: at + 2**60]
    spell = draw(st.sampled_from(spellings))
    size = draw(st.sampled_from([1, 2, 3, 49, 50, 51, 60, 70]))
    repeats = min(size - 1, draw(st.sampled_from([0, 0, 1, size // 10, size // 10 + 1])))
    cells = [spell(at) for at in [*range(size - repeats), *[0] * repeats]]
    return cells + draw(st.lists(st.sampled_from([None, "", "NA", "word", 3]), max_size=2))


INDEX_NAMES = ("__index_level_0__", "__index_level_1__", "__null_dask_index__", "level_0", "level_1", "...1", "#", "")
NAME_WORDS = ["id", "uuid", "guid", "paid", "idea", "price", "year", "names", "sr", "s", "é", "level", "0", "12", "#"]
BREAKS = ("", "", "_", " ", ".", ". ", ": ", "-", "1")
name_words = (
    in_any_case(NAME_WORDS) | in_any_case([*ids.COUNTERS, *ids.ROW_NUMBERS, *ids.ENDINGS]) | in_any_case(ids.THINGS)
)
names = st.one_of(
    st.lists(joined(name_words, BREAKS), min_size=1, max_size=3).map("".join),
    st.sampled_from(list(product(ids.THINGS, BREAKS, ids.ENDINGS))).map("".join),
    st.sampled_from(
        [*INDEX_NAMES, *ids.PLACEHOLDERS, "Unnamed: 0", "Sr. No.", "row.names", "PassengerId", "price_index", "level"]
    ),
)
