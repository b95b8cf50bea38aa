"""Forests under weights, and on tables and targets at the edges."""

import math

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import nearwood as nw
from forest_support import both_forests, outputs, slopes

pytestmark = [
    pytest.mark.filterwarnings("error"),
    pytest.mark.parametrize("tune", [True, False], ids=["tuned", "plain"]),
]


@both_forests
def test_a_weight_of_zero_removes_the_row(kind, tune):
    X, y = slopes(kind, 150)
    is_kept = np.arange(150) % 3 > 0
    weighted, fewer = kind(10, tune=tune).fit(X, y, is_kept * 1.0), kind(10, tune=tune).fit(X[is_kept], y[is_kept])
    assert_array_equal(outputs(weighted, X), outputs(fewer, X))
    assert weighted.oob_score_ == fewer.oob_score_


@both_forests
def test_heavy_rows_outweigh_those_that_contradict_them(kind, tune):
    X, y = slopes(kind, 600, noise=0.1)
    is_true = np.arange(600) % 2 == 0
    mixed = np.where(is_true, y, ~y if kind is nw.ForestClassifier else -y)
    forest = kind(40, tune=tune, min_samples_leaf=5).fit(X, mixed, np.where(is_true, 1, 0.02))
    assert forest.score(*slopes(kind, 500, seed=1, noise=0.1)) > 0.75
    assert forest.oob_score_ > 0.7


@both_forests
@pytest.mark.parametrize("unit", [2.0**-200, 2.0**200])
def test_the_unit_of_the_weights_does_not_matter(kind, tune, unit):
    X, y = slopes(kind, 150)
    weights = np.random.default_rng(0).uniform(0.5, 2, 150)
    scaled, plain = (kind(10, tune=tune).fit(X, y, weights * own) for own in (unit, 1))
    assert_allclose(outputs(scaled, X), outputs(plain, X))


@pytest.mark.parametrize("class_weight", ["balanced", {True: 9}], ids=str)
def test_class_weights_find_more_of_a_rare_class(tune, class_weight):
    (X, risk), (Q, own_risk) = (slopes(nw.ForestRegressor, 1500, seed, noise=1) for seed in (0, 1))
    plain, weighted = (
        nw.ForestClassifier(40, tune=tune, min_samples_leaf=10, class_weight=own).fit(X, risk > 2)
        for own in (None, class_weight)
    )
    assert weighted.predict(Q)[own_risk > 2].mean() > plain.predict(Q)[own_risk > 2].mean() + 0.2
    assert weighted.oob_score_ == pytest.approx(weighted.score(Q, own_risk > 2), abs=0.04)


def test_weights_that_count_cases_stand_for_those_cases(tune):
    X, y = pd.DataFrame({"sex": ["man", "man", "woman", "woman"]}), ["died", "lived", "died", "lived"]
    forest = nw.ForestClassifier(tune=tune).fit(X, y, [1364, 367, 126, 344])
    assert_allclose(forest.predict_proba(X[::2])[:, 1], [367 / 1731, 344 / 470], atol=0.02)
    assert forest.oob_score_ == pytest.approx((1364 + 344) / 2201, abs=0.005)


def test_one_class(tune):
    X, _ = slopes(nw.ForestClassifier, 40)
    forest = nw.ForestClassifier(tune=tune).fit(X, ["only"] * 40)
    assert (forest.predict(X[:1]).tolist(), forest.predict_proba(X[:1]).tolist()) == (["only"], [[1]])
    assert (forest.oob_score_, forest.feature_importances_.tolist()) == (1, [0] * 5)
    assert forest.explain(X[0]).contributions == []


def test_a_class_without_weight_is_never_predicted(tune):
    X, y = np.arange(60.0)[:, None], np.repeat(["a", "b", "c"], 20)
    probabilities = nw.ForestClassifier(tune=tune, class_weight={"b": 0}).fit(X, y).predict_proba(X)
    assert not probabilities[:, 1].any()
    assert probabilities[[0, -1]].argmax(axis=1).tolist() == [0, 2]


@both_forests
def test_one_row(kind, tune, tmp_path):
    kind(tune=tune, keep_rows=True).fit([[1.5, "a"]], [7]).save(path := tmp_path / "forest.nearwood")
    forest = nw.load(path)
    assert forest.predict([[0, "a"]]).tolist() == [7]
    assert math.isnan(forest.oob_score_)
    assert [case.row for case in forest.explain([0, "a"]).similar] == [0]


