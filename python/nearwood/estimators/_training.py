"""The options that say how a training table is read."""

from collections.abc import Mapping
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nearwood import _core
from nearwood._input.cells import parse_time
from nearwood._input.containers import Table
from nearwood._input.plain import as_classes, plain_labels
from nearwood._options.checks import finite_array
from nearwood._warnings import warn


def categorical_columns(columns: Any, table: Table) -> list[int | str]:
    if columns is None:
        return []
    listed = [columns] if isinstance(columns, str | Integral) else list(columns)
    if listed and all(isinstance(column, bool | np.bool_) for column in listed):
        if len(listed) != table.width:
            raise ValueError(f"categorical_features is a mask of {len(listed)} columns, but X has {table.width}")
        return [at for at, chosen in enumerate(listed) if chosen]
    if not all(isinstance(column, str | Integral) for column in listed):
        raise ValueError(f"categorical_features must hold names, positions or a boolean mask, not {columns!r}")
    return [column if isinstance(column, str) else max(-(2**62), min(int(column), 2**62)) for column in listed]


def class_weights(class_weight: Any, classes: NDArray[Any]) -> str | list[float] | None:
    """Return `class_weight` as the core takes it."""
    if class_weight is None or (isinstance(class_weight, str) and class_weight == "balanced"):
        return class_weight
    if not isinstance(class_weight, Mapping):
        raise ValueError(f"class_weight must be None, 'balanced' or a dict, not {class_weight!r}")
    labels = plain_labels(classes)
    weights = dict(zip(as_classes(class_weight, labels), class_weight.values(), strict=True))
    # A fold may lack a class, so a stray key is a mistake only where some class goes without a weight.
    strays = [key for key in weights if key not in labels]
    if strays and any(label not in weights for label in labels):
        raise ValueError(f"class_weight names {strays[0]!r}, which is not among the classes {labels[:10]}")
    return list(finite_array("class_weight", [weights.get(label, 1) for label in labels], 1).tolist())


def warn_of_doubtful_ids(schema: _core.Schema, table: Table) -> None:
    ids = [at for at, kind in enumerate(schema.kinds) if kind == "id"]
    for at, column in [(at, table.body[at]) for at in ids]:
        first = next((cell for cell in column.values if isinstance(cell, str) and cell.strip()), "") if column else ""
        label = f"column {table.names[at]!r}" if table.names else f"column {at}"
        if "-" in first and parse_time(first.strip()) is not None:
            warn(f"{label} is left out as an id, but it looks like dates ({first!r}): convert it to dates to use it")
        elif len(ids) == table.width:
            warn(f"{label} is left out as an id, and no other column is left to learn from")
