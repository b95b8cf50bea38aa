"""Small classroom examples whose answers can be worked out by hand."""

import numpy as np
import pandas as pd
import pytest

import nearwood as nw
from api_support import SCALES, every_algorithm

HEIGHTS = pd.DataFrame(
    [
        ("Kristina", 1.60, "Short"),
        ("Jim", 2.02, "Tall"),
        ("Maggie", 1.90, "Medium"),
        ("Martha", 1.88, "Medium"),
        ("Stephanie", 1.71, "Short"),
        ("Bob", 1.85, "Medium"),
        ("Kathy", 1.60, "Short"),
        ("Dave", 1.72, "Short"),
        ("Worth", 2.12, "Tall"),
        ("Steven", 2.10, "Tall"),
        ("Debbie", 1.78, "Medium"),
        ("Todd", 1.95, "Medium"),
        ("Kim", 1.89, "Medium"),
        ("Amy", 1.81, "Medium"),
        ("Wynette", 1.75, "Medium"),
    ],
    columns=["name", "height", "size"],
)


@every_algorithm
@pytest.mark.parametrize("scale", ["auto", None])
def test_five_nearest_heights(algorithm, scale):
    model = nw.KNNClassifier(5, tune=False, scale=scale, algorithm=algorithm).fit(HEIGHTS[["height"]], HEIGHTS["size"])
    query = {"height": [1.60]}
    _, rows = model.kneighbors(query)
    assert HEIGHTS["name"][rows[0]].tolist() == ["Kristina", "Kathy", "Stephanie", "Dave", "Wynette"]
    assert model.classes_.tolist() == ["Medium", "Short", "Tall"]
    assert model.predict_proba(query).tolist() == [[0.2, 0.8, 0.0]]
    assert model.predict(query).tolist() == ["Short"]


@pytest.fixture
def people():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {"metres": rng.uniform(1.5, 2, 300), "pounds": rng.uniform(90, 300, 300), "dollars": rng.uniform(1e4, 1e6, 300)}
    )
    y = X["metres"] > 1.75
    return X[:200], y[:200], X[200:], y[200:]


def test_income_alone_picks_the_unscaled_neighbours(people):
    X, y, Q, _ = people
    _, rows = nw.KNNClassifier(1, tune=False, scale=None).fit(X, y).kneighbors(Q)
    _, by_income = nw.NeighborIndex(X[["dollars"]]).query(Q[["dollars"]], 1)
    assert np.mean(rows == by_income) >= 0.98


def test_default_scaling_lets_height_count(people):
    X, y, Q, truth = people
    assert nw.KNNClassifier().fit(X, y).score(Q, truth) > 0.85
    assert nw.KNNClassifier(5, tune=False, scale=None).fit(X, y).score(Q, truth) < 0.65


@pytest.mark.parametrize("scale", ["auto", *SCALES])
def test_units_do_not_decide_the_class(people, scale):
    X, y, Q, _ = people
    units = [1000, 0.45359237, 1e-6]
    expected = nw.KNNClassifier(scale=scale).fit(X, y).predict(Q)
    assert nw.KNNClassifier(scale=scale).fit(X * units, y).predict(Q * units).tolist() == expected.tolist()
