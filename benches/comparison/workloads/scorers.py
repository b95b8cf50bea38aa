"""Each library's way to score rows with one fitted tree, which is scikit-learn's, in `data["tree"]`."""

import tempfile
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ..datasets import Data
from ..workload import THREADS, Calls, Deferred, Run

# Equally good splits are chosen differently, so the two trees are not quite the same.
LEAF_COUNT_TOLERANCE = 0.02


def one_by_one(call: Callable[[Any], Any], rows: Sequence[Any], label: Callable[[Any], Any] = np.squeeze) -> Run:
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


def _is_regression(data: Data) -> bool:
    return not hasattr(data["tree"], "classes_")


def _rows_as_tables(data: Data) -> list[Any]:
    """The peers want two dimensions, and are not charged for the reshaping."""
    return list(data["test"][:, None])


def nearwood(data: Data, batch: bool) -> Run:
    """It grows the same tree for itself."""
    import nearwood as nw

    estimator = nw.TreeRegressor if _is_regression(data) else nw.TreeClassifier
    options = {name: getattr(data["tree"], name) for name in ("criterion", "max_depth", "min_samples_leaf")}
    tree = estimator(pruning=None, n_jobs=THREADS, **options)
    tree.fit(data["train"], data["train_labels"])
    ours, theirs = tree.get_n_leaves(), data["tree"].get_n_leaves()
    if abs(ours - theirs) > LEAF_COUNT_TOLERANCE * theirs:
        raise RuntimeError(f"a tree of {ours} leaves cannot be compared with one of {theirs}")
    scorer = tree.scorer()
    return partial(scorer.predict, data["test"]) if batch else one_by_one(scorer.predict_one, list(data["test"]))


def scikit_learn(data: Data, batch: bool) -> Run:
    predict = data["tree"].predict
    return partial(predict, data["test"]) if batch else one_by_one(predict, _rows_as_tables(data))


def onnxruntime(data: Data, batch: bool) -> Run:
    import onnxruntime as ort
    from skl2onnx import to_onnx

    # ZipMap would build a dict of probabilities for each row.
    graph = to_onnx(data["tree"], data["train"][:1], options=None if _is_regression(data) else {"zipmap": False})
    options = ort.SessionOptions()
    options.intra_op_num_threads = THREADS if batch else 1
    session = ort.InferenceSession(graph.SerializeToString(), options, providers=["CPUExecutionProvider"])
    # The first output is the label or the value.
    predict = partial(session.run, [session.get_outputs()[0].name])
    if batch:
        return lambda: predict({"X": data["test"]})[0]
    return one_by_one(predict, [{"X": row} for row in _rows_as_tables(data)])


def tl2cgen(data: Data, batch: bool) -> Run:
    """The tree compiled to C. For classes it gives probabilities, and is not charged for picking the label."""
    import tl2cgen
    import treelite
    from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

    estimator = RandomForestRegressor if _is_regression(data) else RandomForestClassifier
    answer = np.squeeze if _is_regression(data) else lambda shares: shares.argmax(axis=-1).squeeze()
    # Treelite imports only ensembles.
    forest = estimator(1, max_depth=1).fit(data["train"][:100], data["train_labels"][:100])
    forest.estimators_ = [data["tree"]]
    with tempfile.TemporaryDirectory() as folder:
        library = Path(folder) / "tree.so"
        tl2cgen.export_lib(treelite.sklearn.import_model(forest), toolchain="gcc", libpath=library)
        predictor = tl2cgen.Predictor(library, nthread=THREADS if batch else 1)

    def predict(X: Any) -> Any:
        return predictor.predict(tl2cgen.DMatrix(X))

    def run() -> Deferred:
        return Deferred(partial(answer, predict(data["test"])))

    return run if batch else one_by_one(predict, _rows_as_tables(data), label=answer)
