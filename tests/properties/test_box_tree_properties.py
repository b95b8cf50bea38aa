"""Searches that the box tree takes, with inputs on each of its bounds."""

import numpy as np
import pytest
from hypothesis import assume, example, given
from hypothesis import strategies as st

import nearwood as nw
from nearwood import _core, reference
from property_checks import REFUSED, assert_answers, attempt, column_order_distances, effort, plain, reference_index
from property_tables import KINDS, ORDINARY, normal, numeric_case, outliers, pick, seeds

PRUNED = ("euclidean", "sqeuclidean", "cosine", "mahalanobis", "manhattan", "gower", "correlation", "seuclidean")
ONE_OF_EACH = ("euclidean", "manhattan")

# Either side of a panel and of a leaf, and several leaves.
ROWS = (15, 17, 255, 256, 257, 300, 700)
# Each length of a short head, with and without a rest; and each length of a long head, which needs NumPy's sums.
COLUMNS = (1, 2, 7, 8, 9, 16, 17, 23, 25, 33, 47)
WIDE = (192, 193, 385)
# The largest vectors are about this many steps of the lattice from its centre.
STEPS = 12_800
# To bound its memory, the tree may leave a query with more ties than this to the exact scan.
MOST_TIES = 1024


def pruned(call, queries):
    """`call`, made to fail unless the box tree answers so many queries."""

    def checked():
        before = _core.box_tree_queries()
        answer = call()
        assert _core.box_tree_queries() - before >= queries, "the box tree was not reached"
        return answer

    return checked


def box_tree(X, **options):
    return nw.NeighborIndex(X, algorithm="box_tree", **options)


def assert_matches_numpy(rng, X, Q, metric, k=None):
    """The nearest, and those within a radius that ends on a neighbour or one ulp short of it."""
    distances = column_order_distances(X, Q, metric)
    order = np.argsort(distances, axis=1, kind="stable")
    distances = np.take_along_axis(distances, order, axis=1)
    k = k or pick(rng, (1, 2, 5, 17, 60))
    radii = [pick(rng, (radius, radius, np.nextafter(radius, 0))) for radius in distances[:, k - 1]]
    inside = distances <= np.array(radii)[:, None]
    within = tuple([row[keep] for row, keep in zip(part, inside, strict=True)] for part in (distances, order))

    def ours():
        index = box_tree(X, metric=metric)
        return index.query(Q, k), index.query_radius(Q, radii)

    crowded = ((distances == distances[:, [k - 1]]).sum(axis=1) > MOST_TIES).sum()
    assert_answers(pruned(ours, 2 * len(Q) - crowded), ((distances[:, :k], order[:, :k]), within))


def signs(rng, shape):
    return rng.choice([-1.0, 1.0], shape)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("metric", PRUNED)
@effort(0.08)
@given(seed=seeds)
def test_every_kind_matches_the_reference(metric, kind, seed):
    rng = np.random.default_rng([seed, PRUNED.index(metric), KINDS.index(kind)])
    # The reference takes columns² steps for a pair under Mahalanobis.
    n, d = pick(rng, ROWS), pick(rng, COLUMNS[:5] if metric == "mahalanobis" else COLUMNS)
    case, k = numeric_case(rng, metric, kind, n, d, 5), pick(rng, (1, 3, 15))
    expected = attempt(lambda: reference_index(case.X, case.options).query(case.Q.tolist(), k))
    assert_answers(lambda: box_tree(case.X, **case.options).query(case.Q, k), expected)


@pytest.mark.parametrize("metric", PRUNED)
@effort(0.25)
@given(seed=seeds, dtype=st.sampled_from([np.float64, np.float32]))
def test_every_metric_reaches_the_tree(metric, seed, dtype):
    rng = np.random.default_rng(seed)
    n, d = pick(rng, ROWS[2:]), pick(rng, (5, 9) if metric == "mahalanobis" else COLUMNS[2:])
    cells = np.tanh(normal(rng, n + 6, 3) @ normal(rng, 3, d)) + 0.01 * normal(rng, n + 6, d)
    X, Q, options = cells[:n].astype(dtype), cells[n:], {"metric": metric}
    index, k = reference_index(X, options), pick(rng, (1, 5, 50))
    distances, _ = expected = index.query(Q.tolist(), k)
    assert_answers(pruned(lambda: box_tree(X, **options).query(Q, k), len(Q)), expected)
    radii = [row[-1] for row in distances]
    expected = index.query_radius(Q.tolist(), radii)
    assert_answers(pruned(lambda: box_tree(X, **options).query_radius(Q, radii), len(Q)), expected)


