"""The labels of a table."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import DataConversionWarning

from nearwood._errors import InputError, as_input_error
from nearwood._input.cells import simplify
from nearwood._warnings import warn

_MAX_CLASSES = 65_535


def encode_labels(y: Any) -> tuple[NDArray[Any], NDArray[np.uint16]]:
    """Return the sorted classes, and each row's position among them."""
    labels = label_array(y)
    if labels.dtype == object:
        classes, codes = _unique_objects(labels.tolist(), keeps_objects=not isinstance(y, list | tuple))
    else:
        classes, codes = _unique_in_blocks(labels)
    if classes.dtype.kind == "c" or (
        classes.dtype.kind == "f" and not (np.isfinite(classes) & (classes == np.floor(classes))).all()
    ):
        raise InputError(
            "Unknown label type: continuous. A classifier needs classes, but y has fractions or infinity", kind="target"
        )
    if len(classes) > _MAX_CLASSES:
        raise InputError(f"y has {len(classes)} classes; the limit is {_MAX_CLASSES}", kind="target")
    if isinstance(next(iter(classes), None), str) and len({label.strip() for label in classes}) < len(classes):
        padded = [str(label) for label in classes if label != label.strip()]
        warn(f"y has labels that differ only by the spaces around them, and stay apart: {padded[:5]}")
    return classes, codes.astype(np.uint16)


def label_array(y: Any) -> NDArray[Any]:
    """Return labels as a 1-D array without gaps."""
    if y is None:
        raise InputError("this classifier requires y to be passed, but the target y is None", kind="target")
    # NumPy would turn a NaN among text into the label "nan".
    labels = np.array(y, dtype=object) if isinstance(y, list | tuple) else np.asarray(y)
    if labels.ndim == 2 and labels.shape[1] == 1:
        warn("A column-vector y was passed when a 1d array was expected", DataConversionWarning)
        labels = labels[:, 0]
    if labels.ndim != 1:
        raise InputError(f"y should be a 1d array with one label a row, but its shape is {labels.shape}", kind="shape")
    name = getattr(y, "name", None)
    column = str(name) if name else None
    gaps = _gaps(labels, column) | (np.ma.getmaskarray(y).ravel() if isinstance(y, np.ma.MaskedArray) else False)
    if gaps.any():
        raise InputError(
            "the label is missing (NaN, None or blank)", kind="target", column=column, row=int(gaps.argmax())
        )
    return labels


def _gaps(labels: NDArray[Any], column: str | None) -> NDArray[np.bool_]:
    if labels.dtype.kind not in "OUST":
        return np.asarray(labels != labels)  # True for NaN and NaT.
    cells, gaps = labels.tolist(), np.zeros(len(labels), dtype=np.bool_)
    with suppress(TypeError, ValueError):  # The loop finds the row of a label that cannot be read.
        if not any(map(_is_gap, set(cells))):
            return gaps
    for row, cell in enumerate(cells):
        try:
            gaps[row] = _is_gap(cell)
        except (TypeError, ValueError) as error:
            raise as_input_error(error, kind="target", column=column, row=row) from None
    return gaps


def _is_gap(label: Any) -> bool:
    plain = label if label is None or isinstance(label, str) else simplify(label)
    if isinstance(plain, str):
        return not plain.strip()
    return plain is None or bool(np.isnan(np.array(plain, dtype=np.float64)).any())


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
