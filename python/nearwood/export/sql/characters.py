"""The characters that SQL must treat apart."""

import re
from itertools import groupby

# The core trims both kinds, and within text takes each of the spaces for a plain one.
OTHER_SPACES = "\xa0\u1680" + "".join(map(chr, range(0x2000, 0x200B))) + "\u202f\u205f\u3000"
WHITE_SPACE = " " + "".join(sorted("\t\n\v\f\r\x85\u2028\u2029" + OTHER_SPACES))

# Python calls these printable, but a reader cannot see that they are there: the accents of decomposed letters,
# fillers, the blank of Braille, and variation selectors.
_INVISIBLE = re.compile(
    "[\u0300-\u036f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0\U000e0100-\U000e01ef]"
)
# SQLAlchemy takes `:name` for a parameter, even within quotes.
_PARAMETER = re.compile(r"(?<![:\w\\]):(?=\w)")


def runs(text: str, troublesome: str) -> list[tuple[bool, str]]:
    """Cut a text into runs of characters, and tell of each whether it must be written in escapes."""
    if "\0" in text:
        raise ValueError(f"SQL cannot hold {text!r}, which has a NUL character")
    if text.isprintable() and not (_INVISIBLE.search(text) or ":" in text or any(map(text.__contains__, troublesome))):
        return [(False, text)]
    places = {found.start() for pattern in (_INVISIBLE, _PARAMETER) for found in pattern.finditer(text)}

    def is_escaped(at: int) -> bool:
        return at in places or text[at] in troublesome or not text[at].isprintable()

    return [(escaped, "".join(text[at] for at in run)) for escaped, run in groupby(range(len(text)), is_escaped)]


def quoted(text: str, quote: str = "'") -> str:
    return quote + text.replace(quote, quote * 2) + quote