@pytest.mark.parametrize("metric", ONE_OF_EACH)
@effort(0.25)
@given(seed=seeds, kind=st.sampled_from(ORDINARY))
def test_every_stored_row_as_a_query(metric, seed, kind):
    rng = np.random.default_rng(seed)
    X, k = kind(rng, pick(rng, (300, 700)), pick(rng, COLUMNS)), pick(rng, (1, 5, 20))
    distances = column_order_distances(X, X, metric)
    np.fill_diagonal(distances, np.inf)
    rows = np.argsort(distances, axis=1, kind="stable")[:, :k]
    expected = np.take_along_axis(distances, rows, axis=1), rows
    assert_answers(pruned(lambda: box_tree(X, metric=metric).query(None, k), len(X)), expected)


@pytest.mark.parametrize("metric", ONE_OF_EACH)
@effort(1)
@given(seed=seeds)
def test_rounding_to_the_lattice_in_line_with_the_query(metric, seed):
    # On a diagonal every column rounds alike, so each error points straight toward or away from the query.
    rng = np.random.default_rng(seed)
    n, d, queries = pick(rng, ROWS[2:]), pick(rng, COLUMNS + WIDE), 20
    places = rng.uniform(-1, 1, n + queries)
    step = (np.sqrt(d) if metric == "euclidean" else 1) / STEPS
    places[: 8 * queries] = np.repeat(places[n:], 8) + rng.uniform(-3, 3, 8 * queries) * step
    cells = np.outer(places, signs(rng, d)) * pick(rng, (1, 0.1, 2.0**-70, 1e20))
    assert_matches_numpy(rng, rng.permutation(cells[:n]), cells[n:], metric, k=pick(rng, (1, 2, 3, 5)))


