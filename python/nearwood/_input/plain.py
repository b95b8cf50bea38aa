"""Labels as single values, for whatever shows, returns or compares them."""

import datetime as dt
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any

import numpy as np

_FINER_THAN_DATETIME = {"ns", "ps", "fs", "as"}


def plain_label(label: Any) -> Any:
    """Return a NumPy scalar as Python's own value. A time stays if Python would make it a bare integer."""
    if not isinstance(label, np.generic):
        return label
    plain = label.item()
    return label if label.dtype.kind in "Mm" and isinstance(plain, int) else plain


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


def _comparable(label: Any) -> Any:
    """Return one value for all the types and units of a time, and any other label as it is."""
    # Only pandas' times have nanoseconds, and NumPy's have no zone.
    has_nanoseconds = getattr(label, "nanosecond", 0) or getattr(label, "nanoseconds", 0)
    label = standard_time(label.to_numpy() if has_nanoseconds and getattr(label, "tzinfo", None) is None else label)
    return dt.datetime.combine(label, dt.time()) if type(label) is dt.date else label


def as_classes(labels: Iterable[Any], classes: Sequence[Any]) -> list[Any]:
    """Replace each label by the class that it names, if any. One time in two types or units need not hash alike."""
    by_time = {_comparable(label): label for label in classes}
    named = cache(lambda label: by_time.get(_comparable(label), label))
    return list(map(named, labels))
