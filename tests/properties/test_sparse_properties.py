"""Sparse rows give the bits of their dense form, and so those of the reference."""

import math

import numpy as np
import pytest
from hypothesis import given
from scipy import sparse

import nearwood as nw
from nearwood import reference
from property_checks import assert_answers, assert_same, attempt, cells, effort, plain, reference_index
from property_tables import KINDS, ORDINARY, metric_options, pick, seeds

METRICS = ("euclidean", "sqeuclidean", "manhattan", "cosine", "inner_product", "jaccard")


def thinned(rng, n, d, kinds=KINDS):
    """Columns of very different density, as words have, with some rows repeated and some empty."""
    density = pick(rng, (0.03, 0.3, 0.9)) ** rng.uniform(0, 2, d)
    X = np.where(rng.random((n, d)) < density, pick(rng, kinds)(rng, n, d), 0.0)
    X[rng.integers(n)] = X[rng.integers(n)]
    X[rng.random(n) < 0.05] = 0
    return X


def untidy(rng, X):
    """A sparse form of `X` with its cells in any order, zeros stored, and some cells in two halves."""
    rows, columns = np.nonzero((X != 0) | (rng.random(X.shape) < 0.05))
    values = X[rows, columns]
    halved = (rng.random(len(values)) < 0.2) & (values / 2 * 2 == values)
    values = np.where(halved, values / 2, values)
    order = rng.permutation(np.append(np.arange(len(values)), np.flatnonzero(halved)))
    if rng.random() < 0.5:
        return sparse.coo_array((values[order], (rows[order], columns[order])), X.shape).asformat(
            pick(rng, ("coo", "csc", "lil", "bsr"))
        )
    order = order[np.argsort(rows[order], kind="stable")]
    starts = np.searchsorted(rows[order], np.arange(len(X) + 1))
    return pick(rng, (sparse.csr_array, sparse.csr_matrix))((values[order], columns[order], starts), X.shape)


def stored_and_asked(rng, rows, widths, kinds=KINDS):
    n = pick(rng, rows)
    return np.split(thinned(rng, n + 6, pick(rng, widths), kinds), [n])


@pytest.mark.parametrize("metric", METRICS)
@effort(2)
@given(seed=seeds)
def test_distances_match_the_reference(metric, seed):
    rng = np.random.default_rng(seed)
    A, B = stored_and_asked(rng, (1, 2, 9, 20), (1, 3, 12, 70))
    options = metric_options(rng, metric, A.shape[1])
    between = attempt(lambda: reference.pairwise_distances(cells(A), cells(B), **plain(options)))
    within = attempt(lambda: reference.pairwise_distances(cells(A), **plain(options)))
    assert_answers(lambda: nw.pairwise_distances(untidy(rng, A), untidy(rng, B), **options), between)
    assert_answers(lambda: nw.pairwise_distances(untidy(rng, A), B, **options), between)
    assert_answers(lambda: nw.pairwise_distances(A, untidy(rng, B), **options), between)
    assert_answers(lambda: nw.pairwise_distances(untidy(rng, A), **options), within)


@pytest.mark.parametrize("metric", METRICS)
@effort(2)
@given(seed=seeds)
def test_search_matches_the_reference(metric, seed):
    rng = np.random.default_rng(seed)
    X, Q = stored_and_asked(rng, (2, 9, 63, 65, 140), (1, 3, 12, 30))
    options, k = metric_options(rng, metric, X.shape[1]), min(len(X), pick(rng, (1, 3, 20, 60)))
    found = attempt(lambda: reference_index(X, options).query(cells(Q), k))
    assert_answers(lambda: nw.NeighborIndex(untidy(rng, X), **options).query(untidy(rng, Q), k), found)
    if isinstance(found, tuple):
        radii = [math.nextafter(own[-1], pick(rng, (min(0, 2 * own[-1]), own[-1], math.inf))) for own in found[0]]
        within = attempt(lambda: reference_index(X, options).query_radius(cells(Q), radii))
        assert_answers(lambda: nw.NeighborIndex(untidy(rng, X), **options).query_radius(Q, radii), within)


