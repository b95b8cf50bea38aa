"""The weights of a table's rows."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from nearwood._errors import InputError, as_input_error

_NOT_A_FLOAT = (TypeError, ValueError, OverflowError)


def sample_weights(sample_weight: Any, rows: int) -> NDArray[np.float64] | None:
    if sample_weight is None:
        return None
    try:
        weights = np.asarray(sample_weight, dtype=np.float64)
    except _NOT_A_FLOAT as error:
        row = _first_unreadable_row(sample_weight)
        raise as_input_error(error, "sample_weight must hold numbers: ", kind="weight", row=row) from None
    if weights.ndim > 1:
        raise InputError(f"sample_weight must have one number a row, but its shape is {weights.shape}", kind="shape")
    return np.full(rows, weights) if weights.ndim == 0 else np.require(weights, requirements=["C", "A"])


def _first_unreadable_row(sample_weight: Any) -> int | None:
    cells = sample_weight if isinstance(sample_weight, list | tuple) else np.asarray(sample_weight, dtype=object)
    for row, cell in enumerate(cells if np.iterable(cells) else ()):
        try:
            np.asarray(cell, dtype=np.float64)
        except _NOT_A_FLOAT:
            return row
    return None


def checked_weights(sample_weight: Any, rows: int) -> NDArray[np.float64] | None:
    weights = sample_weights(sample_weight, rows)
    if weights is None:
        return None
    if len(weights) != rows:
        raise InputError(f"y has {rows} rows, but sample_weight has {len(weights)}", kind="shape")
    if (bad := ~np.isfinite(weights) | (weights < 0)).any():
        row = int(bad.argmax())
        raise InputError(f"{weights[row]:g} is not a finite weight of 0 or more", kind="weight", row=row)
    if not weights.any():
        raise InputError("sample_weight must not be all zero", kind="weight")
    return weights
