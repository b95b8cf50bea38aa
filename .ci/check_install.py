"""Check that an installed nearwood is complete and learns from a mixed table without a frame library."""

import subprocess
import sys
from importlib.metadata import files
from pathlib import Path

import nearwood as nw

assert Path(nw.__file__).resolve().is_relative_to(Path(sys.prefix).resolve()), f"imported from {nw.__file__}"
missing = {"py.typed", "_core.pyi", "LICENSE"} - {file.name for file in files("nearwood")}
assert not missing, f"not installed: {missing}"

people = {"age": [25, 31, None, 58, 63], "job": ["nurse", "nurse", "clerk", None, "judge"]}
model = nw.KNNClassifier(3, weights="distance").fit(people, ["no", "no", "no", "yes", "yes"])
assert model.predict([{"job": "judge", "age": 60}, {"job": "nurse", "age": None}]).tolist() == ["yes", "no"]

nw.TreeClassifier().fit(people, ["no", "no", "no", "yes", "yes"]).save("tree.nearwood")
assert nw.Scorer.load("tree.nearwood").predict_one({"job": "nurse", "age": 28}) == "no"

assert nw.KNNRegressor(2, tune=False).fit([[0], [1], [9]], [1.0, 2.0, 8.0]).predict([[0]]).tolist() == [1.5]
assert nw.TreeRegressor(pruning=None).fit(people, [1, 2, 3, 8, 9]).predict(people).tolist() == [1, 2, 3, 8, 9]

# The extras are absent here, so the command line must say what to install.
refusal = subprocess.run(
    [Path(sys.executable).with_name("nearwood"), "predict", "tree.nearwood", "a.csv"],
    capture_output=True,
    text=True,
    check=False,
)
assert refusal.returncode != 0
assert "pip install duckdb" in refusal.stderr, refusal.stderr

distances, rows = nw.NeighborIndex([[0, 0], [3, 4], [6, 8]]).query([[0, 0]], 2)
assert (distances.tolist(), rows.tolist()) == ([[0, 5]], [[0, 1]])

nw.show_config()