@pytest.mark.parametrize("metric", METRICS)
@effort(0.5)
@given(seed=seeds)
def test_large_searches_give_the_dense_bits(metric, seed):
    rng = np.random.default_rng(seed)
    X, Q = stored_and_asked(rng, (700, 5000), (10, 60, 200), ORDINARY)
    options, k = metric_options(rng, metric, X.shape[1]), pick(rng, (1, 10, 100))
    dense, index = (attempt(lambda rows=rows: nw.NeighborIndex(rows, **options)) for rows in (X, untidy(rng, X)))
    if isinstance(dense, nw.NeighborIndex):
        assert_answers(lambda: index.query(sparse.csr_array(Q), k), attempt(lambda: dense.query(Q, k)))
        assert_answers(lambda: dense.query(sparse.csr_array(Q), k), attempt(lambda: index.query(Q, k)))
        if len(X) < 1000:
            assert_same(index.query(None, 3), dense.query(None, 3))
    else:
        assert index is dense


@pytest.mark.parametrize("metric", METRICS)
@effort(2)
@given(seed=seeds)
def test_estimators_give_the_dense_bits(metric, seed):
    rng = np.random.default_rng(seed)
    X, Q = stored_and_asked(rng, (5, 40, 200), (2, 12, 40), ORDINARY)
    if rng.random() < 0.3:
        for table in (X, Q):
            table[rng.random(table.shape) < 0.03] = np.nan
        X[:, 0] = np.nan if rng.random() < 0.2 else X[:, 0]
    # Only where a shift changes no distance does centring not matter.
    scales = (None, "standard", "range", "robust", "rank") if metric in METRICS[:3] else (None,)
    options = metric_options(rng, metric, X.shape[1]) | {
        "n_neighbors": pick(rng, (1, 3)),
        "scale": pick(rng, scales),
        "weights": pick(rng, ("uniform", "soft" if metric == "inner_product" else "distance")),
        "tune": False,
    }
    y, weights = rng.integers(3, size=len(X)), np.append([1, 1, 1], rng.choice([0, 1, 2.5], len(X) - 3))

    def answers(form):
        classifier = nw.KNNClassifier(**options).fit(form(X), y, weights)
        regressor = nw.KNNRegressor(**options).fit(form(X), y, weights)
        return (*classifier.kneighbors(form(Q)), classifier.predict_proba(form(Q)), [regressor.predict(form(Q))])

    assert_answers(lambda: answers(lambda rows: untidy(rng, rows)), attempt(lambda: answers(np.asarray)))


@effort(0.3)
@given(seed=seeds)
def test_the_order_of_the_rows_changes_no_tuned_model(seed):
    rng = np.random.default_rng(seed)
    X, Q = stored_and_asked(rng, (60, 300), (12, 40), ORDINARY)
    y, order = (X[:, :3] != 0).argmax(axis=1), rng.permutation(len(X))
    first = nw.KNNClassifier().fit(untidy(rng, X), y)
    second = nw.KNNClassifier(n_jobs=1).fit(untidy(rng, X[order]), y[order])
    assert first.tuning_results_ == second.tuning_results_
    assert_answers(lambda: second.predict_proba(Q), attempt(lambda: first.predict_proba(sparse.csr_array(Q))))


@pytest.mark.parametrize("metric", METRICS)
@effort(1.5)
@given(seed=seeds)
def test_estimators_match_the_sparse_reference(metric, seed):
    rng = np.random.default_rng(seed)
    X, Q = stored_and_asked(rng, (3, 40, 90), (2, 12, 30), ORDINARY)
    for table in (X, Q):
        table[rng.random(table.shape) < pick(rng, (0, 0.03))] = np.nan
    options = metric_options(rng, metric, X.shape[1]) | {
        "scale": pick(rng, (None, "standard", "range", "robust", "rank"))
    }
    y = rng.integers(3, size=len(X))

    def found(model, form):
        return model.fit(form(X), y.tolist()).kneighbors(form(Q))

    expected = attempt(
        lambda: found(reference.KNNRegressor(3, schema=reference.SparseSchema(X.shape[1]), **plain(options)), cells)
    )
    assert_answers(lambda: found(nw.KNNRegressor(3, tune=False, **options), lambda rows: untidy(rng, rows)), expected)
    if metric in METRICS[:3] or options["scale"] is None:
        assert attempt(lambda: found(reference.KNNRegressor(3, **plain(options)), cells)) == expected
