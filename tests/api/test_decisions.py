"""`with_decision`: thresholds and costs on the estimators."""

import datetime as dt
import json
import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import cross_val_predict

import nearwood as nw

MODELS = {
    "tree": lambda: nw.TreeClassifier(pruning=None, max_depth=4, smoothing=5),
    "knn": lambda: nw.KNNClassifier(15, tune=False),
    "forest": lambda: nw.ForestClassifier(8, tune=False, calibrate=True, min_samples_leaf=5),
    "centroid": nw.CentroidClassifier,
    "medoid": nw.MedoidClassifier,
    "rote": lambda: nw.RoteClassifier(nw.KNNClassifier(15, tune=False)),
    "least squares": nw.LeastSquaresClassifier,
}
LABELS = ["bad", "good", "late"]


def loans(rows, classes=2, seed=0):
    random = np.random.default_rng(seed)
    X = pd.DataFrame({"debt": random.normal(size=rows), "job": random.choice(["clerk", "nurse", "judge"], rows)})
    y = np.where(X["debt"] + random.normal(size=rows) > 1.5, "bad", random.choice(LABELS[1:classes], rows))
    return X, y


@pytest.fixture(params=MODELS)
def model(request):
    return MODELS[request.param]()


@pytest.mark.parametrize("classes", [2, 3])
def test_a_threshold_changes_the_labels_and_nothing_else(model, classes):
    model.fit(*loans(400, classes))
    X, _ = loans(300, classes, seed=1)
    before, probabilities = model.predict(X), model.predict_proba(X)
    threshold = float(np.sort(probabilities[:, 0])[150])

    strict = model.with_decision(threshold=threshold, positive="bad")

    others = model.classes_[1 + probabilities[:, 1:].argmax(axis=1)]
    assert strict.predict(X).tolist() == np.where(probabilities[:, 0] >= threshold, "bad", others).tolist()
    assert strict.predict(X).tolist() != before.tolist()
    assert np.array_equal(strict.predict_proba(X), probabilities)
    assert model.decision is None
    assert model.predict(X).tolist() == strict.with_decision().predict(X).tolist() == before.tolist()


def test_costs_give_the_least_expected_cost(model):
    model.fit(*loans(400, 3))
    X, _ = loans(300, 3, seed=1)
    table = np.array([[-0.3, 5.1, 1], [1, 0, 1], [0.43, 1, 0]])
    pairs = {("bad", "good"): 5.1, ("late", "bad"): 0.43, ("bad", "bad"): -0.3}
    frame = pd.DataFrame(table, LABELS, LABELS).iloc[::-1, [1, 2, 0]]
    expected = model.predict_proba(X) @ table

    for costs in (pairs, table, table.tolist(), frame):
        chosen = np.searchsorted(LABELS, model.with_decision(costs=costs).predict(X))
        assert expected[np.arange(len(X)), chosen] == pytest.approx(expected.min(axis=1), abs=1e-12)
    assert model.with_decision(costs={}).predict(X).tolist() == model.predict(X).tolist()


def test_equal_costs_go_to_the_more_probable_class():
    tree = nw.TreeClassifier.from_dict({"features": [{}], "nodes": [{"class": "b", "counts": {"a": 1, "b": 3}}]})

    assert tree.with_decision(costs={("a", "b"): 3}).predict([[0]]).tolist() == ["b"]
    assert tree.with_decision(costs={("a", "b"): 3.001}).predict([[0]]).tolist() == ["a"]


@pytest.mark.parametrize("decision", [{"threshold": 0.1, "positive": "bad"}, {"costs": {("bad", "good"): 7}}])
def test_a_decision_outlives_saving_cloning_and_fitting_again(model, decision, tmp_path):
    (X, y), (later, _) = loans(400), loans(200, seed=1)
    strict = model.fit(X, y).with_decision(**decision)
    expected = strict.predict(later).tolist()
    strict.save(tmp_path / "strict.nearwood")

    for copy in (nw.load(tmp_path / "strict.nearwood"), pickle.loads(pickle.dumps(strict)), clone(strict).fit(X, y)):
        assert copy.predict(later).tolist() == expected
        assert copy.get_params()["decision"] == decision
    assert strict.fit(X, y).predict(later).tolist() == expected


def test_a_labelled_table_of_costs_is_saved_with_its_labels(tmp_path):
    costs = pd.DataFrame([[0, 1], [7, 0]], ["good", "bad"], ["good", "bad"])
    nw.TreeClassifier(decision={"costs": costs}).fit(*loans(50)).save(tmp_path / "strict.nearwood")

    assert nw.load(tmp_path / "strict.nearwood").decision["costs"]["bad", "good"] == 7


def test_cross_validation_follows_the_decision():
    X, y = loans(400)
    always = nw.TreeClassifier().fit(X, y).with_decision(threshold=0, positive="bad")

    assert set(cross_val_predict(always, X, y)) == {"bad"}


