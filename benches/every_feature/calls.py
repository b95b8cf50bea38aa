"""How nearwood and its peers do each feature through each interface.

A method with a feature's name does what is not timed, and returns the call that is.
"""

import os
import pickle
import subprocess
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable
from copy import deepcopy
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from comparison.datasets import Data
from comparison.workload import THREADS, Run
from comparison.workloads.scorers import one_by_one

from . import adapters, inputs, occasional
from .inputs import ARRAY, COMMAND_LINE, DASK, PANDAS, POLARS, SCORER
from .subjects import Entry, Subject

SINGLE_ROWS = 30
# The shap package takes up to a tenth of a second for each.
EXPLAINED_ROWS = 3
CONTRIBUTING_ROWS = 16
FOLDS = 3
DASK_PARTS = 4


class LibraryCalls(ABC):
    """What is the same for every library."""

    def __init__(self, subject: Subject, entry: Entry, data: Data, folder: Path) -> None:
        self.subject, self.entry, self.folder = subject, entry, folder
        self.model_file = folder / "model"
        self._forms = {
            PANDAS: data,
            POLARS: inputs.as_polars(data),
            ARRAY: inputs.as_arrays(data, keep_gaps=subject.gaps),
        }
        self._fitted: dict[str, Any] = {}

    def call(self, feature: str, interface: str) -> Run:
        if (known := occasional.FEATURES.get(feature)) is None:
            return getattr(self, feature)(interface)
        for module in known.modules:
            import_module(module)
        own = known.ours if isinstance(self, NearwoodCalls) else known.peer
        model = self.fitted(interface)
        return partial(own, deepcopy(model) if known.changes_model else model, self.form(interface))

    def form(self, interface: str) -> Data:
        """The scorer, the command line and Dask all start from the pandas frames."""
        return self._forms.get(interface, self._forms[PANDAS])

    def fitted(self, interface: str) -> Any:
        form = interface if interface in self._forms else PANDAS
        if form not in self._fitted:
            self.fit(form)()
        return self._fitted[form]

    def fit(self, interface: str) -> Run:
        if interface == COMMAND_LINE:
            return self.command("fit")
        model, data = self.unfitted(interface), self.form(interface)

        def run() -> None:
            self._fitted[interface] = model.fit(data["train"], data["train_labels"])

        return run

    def predict(self, interface: str) -> Run:
        return self._batch("predict", interface)

    def predict_proba(self, interface: str) -> Run:
        return self._batch("predict_proba", interface)

    def apply(self, interface: str) -> Run:
        return self._batch("apply", interface)

    def kneighbors(self, interface: str) -> Run:
        return self._batch("kneighbors", interface)

    def transform(self, interface: str) -> Run:
        return self._batch("transform", interface)

    def contributions(self, interface: str) -> Run:
        return partial(self.method("contributions", interface), self.form(interface)["test"][:CONTRIBUTING_ROWS])

    def explain(self, interface: str) -> Run:
        return one_by_one(self.method("explain", interface), self._rows(interface, EXPLAINED_ROWS), label=type)

    def one_row(self, interface: str) -> Run:
        if interface == SCORER:
            return one_by_one(self.record_scorer(), self.form(PANDAS)["test"][:SINGLE_ROWS].to_dict("records"))
        return one_by_one(self.method("predict", interface), self._rows(interface, SINGLE_ROWS))

    def _rows(self, interface: str, count: int) -> list[Any]:
        return [self.form(interface)["test"][row : row + 1] for row in range(count)]

    def _batch(self, method: str, interface: str) -> Run:
        if interface == COMMAND_LINE:
            return self.command(method)
        if interface == DASK:
            return self.on_dask(method)
        return partial(self.method(method, interface), self.form(interface)["test"])

    def python(self, *arguments: str | Path) -> Run:
        """A new process, in a folder with train.csv and test.csv."""
        data = self.form(PANDAS)
        if not (self.folder / "test.csv").exists():
            data["train"].assign(target=data["train_labels"]).to_csv(self.folder / "train.csv", index=False)
            data["test"].to_csv(self.folder / "test.csv", index=False)
        # An installed package has its bytecode cached, and an editable one may not.
        environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}

        def run() -> None:
            command = [sys.executable, *arguments]
            process = subprocess.run(
                command, cwd=self.folder, env=environment, capture_output=True, text=True, check=False
            )
            if process.returncode:
                raise RuntimeError(process.stderr.strip().rpartition("\n")[2])

        return run

    def written_predictions(self) -> Any:
        written = pd.read_csv(self.folder / "out.csv", usecols=["prediction"], dtype=str)["prediction"]
        return written.astype(self.form(PANDAS)["test_labels"].dtype)

    @abstractmethod
    def unfitted(self, interface: str) -> Any: ...

    @abstractmethod
    def method(self, name: str, interface: str) -> Callable[[Any], Any]: ...

    @abstractmethod
    def record_scorer(self) -> Callable[[dict[str, Any]], Any]: ...

    @abstractmethod
    def command(self, feature: str) -> Run: ...

    @abstractmethod
    def on_dask(self, method: str) -> Run: ...


