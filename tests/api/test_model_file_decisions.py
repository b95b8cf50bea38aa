"""A decision in a model file is obeyed if it is valid, and refused at load if not."""

import pytest

import nearwood as nw
from model_file_support import X, assert_refused, edited, saved

KINDS = ["knn", "tree", "centroid", "medoid", "rote_tree", "least_squares"]


def threshold(positive, value):
    return {"threshold": {"positive": positive, "threshold": value}}


def with_decision(kind, decision):
    return edited(saved(kind), {"description/decision": decision})


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("decision", [threshold(2, 0), {"costs": [[2, 2, -1], [1, 2, -1], [0, 2, -1]]}], ids=str)
def test_a_decision_written_by_the_documented_layout_is_obeyed(kind, decision, tmp_path):
    (path := tmp_path / "model").write_bytes(with_decision(kind, decision))
    for model in (nw.load(path), nw.Scorer.load(path)):
        assert set(model.predict(X)) == {model.classes_[2]}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    "decision",
    [
        *[threshold(positive, 0.5) for positive in (3, 65_535, 65_536, -1, 0.5, "class 0", None)],
        *[threshold(0, value) for value in (1.0000001, -1e-300, float("nan"), float("inf"), "0.5", None)],
        *[{"costs": [entry]} for entry in ([3, 0, 1], [0, 3, 1], [-1, 0, 1], [0, 1], [0, 1, 1, 1])],
        *[{"costs": [[0, 1, cost]]} for cost in (1e301, -1e301, float("nan"), None)],
        {"costs": [[0, 1, 5], [1, 0, 2], [0, 1, 5]]},
        {"costs": [], **threshold(0, 0.5)},
        {"threshold": {"threshold": 0.5}},
        {"lottery": []},
        {},
        0.5,
    ],
    ids=str,
)
def test_a_damaged_decision_is_refused(kind, decision, tmp_path):
    assert_refused(tmp_path / "model", with_decision(kind, decision))


@pytest.mark.parametrize("kind", ["knn_regressor", "tree_regressor"])
@pytest.mark.parametrize("decision", [threshold(0, 0.5), {"costs": []}], ids=str)
def test_a_regressor_with_a_decision_is_refused(kind, decision, tmp_path):
    assert_refused(tmp_path / "model", with_decision(kind, decision))
