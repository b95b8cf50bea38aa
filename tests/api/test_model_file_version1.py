"""Edits to files of version 1, whose models are JSON, are refused under a correct checksum."""

from pathlib import Path

import numpy as np
import pytest

from model_file_support import ABSENT, assert_refused, edited, loaded, pack, saved_in_version1, unpack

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


@pytest.mark.parametrize("kind", ["knn", "tree"])
def test_the_layout_is_as_documented(kind, tmp_path):
    content = saved_in_version1(kind)
    parts = unpack(content)
    assert parts["metadata"] == {"nearwood": "1"}
    stored = {"rows", "classes", "weights", "row_numbers"} if kind == "knn" else set()
    assert parts.keys() == {"metadata", "description", "estimator", *stored}
    # Otherwise the edits below could be refused for the repacking alone.
    rows = {"n": [0.1, 2.0, 4.0], "c": ["a", "b", "a"]}
    expected, repacked = (loaded(tmp_path / "model", file).predict_proba(rows) for file in (content, pack(parts)))
    np.testing.assert_array_equal(repacked, expected)


@pytest.mark.parametrize(
    ("kind", "place", "value"),
    [
        pytest.param(kind, place, value, id=f"{kind}-{place}-{at}")
        for kind, edits in [("tree", TREE_EDITS), ("knn", KNN_EDITS)]
        for at, (place, value) in enumerate(edits)
    ],
)
def test_an_edit_under_a_correct_checksum(kind, place, value, tmp_path):
    assert_refused(tmp_path / "model", edited(saved_in_version1(kind), {place: value}))


def test_a_rote_inside_a_rote(tmp_path):
    content = (Path(__file__).parents[1] / "fixtures" / "v1" / "rote_fallback.nearwood").read_bytes()
    assert_refused(tmp_path / "model", edited(content, {"fallback": content}), "its fallback has a fallback")
