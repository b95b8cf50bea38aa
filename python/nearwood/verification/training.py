"""The part of a fit that every kind of model shares: classes, weights and columns."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from nearwood._input.containers import read_table
from nearwood._input.plain import as_classes, plain_labels
from nearwood.reference.schema import Row, column
from nearwood.reference.vote import class_weights, row_weights
from nearwood.verification.cells import given_rows, plain_category, plain_rows
from nearwood.verification.check import Check, Subject, Training
from nearwood.verification.report import Mismatch


def check_fit(check: Check[Any], X: Any, y: Any, sample_weight: Any = None) -> Iterator[Mismatch]:
    subject = check.subject
    table = read_table(X, subject.model.schema)
    if subject.is_regressor:
        targets = np.asarray(y, dtype=np.float64).ravel().tolist()
    else:
        targets = as_classes(plain_labels(np.asarray(y).ravel()), subject.classes)
    if len(targets) != table.rows:
        noun = "values" if subject.is_regressor else "labels"
        raise ValueError(f"train has {table.rows} rows, but {len(targets)} {noun}")
    if subject.is_regressor and not all(map(math.isfinite, targets)):
        raise ValueError("train has a value that is missing or infinite")
    if sample_weight is not None:
        if np.shape(sample_weight) not in ((), (table.rows,)):
            raise ValueError(f"train has {table.rows} rows, but its weights have the shape {np.shape(sample_weight)}")
        sample_weight = np.full(table.rows, np.asarray(sample_weight, dtype=np.float64)).tolist()
    class_weight = subject.params.get("class_weight")
    if isinstance(class_weight, Mapping):
        class_weight = dict(zip(as_classes(class_weight, subject.classes), class_weight.values(), strict=True))
    weights = row_weights(targets, sample_weight, class_weight)
    kept = [at for at, weight in enumerate(weights) if weight > 0]
    if not kept:
        raise ValueError("train has no row of positive weight")
    if not subject.is_regressor and set(targets) != set(subject.classes):
        yield Mismatch(None, "classes", sorted(set(targets)), subject.classes)
        return
    try:
        given = given_rows(table, subject.features)
    except ValueError as error:
        yield Mismatch(None, "columns", str(error), [feature.key for feature in subject.features])
        return
    rows = plain_rows([given[at] for at in kept], subject.features)
    if mismatches := list(_check_columns(subject, rows)):
        yield from mismatches
        return
    numeric = [feature.kind != "category" for feature in subject.features]
    rows = [
        [float(cell) if is_number and cell is not None else cell for cell, is_number in zip(row, numeric, strict=True)]
        for row in rows
    ]
    samples = [1.0] * len(targets) if sample_weight is None else sample_weight
    by_class = class_weights(targets, samples, class_weight) if subject.params and not subject.is_regressor else None
    yield from check.fit(Training(rows, [targets[at] for at in kept], [weights[at] for at in kept], kept, by_class))
    if subject.fallback is not None:
        for mismatch in check_fit(subject.fallback, X, y, sample_weight):
            yield replace(mismatch, what=f"fallback's {mismatch.what}")


def _check_columns(subject: Subject, rows: Sequence[Row]) -> Iterator[Mismatch]:
    for feature in subject.features:
        values = set(column(rows, feature.position)) - {None}
        if feature.kind == "category":
            known = [plain_category(category) for category in feature.categories]
            if values != set(known):
                yield Mismatch(None, f"categories of {feature}", sorted(values, key=repr), sorted(known, key=repr))
        elif any(isinstance(value, str) for value in values):
            yield Mismatch(None, f"type of {feature}", "category", feature.kind)
        elif values and feature.kind == "empty":
            yield Mismatch(None, f"type of {feature}", "a column with values", feature.kind)
