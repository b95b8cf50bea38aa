"""Score with a model that is already fitted: a batch, single rows, and the first row of a new process."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from .. import datasets
from ..datasets import Data, Sources
from ..workload import NEARWOOD, SCIKIT_LEARN, THREADS, Calls, Deferred, Run, Workload
from . import classification, truth

TRAINING_ROWS = 100_000
COLUMNS = 30
DEPTH = 12
# Equally good splits are chosen differently, so the two trees are not quite the same.
LEAF_COUNT_TOLERANCE = 0.02
RECORDS = 500
COLD_STARTS = 10


def _rule(_: Sources, rows: int) -> Data:
    """The rows, and the one tree that all the peers score with."""
    from sklearn.tree import DecisionTreeClassifier

    data = datasets.split(*datasets.rule(TRAINING_ROWS + rows, COLUMNS), TRAINING_ROWS)
    tree = DecisionTreeClassifier(max_depth=DEPTH, random_state=0).fit(data["train"], data["train_labels"])
    return data | {"tree": tree}


def _adult(sources: Sources) -> Data:
    data = datasets.adult(sources)
    return data | {name: data[name].iloc[:RECORDS] for name in ("test", "test_labels")}


def _records(frame: Any) -> list[dict[str, Any]]:
    """As a JSON parser gives them."""
    return list(frame.astype(object).where(frame.notna(), None).to_dict("records"))


def _one_by_one(call: Callable[[Any], Any], rows: Sequence[Any], label: Callable[[Any], Any] = np.squeeze) -> Run:
    """Each time includes one reading of the clock, which counts against the fastest contender most."""

    def run() -> Calls:
        clock, nanoseconds, answers = time.perf_counter_ns, [], []
        for row in rows:
            start = clock()
            answer = call(row)
            end = clock()
            nanoseconds.append(end - start)
            answers.append(answer)
        return Calls([count / 1e9 for count in nanoseconds], Deferred(lambda: list(map(label, answers))))

    return run


def _rows_as_tables(data: Data) -> list[Any]:
    """The peers want two dimensions, and are not charged for the reshaping."""
    return list(data["test"][:, None])


def nearwood(data: Data, batch: bool) -> Run:
    from nearwood import TreeClassifier

    tree = TreeClassifier(criterion="gini", pruning=None, min_samples_leaf=1, max_depth=DEPTH, n_jobs=THREADS)
    tree.fit(data["train"], data["train_labels"])
    ours, theirs = tree.get_n_leaves(), data["tree"].get_n_leaves()
    if abs(ours - theirs) > LEAF_COUNT_TOLERANCE * theirs:
        raise RuntimeError(f"a tree of {ours} leaves cannot be compared with one of {theirs}")
    scorer = tree.scorer()
    return partial(scorer.predict, data["test"]) if batch else _one_by_one(scorer.predict_one, list(data["test"]))


def scikit_learn(data: Data, batch: bool) -> Run:
    predict = data["tree"].predict
    return partial(predict, data["test"]) if batch else _one_by_one(predict, _rows_as_tables(data))


def onnxruntime(data: Data, batch: bool) -> Run:
    import onnxruntime as ort
    from skl2onnx import to_onnx

    # ZipMap would build a dict of probabilities for each row.
    graph = to_onnx(data["tree"], data["train"][:1], options={"zipmap": False})
    options = ort.SessionOptions()
    options.intra_op_num_threads = THREADS if batch else 1
    session = ort.InferenceSession(graph.SerializeToString(), options, providers=["CPUExecutionProvider"])
    predict = partial(session.run, ["label"])
    if batch:
        return lambda: predict({"X": data["test"]})[0]
    return _one_by_one(predict, [{"X": row} for row in _rows_as_tables(data)])


def tl2cgen(data: Data, batch: bool) -> Run:
    """The tree compiled to C. It gives probabilities, and is not charged for picking the label."""
    import tl2cgen
    import treelite
    from sklearn.ensemble import RandomForestClassifier

    # Treelite imports only ensembles.
    forest = RandomForestClassifier(1, max_depth=1).fit(data["train"][:100], data["train_labels"][:100])
    forest.estimators_ = [data["tree"]]
    with tempfile.TemporaryDirectory() as folder:
        library = Path(folder) / "tree.so"
        tl2cgen.export_lib(treelite.sklearn.import_model(forest), toolchain="gcc", libpath=library)
        predictor = tl2cgen.Predictor(library, nthread=THREADS if batch else 1)

    def predict(X: Any) -> Any:
        return predictor.predict(tl2cgen.DMatrix(X))

    def run() -> Deferred:
        shares = predict(data["test"])
        return Deferred(lambda: shares.argmax(axis=-1).ravel())

    return run if batch else _one_by_one(predict, _rows_as_tables(data), label=np.argmax)


def nearwood_records(data: Data, tree: bool) -> Run:
    from nearwood import KNNClassifier, TreeClassifier

    model = TreeClassifier(n_jobs=THREADS) if tree else KNNClassifier(tune=False, n_jobs=THREADS)
    scorer = model.fit(data["train"], data["train_labels"]).scorer()
    return _one_by_one(scorer.predict_one, _records(data["test"]))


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
    return _one_by_one(model.predict, frames, label=lambda labels: labels[0])


def nearwood_cold(data: Data) -> Run:
    from nearwood import TreeClassifier

    tree = TreeClassifier(n_jobs=THREADS).fit(data["train"], data["train_labels"])
    record = _records(data["test"])[0]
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


_RULE_CONTENDERS = {NEARWOOD: nearwood, SCIKIT_LEARN: scikit_learn, "onnxruntime": onnxruntime, "tl2cgen": tl2cgen}
_RECORD_CONTENDERS = {NEARWOOD: nearwood_records, SCIKIT_LEARN: scikit_learn_records}
_scoring = partial(Workload, judge=truth.accuracy, share_label="accuracy")

WORKLOADS = [
    _scoring(
        name="score-batch",
        title="1M rows through a depth-12 tree on rule 100k x 30 float32",
        load=partial(_rule, rows=1_000_000),
        contenders={name: partial(score, batch=True) for name, score in _RULE_CONTENDERS.items()},
        target=3,
    ),
    _scoring(
        name="score-row",
        title="10k arrays, one at a time, through a depth-12 tree on rule 100k x 30 float32",
        load=partial(_rule, rows=10_000),
        contenders={name: partial(score, batch=False) for name, score in _RULE_CONTENDERS.items()},
        target=10,
    ),
    _scoring(
        name="score-adult-tree",
        title=f"{RECORDS} Adult dicts, one at a time, through a tree; the pipeline gets one-row frames",
        load=_adult,
        contenders={name: partial(score, tree=True) for name, score in _RECORD_CONTENDERS.items()},
        target=1000,
    ),
    _scoring(
        name="score-adult-knn",
        title=f"{RECORDS} Adult dicts, one at a time, through untuned 5-NN; the pipeline gets one-row frames",
        load=_adult,
        contenders={name: partial(score, tree=False) for name, score in _RECORD_CONTENDERS.items()},
        target=50,
    ),
    Workload(
        name="score-cold-start",
        title="import, load an Adult tree and answer once, against `import numpy` alone",
        load=_adult,
        contenders={NEARWOOD: nearwood_cold, "numpy": numpy_cold},
        judge=lambda _: lambda passed: float(np.mean(passed)),
        share_label="right",
        target=0.5,
    ),
]
