"""Cross-validates one estimator, with default settings, on one table."""

import time
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean, geometric_mean
from typing import Any

import nearwood as nw
from comparison import datasets
from comparison.datasets import Data
from comparison.workload import THREADS

# By name: accuracy, brier, auc, r2 and leaves, as far as each has a meaning.
Figures = dict[str, float]
# Those of a fitted model, on a fold's test rows.
Judge = Callable[[Any, Data], Figures]


@dataclass(frozen=True)
class Row:
    table: Path
    size: int
    seconds: float
    figures: Figures


@dataclass(frozen=True)
class Refusal:
    table: Path
    reason: str


Outcomes = list[Row | Refusal]


def measure(estimator: str, table: Path, judge: Judge) -> Row | Refusal:
    frame = datasets.table(datasets.Sources(table.parent), table.stem)
    make = getattr(nw, estimator)
    start = time.perf_counter()
    with warnings.catch_warnings():
        # Rare categories are bound to be unseen in some fold.
        warnings.simplefilter("ignore", UserWarning)
        try:
            figures = _cross_validate(make, frame, judge)
        except ValueError as error:
            return Refusal(table, str(error))
    return Row(table, len(frame), time.perf_counter() - start, figures)


def _cross_validate(estimator: Any, frame: Any, judge: Judge) -> Figures:
    folds, by_fold = datasets.folds(len(frame)), []
    for fold in range(datasets.FOLDS):
        data = datasets.labelled(frame[folds != fold], frame[folds == fold])
        model = estimator(n_jobs=THREADS).fit(data["train"], data["train_labels"])
        by_fold.append(
            judge(model, data) | ({"leaves": model.get_n_leaves()} if hasattr(model, "get_n_leaves") else {})
        )
    return {name: fmean(own[name] for own in by_fold) for name in _shared_names(by_fold)}


def means(by_table: Sequence[Figures]) -> Figures:
    """Only the figures that every table has: a mean over fewer would not be comparable. Leaves' is geometric."""
    return {
        name: (geometric_mean if name == "leaves" else fmean)([own[name] for own in by_table])
        for name in _shared_names(by_table)
    }


def _shared_names(figures: Sequence[Figures]) -> list[str]:
    return [name for first in figures[:1] for name in first if all(name in own for own in figures)]


def rows_and_refusals(outcomes: Outcomes) -> tuple[list[Row], list[Refusal]]:
    return [o for o in outcomes if isinstance(o, Row)], [o for o in outcomes if isinstance(o, Refusal)]
