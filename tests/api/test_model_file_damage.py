"""Damaged, foreign and edited files are refused. Files are taken apart here by the documented layout alone."""

import json
import pickle
import zlib

import numpy as np
import pytest

import nearwood as nw
from tree_support import cart

DTYPES = {"U8": "<u1", "U16": "<u2", "U32": "<u4", "F32": "<f4", "F64": "<f8"}
JSON_TENSORS = ("description", "estimator")
X = {"n": [0.1, 1.0, 2.0, 3.0, 4.0], "c": ["a", "a", "b", "a", "a"]}
y = ["no", "no", "yes", "yes", "no"]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.nearwood"


def saved(kind, path):
    model = nw.KNNClassifier(2).fit(X, y, [1, 2, 1, 1, 0]) if kind == "knn" else cart().fit(X, y)
    model.save(path)
    return path.read_bytes()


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


@pytest.mark.parametrize("kind", ["knn", "tree"])
def test_the_layout_is_as_documented(kind, path):
    content = saved(kind, path)
    parts = unpack(content)
    assert sealed(content) == content
    assert parts["metadata"] == {"nearwood": "1"}
    stored = {"rows", "classes", "weights", "row_numbers"} if kind == "knn" else set()
    assert parts.keys() == {"metadata", *JSON_TENSORS, *stored}
    # Otherwise the edits below could be refused for the repacking alone.
    expected = nw.load(path).predict_proba(X).tolist()
    path.write_bytes(pack(parts))
    assert nw.load(path).predict_proba(X).tolist() == expected


@pytest.mark.parametrize("kind", ["knn", "tree"])
def test_every_flipped_bit_and_every_cut(kind, path):
    content = saved(kind, path)

    def assert_damaged():
        with pytest.raises(ValueError, match=r"file is damaged|not a nearwood"):
            nw.load(path)

    with path.open("r+b", buffering=0) as file:
        for at, byte in enumerate(content):
            for bit in range(8):
                file.seek(at)
                file.write(bytes([byte ^ (1 << bit)]))
                assert_damaged()
            file.seek(at)
            file.write(bytes([byte]))
        for size in reversed(range(len(content))):
            file.truncate(size)
            assert_damaged()


def test_a_damaged_file_says_so(path):
    content = saved("knn", path)
    for damaged in (content[:-1], content[:-200], content + b"\n", content[:-9] + b"?" + content[-8:]):
        assert_refused(path, damaged)


@pytest.mark.parametrize(
    "content",
    [b"", b"age,job\n31,nurse\n", pickle.dumps({"a": 1}), bytes(100), b"\xff" * 100, pack({"metadata": {"a": "b"}})],
    ids=["empty", "csv", "pickle", "zeros", "ones", "safetensors"],
)
def test_a_foreign_file_says_so(content, path):
    assert_refused(path, content, "not a nearwood")


def test_a_file_from_a_later_version_says_so(path):
    parts = unpack(saved("tree", path)) | {"metadata": {"nearwood": "2"}, "description": {"unheard": "of"}}
    assert_refused(path, pack(parts), "too new")


