"""What a model learns to predict: one column, without gaps."""

from contextlib import suppress
from numbers import Number
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nearwood._errors import InputError, as_input_error
from nearwood._input.cells import simplify
from nearwood._input.target_columns import TargetColumn, read_column

_LONGEST_EXCERPT = 40
_TOO_LARGE = "the target is too large for a float"


def target_column(y: Any, noun: str) -> TargetColumn:
    """Return `y` as one column without gaps. `noun` is what messages call a cell."""
    target = read_column(y, noun)
    gaps = _gaps(target) | (np.ma.getmaskarray(y).ravel() if isinstance(y, np.ma.MaskedArray) else False)
    if gaps.any():
        raise target.error(target.first_row(gaps), f"the {noun} is missing (NaN, None or blank)")
    return target


def target_values(y: Any) -> NDArray[np.float64]:
    """Return a regressor's target as finite floats. Booleans are 0 and 1."""
    coded = target_column(y, "target")
    target = TargetColumn(cells := coded.cells, None, coded.name)
    if cells.dtype.kind == "c":
        raise InputError("Complex data not supported", kind="target", column=target.name)
    if cells.dtype.kind not in "fiub":
        _refuse_all_but_numbers(target)
    try:
        with np.errstate(over="ignore"):
            values = cells.astype(np.float64)
    except OverflowError:
        raise target.error(int(np.abs(cells).argmax()), _TOO_LARGE) from None
    if (infinite := np.isinf(values)).any():
        raise target.error(int(infinite.argmax()), "infinity is not allowed")
    return values


def _refuse_all_but_numbers(target: TargetColumn) -> None:
    cells = list(target.cells) if target.cells.dtype.kind in "Mm" else target.cells.tolist()
    strange = {
        kind for kind in set(map(type, cells)) if kind is np.timedelta64 or not issubclass(kind, Number | np.bool_)
    }
    rows = [row for row, cell in enumerate(cells) if type(cell) in strange] if strange else []
    if not rows:
        return
    # One word makes a whole column of a file text, and that word is the cell to mend.
    row = next((row for row in rows if not _spells_number(cells[row])), rows[0])
    cell = cells[row]
    if not isinstance(cell, str | bytes):
        raise target.error(
            row, f"a regressor needs numbers, not {type(cell).__name__!r}. Convert times to a unit first"
        )
    raise target.error(
        row, f"{cell[:_LONGEST_EXCERPT]!r} is text, but a regressor needs numbers. Convert it, or use a classifier"
    )


def _spells_number(cell: Any) -> bool:
    try:
        return bool(np.isfinite(float(cell)))
    except (TypeError, ValueError):
        return False


def _gaps(target: TargetColumn) -> NDArray[np.bool_]:
    """Tell for each of the values whether it is a gap."""
    targets, column = target.values, target.name
    if targets.dtype.kind not in "OUST":
        return np.asarray(targets != targets)  # True for NaN and NaT.
    cells, gaps = targets.tolist(), np.zeros(len(targets), dtype=np.bool_)
    if set(map(type, cells)) <= {int, float}:
        return np.asarray(targets != targets)
    with suppress(TypeError, ValueError, OverflowError):  # The loop finds the row of a cell that cannot be read.
        if not any(map(_is_gap, set(cells))):
            return gaps
    for at, cell in enumerate(cells):
        try:
            gaps[at] = _is_gap(cell)
        except (TypeError, ValueError, OverflowError) as error:
            row = target.first_row(np.arange(len(cells)) == at)
            if isinstance(error, OverflowError):
                raise target.error(row, _TOO_LARGE) from None
            raise as_input_error(error, kind="target", column=column, row=row) from None
    return gaps


def _is_gap(cell: Any) -> bool:
    plain = cell if cell is None or isinstance(cell, str | bytes) else simplify(cell)
    if isinstance(plain, str | bytes):
        return not plain.strip()
    return plain is None or bool(np.isnan(np.array(plain, dtype=np.float64)).any())
