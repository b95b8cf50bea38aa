"""Smoothing the vote of `KNNClassifier`."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import nearwood as nw

LINE, LABELS = np.arange(10.0)[:, None], ["a"] * 6 + ["b"] * 3 + ["c"]
VOTES = ["uniform", "distance", "inverse_square"]


def plain(k, smoothing, **options):
    return nw.KNNClassifier(k, tune=False, smoothing=smoothing, **options)


def uneven_classes(rows, seed=0):
    """Twenty classes that overlap a little, of which the largest has twenty times the rows of the smallest."""
    rng, sizes = np.random.default_rng(seed), 1 / np.arange(1, 21)
    y = rng.choice(20, rows, p=sizes / sizes.sum())
    return np.random.default_rng(0).normal(0, 2, (20, 4))[y] + rng.normal(size=(rows, 4)), y


def test_imaginary_rows_vote_as_the_table_does():
    # Three neighbours of class a, and two rows that divide 6 : 3 : 1.
    assert_allclose(plain(3, 2).fit(LINE, LABELS).predict_proba([[0]]), [[4.2 / 5, 0.6 / 5, 0.2 / 5]])


def test_they_lift_no_class_above_the_winner():
    # One neighbour of class c, and ten rows that would give 6, 3 and 1 more.
    model = plain(1, 10).fit(LINE, LABELS)
    [probabilities] = model.predict_proba([[9]])
    assert_allclose(probabilities, 1 / 3)
    assert (probabilities.argmax(), model.predict([[9]]).tolist()) == (2, ["c"])


@pytest.mark.parametrize("model", [nw.KNNClassifier(3, tune=False), nw.KNNClassifier(3, smoothing=0)], ids=str)
def test_raw_shares(model):
    assert model.fit(LINE, LABELS).predict_proba([[0], [6]]).tolist() == [[1, 0, 0], [1 / 3, 2 / 3, 0]]
    assert model.best_params_["smoothing"] == 0


@pytest.mark.parametrize("weights", VOTES)
@pytest.mark.parametrize("rows", [12, 300])
def test_by_default_no_class_is_impossible_even_at_distance_0(weights, rows):
    y = np.arange(rows) % 3
    X = np.random.default_rng(0).normal(100 * y[:, None], size=(rows, 2))
    probabilities = nw.KNNClassifier(weights=weights).fit(X, y).predict_proba(X)
    assert probabilities.min() > 0
    assert_allclose(probabilities.sum(axis=1), 1)
    assert_array_equal(probabilities.argmax(axis=1), y)


@pytest.mark.parametrize("smoothing", [5e-324, 1, 1.7e308])
def test_only_a_class_without_weight_is_impossible(smoothing):
    model = plain(1, smoothing).fit(LINE, LABELS, [1e200] * 6 + [1e-300] * 3 + [0])
    probabilities = model.predict_proba(LINE)
    assert (probabilities[:, :2] > 0).all()
    assert (probabilities[:, 2] == 0).all()
    assert_allclose(probabilities.sum(axis=1), 1)
    assert nw.verify(model, LINE).ok


@pytest.mark.parametrize("weights", VOTES)
@pytest.mark.parametrize("k", [1, 2, 3, 4])
def test_smoothing_changes_no_label(k, weights):
    (X, y), (Q, _) = uneven_classes(500), uneven_classes(500, seed=1)
    raw = plain(k, 0, weights=weights).fit(X, y).predict(Q)
    for smoothing in (0.01, 1, 1000):
        model = plain(k, smoothing, weights=weights).fit(X, y)
        assert_array_equal(model.predict(Q), raw)
        assert_array_equal(model.classes_[model.predict_proba(Q).argmax(axis=1)], raw)


@pytest.mark.parametrize("factor", [1e-200, 1e-3, 7000, 1e200])
def test_the_scale_of_the_weights_does_not_matter(factor):
    X, y = uneven_classes(300)
    weights = np.random.default_rng(0).lognormal(size=300)
    model, scaled = (nw.KNNClassifier().fit(X, y, own) for own in (weights, weights * factor))
    assert scaled.best_params_ == model.best_params_
    assert_allclose(scaled.predict_proba(X + 0.5), model.predict_proba(X + 0.5), rtol=1e-9)


def test_tuning_smooths_noise_more_than_signal():
    rng = np.random.default_rng(0)
    X, noise = rng.normal(size=(1000, 1)), rng.random(1000) < 0.2
    assert nw.KNNClassifier(5).fit(X, noise).best_params_["smoothing"] >= 16
    assert nw.KNNClassifier(5).fit(X, X[:, 0] > 0).best_params_["smoothing"] <= 1 / 16


def test_an_explanation_says_what_smoothing_gave():
    why = plain(3, 2).fit(LINE, LABELS).explain([0])
    assert [neighbor.vote for neighbor in why.neighbors] == pytest.approx([0.2] * 3)
    assert why.smoothing == pytest.approx({"a": 0.24, "b": 0.12, "c": 0.04})
    assert "overall shares adds: a 24%, b 12%, c 4%" in str(why)

    capped = plain(1, 10).fit(LINE, LABELS).explain([9])
    assert capped.neighbors[0].vote == pytest.approx(1 / 6)
    assert capped.smoothing == pytest.approx({"a": 1 / 3, "b": 1 / 3, "c": 1 / 6})

    raw = plain(3, 0).fit(LINE, LABELS).explain([0])
    assert raw.smoothing == {}
    assert "Smoothing" not in str(raw)


def test_an_explanation_names_a_voter_for_the_label_beyond_its_table():
    model = plain(20, 0, scale=None).fit(np.arange(20.0)[:, None], ["good"] * 15 + ["bad"] * 5)
    assert "nearest voter" not in str(model.explain([0]))
    strict = model.with_decision(threshold=0.2, positive="bad")
    assert "The nearest voter for bad is row 15, at 15" in str(strict.explain([0]))


def test_smoothing_travels_with_the_model(tmp_path):
    X, y = uneven_classes(200)
    model = nw.KNNClassifier(smoothing=3).fit(X, y, np.arange(200) % 4)
    model.save(path := tmp_path / "model.nearwood")
    for twin in (nw.load(path), nw.Scorer.load(path), pickle.loads(pickle.dumps(model))):
        assert_array_equal(twin.predict_proba(X), model.predict_proba(X))
        assert nw.verify(twin, X[:20]).ok


@pytest.mark.parametrize("smoothing", [-1, np.nan, np.inf, "much", None, True])
def test_a_bad_strength_is_refused(smoothing):
    with pytest.raises(ValueError, match="smoothing must be"):
        nw.KNNClassifier(smoothing=smoothing).fit(LINE, LABELS)