@pytest.mark.parametrize("metric", ONE_OF_EACH)
@pytest.mark.parametrize("columns", [COLUMNS[2:], WIDE], ids=["short heads", "long heads"])
@effort(0.75)
@given(seed=seeds)
def test_heads_that_lose_nothing_but_their_rounding(metric, columns, seed):
    # Whole numbers lie on the lattice, and a few directions fit in any head. Neighbours tie, a few steps away.
    rng = np.random.default_rng(seed)
    d, rank = pick(rng, columns), pick(rng, (1, 2, 3))
    directions = signs(rng, (rank, d)) * (np.arange(d) % rank == np.arange(rank)[:, None])
    reach = int(STEPS / 2 / (np.sqrt(d) if metric == "euclidean" else 1))
    centres = rng.integers(-reach, reach, (30, rank))
    places = np.repeat(centres, 40, axis=0) + rng.integers(-12 // rank, 12 // rank + 1, (30 * 40, rank))
    assert_matches_numpy(rng, rng.permutation(places @ directions), centres @ directions, metric)


@pytest.mark.parametrize("metric", ONE_OF_EACH)
@effort(1)
@given(seed=seeds)
def test_whole_numbers_among_a_few_that_are_nearly_so(metric, seed):
    # Between whole numbers the lattice gives the key itself. These others have the very same words.
    rng = np.random.default_rng(seed)
    n, d, spread = pick(rng, ROWS[2:]), pick(rng, COLUMNS[2:]), pick(rng, (2, 100, 3000, 10**6))
    cells = (
        rng.integers(-spread, spread, (n + 12, d)) + pick(rng, (0, 7, -(2**40), 3 * 10**15, -3 * 10**15, 2**52))
    ).astype(float)
    X, Q = cells[:n], cells[n:]
    X[1:7] = Q[3:9]
    for row in (*X[1:7], *Q[::2]):
        row[rng.integers(d)] += pick(rng, (0, 1e-9, 2.0**-12, 0.5, 0.5))
    assert_matches_numpy(rng, X, Q, metric)


@pytest.mark.parametrize("metric", ONE_OF_EACH)
@pytest.mark.parametrize("offset", [sign * 1.5 * 2.0**power for sign in (1, -1) for power in range(49, 54)])
@effort(0.04)
@given(seed=seeds)
def test_the_finest_fractions_of_large_numbers_are_not_whole(metric, offset, seed):
    rng = np.random.default_rng(seed)
    X, Q = np.split(offset + np.spacing(abs(offset)) * rng.integers(10, size=(310, 6)), [300])
    assert_matches_numpy(rng, X, Q, metric)


@pytest.mark.parametrize("metric", ONE_OF_EACH)
@effort(0.5)
@given(seed=seeds)
def test_rows_that_differ_only_in_the_length_of_their_rest(metric, seed):
    # Rays in directions of their own, which no head has an axis for.
    rng = np.random.default_rng(seed)
    d = pick(rng, (47, *WIDE))
    rays = signs(rng, (200, d))
    X = np.vstack([rays * length for length in (10, 11, 13, 14)])
    assert_matches_numpy(rng, rng.permutation(X), rays[:20] * 12, metric, k=pick(rng, (1, 2, 3)))


@pytest.mark.parametrize("metric", ONE_OF_EACH)
@effort(1)
@given(seed=seeds)
def test_rows_and_queries_beyond_the_lattice(metric, seed):
    rng = np.random.default_rng(seed)
    n, d = pick(rng, ROWS[2:]), pick(rng, COLUMNS + WIDE[:1])
    X, Q = normal(rng, n, d), normal(rng, 24, d)
    # Along one ray from the centre: inside the lattice, at its edge, and far beyond, where all are pulled to one place.
    spike = signs(rng, d) * (rng.permutation(d) < pick(rng, (1, 3, d)))
    spike *= np.abs(X).max() if metric == "manhattan" else np.sqrt(d / np.abs(spike).sum())
    lengths = np.exp(rng.uniform(0, np.log(pick(rng, (30, 1e3, 1e9))), 20 + len(Q)))
    X[rng.permutation(n)[:20]] += np.outer(lengths[:20], spike)
    Q += np.outer(lengths[20:] * rng.choice([1, 1, 1, -1], len(Q)), spike)
    assert_matches_numpy(rng, X, Q, metric, k=pick(rng, (1, 2, 5)))


@pytest.mark.parametrize("metric", ONE_OF_EACH)
@effort(0.5)
@given(seed=seeds)
def test_neighbours_on_either_side_of_the_edge(metric, seed):
    # With an outlier, the lattice ends ten times as far out as most rows lie.
    rng = np.random.default_rng(seed)
    d = pick(rng, COLUMNS[2:])
    X, ray = signs(rng, (700, d)) * rng.uniform(0.99, 1, (700, d)), signs(rng, d)
    X[:40] = np.outer(rng.uniform(8, 12, 40), ray)
    X[0] *= 100
    # These keep the medians, and so the centre, at zero.
    X = rng.permutation(np.vstack([X, 1e-9 * normal(rng, 700, d)]))
    assert_matches_numpy(rng, X, np.outer(rng.uniform(8, 12, 30), ray), metric, k=pick(rng, (1, 2, 3)))


@pytest.mark.parametrize("metric", ONE_OF_EACH)
@effort(0.25)
@given(seed=seeds, kind=st.sampled_from(ORDINARY))
@example(seed=1211273, kind=outliers)  # One query is so far that nearly all rows tie.
def test_deep_trees(metric, seed, kind):
    rng = np.random.default_rng(seed)
    n, d = pick(rng, (3000, 9000)), pick(rng, COLUMNS)
    # More queries than go down the tree together.
    X, Q = np.split(kind(rng, n + 600, 3) @ rng.integers(-2, 3, (3, d)) + np.eye(1, d), [n])
    assume(len(np.unique(X, axis=0)) > 1)
    Q = Q[: pick(rng, (1, 40, 600 if n * d < 30_000 else 40))]
    assert_matches_numpy(rng, X, Q, metric, k=pick(rng, (1, 10, 300)))


@pytest.mark.parametrize("metric", ONE_OF_EACH)
@effort(0.1)
@given(seed=seeds)
def test_clusters_finer_than_the_lattice(metric, seed):
    # All the points of a cluster have the same words, and must be measured before they crowd the collector.
    rng = np.random.default_rng(seed)
    X, Q = np.split(1e7 * normal(rng, 2, 12)[rng.integers(2, size=3010)] + normal(rng, 3010, 12), [3000])
    assert_matches_numpy(rng, X, Q, metric)


@pytest.mark.parametrize("metric", ONE_OF_EACH)
def test_a_query_with_thousands_of_ties_goes_to_the_scan(metric):
    corners = 2.0 * (np.arange(1 << 13)[:, None] >> np.arange(13) & 1) - 1
    before = _core.box_tree_queries()
    distances, rows = box_tree(corners, metric=metric).query([np.zeros(13), corners[77]], 1)
    assert _core.box_tree_queries() == before + 1
    assert rows.tolist() == [[0], [77]]
    assert distances.tolist() == [[13 if metric == "manhattan" else np.sqrt(13)], [0]]


@effort(0.25)
@given(seed=seeds)
def test_zero_rows_under_cosine_are_found(seed):
    # They have no place in the tree, yet are nearer than any row that points away.
    rng = np.random.default_rng(seed)
    X = np.abs(normal(rng, pick(rng, ROWS[2:]), 9))
    X[rng.integers(len(X), size=3)] = 0
    Q, k = np.vstack([-X[:4] - 0.1, X[:4] + 0.1, np.zeros(9)]), pick(rng, (1, 5))
    expected = reference_index(X, {"metric": "cosine"}).query(Q.tolist(), k)
    assert_answers(pruned(lambda: box_tree(X, metric="cosine").query(Q, k), len(Q) - 1), expected)


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "gower"])
@effort(0.5)
@given(seed=seeds)
def test_classifier_with_categories(metric, seed):
    rng = np.random.default_rng(seed)
    n, queries = pick(rng, (300, 700)), 8
    columns = (normal(rng, n + queries, pick(rng, (1, 4))) * pick(rng, (0.1, 1))).round(2).T.tolist()
    # The largest are too long to be one-hot.
    for size in rng.choice([2, 3, 9, 100, 200], pick(rng, (1, 3))):
        # Code 0 is a gap, and the queries have one category more.
        codes = np.append(rng.integers(size, size=n), rng.integers(size + 1, size=queries))
        columns.insert(rng.integers(len(columns)), [f"kind {code}" if code else None for code in codes])
    table = [list(row) for row in zip(*columns, strict=True)]
    X, Q, y = table[:n], table[n:], rng.integers(3, size=n).tolist()
    options = {
        "n_neighbors": pick(rng, (1, 5, 20)),
        "metric": metric,
        "scale": pick(rng, (None, "standard", "range", "rank")),
        "feature_weights": pick(rng, (None, None, rng.choice([0.1, 1, 7], len(columns)).tolist())),
    }
    expected = attempt(lambda: reference.KNNClassifier(**plain(options)).fit(X, y).kneighbors(Q))
    assume(expected is not REFUSED)

    def ours():
        return nw.KNNClassifier(tune=False, algorithm="box_tree", **options).fit(X, y).kneighbors(Q)

    assert_answers(pruned(ours, queries), expected)


