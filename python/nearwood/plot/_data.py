"""Checks of a plot's input."""

from collections.abc import Sequence
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from nearwood._input.labels import label_array
from nearwood._input.plain import as_classes, plain_labels
from nearwood.estimators._estimator import Estimator
from nearwood.evaluation import RegressionReport

Floats: TypeAlias = NDArray[np.float64]
Codes: TypeAlias = NDArray[np.intp]
_Kind = TypeVar("_Kind", bound=Estimator)


def fitted(model: object, *kinds: type[_Kind]) -> _Kind:
    if not isinstance(model, kinds):
        names = " or ".join(kind.__name__ for kind in kinds)
        raise TypeError(f"model must be a nearwood {names}, not {type(model).__name__}")
    model._fitted()
    return model


def from_report(report: object, name: str) -> Any:
    if isinstance(report, RegressionReport):
        raise TypeError(f"{name} needs a classifier's report, but this is a regressor's: draw it with residuals")
    if not (hasattr(report, name) and hasattr(report, "labels")):
        raise TypeError(f"report must be what nearwood.evaluate returns, not {type(report).__name__}")
    return getattr(report, name)


def complete(points: Floats) -> NDArray[np.bool_]:
    return np.asarray(np.isfinite(points).all(axis=1))


def check_rows(rows: int, targets: int) -> None:
    if targets != rows:
        raise ValueError(f"X has {rows} rows, but y has {targets}")


def class_codes(y: Any, rows: int, known: Sequence[Any] = ()) -> tuple[list[Any], Codes]:
    """Return the `known` classes and then any others of `y`, with each row's position among them."""
    labels = as_classes(plain_labels(label_array(y)), known)
    check_rows(rows, len(labels))
    others = set(labels).difference(known)
    classes = [*known, *sorted(others, key=lambda label: (type(label).__name__, label))]
    position = {label: at for at, label in enumerate(classes)}
    return classes, np.array([position[label] for label in labels], dtype=np.intp)


def limits(values: Floats) -> tuple[float, float]:
    """Return the values' range with a margin."""
    low, high = float(np.nanmin(values)), float(np.nanmax(values))
    margin = 0.07 * ((high - low) or abs(high) or 1)
    return low - margin, high + margin
