"""Small model files, and taking them apart by the documented layout alone."""

import json
import zlib
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pytest
from sklearn.base import clone, is_regressor

import nearwood as nw
from tree_support import cart

DTYPES = {"U8": "<u1", "U16": "<u2", "U32": "<u4", "I64": "<i8", "F32": "<f4", "F64": "<f8"}
JSON_TENSORS = ("description", "estimator")
ABSENT = object()

# A tree of these has five nodes: node 0 tests `n`, node 2 tests `c`, and the others are leaves. Eight rows are kept.
X = {"n": [0.1, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0], "c": list("ababababa")}
NUMBERS = {"n": X["n"], "m": [3.0, 1.0, 4.0, 1.0, 5.0, 9.0, 2.0, 6.0, 5.0]}
VALUES = [0, 0, 0, 0, 10, 11, 10, 11, 10]
WEIGHTS = [1, 2, 1, 1, 1, 1, 1, 1, 0]
MODELS = {
    "knn": nw.KNNClassifier(2, tune=False),
    "knn_regressor": nw.KNNRegressor(2, tune=False),
    "knn_rank": nw.KNNClassifier(2, tune=False, scale="rank", feature_weights=[1, 2]),
    "knn_vdm": nw.KNNClassifier(2, tune=False, categorical_distance="vdm"),
    "knn_regressor_vdm": nw.KNNRegressor(2, tune=False, categorical_distance="vdm"),
    "knn_learned": nw.KNNClassifier(2, tune=False, weights="corrected"),
    "knn_regressor_learned": nw.KNNRegressor(2, tune=False, weights="corrected"),
    "knn_mahalanobis": nw.KNNClassifier(2, tune=False, metric="mahalanobis", scale=None),
    "knn_given_mahalanobis": nw.KNNClassifier(2, tune=False, metric="mahalanobis", metric_params={"V": np.eye(2)}),
    "tree": cart(),
    "tree_regressor": nw.TreeRegressor(pruning=None),
    "forest": nw.ForestClassifier(3, tune=False, calibrate=True, keep_rows=True),
    "forest_regressor": nw.ForestRegressor(4, tune=False, boost=True),
    "centroid": nw.CentroidClassifier(),
    "medoid": nw.MedoidClassifier(),
    "medoid_mahalanobis": nw.MedoidClassifier(metric="mahalanobis"),
    "rote": nw.RoteClassifier(),
    "rote_tree": nw.RoteClassifier(cart()),
    "rote_knn": nw.RoteClassifier(nw.KNNClassifier(2, tune=False)),
    "least_squares": nw.LeastSquaresClassifier(),
    "least_squares_division": nw.LeastSquaresClassifier(method="division"),
}


@cache
def saved(kind):
    """The file of one of `MODELS`. Division has two classes, and the other classifiers three."""
    model, table = clone(MODELS[kind]), NUMBERS if kind.endswith(("mahalanobis", "division")) else X
    labels = [f"class {min(value, 10) if kind.endswith('division') else value}" for value in VALUES]
    model.fit(table, VALUES if is_regressor(model) else labels, WEIGHTS)
    with TemporaryDirectory() as folder:
        model.save(path := Path(folder, "model.nearwood"))
        return path.read_bytes()


def saved_in_version1(kind):
    """A "knn" of four rows or a "tree", of a number column `n` and a column `c` of two categories, with two classes."""
    return (Path(__file__).parent / "version1_files" / f"{kind}.nearwood").read_bytes()


def unpack(content):
    start = 8 + int.from_bytes(content[:8], "little")
    header = json.loads(content[8:start])
    parts = {"metadata": header.pop("__metadata__")}
    del header["~checksum"]
    for name, entry in header.items():
        data = content[start:][slice(*entry["data_offsets"])]
        parts[name] = json.loads(data) if name in JSON_TENSORS else np.frombuffer(data, DTYPES[entry["dtype"]]).copy()
    return parts


def pack(parts, edit_header=lambda header: None):
    header, body = {"__metadata__": parts["metadata"]}, b""
    for name, part in [*parts.items(), ("~checksum", bytes(4))]:
        if name != "metadata":
            data = part if isinstance(part, bytes | np.ndarray) else json.dumps(part).encode()
            array = np.frombuffer(data, np.uint8) if isinstance(data, bytes) else data
            dtype = next(key for key, spelling in DTYPES.items() if array.dtype == spelling)
            header[name] = {
                "dtype": dtype,
                "shape": [array.size],
                "data_offsets": [len(body), len(body) + array.nbytes],
            }
            body += array.tobytes()
    edit_header(header)
    text = json.dumps(header).encode()
    return sealed(len(text).to_bytes(8, "little") + text + body)


def sealed(content):
    return content[:-4] + zlib.crc32(content[:-4]).to_bytes(4, "little")


def assert_refused(path, content, match="file is damaged", loaders=(nw.load, nw.Scorer.load)):
    path.write_bytes(content)
    for load in loaders:
        with pytest.raises(ValueError, match=match):
            load(path)


def edited(content, changes):
    """Set each place, such as "rows/0", to a value, to `ABSENT`, or to a function of what is there. Seal the result."""
    parts = unpack(content)
    for place, value in changes.items():
        holder = parts
        *steps, last = (int(step) if step.isdigit() else step for step in place.split("/"))
        for step in steps:
            holder = holder[step]
        if value is ABSENT:
            del holder[last]
        else:
            holder[last] = value(holder[last]) if callable(value) else value
    return pack(parts)


def loaded(path, content):
    path.write_bytes(content)
    return nw.load(path)
