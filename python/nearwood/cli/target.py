"""The column that `--target` names, as a classifier's labels or a regressor's values."""

import re
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nearwood._errors import InputError
from nearwood._input.targets import target_values
from nearwood._warnings import warn
from nearwood.cli.inference import GAP_MARK
from nearwood.cli.messages import REGRESSOR_OPTIONS
from nearwood.cli.spelling import Spelling, boolean, has_figures, is_text

_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,17}")
# Numbers are likelier a quantity than codes if they make many classes, each with too few rows to be learnt.
_MANY_CLASSES = 20
_FEW_ROWS_A_CLASS = 20


def labels(name: str, cells: Sequence[Any], rows: Sequence[int], spelling: Spelling, *, is_typed: bool) -> list[Any]:
    """A text file's labels are integers only where they would be written back as the same text."""
    texts = _without_gaps(name, spelling.texts(cells), rows, "label")
    if is_typed:
        if all(isinstance(cell, int | float | Decimal) for cell in texts):
            _warn_of_a_quantity(name, len(set(texts)), len(texts))
        return texts
    distinct = dict.fromkeys(texts)
    if all(map(_INTEGER.fullmatch, distinct)):
        _warn_of_a_quantity(name, len(distinct), len(texts))
        return [int(text) for text in texts]
    if gap := next(filter(GAP_MARK.fullmatch, distinct), None):
        warn(f"column {name!r}: {gap!r} is taken for a class; if it marks a gap, remove those rows")
    numbers = [spelling.number(text) for text in distinct if not GAP_MARK.fullmatch(text)]
    if None in numbers:
        return texts
    if any(number % 1 for number in filter(None, numbers)):
        warn(f"column {name!r} has fractions, and each is taken for a class; for numbers, use {REGRESSOR_OPTIONS}")
    else:
        _warn_of_a_quantity(name, len(distinct), len(texts))
    return texts


def _warn_of_a_quantity(name: str, classes: int, rows: int) -> None:
    if classes > _MANY_CLASSES and rows < _FEW_ROWS_A_CLASS * classes:
        warn(
            f"column {name!r} holds numbers, which are taken for {classes:,} classes in {rows:,} rows; "
            f"for a quantity, use {REGRESSOR_OPTIONS}"
        )


def values(name: str, cells: Sequence[Any], rows: Sequence[int], spelling: Spelling) -> NDArray[np.float64]:
    def fault(text: str) -> str:
        # The advice for other columns, to declare a gap, would only lead to the next error.
        if has_figures(text):
            return spelling.not_a_number(text)
        return "is not a finite number, which a regressor needs: remove the row, or choose a classifier with --model"

    targets = _without_gaps(name, spelling.texts(cells), rows, "target")
    if is_text(targets) and boolean(targets[0]) is not None:
        stray = f"is not true or false, but row {rows[0]} is {targets[0]!r}"
        targets = spelling.parsed(name, targets, rows, boolean, lambda _: stray)
    elif is_text(targets):
        targets = spelling.parsed(name, targets, rows, spelling.number, fault)
    try:
        return target_values(targets)
    except InputError as error:
        place = "" if error.row is None else f", row {rows[error.row]}"
        raise ValueError(f"column {name!r}{place}: {error.cause}") from None


def _without_gaps(name: str, cells: list[Any], rows: Sequence[int], noun: str) -> list[Any]:
    if None in cells:
        raise ValueError(f"column {name!r}, row {rows[cells.index(None)]}: the {noun} is missing")
    return cells
