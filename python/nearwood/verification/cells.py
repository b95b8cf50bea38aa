"""A user's table as the reference's plain cells, read without the core."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from nearwood._display import Category, Feature, show_time
from nearwood._input.cells import parse_time, simplify
from nearwood._input.columns import Column
from nearwood._input.containers import Table
from nearwood.reference.schema import Cell, clean

_NANOSECOND_RANGE = 9e9
"""The seconds, either side of 1970, that 64 bits of nanoseconds can count."""


def given_rows(table: Table, features: Sequence[Feature]) -> list[list[Any]]:
    """Return the cells as the user gave them, in the order of the fitted columns, with None for an id."""
    body = table.body if isinstance(table.body, list) else [Column(values) for values in table.body.T]
    if table.names is not None and features[0].name is not None:
        by_name = dict(zip(table.names, body, strict=True))
        if absent := [f.title for f in features if f.kind != "id" and f.title not in by_name]:
            raise ValueError(f"the table lacks the columns {absent}")
        body = [by_name.get(feature.title) for feature in features]
    elif len(body) != len(features):
        raise ValueError(f"the table has {len(body)} columns, but the model has {len(features)}")
    columns = [
        [None] * table.rows if column is None or feature.kind == "id" else _cells(column)
        for column, feature in zip(body, features, strict=True)
    ]
    return [list(row) for row in zip(*columns, strict=True)]


def _cells(column: Column) -> list[Any]:
    if column.is_time:
        column = column._replace(values=[_moment(float(seconds)) for seconds in column.values])
    return column.cells()


def _moment(seconds: float) -> np.datetime64 | None:
    if math.isnan(seconds):
        return None
    whole = math.floor(seconds)
    if abs(seconds) < _NANOSECOND_RANGE:
        return np.datetime64(whole * 10**9 + round((seconds - whole) * 10**9), "ns")
    if whole == seconds:
        return np.datetime64(whole, "s")
    return np.datetime64(whole * 10**6 + round((seconds - whole) * 10**6), "us")


def plain_rows(rows: Sequence[Sequence[Any]], features: Sequence[Feature]) -> list[list[Cell]]:
    """Return given rows with dates as seconds, text trimmed, and None for every gap."""
    dated = [f.kind == "time" or (f.kind == "category" and all(map(_is_time, f.categories))) for f in features]
    return [
        [_plain(cell, feature, holds_times) for cell, feature, holds_times in zip(row, features, dated, strict=True)]
        for row in rows
    ]


def _is_time(category: Category) -> bool:
    return isinstance(category, tuple)


def _plain(cell: Any, feature: Feature, holds_times: bool) -> Cell:
    value = cell if cell is None or isinstance(cell, str | int | float) else simplify(cell)
    if holds_times and isinstance(value, str) and (seconds := parse_time(value.strip())) is not None:
        value = (seconds,)
    if not isinstance(value, tuple):
        return clean(value)
    return plain_category(value) if feature.kind == "category" and not math.isnan(value[0]) else clean(value[0])


def plain_category(category: Category) -> float | str:
    """Return a time as text that no other category is likely to equal: the reference knows no dates."""
    return f"<{show_time(category[0] + 0.0)}>" if isinstance(category, tuple) else category


def without_unread(rows: Sequence[Sequence[Cell]], features: Sequence[Feature]) -> list[list[Cell]]:
    """Blank the columns that had no values at fit, where a model accepts anything."""
    return [[None if f.kind == "empty" else cell for cell, f in zip(row, features, strict=True)] for row in rows]