ABSENT = object()
NODES, OPTIONS = "description/predictor/tree/nodes", "description/predictor/knn"
TREE_EDITS = [
    *[(f"{NODES}/0/split/children", links) for links in ([1, 99], [1, 1], [0, 2], [1, -1], [1], [1, 2**32])],
    (f"{NODES}/2/split/children", [3, 0]),
    (f"{NODES}/0/split", None),
    (f"{NODES}/0/split/column", 2),
    (f"{NODES}/0/split/column", 1),
    (f"{NODES}/0/split", {"column": 1, "test": {"among": [2]}, "missing_left": False, "children": [1, 2]}),
    *[(f"{NODES}/1/totals", totals) for totals in ([], [[2, 1.0]], [[0, -1.0]], [[0, 1.0], [0, 1.0]])],
    (NODES, []),
    ("description/schema/fields", []),
    *[("description/class_count", count) for count in (0, 1, 3, 2**40)],
    ("description/predictor", {"forest": {}}),
    *[(name, part) for name in JSON_TENSORS for part in (ABSENT, [], None, {}, b"\xff", b"[" * 100_000)],
    *[(f"estimator/{key}", part) for key in ("kind", "params", "classes", "attributes") for part in (ABSENT, 7)],
    ("estimator/classes", {"type": "unheard of", "value": []}),
]
KNN_EDITS = [
    *[("rows/1", code) for code in (2, -1, 0.5, 1e30)],
    ("rows/0", np.inf),
    *[("rows", np.zeros(size)) for size in (0, 6, 7, 10)],
    ("rows", np.zeros(8, np.uint32)),
    ("rows", ABSENT),
    ("classes/0", 2),
    *[("classes", np.zeros(size, np.uint16)) for size in (0, 3, 5)],
    ("classes", ABSENT),
    *[("weights/0", weight) for weight in (0, -1, np.nan, np.inf)],
    ("weights", np.ones(3)),
    ("weights", np.ones(4, np.float32)),
    ("row_numbers", np.arange(3, dtype=np.uint32)),
    ("row_numbers/0", 1),
    *[(f"{OPTIONS}/n_neighbors", k) for k in (0, 5, 2**62)],
    (f"{OPTIONS}/preparation/weights", [1.0]),
    (f"{OPTIONS}/preparation/weights", [1.0, -1.0]),
    *[(f"{OPTIONS}/preparation/metric", metric) for metric in ("cosine", "unheard of", {"minkowski": 0})],
    ("description/schema/fields", []),
    ("description/schema/fields/1/name", "n"),
    ("description/schema/fields/1/kind/category", []),
    ("description/schema/fields/1/kind/category", [{"text": "a"}, {"text": "a"}]),
]


def edited(content, place, value):
    parts = holder = unpack(content)
    *steps, last = (int(step) if step.isdigit() else step for step in place.split("/"))
    for step in steps:
        holder = holder[step]
    if value is ABSENT:
        del holder[last]
    else:
        holder[last] = value
    return pack(parts)


@pytest.mark.parametrize(
    ("kind", "place", "value"),
    [
        pytest.param(kind, place, value, id=f"{kind}-{place}-{at}")
        for kind, edits in [("tree", TREE_EDITS), ("knn", KNN_EDITS)]
        for at, (place, value) in enumerate(edits)
    ],
)
def test_an_edit_under_a_correct_checksum(kind, place, value, path):
    # A scorer has no use for the rest of the estimator.
    loaders = [nw.load] if place.startswith("estimator/") and "classes" not in place else [nw.load, nw.Scorer.load]
    assert_refused(path, edited(saved(kind, path), place, value), loaders=loaders)


@pytest.mark.parametrize("name", ["builtins.dict", "Scorer", "NeighborIndex", "load"])
def test_a_file_can_only_name_a_classifier(name, path):
    assert_refused(path, edited(saved("tree", path), "estimator/kind", name), loaders=[nw.load])


def test_the_estimator_must_be_of_the_model_s_kind(path):
    estimator = unpack(saved("knn", path))["estimator"]
    assert_refused(path, edited(saved("tree", path), "estimator", estimator), loaders=[nw.load])


@pytest.mark.parametrize("place", ["params/unheard_of", "attributes/predict", "attributes/_model"])
def test_a_file_cannot_set_just_any_attribute(place, path):
    assert_refused(path, edited(saved("tree", path), f"estimator/{place}", 1), loaders=[nw.load])


@pytest.mark.parametrize("claim", [{"shape": [2**50]}, {"shape": [2**40], "data_offsets": [0, 2**43]}], ids=str)
def test_sizes_are_checked_before_allocating(claim, path):
    assert_refused(path, pack(unpack(saved("knn", path)), lambda header: header["rows"].update(claim)))
