"""The groups of a table's rows, such as the subjects that they were measured on."""

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nearwood._errors import InputError
from nearwood._input.labels import label_array


def read_groups(groups: Any, rows: int) -> NDArray[Any]:
    """Return the name of each row's group."""
    if isinstance(groups, str):
        raise ValueError(f"groups takes one value a row, not a column's name: pass X[{groups!r}]")
    try:
        names = label_array(groups)
    except InputError as error:
        cause = f"groups must name one group a row, without gaps, as labels do: {error.cause}"
        raise type(error)(cause, kind=error.kind, row=error.row, argument="groups") from None
    if len(names) != rows:
        raise InputError(f"X has {rows} rows, but groups has {len(names)}", kind="shape")
    return names


def numbered(keys: Iterable[Hashable]) -> NDArray[np.intp]:
    """Give equal keys one number, in the order of their first sight."""
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys], dtype=np.intp)


def ranks_of(values: NDArray[Any]) -> NDArray[np.intp]:
    """Give equal values one number, from the lowest up."""
    return np.unique(values, return_inverse=True)[1]
