"""Score a file from the command line, beside merely copying it. Each run is a new process, and its start counts."""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ..datasets import Data
from ..workload import NEARWOOD, THREADS, Deferred, Judge, Run, Workload
from . import frames

ROWS = 5_000_000


def _process(data: Data, folder: tempfile.TemporaryDirectory[str], arguments: list[str]) -> Run:
    """Time Python with these `arguments`, which turn in.csv into out.csv."""
    import pandas as pd

    data["test"].assign(target=data["test_labels"]).to_csv(Path(folder.name, "in.csv"), index=False)
    # An installed package has its bytecode cached, and an editable one may not.
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    environment["PYTHONPYCACHEPREFIX"] = folder.name

    def last_column() -> Any:
        return pd.read_csv(Path(folder.name, "out.csv"), engine="pyarrow").iloc[:, -1].astype("category")

    def run() -> Deferred:
        subprocess.run([sys.executable, *arguments], cwd=folder.name, env=environment, check=True)
        return Deferred(last_column)

    run()  # fills the cache
    return run


def nearwood(data: Data) -> Run:
    folder = tempfile.TemporaryDirectory()
    frames.fitted_tree(data).save(Path(folder.name, "tree.nearwood"))
    return _process(data, folder, f"-m nearwood predict tree.nearwood in.csv -o out.csv --jobs {THREADS}".split())


def duckdb(data: Data) -> Run:
    query = f"SET threads = {THREADS}; COPY (FROM 'in.csv') TO 'out.csv'"
    return _process(data, tempfile.TemporaryDirectory(), ["-c", f"import duckdb; duckdb.execute({query!r})"])


def _right_rows(data: Data) -> Judge:
    """A copy ends in the target, and a scored file in what the library predicts."""
    expected = {"target": data["test_labels"].to_numpy(), "prediction": frames.fitted_tree(data).predict(data["test"])}
    return lambda column: float(np.mean(column.to_numpy() == expected[column.name]))


WORKLOADS = [
    Workload(
        name="command-line-predict",
        title=f"5M flights, CSV to CSV, through a depth-{frames.DEPTH} tree; DuckDB only copies the file",
        load=partial(frames.flights, rows=ROWS),
        contenders={NEARWOOD: nearwood, "duckdb": duckdb},
        judge=_right_rows,
        share_label="right",
        target=0.6,
    )
]
