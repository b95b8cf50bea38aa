"""Searches large enough for the float32 screen, which must never drop a true neighbour."""

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import nearwood as nw
from nearwood import _core, reference
from property_checks import REFUSED, assert_answers, attempt, effort, plain, reference_index
from property_tables import KINDS, ORDINARY, Case, bits, clusters, numeric_case, outliers, pick, seeds

SCREENED = ("euclidean", "sqeuclidean", "manhattan", "cosine", "mahalanobis", "gower")

# The least that the screen takes.
MIN_ROWS, MIN_COLUMNS, ROWS_PER_NEIGHBOR = 256, 4, 16


def screen_case(rng, metric, kind, rows=(256, 257, 319, 320, 321, 400)):
    """A case that the screen takes. Its queries end on or next to the edge of a tile of 6."""
    d = pick(rng, (4, 5, 8, 9) if metric == "mahalanobis" else (4, 5, 8, 15, 16, 17, 33))
    case = numeric_case(rng, metric, kind, pick(rng, rows), d, pick(rng, (8, 11, 12, 13)))
    weights = case.options.get("metric_params", {}).get("w", np.ones(d))
    weights[:MIN_COLUMNS] += weights[:MIN_COLUMNS] == 0
    if kind is bits:
        # A third value keeps the table from the bit scan.
        case.X[0, 0] = 2
    # Duplicates are stored once, so make up for them with rows between the others.
    lacking = MIN_ROWS + 8 - len(np.unique(case.X[:, weights > 0] + 0.0, axis=0))
    if lacking > 8:
        case.X = np.vstack([case.X, rng.dirichlet(np.ones(len(case.X)) / 50, lacking) @ case.X])
    return case


def some_k(rng):
    return pick(rng, (1, 2, 5, MIN_ROWS // ROWS_PER_NEIGHBOR))


def suits_the_screen(metric, kind):
    """The screen gives way where float32 cannot tell most of the rows apart."""
    return kind in ORDINARY and kind is not clusters and (metric, kind) != ("mahalanobis", outliers)


def suitable_kinds(metric):
    return st.sampled_from([kind for kind in ORDINARY if suits_the_screen(metric, kind)])


def screened(call):
    """`call`, made to fail unless the screen answers some of its queries."""

    def checked():
        before = _core.screened_queries()
        answer = call()
        assert _core.screened_queries() > before, "the screen was not reached"
        return answer

    return checked


def assert_query_matches(case, *, must_screen):
    k = some_k(case.rng)
    expected = attempt(lambda: reference_index(case.X, case.options).query(case.Q.tolist(), k))

    def ours():
        return nw.NeighborIndex(case.X, algorithm="brute", **case.options).query(case.Q, k)

    assert_answers(screened(ours) if must_screen and expected is not REFUSED else ours, expected)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("metric", SCREENED)
@effort(0.125)
@given(seed=seeds)
def test_screened_query_matches_the_reference(metric, kind, seed):
    case = screen_case(np.random.default_rng(seed), metric, kind)
    assert_query_matches(case, must_screen=suits_the_screen(metric, kind))


@pytest.mark.parametrize("metric", SCREENED)
@effort(0.125)
@given(seed=seeds, data=st.data())
def test_several_row_blocks(metric, seed, data):
    kind = data.draw(suitable_kinds(metric))
    case = screen_case(np.random.default_rng(seed), metric, kind, rows=(1023, 1024, 1025, 2049))
    assert_query_matches(case, must_screen=True)


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "cosine"])
@effort(0.25)
@given(seed=seeds)
def test_rows_on_a_shell_around_the_queries(metric, seed):
    # Float32 cannot order the shell's rows, so a bound that is slightly too tight drops a true neighbour.
    rng = np.random.default_rng(seed)
    d = pick(rng, (4, 9, 32, 70))
    steps = rng.normal(size=(300, d))
    centre = rng.normal(size=d) * pick(rng, (0.5, 2, 10) if metric == "cosine" else (0, 1, 1000))
    if metric == "cosine":
        steps -= np.outer(steps @ centre, centre) / (centre @ centre)
    steps /= np.linalg.norm(steps, ord=1 if metric == "manhattan" else 2, axis=1, keepdims=True)
    steps[rng.permutation(300)[30:]] *= rng.uniform(1.5, 6, (270, 1))  # too many contenders and the screen gives way
    Q = centre + rng.normal(size=(8, d)) * pick(rng, (1e-12, 1e-8, 1e-7))
    assert_query_matches(Case(centre + steps, Q, {"metric": metric}, rng), must_screen=True)


