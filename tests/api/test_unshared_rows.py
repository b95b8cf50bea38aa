"""Under `missing="ignore"`, rows that share no column with the query have no say."""

import numpy as np
import pytest

import nearwood as nw
from api_support import every_algorithm

X = [[None, 1.0], [None, 2.0], [None, 3.0], [0.5, None], [-0.5, None]]
LABELS = ["far", "far", "far", "near", "near"]
VALUES = [100.0, 200.0, 600.0, 1.0, 2.0]
OPTIONS = {"missing": "ignore", "scale": None, "tune": False}
every_weighting = pytest.mark.parametrize("weights", ["uniform", "distance", "inverse_square"])


@every_algorithm
@every_weighting
@pytest.mark.parametrize("k", [3, 5])
def test_they_have_no_vote(k, weights, algorithm):
    options = {"weights": weights, "algorithm": algorithm, **OPTIONS}
    classifier, regressor = nw.KNNClassifier(k, **options).fit(X, LABELS), nw.KNNRegressor(k, **options).fit(X, VALUES)
    query = [0.0, None]
    assert classifier.predict_proba([query]).tolist() == [[0, 1]]
    assert regressor.predict([query]).tolist() == [1.5]
    for model in (classifier, regressor):
        why = model.explain(query)
        assert (why.voters, [(n.row, n.vote) for n in why.neighbors]) == (2, [(3, 0.5), (4, 0.5)])
        assert model.kneighbors([query])[0][0, 2] == np.inf
        assert nw.verify(model, [query]).ok


@every_weighting
def test_all_vote_where_none_is_nearer(weights):
    query = [[None, None]]
    assert nw.KNNClassifier(2, weights=weights, **OPTIONS).fit(X, LABELS).predict_proba(query).tolist() == [[0.6, 0.4]]
    assert nw.KNNRegressor(2, weights=weights, **OPTIONS).fit(X, VALUES).predict(query)[0] == pytest.approx(180.6)


def test_a_saved_model_keeps_the_rule(tmp_path):
    nw.KNNClassifier(5, **OPTIONS).fit(X, LABELS).save(tmp_path / "model.nearwood")
    assert nw.Scorer.load(tmp_path / "model.nearwood").predict_one([0.0, None]) == "near"


@pytest.mark.parametrize("estimator", [nw.KNNClassifier, nw.KNNRegressor])
def test_tuning_gives_them_no_vote(estimator):
    # Eight groups of five, each with a column and a target of its own.
    groups = np.arange(40) // 5
    table = np.where(groups[:, None] == np.arange(8), np.arange(40.0)[:, None], np.nan)
    results = estimator(missing="ignore").fit(table, groups).tuning_results_
    assert max(results["n_neighbors"]) == 17
    assert max(results["loss"]) < 1e-12


@pytest.mark.parametrize("estimator", [nw.CentroidClassifier, nw.MedoidClassifier])
def test_such_a_prototype_has_no_vote(estimator):
    model = estimator(missing="ignore").fit(X, LABELS)
    assert model.predict_proba([[0.0, None], [None, None]]).round(12).tolist() == [[0, 1], [0.5, 0.5]]


def test_they_do_not_choose_the_medoid():
    rows = [[1.0, None], [2.0, None], [9.0, None], [None, 4.0], [None, None], [5.0, 5.0]]
    labels = [0, 0, 0, 0, 0, 1]
    model = nw.MedoidClassifier(missing="ignore").fit(rows, labels)
    assert model.medoid_indices_.tolist() == [1, 5]
    assert nw.verify(model, rows, train=(rows, labels)).ok