@pytest.mark.parametrize("value", [0, 0.1, -1e300, 5e-324])
@pytest.mark.parametrize("boost", ["auto", True])
def test_a_constant_target_is_predicted_exactly(tune, boost, value):
    X, _ = slopes(nw.ForestRegressor, 60)
    forest = nw.ForestRegressor(tune=tune, boost=boost).fit(X, [value] * 60)
    assert forest.predict(X).tolist() == [value] * 60
    assert not forest.feature_importances_.any()


@both_forests
@pytest.mark.parametrize("cell", [2.5, None, "same"])
def test_without_a_usable_column_every_row_gets_the_mean(kind, tune, cell):
    X = {"x": [cell] * 200}
    forest = kind(tune=tune).fit(X, [0, 0, 0, 1] * 50)
    assert_allclose(outputs(forest, X).reshape(200, -1)[:, -1], 0.25, atol=0.02)
    assert forest.feature_importances_.tolist() == [0]


@pytest.mark.parametrize(("boost", "power"), [(False, -1000), (False, 1021), (True, -1000), (True, 1015)])
def test_the_unit_of_the_target_does_not_matter(tune, boost, power):
    X, y = slopes(nw.ForestRegressor, 150)
    y = np.clip(y, -1.5, 1.5)
    plain, scaled = (nw.ForestRegressor(10, tune=tune, boost=boost).fit(X, y * unit) for unit in (1, 2.0**power))
    assert_allclose(scaled.predict(X) / 2.0**power, plain.predict(X), atol=1e-9)
    assert scaled.oob_score_ == pytest.approx(plain.oob_score_)
    assert_allclose(scaled.feature_importances_, plain.feature_importances_)
    assert scaled.explain(X[0]).contributions[0].effect / 2.0**power == pytest.approx(
        plain.explain(X[0]).contributions[0].effect
    )


@pytest.mark.parametrize(
    ("low", "high"), [(1.7e9, 1.7e9 + 0.001), (1e300, 3e300), (-1.7e308, 1.7e308), (1e-300, 2e-300)]
)
def test_a_step_of_any_size_at_any_offset(tune, low, high):
    X, _ = slopes(nw.ForestRegressor, 200)
    X[:, 0] = X[:, 0] > 0
    forest = nw.ForestRegressor(10, tune=tune, max_features=None).fit(X, np.where(X[:, 0], high, low))
    # The sum of the trees rounds once for each.
    assert_allclose(forest.predict([[0] * 5, [1] * 5]), [low, high], rtol=10 * np.finfo(float).eps)
    assert forest.oob_score_ == pytest.approx(1, abs=1e-4)


@both_forests
def test_gaps_that_tell_the_target_are_used(kind, tune):
    X, _ = slopes(kind, 200)
    is_gap = np.arange(200) % 2
    X[is_gap == 1, 2] = np.nan
    assert kind(20, tune=tune).fit(X[:150], is_gap[:150]).score(X[150:], is_gap[150:]) > 0.9


@pytest.mark.parametrize("rows", [6, 10, 29, 30, 40])
def test_a_handful_of_rows_teaches_a_plain_rule(tune, rows):
    x = np.linspace(-1, 1, rows)[:, None]
    assert nw.ForestClassifier(tune=tune).fit(x, x[:, 0] > 0).predict([[-0.7], [0.7]]).tolist() == [False, True]
    assert_allclose(nw.ForestRegressor(tune=tune).fit(x, x[:, 0]).predict([[-0.6], [0.6]]), [-0.6, 0.6], atol=0.2)


def test_targets_near_the_greatest_float_are_not_boosted(tune):
    X = np.random.default_rng(0).uniform(-1, 1, (300, 3))
    y = X.mean(axis=1) * 1.7e308
    assert nw.ForestRegressor(40, tune=tune).fit(X, y).score(X, y) > 0.9
    with pytest.raises(ValueError, match="boost needs targets within"):
        nw.ForestRegressor(40, tune=tune, boost=True).fit(X, y)


@both_forests
def test_groups_of_one_row_each_change_nothing(kind, tune):
    X, y = (np.concatenate([np.asarray(own)] * 2) for own in slopes(kind, 150))
    grouped = kind(10, tune=tune).fit(X, y, groups=range(300))
    assert_array_equal(outputs(grouped, X), outputs(kind(10, tune=tune).fit(X, y), X))
