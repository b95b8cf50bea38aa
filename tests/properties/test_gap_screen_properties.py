"""Searches that the gap screen takes: sums of squares and of magnitudes, with gaps in the rows or in the queries."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nearwood as nw
from nearwood import _core, reference
from property_checks import REFUSED, assert_answers, attempt, cells, effort, plain, reference_index
from property_tables import KINDS, normal, pick, seeds, tenths

SCREENED = ("euclidean", "sqeuclidean", "manhattan", "gower")
ONE_OF_EACH = ("euclidean", "manhattan")

# Either side of a panel: 32 rows, 8 columns, and 4 queries. Too few distinct rows get no screen.
ROWS, COLUMNS, QUERIES = (287, 288, 289, 320), (3, 7, 8, 9, 16, 17, 25), (1, 2, 3, 4, 5, 9)


def gap_screened(call):
    """`call`, made to fail unless the gap screen answers some of its queries."""

    def checked():
        before = _core.gap_screened_queries()
        answer = call()
        assert _core.gap_screened_queries() > before, "the gap screen was not reached"
        return answer

    return checked


def punched(rng, table, rate):
    """The table with gaps, at one rate or one a column. Every row keeps a value."""
    gaps = rng.random(table.shape) < rate
    gaps[np.arange(len(table)), rng.integers(table.shape[1], size=len(table))] = False
    return np.where(gaps, math.nan, table)


def some_tables(rng, kind=normal, columns=COLUMNS):
    n = pick(rng, ROWS)
    return np.split(kind(rng, n + pick(rng, QUERIES), pick(rng, columns)), [n])


def some_weights(rng, columns):
    return pick(rng, (None, rng.uniform(0.3, 3, columns).tolist()))


def assert_neighbors_match(X, Q, k, *, must_screen=True, scale=None, **options):
    X, Q = cells(X), cells(Q)
    y = [row % 2 for row in range(len(X))]
    options = {"n_neighbors": k, "missing": "ignore", "scale": scale, **options}
    expected = attempt(lambda: reference.KNNClassifier(**plain(options)).fit(X, y).kneighbors(Q))

    def ours():
        return nw.KNNClassifier(tune=False, algorithm="brute", **options).fit(X, y).kneighbors(Q)

    assert not (must_screen and expected is REFUSED)
    assert_answers(gap_screened(ours) if must_screen else ours, expected)


def assert_radius_matches(rng, X, Q, weights=None):
    """Under Gower, with radii that end on a neighbour, and one ulp short of it."""
    options = {"metric": "gower", "metric_params": {"w": weights} if weights else {}}
    lists = reference_index(X, options).candidates(cells(Q))
    radii = [reference.search.nearest(candidates, pick(rng, (1, 2, 5)))[-1][0] for candidates in lists]
    radii = [pick(rng, (radius, radius, float(np.nextafter(radius, 0)))) for radius in radii]
    expected = reference.search.unzip([reference.search.within(c, r) for c, r in zip(lists, radii, strict=True)])
    index = nw.NeighborIndex(X, algorithm="brute", **options)
    assert_answers(gap_screened(lambda: index.query_radius(Q, radii)), expected)


@pytest.mark.parametrize("side", ["rows", "queries", "both"])
@pytest.mark.parametrize("metric", SCREENED)
@effort(0.2)
@given(seed=seeds, rate=st.sampled_from([0.02, 0.1, 0.3]))
def test_benign_rows_reach_the_screen(metric, side, seed, rate):
    rng = np.random.default_rng(seed)
    X, Q = some_tables(rng, pick(rng, (normal, tenths)), COLUMNS[1:])
    if side != "queries":
        X = punched(rng, X, rate)
    if side != "rows":
        Q[:, -1] = math.nan
        Q[:, :-1] = punched(rng, Q[:, :-1], rate)
    scale, weights = pick(rng, (None, "standard", "rank")), some_weights(rng, X.shape[1])
    assert_neighbors_match(X, Q, pick(rng, (1, 2, 5, 16)), metric=metric, scale=scale, feature_weights=weights)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "gower"])
@effort(0.04)
@given(seed=seeds)
def test_every_kind_matches_the_reference(metric, kind, seed):
    rng = np.random.default_rng([seed, SCREENED.index(metric), KINDS.index(kind)])
    X, Q = (punched(rng, table, pick(rng, (0.05, 0.5))) for table in some_tables(rng, kind))
    weights = pick(rng, (None, rng.choice([1e-6, 0.1, 1, 3, 1e6], X.shape[1]).tolist()))
    assert_neighbors_match(X, Q, pick(rng, (1, 5)), must_screen=False, metric=metric, feature_weights=weights)


@pytest.mark.parametrize("metric", ONE_OF_EACH)
@effort(0.08)
@given(seed=seeds)
def test_several_row_blocks_and_pilots(metric, seed):
    rng = np.random.default_rng(seed)
    n, queries = pick(rng, ((2049, 2), (1025, 25)))
    X, Q = np.split(punched(rng, normal(rng, n + queries, 5), 0.1), [n])
    assert_neighbors_match(X, Q, 3, metric=metric)


def line_tables(rng):
    """Rows and queries on a diagonal, whose columns all round alike, with many rows within a step of each query.

    Each rounding error then points straight towards or away from the query, and the triangle inequality is tight.
    """
    n, queries = pick(rng, ROWS), pick(rng, (5, 9))
    places = rng.uniform(-1, 1, n + queries)
    places[: 20 * queries] = np.repeat(places[n:], 20) + rng.uniform(-1, 1, 20 * queries) / 100
    table = np.outer(places, np.ones(pick(rng, COLUMNS))) * pick(rng, (1, 0.1, 2.0**-70, 1e20))
    # The same few patterns of gaps keep the columns' ranges, and so their steps, alike.
    patterns = punched(rng, np.ones((3, table.shape[1])), 0.3)
    patterns[0], patterns[1, :2] = 1, (1, math.nan)
    X = table[:n] * patterns[np.where(np.abs(places[:n]) > 0.9, 0, rng.integers(3, size=n))]
    return rng.permutation(X), table[n:] * patterns[rng.integers(3, size=queries)]


@pytest.mark.parametrize("metric", SCREENED)
@effort(0.4)
@given(seed=seeds)
def test_rounding_errors_in_line_with_the_query(metric, seed):
    rng = np.random.default_rng(seed)
    assert_neighbors_match(*line_tables(rng), pick(rng, (1, 2, 3)), metric=metric)


@effort(0.4)
@given(seed=seeds)
def test_radius_with_rounding_errors_in_line(seed):
    rng = np.random.default_rng(seed)
    assert_radius_matches(rng, *line_tables(rng))


@effort(0.4)
@given(seed=seeds)
def test_radius_on_rows_that_bytes_hold_exactly(seed):
    # With no residual to hide behind, only the outward rounding of the weights and of the test keeps the ties.
    rng = np.random.default_rng(seed)
    X, Q = some_tables(rng, lambda rng, n, d: rng.integers(2, size=(n, d)) * 1.0, (24, 25, 40))
    weights = pick(rng, (None, rng.choice([1, 0.4, 0.2, 0.01], X.shape[1]).tolist()))
    assert_radius_matches(rng, punched(rng, X, 0.1), punched(rng, Q, 0.1), weights)


@pytest.mark.parametrize("metric", ONE_OF_EACH)
@effort(0.25)
@given(seed=seeds)
def test_queries_that_have_only_light_columns(metric, seed):
    # A weight byte this small is rounded by much. The light columns are wide, so their codes are still fine.
    rng = np.random.default_rng(seed)
    X, Q = some_tables(rng, columns=(7, 9))
    light = pick(rng, (0.9, 1.9, 4.45)) / 255
    for table in (X, Q):
        table[:, 1:] /= light if metric == "manhattan" else math.sqrt(light)
    Q[:, 0] = math.nan
    assert_neighbors_match(X, Q, 5, metric=metric, feature_weights=[1] + [light] * (X.shape[1] - 1))


@pytest.mark.parametrize("metric", SCREENED)
@effort(0.25)
@given(seed=seeds)
def test_mostly_empty_columns(metric, seed):
    rng = np.random.default_rng(seed)
    X, Q = some_tables(rng)
    rates = pick(rng, (0.9, rng.choice([0, 0.5, 0.97], X.shape[1])))
    assert_neighbors_match(punched(rng, X, rates), punched(rng, Q, 0.5), pick(rng, (1, 5)), metric=metric)


@pytest.mark.parametrize("metric", SCREENED)
@effort(0.2)
@given(seed=seeds)
def test_rows_that_share_no_column(metric, seed):
    # Few rows have the first query's columns, so the others tie at infinity, and may be among its neighbours.
    rng = np.random.default_rng(seed)
    X, Q = np.split(normal(rng, 292, 6), [289])
    X[rng.permutation(len(X))[pick(rng, (2, 4, 5, 40)) :], :2] = math.nan
    X[rng.integers(len(X))] = Q[0, 2:] = Q[1] = math.nan
    assert_neighbors_match(X, Q, 5, metric=metric)


@effort(0.1)
@given(seed=seeds)
def test_rows_that_share_no_column_do_not_flood_the_screen(seed):
    rng = np.random.default_rng(seed)
    X = normal(rng, 1000, 6)
    X[:300, 3:] = X[300:, :3] = math.nan
    assert_neighbors_match(X, X[:1] + 0.1, 2, metric="gower")


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "gower"])
@effort(0.3)
@given(seed=seeds)
def test_neighbours_among_clipped_outliers(metric, seed):
    rng = np.random.default_rng(seed)
    X, Q = some_tables(rng)
    d = X.shape[1]
    spike = rng.choice([-1, 1], d) * (rng.permutation(d) < pick(rng, (1, 3, d))) * pick(rng, (4, 10, 1e3, 1e9))
    X[-1] += spike
    # Queries before, at and beyond the outlier, and on the other side.
    Q += np.outer(rng.choice([0, 0.5, 1, 1, 3, -1], len(Q)), spike)
    assert_neighbors_match(punched(rng, X, 0.1), punched(rng, Q, 0.1), 2, must_screen=False, metric=metric)


@pytest.mark.parametrize("scale", [2e-323, 1e-310, 1e-161, 1e-44, 1e-22])
@pytest.mark.parametrize("metric", ONE_OF_EACH)
@effort(0.08)
@given(seed=seeds)
def test_subnormal_rows_and_scales(metric, scale, seed):
    rng = np.random.default_rng(seed)
    X, Q = (punched(rng, table, 0.2) for table in some_tables(rng))
    X[: pick(rng, (8, 100, None))] *= scale
    assert_neighbors_match(X, Q * scale, 3, must_screen=False, metric=metric)


def mixed_tables(rng, numbers, sizes):
    """Numbers, and categories of these sizes, with gaps. Queries have one category more."""
    n, queries = 600, pick(rng, QUERIES)
    columns = punched(rng, normal(rng, n + queries, numbers), 0.15).T.tolist() if numbers else []
    for size in sizes:
        codes = np.append(rng.permutation(n) % size, rng.integers(size + 1, size=queries))
        columns.insert(rng.integers(len(columns) + 1), [f"kind {c}" if rng.random() > 0.15 else None for c in codes])
    table = [list(row) for row in zip(*columns, strict=True)]
    return table[:n], table[n:]


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "gower"])
@effort(0.3)
@given(seed=seeds)
def test_categories_with_gaps(metric, seed):
    rng = np.random.default_rng(seed)
    X, Q = mixed_tables(rng, pick(rng, (2, 8, 9)), rng.choice([2, 3, 9, 270], pick(rng, (1, 3, 8, 9))))
    weights, scale = some_weights(rng, len(X[0])), pick(rng, (None, "range"))
    assert_neighbors_match(X, Q, pick(rng, (1, 5)), metric=metric, scale=scale, feature_weights=weights)


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "gower"])
@effort(0.5)
@given(seed=seeds)
def test_ties_among_categories_alone(metric, seed):
    # Bytes hold these weights exactly, so only the costs are rounded. Many rows tie with the k-th.
    rng = np.random.default_rng(seed)
    X, Q = mixed_tables(rng, 0, rng.choice([3, 4], pick(rng, (8, 9, 12))))
    weights = [255] + [pick(rng, (3, 3, 51, 255))] * (len(X[0]) - 1)
    assert_neighbors_match(X, Q, pick(rng, (1, 2, 5)), metric=metric, feature_weights=weights)


@effort(0.4)
@given(seed=seeds)
def test_radius_among_categories_alone(seed):
    # Nothing at all is rounded before the test itself, in which float32 rounds some of these fractions down.
    rng = np.random.default_rng(seed)
    assert_radius_matches(rng, *mixed_tables(rng, 0, [5] * pick(rng, (24, 31))))
