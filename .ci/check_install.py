"""Check that an installed nearwood is complete and classifies a mixed table without a frame library."""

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

distances, rows = nw.NeighborIndex([[0, 0], [3, 4], [6, 8]]).query([[0, 0]], 2)
assert (distances.tolist(), rows.tolist()) == ([[0, 5]], [[0, 1]])

nw.show_config()