@pytest.mark.parametrize("metric", SCREENED)
@effort(0.25)
@given(seed=seeds, data=st.data())
def test_stored_rows_as_queries(metric, seed, data):
    kind = data.draw(suitable_kinds(metric))
    case = screen_case(np.random.default_rng(seed), metric, kind)
    k = min(some_k(case.rng), 15)  # the row itself takes a place
    index = attempt(lambda: reference_index(case.X, case.options))
    assume(index is not REFUSED)
    # The reference is too slow for all the rows, so it answers for a sample.
    sample = case.rng.choice(len(case.X), 6, replace=False).tolist()
    lists = index.candidates(case.X[sample].tolist())
    others = [c[:i] + c[i + 1 :] for i, c in zip(sample, lists, strict=True)]
    expected = reference.search.unzip([reference.search.nearest(c, k)[:k] for c in others])

    def ours():
        index = nw.NeighborIndex(case.X, algorithm="brute", **case.options)
        distances, rows = index.query(None, k)
        return distances[sample], rows[sample]

    assert_answers(screened(ours), expected)


@pytest.mark.parametrize("metric", SCREENED)
@effort(0.25)
@given(seed=seeds, kind=st.sampled_from(ORDINARY))
def test_radius_that_ends_on_a_neighbour(metric, seed, kind):
    case = screen_case(np.random.default_rng(seed), metric, kind)
    index = attempt(lambda: reference_index(case.X, case.options))
    assume(index is not REFUSED)
    k = some_k(case.rng)
    lists = [reference.search.nearest(c, k) for c in index.candidates(case.Q.tolist())]
    radii = [found[-1][0] for found in lists]

    def ours():
        index = nw.NeighborIndex(case.X, algorithm="brute", **case.options)
        return index.query_radius(case.Q, radii)

    assert_answers(ours, reference.search.unzip(lists))


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "gower"])
@effort(0.5)
@given(seed=seeds, data=st.data())
def test_screened_classifier_with_categories(metric, seed, data):
    kind = data.draw(suitable_kinds(metric))
    rng = np.random.default_rng(seed)
    n, queries = pick(rng, (300, 385)), pick(rng, (8, 13))
    columns = [*kind(rng, n + queries, 3).T.tolist(), rng.normal(size=n + queries).tolist()]
    for size in rng.choice([2, 5, 40, 200], pick(rng, (1, 3))):
        codes = np.append(rng.integers(size, size=n), rng.integers(size + 1, size=queries))
        columns.append([f"kind {code}" if code else None for code in codes])
    table = [list(row) for row in zip(*columns, strict=True)]
    X, Q, y = table[:n], table[n:], rng.integers(3, size=n).tolist()
    options = {
        "n_neighbors": some_k(rng),
        "metric": metric,
        "weights": pick(rng, ("uniform", "distance")),
        "scale": pick(rng, (None, "standard", "range", "robust", "rank")),
        "feature_weights": pick(rng, (None, rng.choice([0.1, 1, 7], len(columns)).tolist())),
    }
    model = reference.KNNClassifier(**plain(options)).fit(X, y)

    def ours():
        fitted = nw.KNNClassifier(tune=False, algorithm="brute", **options).fit(X, y)
        return fitted.predict_proba(Q), fitted.kneighbors(Q)

    assert_answers(screened(ours), (model.predict_proba(Q), model.kneighbors(Q)))
