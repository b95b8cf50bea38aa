"""Grow one exact, unpruned tree."""

from collections.abc import Callable
from functools import partial
from typing import Any

from .. import datasets
from ..datasets import FASHION_TRAINING_ROWS, Data, Sources
from ..workload import NEARWOOD, SCIKIT_LEARN, Contender, Workload
from . import growers, truth

HELD_OUT_ROWS = 20_000
FLIGHTS_HELD_OUT_ROWS = 5000


def _rule(_: Sources, rows: int, columns: int) -> Data:
    return datasets.split(*datasets.rule(rows + HELD_OUT_ROWS, columns), rows)


def _fashion(sources: Sources, rows: int) -> Data:
    return datasets.split(*datasets.fashion_mnist(sources), rows, FASHION_TRAINING_ROWS)


def _flights(sources: Sources) -> Data:
    frame = datasets.table(sources, "flights")
    # The rows are in order of date, so the last ones would be no fair sample.
    test = frame.sample(FLIGHTS_HELD_OUT_ROWS, random_state=0)
    return datasets.labelled(frame.drop(index=test.index), test)


def _tenth(data: Data) -> Data:
    return data | {name: data[name][: len(data[name]) // 10] for name in ("train", "train_labels")}


def _peak_limit(data: Data) -> float:
    return float(3 * data["train"].nbytes)


def _contenders(criterion: str, max_depth: int | None = None, two_classes: bool = True) -> dict[str, Contender]:
    chosen: dict[str, Callable[..., Any]] = {
        NEARWOOD: growers.nearwood,
        SCIKIT_LEARN: growers.scikit_learn,
        "onedal": growers.onedal,
        "ydf": growers.ydf,
    }
    # With more classes, its exact method grows a tree for each.
    if two_classes:
        chosen["xgboost"] = growers.xgboost
    return {name: partial(grower, criterion=criterion, max_depth=max_depth) for name, grower in chosen.items()}


_growth = partial(Workload, judge=truth.accuracy, share_label="held-out accuracy")

WORKLOADS = [
    _growth(
        name="tree-rule",
        title="plain CART, rule 200k x 30 float32",
        load=partial(_rule, rows=200_000, columns=30),
        contenders=_contenders("gini"),
        target=8,
        peak_limit=_peak_limit,
        tenth=_tenth,
    ),
    _growth(
        name="tree-fashion",
        title="entropy to depth 10, Fashion-MNIST 30k x 784 float32",
        load=partial(_fashion, rows=30_000),
        contenders=_contenders("entropy", max_depth=10, two_classes=False),
        target=5,
        peak_limit=_peak_limit,
    ),
    # The memory limit is for float input, so none applies here.
    _growth(
        name="tree-flights",
        title="plain CART, flights 322k x 9 from the frame, peers on ordinal codes",
        load=_flights,
        contenders=_contenders("gini"),
        target=1,
    ),
]
