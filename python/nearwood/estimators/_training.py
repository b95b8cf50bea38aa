"""The options that say how a training table is read."""

from collections.abc import Iterable, Mapping
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nearwood import _core
from nearwood._errors import row_title
from nearwood._input.cells import Plain, simplify
from nearwood._input.containers import Table
from nearwood._input.plain import as_classes, plain_labels
from nearwood._options.checks import finite_array, is_auto, one_of
from nearwood._records import Reading
from nearwood._warnings import warn


def reading(
    table: Table, categorical_features: Any, ignore_features: Any, missing: Any, missing_values: Any
) -> Reading:
    return Reading(
        _chosen_columns("categorical_features", categorical_features, table),
        None if is_auto(ignore_features) else _chosen_columns("ignore_features", ignore_features, table),
        one_of("missing", missing, ["impute", "ignore", "error"]),
        _gap_marks(missing_values),
    )


def _chosen_columns(option: str, columns: Any, table: Table) -> list[int | str]:
    if columns is None:
        return []
    listed = list(columns) if isinstance(columns, Iterable) and not isinstance(columns, str) else [columns]
    if listed and all(isinstance(column, bool | np.bool_) for column in listed):
        if len(listed) != table.width or not isinstance(columns, Iterable):
            raise ValueError(f"{option} is a mask of {len(listed)} columns, but X has {table.width}")
        return [at for at, chosen in enumerate(listed) if chosen]
    if not all(isinstance(column, str | Integral) for column in listed):
        raise ValueError(f"{option} must hold names, positions or a boolean mask, not {columns!r}")
    return [column if isinstance(column, str) else max(-(2**62), min(int(column), 2**62)) for column in listed]


def _gap_marks(missing_values: Any) -> list[Plain]:
    is_list = isinstance(missing_values, Iterable) and not isinstance(missing_values, str | bytes | Mapping)
    try:
        marks = list(missing_values) if is_list else [missing_values]
        return [mark if mark is None or isinstance(mark, str | bool) else simplify(mark) for mark in marks]
    except (TypeError, ValueError):
        raise ValueError(
            f"missing_values must be a list of cells, such as [-200, 'unknown'], not {missing_values!r}"
        ) from None


def warn_of_marked_targets(targets: NDArray[np.float64], missing_values: Any) -> None:
    """A regressor would learn a mark such as -200 as a value."""
    spelt = [_core.spelt_value(mark) if isinstance(mark, str) else mark for mark in _gap_marks(missing_values)]
    marks = [mark for mark in spelt if type(mark) in (int, float)]
    if marks and (is_marked := np.isin(targets, np.array(marks, dtype=np.float64))).any():
        row = int(is_marked.argmax())
        warn(
            f"y, {row_title(row)}: {targets[row]:g} is in missing_values, which holds for X alone, so it is learnt "
            "as a value. Remove the rows whose target is missing"
        )


def class_weights(class_weight: Any, classes: NDArray[Any]) -> str | list[float] | None:
    """Return `class_weight` as the core takes it."""
    if class_weight is None or (isinstance(class_weight, str) and class_weight == "balanced"):
        return class_weight
    if not isinstance(class_weight, Mapping):
        raise ValueError(f"class_weight must be None, 'balanced' or a dict, not {class_weight!r}")
    labels = plain_labels(classes)
    weights = dict(zip(as_classes(class_weight, labels), class_weight.values(), strict=True))
    # A fold may lack a class, so a stray key is a mistake only where some class goes without a weight.
    known = set(labels)
    strays = [key for key in weights if key not in known]
    if strays and any(label not in weights for label in labels):
        raise ValueError(f"class_weight names {strays[0]!r}, which is not among the classes {labels[:10]}")
    return list(finite_array("class_weight", [weights.get(label, 1) for label in labels], 1).tolist())
