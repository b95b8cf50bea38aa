"""Checked labels, assignments and scores, one entry for each tested row."""

import math
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nearwood._decision import class_positions
from nearwood._errors import InputError
from nearwood._input.labels import check_shared_labels, encode_labels
from nearwood._input.plain import as_classes, plain_label, plain_labels
from nearwood._residuals import scaled, weighed_rows


@dataclass(frozen=True, eq=False)
class Outcomes:
    """Labels are positions in `labels`. Entries of one unit (a group, or a row tested again) are not independent.

    The entries of one fold follow those of another. `folds` numbers them, and `base_rates` has a row for each fold:
    the class shares that its scores compete with. `untrained` are the classes that a fold tested and did not train on.
    """

    labels: list[Any]
    actual: NDArray[np.intp]
    assigned: NDArray[np.intp]
    scores: NDArray[np.float64] | None
    has_probabilities: bool
    weights: NDArray[np.float64] | None
    units: NDArray[np.intp]
    distinct_rows: int
    folds: NDArray[np.intp]
    base_rates: NDArray[np.float64]
    named_positive: int | None
    untrained: frozenset[int] = frozenset()

    @cached_property
    def support(self) -> NDArray[Any]:
        """Each class's rows, or the sum of their weights."""
        return np.bincount(self.actual, self.weights, len(self.labels))

    @cached_property
    def positive(self) -> int | None:
        """The class that was named, or else the rarer of two."""
        if self.named_positive is not None or len(self.labels) != 2:
            return self.named_positive
        first, second = self.support
        return 0 if first < second and not math.isclose(first, second) else 1

    @property
    def positive_label(self) -> Any:
        return None if self.positive is None else self.labels[self.positive]

    @property
    def hits(self) -> NDArray[np.float64]:
        return np.asarray(self.actual == self.assigned, dtype=np.float64)


def all_labels(*lists: Iterable[Any]) -> list[Any]:
    """Return the union, sorted if it can be. Booleans always list both."""
    labels = list(dict.fromkeys(label for listed in lists for label in listed))
    if all(isinstance(label, bool) for label in labels):
        return [False, True]
    with suppress(TypeError):
        return sorted(labels)
    return labels


def positions(classes: list[Any], labels: list[Any]) -> NDArray[np.intp]:
    position = {label: at for at, label in enumerate(labels)}
    if strays := [label for label in classes if label not in position]:
        raise InputError(f"{strays[:10]} are not among the labels {labels[:10]}", kind="target")
    return np.array([position[label] for label in classes], dtype=np.intp)


def position_of_positive(positive: Any, labels: list[Any]) -> int | None:
    return None if positive is None else class_positions("positive", [positive], labels)[0]


def class_shares(classes: NDArray[np.intp], weights: NDArray[np.float64] | None, size: int) -> NDArray[np.float64]:
    totals = np.bincount(classes, None if weights is None else scaled(weights).fractions, size)
    return np.asarray(totals / (totals.sum() or 1))


def check_paired(actual: int, predicted: int) -> None:
    if actual != predicted:
        raise InputError(f"y_true has {actual} rows, but y_pred has {predicted}", kind="shape")
    if not actual:
        raise InputError("there are no rows to evaluate", kind="shape")


def read_outcomes(y_true: Any, y_pred: Any, scores: Any, labels: Any, sample_weight: Any, positive: Any) -> Outcomes:
    (true_classes, actual), (pred_classes, assigned) = encode_labels(y_true), encode_labels(y_pred)
    check_paired(len(actual), len(assigned))
    present = plain_labels(true_classes)
    predicted = as_classes(plain_labels(pred_classes), present)
    if labels is None:
        check_shared_labels(present, predicted)
        listed = all_labels(present, predicted)
    else:
        listed = [plain_label(label) for label in (labels.to_pylist() if hasattr(labels, "to_pylist") else labels)]
        present, predicted = as_classes(present, listed), as_classes(predicted, listed)
        if len(set(listed)) < len(listed):
            raise ValueError(f"labels names a label twice: {listed[:10]}")
        if len(listed) == 1 and isinstance(listed[0], bool):
            listed = [False, True]
    named = position_of_positive(positive, listed)
    table = None if scores is None else _score_table(scores, len(actual), listed, named)
    kept, weights = weighed_rows(sample_weight, len(actual))
    classes = positions(present, listed)[actual[kept]]
    return Outcomes(
        listed,
        classes,
        positions(predicted, listed)[assigned[kept]],
        None if table is None else table[kept],
        table is not None and _are_probabilities(table),
        weights,
        kept,
        len(kept),
        np.zeros(len(kept), dtype=np.intp),
        class_shares(classes, weights, len(listed))[None],
        named,
    )


def _score_table(scores: Any, rows: int, labels: list[Any], named_positive: int | None) -> NDArray[np.float64]:
    table = np.asarray(scores, dtype=np.float64)
    if table.shape in [(rows,), (rows, 1)] and len(labels) == 2:
        is_share = ((table >= 0) & (table <= 1)).all()
        other = 1 - table if is_share else -table
        table = np.column_stack([table, other] if named_positive == 0 else [other, table])
    if table.shape != (rows, len(labels)):
        raise InputError(
            f"scores must have {rows} rows and a column for each of {labels[:10]}, but its shape is {table.shape}. "
            "Name the columns with labels=model.classes_",
            kind="shape",
        )
    if (gaps := np.isnan(table).any(axis=1)).any():
        raise InputError("a score is NaN", kind="missing", row=int(gaps.argmax()), argument="scores")
    return table


def _are_probabilities(table: NDArray[np.float64]) -> bool:
    return bool(((table >= 0) & (table <= 1)).all() and np.allclose(table.sum(axis=1), 1, atol=0.02))
