"""Score with a model that is already fitted: a batch, single rows, and the first row of a new process."""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from .. import datasets
from ..datasets import Data, Sources
from ..workload import NEARWOOD, SCIKIT_LEARN, THREADS, Calls, Contender, Run, Workload
from . import classification, scorers, truth
from .scorers import one_by_one

TRAINING_ROWS = 100_000
COLUMNS = 30
DEPTH = 12
RECORDS = 500
COLD_STARTS = 10


def _rule(_: Sources, rows: int, regression: bool = False) -> Data:
    """The rows, and the one tree that all the peers score with."""
    from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

    generate = datasets.scored_rule if regression else datasets.rule
    estimator = DecisionTreeRegressor if regression else DecisionTreeClassifier
    data = datasets.split(*generate(TRAINING_ROWS + rows, COLUMNS), TRAINING_ROWS)
    tree = estimator(max_depth=DEPTH, random_state=0).fit(data["train"], data["train_labels"])
    return data | {"tree": tree}


def adult_records(sources: Sources) -> Data:
    data = datasets.adult(sources)
    return data | {name: data[name].iloc[:RECORDS] for name in ("test", "test_labels")}


def records_of(frame: Any) -> list[dict[str, Any]]:
    """As a JSON parser gives them."""
    return list(frame.astype(object).where(frame.notna(), None).to_dict("records"))


def nearwood_records(data: Data, tree: bool) -> Run:
    from nearwood import KNNClassifier, TreeClassifier

    model = TreeClassifier(n_jobs=THREADS) if tree else KNNClassifier(tune=False, n_jobs=THREADS)
    scorer = model.fit(data["train"], data["train_labels"]).scorer()
    return one_by_one(scorer.predict_one, records_of(data["test"]))


def scikit_learn_records(data: Data, tree: bool) -> Run:
    """It is not charged for building the one-row frames."""
    from sklearn.neighbors import KNeighborsClassifier
    from sklearn.pipeline import make_pipeline
    from sklearn.tree import DecisionTreeClassifier

    if tree:
        classifier = DecisionTreeClassifier(max_depth=DEPTH, random_state=0)
    else:
        classifier = KNeighborsClassifier(classification.K, algorithm="brute")
    model = make_pipeline(classification.one_hot_encoder(), classifier).fit(data["train"], data["train_labels"])
    frames = [data["test"].iloc[[row]] for row in range(len(data["test"]))]
    return one_by_one(model.predict, frames, label=lambda labels: labels[0])


def nearwood_cold(data: Data) -> Run:
    from nearwood import TreeClassifier

    tree = TreeClassifier(n_jobs=THREADS).fit(data["train"], data["train_labels"])
    record = records_of(data["test"])[0]
    expected = tree.predict([record]).tolist()[0]
    folder = tempfile.TemporaryDirectory()
    tree.save(Path(folder.name) / "tree.nearwood")
    code = f"import nearwood; label = nearwood.Scorer.load('tree.nearwood').predict_one({record!r})"
    return _cold_starts(code, f"label == {expected!r}", folder)


def numpy_cold(_: Data) -> Run:
    return _cold_starts("import numpy", "numpy.add(1, 1) == 2", tempfile.TemporaryDirectory())


def _cold_starts(code: str, check: str, folder: tempfile.TemporaryDirectory[str]) -> Run:
    """Time `code` inside new interpreters, since their own start would flatter the ratio."""
    script = f"import time; start = time.perf_counter(); {code}; print(time.perf_counter() - start, {check})"
    # An installed package has its bytecode cached, and an editable one may not.
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    environment["PYTHONPYCACHEPREFIX"] = folder.name

    def start() -> list[str]:
        command = [sys.executable, "-c", script]
        return subprocess.check_output(command, cwd=folder.name, env=environment, text=True).split()

    def run() -> Calls:
        printed = [start() for _ in range(COLD_STARTS)]
        return Calls([float(seconds) for seconds, _ in printed], [passed == "True" for _, passed in printed])

    start()  # fills the cache
    return run


def _tree_scorers(batch: bool) -> dict[str, Contender]:
    chosen = {
        NEARWOOD: scorers.nearwood,
        SCIKIT_LEARN: scorers.scikit_learn,
        "onnxruntime": scorers.onnxruntime,
        "tl2cgen": scorers.tl2cgen,
    }
    return {name: partial(score, batch=batch) for name, score in chosen.items()}


_RECORD_CONTENDERS = {NEARWOOD: nearwood_records, SCIKIT_LEARN: scikit_learn_records}
_scoring = partial(Workload, judge=truth.accuracy, share_label="accuracy")
_regression = partial(Workload, judge=truth.r2, share_label="R²", target=1)

WORKLOADS = [
    _scoring(
        name="score-batch",
        title="1M rows through a depth-12 tree on rule 100k x 30 float32",
        load=partial(_rule, rows=1_000_000),
        contenders=_tree_scorers(batch=True),
        target=3,
    ),
    _scoring(
        name="score-row",
        title="10k arrays, one at a time, through a depth-12 tree on rule 100k x 30 float32",
        load=partial(_rule, rows=10_000),
        contenders=_tree_scorers(batch=False),
        target=10,
    ),
    _regression(
        name="score-regression-batch",
        title="1M rows through a depth-12 regression tree on rule 100k x 30 float32",
        load=partial(_rule, rows=1_000_000, regression=True),
        contenders=_tree_scorers(batch=True),
    ),
    _regression(
        name="score-regression-row",
        title="10k arrays, one at a time, through a depth-12 regression tree on rule 100k x 30 float32",
        load=partial(_rule, rows=10_000, regression=True),
        contenders=_tree_scorers(batch=False),
    ),
    _scoring(
        name="score-adult-tree",
        title=f"{RECORDS} Adult dicts, one at a time, through a tree; the pipeline gets one-row frames",
        load=adult_records,
        contenders={name: partial(score, tree=True) for name, score in _RECORD_CONTENDERS.items()},
        target=1000,
    ),
    _scoring(
        name="score-adult-knn",
        title=f"{RECORDS} Adult dicts, one at a time, through untuned 5-NN; the pipeline gets one-row frames",
        load=adult_records,
        contenders={name: partial(score, tree=False) for name, score in _RECORD_CONTENDERS.items()},
        target=50,
    ),
    Workload(
        name="score-cold-start",
        title="import, load an Adult tree and answer once, against `import numpy` alone",
        load=adult_records,
        contenders={NEARWOOD: nearwood_cold, "numpy": numpy_cold},
        judge=lambda _: lambda passed: float(np.mean(passed)),
        share_label="right",
        target=0.5,
    ),
]