def test_the_copy_shares_no_parameters():
    model = MODELS["rote"]().fit(*loans(100))

    model.with_decision(threshold=0.1, positive="bad").set_params(fallback__n_neighbors=3)

    assert model.fallback.n_neighbors == 15


@pytest.mark.parametrize("decision", [{"threshold": 0.1, "positive": "bad"}, {"costs": {("bad", "good"): 7}}])
def test_a_trees_dict_carries_the_decision(decision):
    X, y = loans(400)
    strict = MODELS["tree"]().fit(X, y).with_decision(**decision)

    copy = nw.TreeClassifier.from_dict(json.loads(json.dumps(strict.to_dict())))

    assert copy.decision == decision
    assert copy.predict(X).tolist() == strict.predict(X).tolist()
    assert np.array_equal(copy.predict_proba(X), strict.predict_proba(X))


@pytest.mark.parametrize("labels", [(0, 1), (-1, 1), (False, True), (0.0, 1.0)])
def test_the_positive_class_of_zero_and_one_goes_without_saying(labels):
    model = nw.KNNClassifier(4, tune=False).fit([[0], [1], [2], [3]], [labels[0]] * 3 + [labels[1]])

    assert model.with_decision(threshold=0.25).predict([[0]]).tolist() == [labels[1]]


def test_a_time_names_its_class_in_any_type():
    days = np.array(["2024-01-01"] * 3 + ["2024-01-02"], dtype="datetime64[ns]")
    model = nw.KNNClassifier(4, tune=False).fit([[0], [1], [2], [3]], days)

    for positive in (dt.date(2024, 1, 2), pd.Timestamp("2024-01-02"), days[3]):
        assert model.with_decision(threshold=0.25, positive=positive).predict([[0]])[0] == days[3]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"threshold": 1.5, "positive": "bad"}, "from 0 to 1, not 1.5"),
        ({"threshold": -0.1, "positive": "bad"}, "from 0 to 1"),
        ({"threshold": float("nan"), "positive": "bad"}, "from 0 to 1"),
        ({"threshold": "0.1", "positive": "bad"}, "from 0 to 1"),
        ({"threshold": 0.1, "positive": "Bad"}, r"'Bad', which is not among the classes \['bad', 'good'\]"),
        ({"threshold": 0.1, "positive": ["bad"]}, "must name one of the classes"),
        ({"threshold": 0.1}, r"needs positive.*\['bad', 'good'\]"),
        ({"positive": "bad"}, "no threshold was given"),
        ({"threshold": 0.1, "positive": "bad", "costs": {}}, "not both"),
        ({"costs": {("bad", "fine"): 5}}, "costs names 'fine'"),
        ({"costs": {"bad": 5}}, r"a pair \(actual, assigned\)"),
        ({"costs": {("bad", "good"): float("inf")}}, "must be a number within"),
        ({"costs": {("bad", "good"): "5"}}, "must be a number within"),
        ({"costs": [[0, 1, 1], [1, 0, 1]]}, "2 by 2 array"),
        ({"costs": 5}, "2 by 2 array"),
    ],
)
def test_a_wrong_decision_is_refused(arguments, message):
    X, y = loans(50)

    with pytest.raises(ValueError, match=message):
        nw.TreeClassifier().fit(X, y).with_decision(**arguments)
    with pytest.raises(ValueError, match=message):
        nw.TreeClassifier(decision=arguments).fit(X, y)


def test_a_decision_needs_a_fitted_classifier_that_is_no_fallback():
    with pytest.raises(NotFittedError):
        nw.TreeClassifier().with_decision(threshold=0.1, positive="bad")
    with pytest.raises(ValueError, match="give it to the RoteClassifier"):
        nw.RoteClassifier(nw.TreeClassifier(decision={"threshold": 0.1, "positive": "bad"})).fit(*loans(50))
    with pytest.raises(ValueError, match="decision must be None or a dict"):
        nw.TreeClassifier(decision=0.1).fit(*loans(50))


def test_a_tree_of_thousands_of_leaves_and_classes_decides_row_by_row():
    X = np.arange(3000.0)[:, None]
    tree = nw.TreeClassifier(criterion="entropy", pruning=None, smoothing=1).fit(X, X[:, 0].astype(str))
    strict = tree.with_decision(threshold=0.01, positive="7.0")
    expected = np.where(
        tree.predict_proba(X[:40])[:, tree.classes_ == "7.0"][:, 0] >= 0.01, "7.0", tree.predict(X[:40])
    )

    assert 1 < (expected == "7.0").sum() < 40
    assert strict.predict(X[:40]).tolist() == expected.tolist()
    assert [strict.scorer().predict_one(row) for row in X[:40]] == expected.tolist()
