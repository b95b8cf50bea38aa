"""Cross-validates one estimator, with default settings, on one table."""

import time
import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean, geometric_mean
from typing import Any

import nearwood as nw
from comparison import datasets
from comparison.datasets import Data
from comparison.workload import THREADS, Judge


@dataclass(frozen=True)
class Score:
    # Accuracy or R².
    value: float
    leaves: float | None = None


@dataclass(frozen=True)
class Row:
    table: Path
    size: int
    seconds: float
    score: Score


@dataclass(frozen=True)
class Refusal:
    table: Path
    reason: str


Outcomes = list[Row | Refusal]


def measure(estimator: str, table: Path, judge: Callable[[Data], Judge]) -> Row | Refusal:
    frame = datasets.table(datasets.Sources(table.parent), table.stem)
    make = getattr(nw, estimator)
    start = time.perf_counter()
    with warnings.catch_warnings():
        # Rare categories are bound to be unseen in some fold.
        warnings.simplefilter("ignore", UserWarning)
        try:
            score = _cross_validate(make, frame, judge)
        except ValueError as error:
            return Refusal(table, str(error))
    return Row(table, len(frame), time.perf_counter() - start, score)


def _cross_validate(estimator: Any, frame: Any, judge: Callable[[Data], Judge]) -> Score:
    folds = datasets.folds(len(frame))
    values, leaves = [], []
    for fold in range(datasets.FOLDS):
        data = datasets.labelled(frame[folds != fold], frame[folds == fold])
        model = estimator(n_jobs=THREADS).fit(data["train"], data["train_labels"])
        values.append(judge(data)(model.predict(data["test"])))
        if hasattr(model, "get_n_leaves"):
            leaves.append(model.get_n_leaves())
    return Score(fmean(values), fmean(leaves) if leaves else None)


def mean_score(scores: Iterable[Score | None]) -> Score | None:
    """Nothing if a score is absent: a mean over fewer tables would not be comparable."""
    listed = list(scores)
    present = [score for score in listed if score]
    if len(present) < len(listed):
        return None
    leaves = [score.leaves for score in present if score.leaves]
    value = fmean(score.value for score in present)
    return Score(value, geometric_mean(leaves) if len(leaves) == len(present) else None)


def rows_and_refusals(outcomes: Outcomes) -> tuple[list[Row], list[Refusal]]:
    return [o for o in outcomes if isinstance(o, Row)], [o for o in outcomes if isinstance(o, Refusal)]