class NearwoodCalls(LibraryCalls):
    def unfitted(self, interface: str) -> Any:
        return self.entry.make()

    def method(self, name: str, interface: str) -> Callable[[Any], Any]:
        model = self.fitted(interface)
        return getattr(model.scorer() if interface == SCORER else model, name)

    def record_scorer(self) -> Callable[[dict[str, Any]], Any]:
        return self.method("predict_one", SCORER)

    def command(self, feature: str) -> Run:
        nearwood = partial(self.python, "-m", "nearwood")
        if feature in ("predict", "predict_proba"):
            self.save(PANDAS)()
            flags = ["--proba"] if feature == "predict_proba" else []
            return nearwood("predict", self.model_file, "test.csv", "-o", "out.csv", f"--jobs={THREADS}", *flags)
        options = [f"--param={name}={value}" for name, value in self.entry.options.items()]
        last = f"--cv={FOLDS}" if feature == "evaluate" else "--output=fitted.nearwood"
        return nearwood(feature, "train.csv", "--target=target", f"--model={self.subject.model}", *options, last)

    def on_dask(self, method: str) -> Run:
        import nearwood.dask

        if method == "kneighbors":
            data = self.form(ARRAY)
            index = nearwood.dask.ShardedIndex(inputs.as_dask(data["train"], DASK_PARTS))
            return partial(index.query, data["test"], k=adapters.K)
        lazily, model = getattr(nearwood.dask, method), self.fitted(DASK)
        table = inputs.as_dask(self.form(DASK)["test"], DASK_PARTS)
        return lambda: lazily(model, table).compute()

    def evaluate(self, interface: str) -> Run:
        from nearwood import evaluate

        if interface == COMMAND_LINE:
            return self.command("evaluate")
        data = self.form(interface)
        return partial(evaluate, self.unfitted(interface), data["train"], data["train_labels"], cv=FOLDS)

    def outlier_scores(self, interface: str) -> Run:
        from nearwood import outlier_scores

        return partial(outlier_scores, self.form(interface)["train"], k=adapters.K, n_jobs=THREADS)

    def save(self, interface: str) -> Run:
        return partial(self.fitted(interface).save, self.model_file)

    def load(self, interface: str) -> Run:
        import nearwood as nw

        self.save(interface)()
        if isinstance(self.fitted(interface), adapters.NearwoodIndex):
            return partial(nw.NeighborIndex.load, self.model_file)
        return partial(nw.Scorer.load if interface == SCORER else nw.load, self.model_file)


# What one would write in place of nearwood's command line. Polars reads and writes CSV faster than pandas.
_PEER_COMMAND = """
import pathlib, pickle, sys
import polars as pl

feature, model = sys.argv[1], pickle.loads(pathlib.Path(sys.argv[2]).read_bytes())
if feature.startswith("predict"):
    X = pl.read_csv("test.csv")
    answer = getattr(model, feature)(X)
    columns = pl.DataFrame(answer) if answer.ndim == 2 else pl.Series("prediction", answer.tolist()).to_frame()
    X.hstack(columns).write_csv("out.csv")
else:
    X = pl.read_csv("train.csv")
    y = X.drop_in_place("target")
    if feature == "fit":
        pathlib.Path("fitted.pickle").write_bytes(pickle.dumps(model.fit(X, y)))
    else:
        from sklearn.model_selection import cross_val_score
        print(cross_val_score(model, X, y, cv=int(sys.argv[3]), error_score="raise"))
"""


class PeerCalls(LibraryCalls):
    """A peer's time includes its encoder's. Its model file is a pickle, and its evaluation only a score."""

    def unfitted(self, interface: str) -> Any:
        if interface == ARRAY or self.entry.encoder is None:
            return self.entry.make()
        from sklearn.pipeline import make_pipeline

        frame = self.form(PANDAS)["train"]
        numbers = list(frame.select_dtypes("number"))
        encoder = self.entry.encoder(numbers, [name for name in frame if name not in numbers])
        return make_pipeline(encoder, self.entry.make())

    def method(self, name: str, interface: str) -> Callable[[Any], Any]:
        model = self.fitted(interface)
        if not hasattr(model, "steps"):
            return getattr(model, name)
        # A pipeline passes on only some methods.
        encode, call = model[0].transform, getattr(model[1], name)
        return lambda table: call(encode(table))

    def record_scorer(self) -> Callable[[dict[str, Any]], Any]:
        predict = self.method("predict", PANDAS)
        return lambda record: predict(pd.DataFrame([record]))

    def command(self, feature: str) -> Run:
        model = self.fitted(POLARS) if feature.startswith("predict") else self.unfitted(POLARS)
        self.model_file.write_bytes(pickle.dumps(model))
        return self.python("-c", _PEER_COMMAND, feature, self.model_file, str(FOLDS))

    def on_dask(self, method: str) -> Run:
        import dask

        # Only the search has arrays. The peer keeps one whole index, and Dask shares out the queries.
        interface = ARRAY if method == "kneighbors" else DASK
        call = dask.delayed(self.method(method, interface), pure=False)
        parts = np.ravel(inputs.as_dask(self.form(interface)["test"], DASK_PARTS).to_delayed())
        if method == "kneighbors":
            return lambda: dask.compute(*map(call, parts))
        return lambda: np.concatenate(dask.compute(*map(call, parts)))

    def evaluate(self, interface: str) -> Run:
        from sklearn.model_selection import cross_val_score

        if interface == COMMAND_LINE:
            return self.command("evaluate")
        model, data = self.unfitted(interface), self.form(interface)
        return partial(cross_val_score, model, data["train"], data["train_labels"], cv=FOLDS, error_score="raise")

    def outlier_scores(self, interface: str) -> Run:
        fit = self.fit(interface)

        def run() -> Any:
            fit()
            model = self.fitted(interface)
            return (model[1] if hasattr(model, "steps") else model).kneighbors()

        return run

    def save(self, interface: str) -> Run:
        model = self.fitted(interface)
        return lambda: self.model_file.write_bytes(pickle.dumps(model))

    def load(self, interface: str) -> Run:
        self.save(interface)()
        return lambda: pickle.loads(self.model_file.read_bytes())
