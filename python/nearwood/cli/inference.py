"""The type of a text file's column at fit, when there is no schema yet."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

from nearwood._warnings import warn
from nearwood.cli.spelling import Spelling, not_a_date

_CODE = re.compile(r"0\d+")
GAP_MARK = re.compile(r"\?|NA|#?N/A|NaN|nan|NULL|null")
_LIKE_A_GAP = re.compile(r"[?.*\-–—]+|#?n[./]?a\.?|nan|nat|null|none|missing|\\n|#\S+[!?]", re.IGNORECASE)
_LIKE_A_NUMBER = re.compile(r"[-+−($€£¥\s]*[.,]?\d[\d.,'\u2019\s]*(e[-+]?\d+)?[-%)$€£¥\s]*|[-+]?inf(inity)?", re.I)
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_LIKE_A_DATE = re.compile(
    rf"(\d\d?([-/.])\d\d?\2\d{{4}}|\d\d?/\d\d?/\d\d|\d{{4}}([-/.])\d\d?\3\d\d?"
    rf"|\d\d?[- ]{_MONTH}[- ]\d{{2,4}}|{_MONTH} \d\d?,? \d{{4}})([ T].*)?",
    re.IGNORECASE,
)


def feature(name: str, cells: Sequence[Any], rows: Sequence[int], spelling: Spelling) -> Any:
    """Return numbers, dates or text. A column that only nearly is numbers or dates is refused."""
    texts = spelling.texts(cells)
    counts = Counter(text for text in texts if text is not None)

    def mostly(*tests: Callable[[str], object], share: float = 0.9) -> bool:
        passed = sum(count for text, count in counts.items() if any(test(text) for test in tests))
        others = sum(count for text, count in counts.items() if not _LIKE_A_GAP.fullmatch(text))
        return passed > 0 and passed >= share * others

    def refuse(parse: Callable[[str], object], fault: Callable[[str], str]) -> None:
        if (text := next((text for text in counts if parse(text) is None), None)) is not None:
            raise ValueError(
                f"column {name!r}, row {rows[texts.index(text)]}: {text!r} {fault(text)}."
                " For categories, name the column in --categorical"
            )

    def has_date_format(text: str) -> bool:
        # Bare digits also pass for ISO 8601, in its compact form.
        return not text.isdigit() and spelling.date(text) is not None

    if any(map(_CODE.fullmatch, counts)):
        if not all(map(_CODE.fullmatch, counts)) and mostly(_LIKE_A_NUMBER.fullmatch, share=0.5):
            warn(f"column {name!r} is read as text, since {next(filter(_CODE.fullmatch, counts))!r} has a leading zero")
        return texts
    if all(spelling.number(text) is not None for text in counts):
        return spelling.numbers(name, cells, rows)
    if mostly(_LIKE_A_DATE.fullmatch, has_date_format):
        refuse(spelling.date, not_a_date)
        return spelling.dates(name, cells, rows)
    if mostly(_LIKE_A_NUMBER.fullmatch):
        refuse(spelling.number, spelling.not_a_number)
    if mostly(_LIKE_A_NUMBER.fullmatch, share=0.5):
        stray = next(text for text in counts if spelling.number(text) is None)
        warn(f"column {name!r} is read as text, since {stray!r} is not a number; see --na and --categorical")
    elif gap := next(filter(GAP_MARK.fullmatch, counts), None):
        warn(f"column {name!r}: {gap!r} is taken for a category; give --na={gap!r} if it marks a gap")
    return texts
