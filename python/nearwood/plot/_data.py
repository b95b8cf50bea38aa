"""Checks of a plot's input, and a table's columns as numbers."""

from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from nearwood._display import features_of
from nearwood._input.columns import Column
from nearwood._input.containers import Table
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


def titles_of(table: Table) -> list[str]:
    return table.names or [f"x{at}" for at in range(table.width)]


def two_columns(titles: list[str], columns: Sequence[str | int] | None) -> list[int]:
    """Return the positions of the columns to draw."""
    if columns is None:
        if len(titles) != 2:
            hint = ": choose them with columns=" if len(titles) > 2 else ""
            raise ValueError(f"this plot needs two columns, but X has {len(titles)}{hint}")
        return [0, 1]
    if isinstance(columns, str | Integral) or len(columns) != 2:
        raise ValueError(f"columns must hold two names or positions, not {columns!r}")
    positions = []
    for column in columns:
        if isinstance(column, Integral) and -len(titles) <= int(column) < len(titles):
            positions.append(int(column) % len(titles))
        elif isinstance(column, str) and column in titles:
            positions.append(titles.index(column))
        else:
            raise ValueError(f"X has no column {column!r}")
    if positions[0] == positions[1]:
        raise ValueError(f"columns must be two different columns, not {columns!r}")
    return positions


def column_at(table: Table, at: int) -> Column:
    column = table.body[at] if isinstance(table.body, list) else Column(table.body[:, at])
    assert column is not None
    return column


def as_numbers(column: Column) -> Floats | None:
    """Return a column as floats, with NaN for a gap, or None if it holds anything else."""
    if column.is_time or column.is_declared:
        return None
    if isinstance(column.values, np.ndarray) and column.codes is None:
        return column.values.astype(np.float64)
    cells = column.cells()
    is_numeric = all(cell is None or (isinstance(cell, Real) and not isinstance(cell, bool)) for cell in cells)
    return np.array(cells, dtype=np.float64) if is_numeric else None


def points_of(table: Table, positions: Sequence[int]) -> Floats:
    """Return these columns side by side."""
    columns = []
    for at in positions:
        if (numbers := as_numbers(column_at(table, at))) is None:
            raise ValueError(f"column {titles_of(table)[at]!r} must hold numbers to be drawn")
        if np.isinf(numbers).any():
            raise ValueError(f"column {titles_of(table)[at]!r} holds an infinite value")
        columns.append(numbers)
    return drawable(np.column_stack(columns))


def model_points(model: Estimator, X: Any, positions: Sequence[int]) -> Floats:
    """Return these of a model's columns, read from `X` as `predict` would read them."""
    schema = model._fitted().schema
    features = features_of(schema)
    for at in positions:
        if features[at].kind != "number":
            raise ValueError(f"column {features[at].title!r} must hold numbers to be drawn")
    return drawable(schema.encode(model._read(X))[0][:, positions])


def drawable(points: Floats) -> Floats:
    if not complete(points).any():
        raise ValueError("X has no row without a gap in the columns to draw")
    return points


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
