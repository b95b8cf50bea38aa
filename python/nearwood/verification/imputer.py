"""Checking an imputer: the values that it finds, and the table that it writes them into."""

import datetime as dt
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from numbers import Integral
from typing import Any

import numpy as np

from nearwood import _core
from nearwood._display import Feature, features_of
from nearwood._options.checks import jobs
from nearwood.reference.imputer import KNNImputer
from nearwood.reference.schema import Cell, Schema
from nearwood.verification.fields import fields_of, fitted_columns, schema_of
from nearwood.verification.refit import SchemaOfReadRows
from nearwood.verification.report import Mismatch, Verification
from nearwood.verification.scalars import is_a, plain_cell
from nearwood.verification.stored import compare_cells, decode
from nearwood.verification.tables import sheet_of
from nearwood.verification.training import read_training

# In seconds.
_YEAR = 366 * 86_400
_CLOCK_UNITS = (86_400, 3600, 60, 1)


@dataclass(frozen=True)
class _Subject:
    model: _core.Imputer
    features: list[Feature]
    params: Mapping[str, Any]


def verify_imputer(estimator: Any, X: Any, training_table: Any | None) -> Verification:
    """The tables are collected."""
    subject = _Subject(estimator._model, features_of(estimator._model.schema), estimator.get_params(deep=False))
    stored = [list(map(decode, row, subject.features)) for row in subject.model.stored().tolist()]
    of_fit = [] if training_table is None else list(_check_fit(subject, stored, training_table))
    filled = estimator.transform(X)
    try:
        before, after = _rows(subject, X), _rows(subject, filled)
        mismatches = list(_check_rows(subject, stored, before, after, _values(estimator, X, subject.features)))
    except ValueError as error:
        return Verification(0, [*of_fit, Mismatch(None, "cells", str(error), "answers")])
    return Verification(len(before), of_fit + mismatches)


def _rows(subject: _Subject, table: Any) -> list[tuple[Any, ...]]:
    """Return the fitted columns' cells as the container gives them."""
    sheet = sheet_of(table, [feature.name for feature in subject.features])
    columns = fitted_columns(sheet, subject.features, schema_of(subject).filled)
    return list(zip(*(column.cells for column in columns), strict=True))


def _values(estimator: Any, X: Any, features: Sequence[Feature]) -> dict[tuple[int, int], Cell]:
    """Return the core's value for each gap, by its row and column, before it is rounded to the column's type."""
    return {
        (row, j): decode(cell, features[j])
        for j, rows, cells in estimator._model.fill(estimator._read(X), jobs(estimator.n_jobs))
        for row, cell in zip(rows.tolist(), cells.tolist(), strict=True)
    }


def _check_fit(subject: _Subject, stored: list[list[Cell]], table: Any) -> Iterator[Mismatch]:
    sheet = sheet_of(table)
    rows, mismatches = read_training(subject, sheet, range(sheet.rows), booleans_are_numbers=True)
    yield from mismatches or compare_cells(rows, stored)


def _check_rows(
    subject: _Subject,
    stored: list[list[Cell]],
    before: list[tuple[Any, ...]],
    after: list[tuple[Any, ...]],
    values: Mapping[tuple[int, int], Cell],
) -> Iterator[Mismatch]:
    if len(before) != len(after):
        yield Mismatch(None, "rows of the result", len(before), len(after))
        return
    schema, (k, weights, scale) = schema_of(subject), subject.model.options
    reference = KNNImputer(k, weights=weights, scale=scale, schema=SchemaOfReadRows(subject)).fit(stored)
    # A mean may happen to be one of the user's marks for a gap.
    unmarked = Schema(fields_of(subject))
    for at, rows in enumerate(zip(before, after, strict=True)):
        given, written = (list(map(plain_cell, row)) for row in rows)
        gaps = [j for j in schema.filled if schema.is_gap(given[j], j)]
        expected = reference.complete(schema.read([given], allow_gaps=True)[0], gaps)
        for j in schema.filled:
            feature = subject.features[j]
            if j not in gaps:
                if given[j] != written[j]:
                    yield Mismatch(at, f"present cell of {feature}", given[j], written[j])
            elif values.get((at, j)) != expected[j]:
                yield Mismatch(at, f"value for {feature}", expected[j], values.get((at, j)))
            elif not _is_rounding(unmarked.read_cell(written[j], j), after[at][j], expected[j], feature):
                yield Mismatch(at, f"filled cell of {feature}", expected[j], written[j])


def _is_rounding(read: Any, written: Any, expected: Any, feature: Feature) -> bool:
    """Tell whether a cell, as it was `written` and as that is `read`, is the value at the precision of its type."""
    if read == expected:
        return True
    if read is None or feature.kind not in ("number", "time"):
        return False
    if feature.kind == "time" or isinstance(written, np.timedelta64 | dt.timedelta | dt.time):
        step = _time_step(read, written)
    elif isinstance(written, str | Decimal | Integral):
        step = _last_digit(str(written))
    else:
        with np.errstate(over="ignore"):
            return read in (float(np.float32(expected)), float(np.float16(expected)))
    return bool(abs(read - expected) <= step / 2 + 2 * math.ulp(expected))


def _last_digit(number: str) -> float:
    return 10.0 ** int(Decimal(number).as_tuple().exponent)


def _time_step(seconds: float, written: Any) -> float:
    """Return the coarsest unit that a time or a duration may have been rounded to."""
    is_calendar = isinstance(written, np.datetime64) and np.datetime_data(written.dtype)[0] in "YMW"
    if is_calendar or is_a(written, "pandas", "Period"):
        return _YEAR
    return next((unit for unit in _CLOCK_UNITS if seconds % unit == 0), _last_digit(repr(seconds)))
