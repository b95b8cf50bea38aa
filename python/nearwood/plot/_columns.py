"""Choosing a table's columns, and reading them as numbers to draw."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np

from nearwood import _core
from nearwood._display import Feature, features_of, narrowed
from nearwood._input.containers import Table, read_table
from nearwood.evaluation.columns import schema_of
from nearwood.plot._data import Floats, complete

# A plot writes sparse rows out in full, and a plane of regions has 90,000 of them.
_MOST_SPARSE_COLUMNS = 1000


def dense_schema(schema: _core.Schema) -> _core.Schema:
    """Return a model's schema, or for sparse rows one that lists their columns."""
    if not schema.is_sparse:
        return schema
    if schema.width > _MOST_SPARSE_COLUMNS:
        raise ValueError(
            f"the model's sparse rows have {schema.width:,} columns, and this plot takes at most "
            f"{_MOST_SPARSE_COLUMNS:,}: fit a model on fewer, such as two from TruncatedSVD"
        )
    return _core.Schema([Feature(at, None, "number", []) for at in range(schema.width)], schema.missing)


def with_sorted_categories(feature: Feature) -> Feature:
    """A new schema needs them so, but those that `partial_fit` brought come last. Numbers precede times and text."""
    if not feature.is_category:
        return feature
    ordered = sorted(feature.categories, key=lambda own: (isinstance(own, str), isinstance(own, tuple), own))
    return replace(feature, categories=ordered)


def titles_of(table: Table) -> list[str]:
    return table.names or [f"x{at}" for at in range(table.width)]


def two_columns(titles: list[str], columns: Sequence[str | int] | None, read: Sequence[int] = ()) -> list[int]:
    """Return the positions of the columns to draw. They need no naming if they are all, or all that are `read`."""
    if columns is None:
        if len(read) == 2:
            return sorted(read)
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


def inferred(table: Table, drawn: Sequence[int], held: Sequence[int] = ()) -> _core.Schema:
    """Return a schema for a table without a model of ours. The `held` columns are categories, which any can be."""
    others = sorted(set(range(table.width)).difference(drawn, held))
    with warnings.catch_warnings():
        # Advice on fitting is of no use here, and a drawn column that stays text is refused.
        warnings.simplefilter("ignore", UserWarning)
        return schema_of(table, ignore_features=others, categorical_features=list(held))


def cells_of(X: Any, schema: _core.Schema, positions: Sequence[int]) -> Floats:
    """Return these of a schema's columns side by side, encoded from `X` as `predict` would."""
    own = narrowed(schema, set(positions), "impute")
    return own.encode(read_table(X, own))[0][:, positions]


def points_of(X: Any, schema: _core.Schema, positions: Sequence[int]) -> Floats:
    """Return what `cells_of` does, if it can be drawn."""
    features = features_of(schema)
    for feature in (features[at] for at in positions):
        if feature.kind in ("id", "ignored"):
            raise ValueError(f"column {feature.title!r} cannot be drawn, since the model leaves it out")
        if feature.is_read and feature.kind != "number":
            raise ValueError(f"column {feature.title!r} must hold numbers to be drawn")
    points = cells_of(X, schema, positions)
    if not complete(points).any():
        raise ValueError("X has no row without a gap in the columns to draw")
    return points


def decoded(feature: Feature, encoded: float) -> Any:
    """Return a cell that a model reads as this encoded one, to the microsecond."""
    if np.isnan(encoded):
        return None
    value = feature.categories[int(encoded)] if feature.is_coded else (encoded,) if feature.kind == "time" else encoded
    return np.datetime64(round(value[0] * 1e6), "us") if isinstance(value, tuple) else value
