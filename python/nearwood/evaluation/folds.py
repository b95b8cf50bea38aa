"""The data of an evaluation, and which rows train and which test."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Number
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

from nearwood._display import first_few
from nearwood._errors import InputError
from nearwood._input.labels import encode_labels, label_array
from nearwood._input.plain import plain_labels
from nearwood._input.weights import checked_weights
from nearwood._options.checks import integer
from nearwood.evaluation.rows import count_rows

Rows = NDArray[np.intp]


class Fold(NamedTuple):
    """Without `train`, the model is already fitted."""

    train: Rows | None
    test: Rows


@dataclass(frozen=True, eq=False)
class Plan:
    """`codes` are positions in `classes`, and `units` number the groups, or else the rows."""

    X: Any
    classes: NDArray[Any]
    codes: NDArray[np.uint16]
    weights: NDArray[np.float64] | None
    units: Rows
    folds: list[Fold]
    notes: list[str]

    def describe(self) -> str:
        rows = len(np.unique(np.concatenate([fold.test for fold in self.folds])))
        return f"{rows:,} test rows" if len(self.folds) == 1 else f"{rows:,} rows in {len(self.folds):,} folds"


def make_plan(X: Any, y: Any, cv: Any, groups: Any, sample_weight: Any, random_state: Any) -> Plan:
    classes, codes = encode_labels(y)
    rows = count_rows(X)
    if rows != len(codes):
        raise InputError(f"X has {rows} rows, but y has {len(codes)}", kind="shape")
    if not rows:
        raise InputError("there are no rows to evaluate", kind="shape")
    weights = checked_weights(sample_weight, rows)
    units = np.arange(rows) if groups is None else _number_groups(groups, rows)
    notes = []
    if cv is None:
        folds = [Fold(None, np.arange(rows))]
    elif isinstance(cv, Number):
        count = integer("cv", cv, 2)
        folds = _stratified(count, codes, None if groups is None else units, random_state)
        sizes = zip(plain_labels(classes), np.bincount(codes).tolist(), strict=True)
        if rare := [f"{label!r} ({size})" for label, size in sizes if size < count]:
            notes.append(f"classes with fewer rows than the {count} folds have rough figures: {first_few(rare)}")
    else:
        folds = _given(cv, X, codes, groups)
    if weights is not None:
        folds = [Fold(train, test[weights[test] > 0]) for train, test in folds]
    folds = [fold for fold in folds if len(fold.test)]
    if not folds:
        raise ValueError("cv gives no rows to test")
    return Plan(X, classes, codes, weights, units, folds, notes)


def _number_groups(groups: Any, rows: int) -> Rows:
    if isinstance(groups, str):
        raise ValueError(f"groups takes one value a row, not a column's name: pass X[{groups!r}]")
    try:
        names = label_array(groups).tolist()
    except InputError as error:
        cause = f"groups must name one group a row, without gaps, as labels do: {error.cause}"
        raise type(error)(cause, kind=error.kind, row=error.row, argument="groups") from None
    if len(names) != rows:
        raise InputError(f"X has {rows} rows, but groups has {len(names)}", kind="shape")
    numbers: dict[Any, int] = {}
    return np.array([numbers.setdefault(name, len(numbers)) for name in names], dtype=np.intp)


def _stratified(count: int, codes: NDArray[np.uint16], groups: Rows | None, random_state: Any) -> list[Fold]:
    if (largest := np.bincount(codes).max()) < count:
        raise ValueError(f"cv={count} needs a class of {count} rows, but the largest has {largest}: use fewer folds")
    if groups is not None and groups.max() + 1 < count:
        raise ValueError(f"cv={count} needs {count} groups, but there are {groups.max() + 1}: use fewer folds")
    kind = StratifiedKFold if groups is None else StratifiedGroupKFold
    with warnings.catch_warnings():
        # The report has a note instead, which names the classes.
        warnings.filterwarnings("ignore", "The least populated class|The number of unique classes")
        return [
            Fold(*pair) for pair in kind(count, shuffle=True, random_state=random_state).split(codes, codes, groups)
        ]


def _given(cv: Any, X: Any, codes: NDArray[np.uint16], groups: Any) -> list[Fold]:
    if isinstance(cv, str | bytes) or not (hasattr(cv, "split") or isinstance(cv, Iterable)):
        raise ValueError(f"cv must be None, a number of folds, a splitter or (train, test) pairs, not {cv!r}")
    if hasattr(cv, "split"):
        # A splitter would count a dict's columns as its rows.
        table = X if hasattr(X, "shape") or isinstance(X, list | tuple) else np.empty((len(codes), 0))
        cv = cv.split(table, codes, None if groups is None else np.asarray(groups).ravel())
    folds, every_row = [], np.arange(len(codes))
    for number, pair in enumerate(cv, 1):
        if isinstance(pair, np.ndarray | list | range) and len(pair) and np.isscalar(pair[0]):
            raise ValueError(f"cv, fold {number}: expected a (train, test) pair; write one split as [(train, test)]")
        try:
            train, test = (every_row[np.asarray(part) if len(part) else []] for part in pair)
        except (IndexError, TypeError, ValueError) as error:
            raise ValueError(f"cv, fold {number}: expected a (train, test) pair of row numbers: {error}") from None
        if not len(train):
            raise ValueError(f"cv, fold {number}: there are no rows to train on")
        if (shared := test[np.isin(test, train)]).size:
            raise ValueError(f"cv, fold {number}: row {shared[0]} is in both the training and the test rows")
        folds.append(Fold(train, test))
    return folds
