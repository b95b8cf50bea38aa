"""What `algorithm="auto"` builds, and when. The planner reads no clock, so its choices can be tested."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import nearwood as nw
from nearwood import _core

ROWS, QUERIES, K = 60_000, 10_000, 5


def manifold(columns, rows=ROWS + QUERIES):
    rng = np.random.default_rng(0)
    return np.tanh(rng.normal(size=(rows, 3)) @ rng.normal(size=(3, columns)) / 2)


X, Q = np.split(manifold(40), [ROWS])


def assert_same_answers(ours, expected):
    for part, expected_part in zip(ours, expected, strict=True):
        assert_array_equal(part, expected_part)


@pytest.mark.parametrize(
    ("metric", "tree"),
    [(metric, "box_tree") for metric in ("euclidean", "cosine", "manhattan", "gower")] + [("chebyshev", "kd_tree")],
)
def test_one_large_call_gets_a_tree_where_the_rows_have_few_dimensions(metric, tree):
    index = nw.NeighborIndex(X, metric=metric)
    assert index.algorithm_ == "brute"
    distances, rows = index.query(Q, K)
    assert index.algorithm_ == tree
    expected = nw.NeighborIndex(X, metric=metric, algorithm="brute").query(Q[:200], K)
    assert_same_answers((distances[:200], rows[:200]), expected)


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "chebyshev"])
def test_rows_that_fill_their_space_get_no_tree(metric):
    noise = np.random.default_rng(0).normal(size=(20_000, 96)).astype(np.float32)
    index = nw.NeighborIndex(noise, metric=metric)
    index.query(noise[:4000], K)
    assert index.algorithm_ == "brute"


def test_one_query_builds_nothing():
    index, before = nw.NeighborIndex(X), _core.screened_queries()
    index.query(Q[:1], K)
    assert (index.algorithm_, _core.screened_queries()) == ("brute", before)


def test_single_queries_pay_for_bytes_and_then_for_a_tree():
    index, screened, pruned = nw.NeighborIndex(X), _core.byte_screened_queries(), _core.box_tree_queries()
    answers = [index.query(Q[at : at + 1], K) for at in range(1000)]
    screened, pruned = _core.byte_screened_queries() - screened, _core.box_tree_queries() - pruned
    assert 10 < screened < pruned
    assert_same_answers(
        map(np.vstack, zip(*answers, strict=True)), nw.NeighborIndex(X, algorithm="brute").query(Q[:1000], K)
    )


def test_brute_force_gets_no_tree():
    index = nw.NeighborIndex(X, algorithm="brute")
    index.query(Q, K)
    assert index.algorithm_ == "brute"


def test_a_batch_that_the_tree_cannot_prune_for_is_scanned():
    index = nw.NeighborIndex(X)
    index.query(Q, K)
    far, before = 1000 * np.random.default_rng(0).normal(size=(400, X.shape[1])), _core.box_tree_queries()
    assert_same_answers(index.query(far, K), nw.NeighborIndex(X, algorithm="brute").query(far, K))
    assert index.algorithm_ == "box_tree"
    assert _core.box_tree_queries() - before < len(far) / 2


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
def test_single_far_queries_leave_the_tree_and_pay_for_bytes(metric):
    index = nw.NeighborIndex(X, metric=metric)
    index.query(Q, K)
    far, pruned, screened = 20 * Q[:60], _core.box_tree_queries(), _core.byte_screened_queries()
    answers = [index.query(row[None], K) for row in far]
    assert _core.box_tree_queries() - pruned < 10
    assert _core.byte_screened_queries() > screened or metric == "manhattan", "far queries flood only the SAD screen"
    expected = nw.NeighborIndex(X, metric=metric, algorithm="brute").query(far, K)
    assert_same_answers(map(np.vstack, zip(*answers, strict=True)), expected)


def test_radius_queries_get_a_tree():
    index = nw.NeighborIndex(X)
    index.query_radius(Q, 0.05)
    assert index.algorithm_ == "box_tree"


@pytest.mark.parametrize("columns", [3, 40])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_model_is_the_same_once_it_has_a_tree(columns, dtype):
    cells = manifold(columns).astype(dtype)
    # Copies, so that rows and points have different numbers.
    train, test = np.vstack([cells[:100], cells[:ROWS]]), cells[ROWS:]
    model = nw.KNNClassifier(K, tune=False).fit(train, train[:, 0] > train[:, 1])

    def observe():
        return pickle.dumps(model), str(model.explain(test[0])), model.predict_proba(test[:3]).tolist()

    before, screened = observe(), _core.screened_queries()
    probabilities = model.predict_proba(test)
    assert _core.screened_queries() == screened
    assert observe() == before
    assert_array_equal(
        probabilities[:200],
        nw.KNNClassifier(K, tune=False, algorithm="brute")
        .fit(train, train[:, 0] > train[:, 1])
        .predict_proba(test[:200]),
    )


def test_a_scorer_pays_for_a_tree_too():
    scorer = nw.KNNRegressor(K, tune=False).fit(X, X[:, 0]).scorer()
    before = _core.box_tree_queries()
    for row in Q[:2000]:
        scorer.predict_one(row)
    assert _core.box_tree_queries() - before > 1000


@pytest.mark.parametrize("columns", [3, 40])
def test_threads_that_search_while_a_tree_is_built_get_the_same_answers(columns):
    stored, queries = np.split(manifold(columns), [ROWS])
    index = nw.NeighborIndex(stored, n_jobs=1)
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(lambda part: index.query(part, K), np.array_split(queries, 400)))
    assert index.algorithm_ != "brute"
    expected = nw.NeighborIndex(stored, algorithm="brute").query(queries, K)
    assert_same_answers(map(np.vstack, zip(*answers, strict=True)), expected)


@pytest.mark.parametrize("metric", ["chebyshev", "jaccard"])
def test_brute_force_stands_in_where_heads_give_no_bound(metric):
    assert nw.NeighborIndex(X[:500], metric=metric, algorithm="box_tree").algorithm_ == "brute"


def test_a_named_box_tree_is_built_again_after_loading():
    assert pickle.loads(pickle.dumps(nw.NeighborIndex(X[:500], algorithm="box_tree"))).algorithm_ == "box_tree"


@pytest.mark.parametrize(("numbers", "keys"), [(4, 1), (2, 1), (0, 2)])
def test_rows_whose_categories_are_nearly_their_own_are_found_in_the_box_tree(numbers, keys):
    rng, size = np.random.default_rng(0), ROWS // (4 if numbers else 20)
    table = np.column_stack([rng.normal(size=(ROWS, numbers)), rng.integers(size, size=(ROWS, keys))])
    options = {"n_neighbors": K, "categorical_features": list(range(numbers, numbers + keys))}
    model, before = nw.NearestNeighbors(**options).fit(table), _core.box_tree_queries()
    distances, rows = model.kneighbors(table[:QUERIES])
    assert _core.box_tree_queries() - before > 0.99 * QUERIES
    expected = nw.NearestNeighbors(algorithm="brute", **options).fit(table).kneighbors(table[:200])
    assert_same_answers((distances[:200], rows[:200]), expected)
