"""Columns that follow from one another but for rounding are collinear, and those that only nearly do are not."""

from functools import partial

import dask.array as da
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import nearwood as nw
from api_support import refused
from nearwood import reference
from nearwood.dask import ShardedIndex

ROWS = 200
rng = np.random.default_rng(0)
SHARES = rng.dirichlet([3] * 4, ROWS)
LABELS = (SHARES[:, 0] - SHARES[:, 1] + rng.normal(size=ROWS) / 8 > 0).astype(int)
WEIGHTS = rng.uniform(0.1, 2, ROWS)
NOISE = rng.normal(size=ROWS)
MANY = rng.dirichlet([3] * 40, ROWS)
YEARS = rng.integers(1990, 2021, ROWS).astype(float)


def single(values):
    return values.astype(np.float32).astype(float)


def divided_in_float32(shares):
    amounts = (7 * shares).astype(np.float32)
    return (amounts / amounts.cumsum(axis=1)[:, -1:]).astype(float)


# The shares, the cells that stand for them, and the cells' offset.
ROUNDED = {
    "float32": (SHARES, single(SHARES), 0),
    "divided in float32": (MANY, divided_in_float32(MANY), 0),
    "one column in float32": (SHARES, np.c_[single(SHARES[:, 0]), SHARES[:, 1:]], 0),
    "float32 with an offset": (SHARES, single(SHARES + 100), 100),
    "float64 with an offset": (SHARES, SHARES + 1e11, 1e11),
}
every_rounding = pytest.mark.parametrize(("shares", "cells", "offset"), ROUNDED.values(), ids=ROUNDED)
# The second column is the first but for a little of the labels.
SLIGHT = {
    "whole numbers in float32": (np.round(1e6 * NOISE) + 8e6, 1),
    "whole numbers near 2**53": (np.round(1e3 * NOISE) + 2.0**52, 1),
    "quarters": (np.round(400 * NOISE) / 4 + 1e5, 1e-3),
    "float64": (NOISE, 1e-5),
    "milliseconds": (1.7e9 + 100 * NOISE, 1e-3),
    "float32": (single(NOISE + 10), 2.0**-14),
}


def fit(X, y=LABELS, weights=None, **options):
    return nw.LeastSquaresClassifier(**options).fit(X, y, weights)


@every_rounding
@pytest.mark.parametrize("weights", [None, WEIGHTS], ids=["plain", "weighted"])
@pytest.mark.parametrize("alpha", [0, 1e-12, 1])
def test_least_squares_gives_the_model_of_exact_shares(shares, cells, offset, weights, alpha):
    model, exact = (fit(X, LABELS, weights, alpha=alpha) for X in (cells, shares))
    queries = 0.999 * shares
    assert_allclose(model.decision_function(queries + offset), exact.decision_function(queries), atol=2e-4)
    assert nw.verify(model, cells, train=(cells, LABELS) if weights is None else (cells, LABELS, weights)).ok


@every_rounding
def test_division_gives_the_surface_of_exact_shares(shares, cells, offset):
    height = NOISE + LABELS
    model, exact = (fit(np.c_[X, height], method="division") for X in (cells, shares))
    assert_allclose(model.coef_, exact.coef_, atol=2e-3)
    assert nw.verify(model, np.c_[cells, height], train=(np.c_[cells, height], LABELS)).ok


def test_the_container_does_not_matter():
    X = SHARES.astype(np.float32)
    for table in (X.astype(float), X.tolist()):
        assert_array_equal(fit(table).coef_, fit(X).coef_)


def test_shares_beside_categories_and_rows_of_gaps():
    def model(shares):
        holed = np.where(np.arange(ROWS)[:, None] % 9, shares, np.nan)
        return fit(np.c_[holed, np.arange(ROWS) % 3], categorical_features=[4], missing="ignore")

    assert_allclose(model(single(SHARES)).coef_, model(SHARES).coef_, atol=1e-5)


@pytest.mark.parametrize("by_class", [False, True])
def test_a_row_without_weight_does_not_decide_the_precision(by_class):
    X, y = np.r_[single(SHARES), [[0.1, 0.1, 0.1, np.inf]]], np.append(LABELS, 2)
    model = fit(X, y, class_weight={2: 0}) if by_class else fit(X, y, y < 2)
    assert_allclose(model.coef_[1], fit(SHARES).coef_[0], atol=1e-5)


def test_the_rounding_of_a_centre_is_no_direction():
    parts = np.round(20 * SHARES[:, :2])
    X = np.c_[parts, parts.sum(axis=1)]
    far = X + np.array([1.7e9, 2.3e9, 4e9])
    assert_allclose(fit(far).coef_, fit(X).coef_)
    assert_allclose(fit(far).decision_function(far), fit(X).decision_function(X), atol=1e-12)


