"""The part of a fit that every kind of model shares: classes, weights and columns."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from nearwood.reference.schema import Row
from nearwood.reference.vote import class_weights, row_weights
from nearwood.verification.check import Check, Described, Training
from nearwood.verification.columns import Column
from nearwood.verification.fields import check_schema, every_column, fitted_columns, plain_rows, schema_of
from nearwood.verification.report import Mismatch
from nearwood.verification.scalars import label_key, plain_cell, python_label
from nearwood.verification.tables import Sheet, sheet_of, target_cells


def check_fit(check: Check[Any], X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Iterator[Mismatch]:
    """`X` is collected."""
    subject, sheet, cells = check.subject, sheet_of(X), target_cells(y)
    if len(cells) != sheet.rows:
        noun = "values" if subject.is_regressor else "labels"
        raise ValueError(f"train has {sheet.rows} rows, but {len(cells)} {noun}")
    targets = _values(cells) if subject.is_regressor else _as_classes(cells, subject.classes)
    if sample_weight is not None:
        if np.shape(sample_weight) not in ((), (sheet.rows,)):
            raise ValueError(f"train has {sheet.rows} rows, but its weights have the shape {np.shape(sample_weight)}")
        sample_weight = np.full(sheet.rows, np.asarray(sample_weight, dtype=np.float64)).tolist()
    if groups is not None:
        groups = list(map(label_key, target_cells(groups)))
        if len(groups) != sheet.rows:
            raise ValueError(f"train has {sheet.rows} rows, but {len(groups)} groups")
    return _check_model(check, sheet, targets, sample_weight, groups)


def _values(cells: Sequence[Any]) -> list[float]:
    values = [math.nan if cell is None else float(cell) for cell in map(plain_cell, cells)]
    if not all(map(math.isfinite, values)):
        raise ValueError("train has a value that is missing or infinite")
    return values


def _as_classes(labels: Iterable[Any], classes: Sequence[Any]) -> list[Any]:
    """Replace each label by the class that it names, if any."""
    by_key = {label_key(label): label for label in classes}
    return [by_key.get(label_key(label), python_label(label)) for label in labels]


def _check_model(
    check: Check[Any], sheet: Sheet, targets: list[Any], sample_weight: list[float] | None, groups: list[Any] | None
) -> Iterator[Mismatch]:
    subject = check.subject
    class_weight = subject.params.get("class_weight")
    if isinstance(class_weight, Mapping):
        class_weight = dict(zip(_as_classes(class_weight, subject.classes), class_weight.values(), strict=True))
    weights = row_weights(targets, sample_weight, class_weight)
    kept = [at for at, weight in enumerate(weights) if weight > 0]
    if not kept:
        raise ValueError("train has no row of positive weight")
    labels, classes = set(targets), set(subject.classes)
    if not subject.is_regressor and not (labels == classes if check.fitted_rows is None else labels <= classes):
        yield Mismatch(None, "classes", sorted(labels, key=repr), subject.classes)
        return
    if subject.fallback is not None:
        for mismatch in _check_model(subject.fallback, sheet, targets, sample_weight, groups):
            yield replace(mismatch, what=f"fallback's {mismatch.what}")
    rows, mismatches = read_training(
        subject,
        sheet,
        kept,
        booleans_are_numbers=check.booleans_are_numbers,
        fitted_rows=check.fitted_rows,
        # A rote model reads through the schema of its fallback.
        checks_schema=subject.fallback is None,
    )
    if mismatches:
        yield from mismatches
        return
    samples = [1.0] * len(targets) if sample_weight is None else sample_weight
    by_class = class_weights(targets, samples, class_weight) if subject.params and not subject.is_regressor else None
    training = Training(rows, [targets[at] for at in kept], [weights[at] for at in kept], kept, by_class)
    yield from check.fit(training._replace(groups=groups and [groups[at] for at in kept]))


def read_training(
    subject: Described,
    sheet: Sheet,
    kept: Sequence[int],
    *,
    booleans_are_numbers: bool,
    fitted_rows: int | None = None,
    checks_schema: bool = True,
) -> tuple[list[Row], list[Mismatch]]:
    """Return the `kept` rows as the model must have read them, or else how its schema does not follow from them."""
    schema, allow_gaps = schema_of(subject), subject.model.schema.missing != "error"
    try:
        if subject.model.schema.is_sparse:
            table = sheet.sparse_rows or plain_rows(every_column(sheet))
            return schema.read([table[at] for at in kept], allow_gaps=allow_gaps), []
        columns = training_columns(subject, sheet)
        table = plain_rows(columns)
        given = [table[at] for at in kept]
        first = given[:fitted_rows]
        faults = check_schema(subject, columns, first, given[len(first) :], booleans_are_numbers=booleans_are_numbers)
        mismatches = list(faults) if checks_schema else []
        return [] if mismatches else schema.read(given, allow_gaps=allow_gaps), mismatches
    except ValueError as error:
        return [], [Mismatch(None, "columns", str(error), [feature.key for feature in subject.features])]


def training_columns(subject: Described, sheet: Sheet) -> list[Column]:
    features = subject.features
    if features[0].name is not None and (unknown := set(sheet.names or ()) - {feature.name for feature in features}):
        raise ValueError(f"the table also has the columns {sorted(unknown)}")
    return fitted_columns(sheet, features, [feature.position for feature in features if feature.kind != "ignored"])
