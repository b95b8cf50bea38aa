"""The training rows that a model keeps."""

import math
from collections.abc import Iterator

from nearwood._display import Feature
from nearwood.reference.schema import Cell
from nearwood.verification.check import Subject, Training
from nearwood.verification.fields import plain_category
from nearwood.verification.report import Mismatch


def stored_rows(subject: Subject) -> Training:
    rows, targets, weights, numbers = subject.model.stored()
    return Training(
        [[decode(cell, f) for cell, f in zip(row, subject.features, strict=True)] for row in rows.tolist()],
        targets.tolist() if subject.is_regressor else [subject.classes[at] for at in targets],
        [1.0] * len(rows) if weights is None else list(map(float, weights)),
        list(map(int, range(len(rows)) if numbers is None else numbers)),
    )


def decode(cell: float | None, feature: Feature) -> Cell:
    if cell is None or math.isnan(cell):
        return None
    return plain_category(feature.categories[int(cell)]) if feature.kind == "category" else cell


def compare_rows(training: Training, stored: Training, target: str = "class") -> Iterator[Mismatch]:
    if training.numbers != stored.numbers:
        yield Mismatch(None, "numbers of the stored rows", training.numbers, stored.numbers)
        return
    for what, expected, actual in [
        ("cells", training.rows, stored.rows),
        (target, training.targets, stored.targets),
        ("weight", training.weights, stored.weights),
    ]:
        for number, wanted, found in zip(training.numbers, expected, actual, strict=True):
            if wanted != found:
                yield Mismatch(None, f"{what} of stored row {number}", wanted, found)