def test_times_a_millisecond_apart_are_centred_exactly():
    X, y = 1.7e9 + np.arange(6)[:, None] / 1000, [0, 0, 1, 0, 1, 1]
    assert_allclose(fit(X, y).decision_function(X), fit(X - 1.7e9, y).decision_function(X - 1.7e9), atol=1e-12)
    assert nw.verify(fit(X, y), X, train=(X, y)).ok


@pytest.mark.parametrize("start", [0, 0.1])
def test_powers_of_the_year_keep_their_curve(start):
    years, labels = YEARS + start, (YEARS - 1995) * (YEARS - 2005) * (YEARS - 2015) > 0
    X, curve = years[:, None] ** [1, 2, 3], np.polynomial.Polynomial.fit(years, labels, 3)
    assert_allclose(fit(X, labels).decision_function(X), curve(years) - 0.5, atol=1e-6)


@pytest.mark.parametrize(("base", "gap"), SLIGHT.values(), ids=SLIGHT)
def test_slight_differences_still_decide(base, gap):
    X = np.c_[base, base + gap * LABELS, single(SHARES)]
    for model in (nw.LeastSquaresClassifier(), reference.LeastSquaresClassifier()):
        assert_allclose(np.array(model.fit(X.tolist(), LABELS).predict_proba(X.tolist()))[:, 1], LABELS, atol=1e-3)


def test_a_column_that_seldom_varies_still_decides():
    rare = np.arange(ROWS) == 0
    X = single(100.1 + 2.5e-4 * rare[:, None])
    assert_array_equal(fit(X, rare).predict(X), rare)


@every_rounding
@pytest.mark.parametrize("scale", [None, "standard", "range"])
def test_mahalanobis_refuses_rounded_shares_as_it_does_exact_ones(shares, cells, offset, scale):
    options = {"metric": "mahalanobis", "scale": scale}
    for X in (shares, cells):
        for model in (nw.KNNClassifier(tune=False, **options), nw.CentroidClassifier(**options)):
            with refused("singular", f"column {X.shape[1] - 1} "):
                model.fit(np.c_[X, NOISE], LABELS)
        with pytest.raises(ValueError, match="singular"):
            reference.KNNClassifier(**options).fit(X.tolist(), LABELS)


@every_rounding
@pytest.mark.parametrize("build", [nw.NeighborIndex, nw.pairwise_distances])
def test_plain_mahalanobis_refuses_them_too(shares, cells, offset, build):
    with refused("singular"):
        build(cells, metric="mahalanobis")


MAHALANOBIS = partial(nw.KNNClassifier, 1, tune=False, metric="mahalanobis")


@pytest.mark.parametrize("name", ["whole numbers near 2**53", "float64", "milliseconds", "float32"])
def test_mahalanobis_keeps_slight_differences(name):
    base, gap = SLIGHT[name]
    X = np.c_[base, base + gap * LABELS]
    model = MAHALANOBIS().fit(X[::2], LABELS[::2])
    assert_array_equal(model.predict(X[1::2]), LABELS[1::2])
    assert nw.verify(model, X[1::2]).ok


def test_mahalanobis_takes_shares_that_one_row_sets_free():
    X = single(SHARES + 100)
    X[1, 0] += 0.5
    assert_array_equal(MAHALANOBIS().fit(X, LABELS).predict(X), LABELS)


def test_mahalanobis_takes_the_ranks_of_shares():
    X = single(SHARES + 100)
    assert nw.verify(MAHALANOBIS(scale="rank").fit(X, LABELS), X[:20]).ok


def sharded(X):
    return ShardedIndex(da.from_array(X, chunks=((1, 120, ROWS - 121), -1)), metric="mahalanobis")


@every_rounding
def test_a_sharded_index_refuses_rounded_shares_in_the_same_words(shares, cells, offset):
    X = np.c_[cells, NOISE]
    with pytest.raises(nw.InputError, match="singular") as whole:
        nw.NeighborIndex(X, metric="mahalanobis")
    with pytest.raises(nw.InputError) as in_blocks:
        sharded(X)
    assert (str(in_blocks.value), in_blocks.value.column) == (str(whole.value), cells.shape[1] - 1)


@pytest.mark.parametrize("name", ["whole numbers near 2**53", "float64", "milliseconds", "float32"])
def test_a_sharded_index_keeps_slight_differences(name):
    base, gap = SLIGHT[name]
    X = np.c_[base, base + gap * LABELS]
    assert_array_equal(sharded(X).query(X, 3), nw.NeighborIndex(X, metric="mahalanobis").query(X, 3))


def test_a_sharded_index_takes_a_columns_precision_from_all_blocks():
    X = single(SHARES + 100)
    X[0] += 1e-9  # So no column is float32, and what the shares leave of their sum is variation.
    assert_array_equal(sharded(X).query(X, 3), nw.NeighborIndex(X, metric="mahalanobis").query(X, 3))
