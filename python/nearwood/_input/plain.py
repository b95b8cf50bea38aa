"""Labels as single values, for whatever shows, returns or compares them."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

_FINER_THAN_DATETIME = {"ns", "ps", "fs", "as"}


def plain_label(label: Any) -> Any:
    """Return a NumPy scalar as Python's own value. A time stays, as Python would make nanoseconds a bare integer."""
    return label.item() if isinstance(label, np.generic) and label.dtype.kind not in "Mm" else label


def plain_labels(labels: Any) -> list[Any]:
    array = np.asarray(labels)
    return [plain_label(label) for label in array] if array.dtype.kind in "MmO" else list(array.tolist())


def standard_time(label: Any) -> Any:
    """Return a NumPy time as the `datetime` module's, where that holds it exactly, and any other label as it is."""
    if not isinstance(label, np.datetime64 | np.timedelta64):
        return label
    is_fine = np.datetime_data(label.dtype)[0] in _FINER_THAN_DATETIME
    coarse = label.astype(f"{label.dtype.kind}8[us]") if is_fine else label
    return label if coarse != label or isinstance(coarse.item(), int) else coarse.item()


def as_classes(labels: Iterable[Any], classes: Sequence[Any]) -> list[Any]:
    """Replace each label by the class that it names, if any. One time in two types or units need not hash alike."""
    by_time, listed = {standard_time(label): label for label in classes}, list(labels)
    named = {label: by_time.get(standard_time(label), label) for label in set(listed)}
    return [named[label] for label in listed]
