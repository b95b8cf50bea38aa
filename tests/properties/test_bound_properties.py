"""The metrics whose engines bound something other than their own sum: products, Bray-Curtis and Jensen-Shannon."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nearwood as nw
from nearwood import _core
from nearwood.reference import search
from nearwood.reference.distances import MODERATE, MODERATE_ONLY
from property_checks import ALGORITHMS, assert_answers, effort
from property_tables import KINDS, normal, numeric_case, pick, seeds


def assert_search_matches_matrix(rng, X, Q, options, algorithm, counter=None):
    """The matrix comes from the exact kernel alone, which other tests hold against the reference."""
    matrix = nw.pairwise_distances(X, Q, **options)
    candidates = [[(distance, row) for row, distance in enumerate(own)] for own in matrix.T.tolist()]
    k = pick(rng, (1, 2, 5, 16))
    nearest = search.unzip([search.nearest(own, k)[:k] for own in candidates])
    least = -np.inf if options["metric"] == "inner_product" else 0
    radii = [pick(rng, (own[-1], np.nextafter(own[-1], least))) for own in nearest[0]]
    within = search.unzip([search.within(*own) for own in zip(candidates, radii, strict=True)])

    def ours():
        index, before = nw.NeighborIndex(X, algorithm=algorithm, **options), counter and counter()
        found = index.query(Q, k)
        assert counter is None or counter() > before, "the engine was not reached"
        return found, index.query_radius(Q, radii)

    assert_answers(ours, (nearest, within))


def screened():
    return _core.screened_queries() + _core.byte_screened_queries()


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("metric", ["inner_product", "braycurtis", "jensenshannon"])
@effort(0.15)
@given(seed=seeds, algorithm=st.sampled_from(ALGORITHMS))
def test_every_kind_of_table(metric, kind, seed, algorithm):
    rng = np.random.default_rng([seed, KINDS.index(kind)])
    case = numeric_case(rng, metric, kind, pick(rng, (300, 640)), pick(rng, (4, 9, 25, 40)), pick(rng, (1, 5, 13)))
    peak = max(np.abs(case.X).max(), np.abs(case.Q).max())
    if metric in MODERATE_ONLY and peak > MODERATE:
        # Huge tables come down to the very limit of what these metrics take.
        case.X, case.Q = case.X / peak * MODERATE, case.Q / peak * MODERATE
    if metric == "braycurtis" and rng.random() < 0.7:
        # Stored rows with signs get no screen, but a query may have them.
        case.X, case.Q = np.abs(case.X), pick(rng, (np.abs(case.Q), case.Q))
    assert_search_matches_matrix(rng, case.X, case.Q, case.options, algorithm)


@pytest.mark.parametrize("metric", ["braycurtis", "jensenshannon"])
@effort(0.5)
@given(seed=seeds, algorithm=st.sampled_from(["brute", "box_tree"]))
def test_shares_reach_the_screens_and_the_box_tree(metric, seed, algorithm):
    rng = np.random.default_rng(seed)
    width = pick(rng, (5, 12, 33))
    counts = np.exp(np.tanh(normal(rng, 712, 2) @ normal(rng, 2, width)))
    # Jensen-Shannon meets its lower bound where just one row has a zero, and its upper one between close shares.
    counts[:, 2:] *= counts[:, 2:] > pick(rng, (0, 0.8))
    X, Q = np.split(counts / counts.sum(axis=1, keepdims=True), [700])
    counter = screened if algorithm == "brute" else _core.box_tree_queries
    assert_search_matches_matrix(rng, X, Q, {"metric": metric}, algorithm, counter)


@given(seed=seeds, has_signs=st.booleans())
def test_counts_of_any_total_reach_the_byte_screen(seed, has_signs):
    rng = np.random.default_rng(seed)
    width = pick(rng, (8, 12, 33))
    means = np.exp(np.tanh(normal(rng, 712, 2) @ normal(rng, 2, width))) * rng.lognormal(0, 0.7, (712, 1))
    # Whole numbers lose nothing in bytes, so only the bounds on the pools have any slack.
    counts = rng.poisson(8 * means).clip(0, 200) * pick(rng, (1.0, 0.1, 1e-30, 1e90))
    if has_signs:
        counts[:, 0] = rng.choice([-1, 1], 712) * counts[:, :2].min(axis=1)
    X, Q = np.split(counts, [700])
    options = {"metric": "braycurtis", "metric_params": pick(rng, (None, {"w": np.linspace(0.5, 2, width)}))}
    assert_search_matches_matrix(rng, X, Q, options, "brute", _core.byte_screened_queries)


@given(seed=seeds)
def test_products_that_only_float64_can_order(seed):
    rng = np.random.default_rng(seed)
    width, scale = pick(rng, (4, 9, 32, 70)), pick(rng, (1e-30, 1, 1e30))
    direction, X = normal(rng, 1, width)[0], normal(rng, 300, width) * rng.lognormal(0, 1, (300, 1))
    # Thirty rows lie on one plane across the queries, and the others behind it.
    heights = np.where(rng.permutation(300) < 30, 3, rng.uniform(-6, 1, 300))
    X += np.outer(heights - X @ direction / (direction @ direction), direction) + pick(rng, (0, 1000))
    Q = (direction + normal(rng, pick(rng, (3, 8)) if width > 4 else 8, width) * pick(rng, (1e-12, 1e-7))) / scale
    assert_search_matches_matrix(rng, X, Q, {"metric": "inner_product"}, "brute", screened)


@given(seed=seeds, rounds_rows=st.booleans())
def test_products_whose_rounding_errors_all_lean_one_way(seed, rounds_rows):
    rng = np.random.default_rng(seed)
    width = pick(rng, (24, 40))
    signs = rng.choice([-1.0, 1.0], width)
    if rounds_rows:
        # Each row's first cell makes its step 1, and its others fall nearly half a step along or against the query.
        X = rng.integers(-1, 2, (40, width)) + 0.499 * signs * rng.choice([-1, 1], (40, 1))
        X[:, 0], query = 127, np.append(0, signs[1:])
    else:
        # The query's first cell makes its other cells round to 0, though they alone decide.
        X = signs * rng.uniform(-100, 100, (40, 1)) + rng.integers(-1, 2, (40, width))
        X[:, 0], query = 127 + rng.uniform(-1, 1, 40), np.append(127, 0.499 * signs[1:])
    # Most rows are next to the origin, which puts the screen's centre there, and are far behind the others.
    X = np.vstack([X, normal(rng, 600, width) * 1e-9 - 1e-3 * query])[rng.permutation(640)]
    assert_search_matches_matrix(rng, X, query[None], {"metric": "inner_product"}, "brute")
