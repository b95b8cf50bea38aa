"""The number of threads and the order of the rows change nothing, on tables large enough to start threads."""

from functools import partial

import numpy as np
import pytest
from hypothesis import given

import nearwood as nw
from nearwood import reference
from property_checks import assert_same, effort
from property_tables import METRICS, duplicates, normal, numeric_case, pick, random_values, seeds
from property_trees import CRITERIA, PRUNINGS, Training, outline

CELLS_PER_TASK = 2**17
"""The core keeps smaller work on one thread."""

THREADS = (2, 3, 5)


def wide_table(rng, n, d, classes):
    """Rows, labels and category columns. A tree sorts every other column and bins the rest, and half have gaps."""
    signals = rng.normal(size=(n, d))
    X = signals.copy()
    X[:, 1::4] = (4 * signals[:, 1::4]).round()
    X[:, 2::4] = (150 * signals[:, 2::4]).round()
    X[:, 3::4] = signals[:, 3::4].round()
    X[(rng.random((n, d)) < 0.03) & (rng.random(d) < 0.5)] = np.nan
    score = signals[:, rng.choice(d, 8, replace=False)].sum(axis=1) + rng.normal(size=n)
    y = score.argsort().argsort() * classes // n
    # Few columns have many categories, since chance alone makes them win.
    return X, y, [2, *range(3, d, 4)]


def fit_twice(make, rng, X, y, weights):
    """On one thread, and on several with the rows shuffled."""
    order = rng.permutation(len(y))
    alone = make(n_jobs=1).fit(X, y, weights)
    return alone, make(n_jobs=pick(rng, THREADS)).fit(X[order], y[order], None if weights is None else weights[order])


@pytest.mark.parametrize("criterion", CRITERIA)
@effort(0.125)
@given(seed=seeds)
def test_shared_nodes_and_parallel_subtrees_give_the_same_tree(criterion, seed):
    rng = np.random.default_rng(seed)
    n, d = 9000, 48
    X, y, categorical = wide_table(rng, n, d, pick(rng, (2, 3)))
    options = {"criterion": criterion, "categorical_features": categorical, "max_depth": 7}
    options |= {"pruning": pick(rng, (None, *PRUNINGS)), "max_leaf_nodes": pick(rng, (None, None, None, 40))}
    weights = pick(rng, (None, None, rng.lognormal(size=n)))
    alone, shared = fit_twice(lambda n_jobs: nw.TreeClassifier(n_jobs=n_jobs, **options), rng, X, y, weights)

    assert shared.to_dict() == alone.to_dict()
    assert shared.best_params_ == alone.best_params_
    np.testing.assert_array_equal(shared.predict_proba(X), alone.predict_proba(X))
    if options["pruning"] is None and options["max_leaf_nodes"] is None:
        cells = np.array([node["rows"] * d for node in alone.to_dict()["nodes"] if "left" in node])
        assert np.sum(cells > CELLS_PER_TASK) >= 2, "no node below the root was shared"


@pytest.mark.parametrize(
    "options", [{}, {"pruning": None}, {"pruning": "cost_complexity", "max_leaf_nodes": 40}], ids=str
)
@effort(0.03)
@given(seed=seeds)
def test_threads_grow_and_prune_a_regression_tree_alike(options, seed):
    rng = np.random.default_rng(seed)
    n, d = 9000, 48
    X, ranks, categorical = wide_table(rng, n, d, n)
    assert X.size > 3 * CELLS_PER_TASK
    y, weights = np.array(random_values(rng, 4 * ranks / n - 2)), pick(rng, (None, rng.lognormal(size=n)))
    make = partial(nw.TreeRegressor, categorical_features=categorical, max_depth=7, **options)
    alone, shared = fit_twice(make, rng, X, y, weights)
    assert (shared.to_dict(), shared.best_params_) == (alone.to_dict(), alone.best_params_)
    np.testing.assert_array_equal(shared.predict(X), alone.predict(X))


def test_threads_encode_and_average_values_alike():
    rng = np.random.default_rng(0)
    X, ranks, categorical = wide_table(rng, 3000, 96, 3000)
    X[-500:], weights = X[:500], rng.lognormal(size=len(X))
    options = {"categorical_distance": "vdm", "feature_weights": "mutual_info", "categorical_features": categorical[1:]}
    alone, shared = fit_twice(partial(nw.KNNRegressor, tune=False, **options), rng, X, ranks / 7, weights)
    np.testing.assert_array_equal(shared.predict(X), alone.predict(X))


def test_the_first_of_equal_columns_wins_when_threads_share_a_node():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(3400, 1))
    case = Training(np.tile(x, 40), (x[:, 0] + rng.normal(size=3400) > 0).tolist())
    assert case.X.size > CELLS_PER_TASK
    expected = reference.grow(x.tolist(), case.y, max_depth=3)
    assert outline(case.fit(max_depth=3, n_jobs=2).to_dict()) == outline(expected)


@pytest.mark.parametrize(
    "make",
    [
        nw.CentroidClassifier,
        nw.MedoidClassifier,
        nw.RoteClassifier,
        nw.LeastSquaresClassifier,
        lambda **options: nw.KNNClassifier(tune=False, categorical_distance="vdm", scale="rank", **options),
    ],
    ids=["centroid", "medoid", "rote", "least_squares", "knn"],
)
def test_threads_fit_and_score_every_other_model_alike(make):
    rng = np.random.default_rng(0)
    X, y, categorical = wide_table(rng, 3000, 96, 3)
    assert X.size > 2 * CELLS_PER_TASK
    X[-500:], weights = X[:500], rng.lognormal(size=len(y))
    alone, shared = fit_twice(
        lambda n_jobs: make(n_jobs=n_jobs, categorical_features=categorical[1:]), rng, X, y, weights
    )
    np.testing.assert_array_equal(shared.predict_proba(X), alone.predict_proba(X))


@pytest.mark.parametrize("make", [nw.KNNClassifier, nw.KNNRegressor])
def test_threads_sort_and_sample_a_long_table_alike(make):
    """The sort by content is shared from 65,536 rows on."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(70_000, 2)).round(2)
    scores = X[:, 0] + rng.normal(size=len(X))
    y = scores if make is nw.KNNRegressor else scores > 0
    options = {"metric": "euclidean", "scale": "standard", "feature_weights": "mutual_info"}
    alone, shared = fit_twice(partial(make, **options), rng, X, y, None)
    assert "neighbors" in alone.tuning_results_["stage"]
    assert (shared.tuning_results_, shared.best_params_) == (alone.tuning_results_, alone.best_params_)
    assert_same(shared.feature_weights_, alone.feature_weights_)


@pytest.mark.parametrize("metric", METRICS)
def test_threads_build_and_search_an_index_alike(metric):
    rng = np.random.default_rng(METRICS.index(metric))
    case = numeric_case(rng, metric, pick(rng, (normal, normal, duplicates)), 9000, 16, queries=100)

    def answers(n_jobs, algorithm):
        index = nw.NeighborIndex(case.X, algorithm=algorithm, n_jobs=n_jobs, **case.options)
        return *index.query(case.Q, 5), nw.pairwise_distances(case.X, case.Q[:20], n_jobs=n_jobs, **case.options)

    expected = answers(1, "brute")
    for algorithm in ("brute", "kd_tree", "box_tree"):
        for actual, part in zip(answers(pick(rng, THREADS), algorithm), expected, strict=True):
            np.testing.assert_array_equal(actual, part)
