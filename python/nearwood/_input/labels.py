"""The labels of a table."""

from collections.abc import Iterable
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nearwood._errors import ContinuousLabelsError, InputError
from nearwood._input.targets import target_column
from nearwood._warnings import QuantityWarning, warn

_MAX_CLASSES = 65_535
# Numbers are likelier a quantity than codes if they make many classes, each with too few rows to be learnt,
_MANY_CLASSES, _FEW_ROWS_A_CLASS = 20, 20
# or if very many lie so far apart on average.
_VERY_MANY_CLASSES, _SCATTERED_STEP = 100, 10
_LATEST_FIRST_CODE = 5


def encode_labels(y: Any) -> tuple[NDArray[Any], NDArray[np.uint16]]:
    """Return the sorted classes, and each row's position among them."""
    labels, rows, _ = target_column(y, "label")
    if labels.dtype == object:
        classes, codes = _unique_objects(labels.tolist(), keeps_objects=not isinstance(y, list | tuple))
    else:
        classes, codes = _unique_in_blocks(labels)
    if classes.dtype.kind == "c" or (
        classes.dtype.kind == "f" and not (np.isfinite(classes) & (classes == np.floor(classes))).all()
    ):
        raise ContinuousLabelsError(
            "Unknown label type: continuous. A classifier needs classes, but y has fractions or infinity. "
            "To predict numbers, use KNNRegressor, TreeRegressor or ForestRegressor",
            kind="target",
        )
    if len(classes) > _MAX_CLASSES:
        raise InputError(f"y has {len(classes)} classes; the limit is {_MAX_CLASSES}", kind="target")
    if isinstance(next(iter(classes), None), str) and len({label.strip() for label in classes}) < len(classes):
        padded = [str(label) for label in classes if label != label.strip()]
        warn(f"y has labels that differ only by the spaces around them, and stay apart: {padded[:5]}")
    narrow = codes.astype(np.uint16)
    return classes, narrow if rows is None else narrow[rows]


def warn_of_a_quantity(
    classes: NDArray[Any], rows: int, subject: str = "the target", *, excuses_codes: bool = True
) -> None:
    """Warn of labels that are likelier a price or an age than codes for classes."""
    count = len(classes)
    if count <= _MANY_CLASSES or not all(isinstance(label, Real | Decimal) for label in classes[[0, -1]]):
        return
    least, most = float(classes[0]), float(classes[-1])
    # A fold may lack some of the codes that count from 0 or 1.
    are_numbered = excuses_codes and 0 <= least <= _LATEST_FIRST_CODE and most < 2 * count
    are_scattered = count > _VERY_MANY_CLASSES and most - least > _SCATTERED_STEP * count
    if are_scattered or (rows < _FEW_ROWS_A_CLASS * count and not are_numbered):
        warn(QuantityWarning(f"{subject} holds numbers, which are taken for {count:,} classes in {rows:,} rows"))


def label_array(y: Any) -> NDArray[Any]:
    """Return labels as a 1-D array without gaps."""
    return target_column(y, "label").cells


def _unique_in_blocks(labels: NDArray[Any]) -> tuple[NDArray[Any], NDArray[np.intp]]:
    """Return what `np.unique` does, in steps short enough for Ctrl-C to get through."""
    blocks = np.array_split(labels, len(labels) // 500_000 + 1)
    classes = np.unique(np.concatenate([np.unique(block) for block in blocks]))
    return classes, np.concatenate([classes.searchsorted(block) for block in blocks])


def _unique_objects(labels: list[Any], *, keeps_objects: bool) -> tuple[NDArray[Any], NDArray[np.intp]]:
    try:
        distinct = sorted(set(labels))
    except TypeError:
        kinds = sorted({type(label).__name__ for label in labels})
        raise InputError(
            f"Unknown label type: y mixes {' and '.join(kinds)}, which have no order", kind="target"
        ) from None
    position = {label: at for at, label in enumerate(distinct)}
    is_text = all(isinstance(label, str) for label in distinct)
    classes = np.array(distinct, dtype=object if is_text and keeps_objects else None)
    if classes.dtype.kind in "fUS" and classes.tolist() != distinct:
        # NumPy rounds large integers among others, and drops a trailing NUL.
        classes = np.array(distinct, dtype=object)
    return classes, np.fromiter(map(position.__getitem__, labels), dtype=np.intp, count=len(labels))


def check_shared_labels(actual: list[Any], known: list[Any]) -> None:
    """Refuse test labels that have nothing in common with the classes, which would score 0 for no real reason."""
    distinct = dict.fromkeys(actual)
    if not distinct.keys().isdisjoint(known):
        return

    def spellings(labels: Iterable[Any]) -> set[str]:
        return {str(label).strip(" .'\"").lower() for label in labels}

    # A small fold may hold nothing but one rare class that its training rows lack.
    if len(distinct) != 1 or spellings(distinct) & spellings(known):
        raise InputError(
            f"y has the labels {list(distinct)[:10]}, but none is among the classes {known[:10]}", kind="target"
        )
