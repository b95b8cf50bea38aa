"""Why a regressor gave a row its value."""

import json
import math

import pytest

import nearwood as nw
from tree_support import mixed_values

pytestmark = pytest.mark.filterwarnings("ignore::nearwood.UnseenCategoryWarning")
ROWS = [*mixed_values(25, seed=1)[0].to_dict("records"), {"size": 0.5, "count": 2, "colour": "mauve"}]


@pytest.mark.parametrize("weights", ["uniform", "distance", "inverse_square"])
@pytest.mark.parametrize("scale", [1, 1e200])
def test_votes_times_targets_give_the_prediction(weights, scale):
    X, y = mixed_values(200)
    model = nw.KNNRegressor(5, weights=weights).fit(X, y * scale, 1 + X.index % 3)
    for row in ROWS:
        why = model.explain(row)
        assert why.prediction == model.predict([row])[0]
        assert [n.target for n in why.neighbors] == [y[n.row] * scale for n in why.neighbors]
        assert math.fsum(n.vote * n.target for n in why.neighbors) == pytest.approx(why.prediction, rel=1e-12)
        assert [n.distance for n in why.neighbors[:5]] == model.kneighbors([row])[0][0].tolist()


def test_the_text_of_neighbours_tells_close_targets_apart():
    model = nw.KNNRegressor(2, tune=False, scale=None).fit({"x": [0, 3, 9]}, [1.7e9 + 0.001, 1.7e9 + 0.003, 0])
    assert str(model.explain({"x": 1})).splitlines()[:5] == [
        "1700000000.002, the mean of the targets by vote",
        "Nearest training rows (2):",
        "  row  target          distance  vote   differs most in",
        "  0    1700000000.001  1         50.0%  x 0 (here 1)",
        "  1    1700000000.003  2         50.0%  x 3 (here 1)",
    ]


def test_a_path_has_the_value_of_each_node():
    tree = nw.TreeRegressor(smoothing=5).fit(*mixed_values(300))
    nodes = tree.to_dict()["nodes"]
    for row in ROWS:
        why = tree.explain(row)
        assert why.prediction == tree.predict([row])[0] == why.path[-1].prediction
        assert why.leaf == tree.apply([row])[0]
        assert (why.baseline, why.mean, why.rows) == (
            nodes[0]["value"],
            nodes[why.leaf]["mean"],
            nodes[why.leaf]["rows"],
        )
        assert [step.prediction for step in why.path] == [nodes[step.node]["value"] for step in why.path]


@pytest.mark.parametrize(
    ("smoothing", "value", "effect", "remark"),
    [(0, "8", "+4", ""), (4, "6", "+2", ", shrunk from the leaf's mean of 8")],
)
def test_the_text_of_a_path_says_when_the_leaf_is_shrunk(smoothing, value, effect, remark):
    tree = nw.TreeRegressor(pruning=None, smoothing=smoothing, missing="error").fit({"x": [0, 0, 1, 1]}, [0, 0, 8, 8])
    assert str(tree.explain({"x": 3})).splitlines() == [
        f"{value}, the value of the row's leaf",
        "Path through the tree:",
        "  4   all rows",
        f"  {effect}  x is 3:   x > 0.5",
        f"  then {value} (2 rows){remark}",
    ]


def test_a_single_leaf_has_no_path():
    why = nw.TreeRegressor().fit({"x": [0, 1]}, [1.7e9 + 0.001] * 2).explain({"x": 0})
    assert why.path == []
    assert str(why).endswith("then 1700000000.001 (2 rows)")


@pytest.mark.parametrize(
    "model",
    [nw.KNNRegressor(3, tune=False), nw.TreeRegressor(pruning=None), nw.ForestRegressor(tune=False, keep_rows=True)],
    ids=["knn", "tree", "forest"],
)
def test_data_and_html(model):
    why = model.fit({"<b>": ["<i>", "<i>", "u", "u"]}, [1, 1, 5, 5]).explain({"<b>": "<i>"})
    data = json.loads(json.dumps(why.to_dict()))
    assert (data["prediction"], data["values"]) == (why.prediction, {"<b>": "<i>"})
    page = why._repr_html_()
    assert "&lt;b&gt;" in page
    assert "<b>" not in page
    assert "<i>" not in page
