import json
import math

import numpy as np
import pandas as pd
import pytest

import nearwood as nw
from tree_support import cart, mixed_table

X, Y = mixed_table(200)
MODELS = {
    "knn": nw.KNNClassifier(),
    "knn-vdm": nw.KNNClassifier(7, weights="distance", categorical_distance="vdm", tune=False),
    "knn-gower": nw.KNNClassifier(metric="gower", missing="ignore", tune=False),
    "tree": nw.TreeClassifier(),
    "forest": nw.ForestClassifier(8, keep_rows=True),
    "centroid": nw.CentroidClassifier(),
    "medoid": nw.MedoidClassifier(metric="manhattan"),
    "rote": nw.RoteClassifier(),
    "rote-tree": nw.RoteClassifier(nw.TreeClassifier()),
    "least-squares": nw.LeastSquaresClassifier(),
}
QUERIES = pd.concat([X[:15], mixed_table(15, seed=1)[0]], ignore_index=True)
RECORDS = QUERIES.to_dict("records")


@pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)
def test_an_explanation_agrees_with_predict(model):
    model.fit(X, Y)
    for record, label, shares in zip(RECORDS, model.predict(QUERIES), model.predict_proba(QUERIES), strict=True):
        why = model.explain(record)
        assert (why.label, list(why.probabilities.values())) == (label, shares.tolist())
        assert str(why).startswith(label)
        assert json.loads(json.dumps(why.to_dict()))["label"] == label


@pytest.mark.parametrize("name", ["knn", "knn-vdm", "knn-gower"])
def test_the_neighbours_votes_add_up_to_the_probabilities(name):
    model = MODELS[name].fit(X, Y, np.arange(len(X)) % 3)
    for at, record in enumerate(RECORDS):
        why = model.explain(record)
        distances, rows = model.kneighbors(QUERIES[at : at + 1], len(why.neighbors))
        assert [(n.distance, n.row, n.label) for n in why.neighbors] == [
            *zip(distances[0], rows[0], Y[rows[0]], strict=True)
        ]
        if why.voters == len(why.neighbors):
            votes = {label: sum(n.vote for n in why.neighbors if n.label == label) for label in why.probabilities}
            smoothed = {label: vote + why.smoothing.get(label, 0) for label, vote in votes.items()}
            assert smoothed == pytest.approx(why.probabilities)


def test_neighbours_are_shown_in_the_users_terms():
    table = {"metres": [0.0, 30.0], "job": ["<b>nurse", "judge"], "day": pd.to_datetime(["2020-01-01", "2020-01-02"])}
    why = nw.KNNClassifier(1, scale=None).fit(table, ["a", "b"]).explain([2.0, "judge", "2020-01-01"])
    [neighbor] = why.neighbors
    assert neighbor.values == {"metres": 0.0, "job": "<b>nurse", "day": "2020-01-01T00:00:00Z"}
    assert neighbor.differences == {"metres": 4 / 6, "job": 2 / 6}
    assert "job '<b>nurse' (here 'judge')" in str(why)
    assert "<b>" not in why._repr_html_()


def test_the_path_ends_in_the_rows_leaf():
    tree = nw.TreeClassifier(pruning=None, criterion="gini").fit(X, Y)
    assert [tree.explain(record).leaf for record in RECORDS] == tree.apply(QUERIES).tolist()
    grades = nw.TreeClassifier().fit({"points": range(41)}, ["U"] * 18 + ["G"] * 10 + ["VG"] * 13)
    assert [step.condition for step in grades.explain([20]).path] == ["points > 17.5", "17.5 < points <= 27.5"]


def test_a_centroids_categories_have_their_share_of_the_distance():
    model = nw.CentroidClassifier(scale=None).fit({"x": [0, 0, 9], "c": ["u", "v", "v"]}, ["a", "a", "b"])
    nearest = model.explain([1, "u"]).prototypes[0]
    assert (nearest.label, nearest.distance, nearest.values) == (
        "a",
        math.sqrt(1.5),
        {"x": 0, "c": {"u": 0.5, "v": 0.5}},
    )
    assert nearest.differences == pytest.approx({"x": 2 / 3, "c": 1 / 3})


@pytest.mark.parametrize("labels", [Y, Y == "low"], ids=["three classes", "two classes"])
def test_the_linear_terms_add_up_to_the_membership(labels):
    model = nw.LeastSquaresClassifier().fit(X, labels)
    scores = model.decision_function(QUERIES)
    memberships = scores.max(axis=1) if scores.ndim == 2 else 0.5 + abs(scores)
    assert [model.explain(record).total for record in RECORDS] == pytest.approx(memberships)


def test_rote_names_its_matches_or_asks_its_fallback():
    model = nw.RoteClassifier(nw.KNNClassifier(1)).fit([[1], [2], [1], [1]], list("abaa"), [1, 1, 0, 1])
    assert model.explain([1]).matches == [0, 3]
    assert [neighbor.row for neighbor in model.explain([1.9]).fallback.neighbors] == [1]


def test_an_unseen_category_is_shown_as_it_came():
    row = {"size": 1, "count": 2, "colour": "mauve"}
    with pytest.warns(nw.UnseenCategoryWarning):
        assert cart().fit(X, Y).explain(row).values["colour"] == "mauve"
    # A column that is never split on is no cause for a warning.
    assert cart(max_depth=1).fit(X, Y).explain(row).values["colour"] == "mauve"


def test_only_one_row_is_explained():
    with pytest.raises(ValueError, match="one row"):
        MODELS["tree"].fit(X, Y).explain(X[:2])


@pytest.mark.parametrize(
    ("start", "own", "shown"), [(1, 0, "1.333"), (1, 1.3331, "1.3333"), (1, None, "1.333"), (123456, 0, "123456")]
)
def test_a_centroid_prints_few_digits_but_enough_to_differ(start, own, shown):
    model = nw.CentroidClassifier().fit({"x": [start, start, start + 1, -9]}, ["a", "a", "a", "b"])
    why = model.explain([own])
    assert f"x {shown} (here" in str(why)
    assert {each.label: each.values["x"] for each in why.prototypes}["a"] == (3 * start + 1) / 3