def long_category(rng, rows):
    """Hundreds of codes, with even shares or with a few common ones."""
    size = pick(rng, (200, rows // 2))
    shares = pick(rng, (np.ones(size), 1 / np.arange(1, size + 1), np.append(np.ones(size - 2), [size, size])))
    codes = rng.choice(size, rows, p=shares / shares.sum())
    codes[:size] = np.arange(size)
    return [f"kind {code}" for code in rng.permutation(codes)]


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "gower"])
@effort(0.5)
@given(seed=seeds)
def test_long_categories(metric, seed):
    # A query may share a rare code with the same point in several columns. Rounded numbers tie mates with the others.
    rng = np.random.default_rng(seed)
    n, queries, k = pick(rng, (500, 900)), 10, pick(rng, (1, 2, 5, 20))
    columns = (normal(rng, n + queries, pick(rng, (0, 1, 4))) * pick(rng, (0.01, 1, 3))).round(pick(rng, (0, 3)))
    columns, keys = columns.T.tolist(), long_category(rng, n + queries)
    columns += [keys, *pick(rng, ([], [keys], [long_category(rng, n + queries) for _ in range(pick(rng, (1, 2)))]))]
    table = [list(row) for row in zip(*columns, strict=True)]
    X, Q = table[:n], table[n:] + table[:2]
    weights = pick(rng, ({}, {"w": rng.choice([0.1, 1, 7], len(columns)).tolist()}))
    options = {"metric": metric, "metric_params": weights}
    index = reference_index(X, options)
    distances, _ = expected = index.query(Q, k)
    assert_answers(lambda: box_tree(X, **options).query(Q, k), expected)
    radii = [row[-1] for row in distances]
    assert_answers(
        pruned(lambda: box_tree(X, **options).query_radius(Q, radii), queries // 2), index.query_radius(Q, radii)
    )
