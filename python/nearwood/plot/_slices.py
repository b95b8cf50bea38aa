"""A plane through a model's columns: two of them vary, and each other one is held at a typical value."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import narwhals.stable.v2 as narwhals
import numpy as np
from numpy.typing import NDArray

from nearwood import _core
from nearwood._collecting import collected
from nearwood._display import Feature, features_of
from nearwood._input.containers import Table, read_table
from nearwood.estimators._estimator import Estimator
from nearwood.plot import _columns
from nearwood.plot._data import Floats
from nearwood.scorer import Scorer

_Grid = dict[str, NDArray[Any]]


@dataclass(frozen=True)
class Slice:
    """The rows' `points` in the two drawn columns, and a cell for each column of the model, in its order."""

    titles: list[str]
    points: Floats
    cells: dict[str, Any]
    holds_others: bool
    container: Callable[[_Grid], Any]

    def table(self, xs: Floats, ys: Floats) -> Any:
        """Return points of the plane in the form that the model was fitted on, so that it neither warns nor refuses."""
        grid = {
            title: np.full(len(xs), cell, dtype=None if isinstance(cell, float | np.datetime64) else object)
            for title, cell in self.cells.items()
        }
        return self.container(grid | dict(zip(self.titles, (xs, ys), strict=True)))


def slice_of(model: Any, X: Any, columns: Sequence[str | int] | None) -> Slice:
    if isinstance(model, Estimator | Scorer):
        return _of_ours(_columns.dense_schema(model._model.schema), model._read(X), columns)
    return _of_another(model, collected(X), columns)


def _of_ours(fitted: _core.Schema, table: Table, columns: Sequence[str | int] | None) -> Slice:
    """Read the table with the model's own types and gap marks."""
    titles = _columns.titles_of(table)
    features = list(map(_columns.with_sorted_categories, features_of(fitted)))
    is_named = table.names is not None and fitted.names is not None
    if is_named:
        _check_present([f.title for f, is_needed in zip(features, fitted.needed, strict=True) if is_needed], titles)
        placed = {titles.index(feature.title): feature for feature in features if feature.title in titles}
    else:
        placed = dict(enumerate(features)) if len(features) == table.width else {}
    pair = _columns.two_columns(titles, columns, [at for at, feature in placed.items() if feature.is_read])
    if not is_named:
        placed = dict(zip(_by_position(len(features), table, pair), features, strict=True))
    _check_fitted_on(pair, list(placed), titles)

    names: Sequence[str | None] = table.names or [None] * table.width
    in_table = [
        replace(placed.get(at, Feature(at, None, "ignored", [])), position=at, name=name)
        for at, name in enumerate(names)
    ]
    schema = _core.Schema(in_table, "impute", fitted.missing_values)
    held = [at for at, f in placed.items() if at not in pair and f.is_read]
    cells: dict[str, Any] = {titles[at]: np.nan for at in placed}
    for at, encoded in zip(held, _columns.cells_of(table, schema, held).T, strict=True):
        row = _typical_row(encoded, has_median=placed[at].is_numeric)
        cells[titles[at]] = None if row is None else _columns.decoded(placed[at], float(encoded[row]))
    points = _columns.points_of(table, schema, pair)
    return Slice([titles[at] for at in pair], points, cells, bool(held), dict if is_named else _side_by_side)


def _of_another(model: Any, X: Any, columns: Sequence[str | int] | None) -> Slice:
    """Hold the other columns at cells of the table as they are, since this model may not clean or parse text."""
    table = read_table(X)
    titles = _columns.titles_of(table)
    pair = _columns.two_columns(titles, columns)
    if is_named := table.names is not None and hasattr(model, "feature_names_in_"):
        _check_present(model.feature_names_in_, titles)
        needed = [titles.index(name) for name in model.feature_names_in_]
    else:
        needed = _by_position(getattr(model, "n_features_in_", table.width), table, pair)
    _check_fitted_on(pair, needed, titles)

    held = [at for at in needed if at not in pair]
    schema, frame = _columns.inferred(table, pair, held), _as_frame(X)
    features = features_of(schema)
    cells: dict[str, Any] = {titles[at]: np.nan for at in needed}
    for at, encoded in zip(held, _columns.cells_of(table, schema, held).T, strict=True):
        # Categories are in order of their value.
        row = _typical_row(encoded, has_median=not any(isinstance(value, str) for value in features[at].categories))
        if row is not None and frame is not None:
            cells[titles[at]] = frame.item(row, list(map(str, frame.columns)).index(titles[at]))
        elif row is not None:
            cells[titles[at]] = X[row][at] if table.names is None else _columns.decoded(features[at], encoded[row])

    def like_the_frame(grid: _Grid) -> Any:
        assert frame is not None
        lists = {name: values.tolist() if values.dtype == object else values for name, values in grid.items()}
        return narwhals.from_dict(lists, backend=frame.implementation).to_native()

    container = like_the_frame if is_named and frame is not None else _side_by_side
    return Slice([titles[at] for at in pair], _columns.points_of(table, schema, pair), cells, bool(held), container)


def _check_present(names: Sequence[str], titles: list[str]) -> None:
    if absent := [name for name in names if name not in titles]:
        raise ValueError(f"X lacks the model's column {absent[0]!r}")


def _check_fitted_on(pair: list[int], positions: list[int], titles: list[str]) -> None:
    if unused := [titles[at] for at in pair if at not in positions]:
        raise ValueError(f"the model was not fitted on column {unused[0]!r}")


def _by_position(width: int, table: Table, pair: list[int]) -> list[int]:
    """Return the positions in the table of a model's columns, where names cannot match them."""
    if width not in (2, table.width):
        raise ValueError(f"the model was fitted on {width} columns, but X has {table.width}")
    return list(range(width)) if width == table.width else pair


def _typical_row(encoded: Floats, *, has_median: bool) -> int | None:
    """Return a row with a column's median, or else its commonest known category. None if it has only gaps."""
    rows = np.flatnonzero(~np.isnan(encoded) if has_median else encoded >= 0)
    if not len(rows):
        return None
    if has_median:
        return int(rows[np.argsort(encoded[rows])[len(rows) // 2]])
    return int(np.argmax(encoded == np.bincount(encoded[rows].astype(np.intp)).argmax()))


def _as_frame(X: Any) -> narwhals.DataFrame[Any] | None:
    if (pyarrow := narwhals.dependencies.get_pyarrow()) is not None and isinstance(X, pyarrow.RecordBatch):
        X = pyarrow.table(X)
    frame = narwhals.from_native(X, eager_only=True, pass_through=True)
    return frame if isinstance(frame, narwhals.DataFrame) else None


def _side_by_side(grid: _Grid) -> NDArray[Any]:
    columns = list(grid.values())
    is_plain = all(column.dtype == np.float64 for column in columns)
    return np.column_stack([column if is_plain else column.astype(object) for column in columns])
