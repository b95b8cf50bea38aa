"""The centroid, medoid, rote and least-squares classifiers and the outlier scores, against the reference."""

import numpy as np
import pytest
from hypothesis import assume, given, note
from hypothesis import strategies as st

import nearwood as nw
from nearwood import reference
from nearwood.reference.distances import NO_GAPS
from property_checks import (
    assert_answers,
    assert_close,
    assert_same,
    attempt,
    cells,
    effort,
    plain,
    unseen_categories_allowed,
)
from property_tables import EXACT, MIXED, ORDINARY, Case, mixed_cases, numeric_cases, pick, seeds, with_gaps

ROWS = (2, 3, 5, 17, 33, 65)
SCALES = ("auto", "standard", "range", "robust", "rank", None)


def tables(metric):
    numeric = numeric_cases(metric, ORDINARY, ROWS)
    return numeric | mixed_cases(metric, False, ROWS) | mixed_cases(metric, True, ROWS) if metric in MIXED else numeric


def problem(case, names=None):
    """Labels, sample weights and the options that every classifier takes."""
    rng, n = case.rng, len(case.X)
    names = names or pick(rng, ([0, 1], ["b", "a", "c"], [7, -1, 3, 20, 5]))
    y = [pick(rng, names) for _ in range(n)]
    weights = pick(rng, (np.ones(n), rng.choice([0.0, 1, 1, 2], n), rng.choice([0.1, 0.2, 0.3, 50], n), rng.random(n)))
    # The first row gives each column its type, so it must stay.
    weights[0] = 1
    by_class = {label: pick(rng, (0, 0.1, 1, 1, 3)) for label in sorted(set(y))} | {y[0]: 2}
    options = {"class_weight": pick(rng, (None, "balanced", by_class)), "missing": pick(rng, ("impute", "ignore"))}
    note(f"y={y}, weights={weights.tolist()}, options={options}")
    return y, weights.tolist(), options


def answers(model, X, y, weights, Q):
    model.fit(X, y, weights)
    particular = model.matches(Q) if hasattr(model, "matches") else getattr(model, "medoid_indices_", [])
    return particular, model.predict_proba(Q), model.predict(Q)


def assert_same_but_for_exp(actual, expected):
    """A soft vote's last digits depend on the maths library."""
    assert_same(actual[::2], expected[::2])
    assert_close(actual[1], expected[1])


def assert_matches(name, case, y, weights, options):
    note(f"options={options}")
    model = getattr(reference, name)(**plain(options))
    expected = attempt(lambda: answers(model, cells(case.X), y, weights, cells(case.Q)))
    compare = assert_same_but_for_exp if options.get("metric") == "inner_product" else assert_same
    assert_answers(lambda: answers(getattr(nw, name)(**options), case.X, y, weights, case.Q), expected, compare)


@pytest.mark.parametrize("name", ["CentroidClassifier", "MedoidClassifier"])
@pytest.mark.parametrize("metric", EXACT)
@effort(0.7)
@given(data=st.data())
def test_prototypes_match_the_reference(name, metric, data):
    case = data.draw(tables(metric))
    y, weights, options = problem(case)
    if metric in NO_GAPS:
        options["missing"] = "impute"
    assert_matches(name, case, y, weights, {**case.options, **options, "scale": pick(case.rng, SCALES)})


@pytest.mark.parametrize("name", ["CentroidClassifier", "MedoidClassifier"])
@given(seed=seeds, n=st.integers(2, 12))
def test_tied_medoids_and_tied_votes(name, seed, n):
    rng = np.random.default_rng(seed)
    table = [[float(rng.integers(-1, 2)), pick(rng, ("b", "a", "c"))] for _ in range(n + 6)]
    table[1:] = with_gaps(rng, table[1:], pick(rng, (0, 0.2)))
    y = rng.integers(3, size=n).tolist()
    assert_matches(name, Case(table[:n], table[n:], {}, rng), y, None, {"metric": "manhattan", "scale": None})


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "chebyshev", "gower"])
@effort(0.1)
@given(seed=seeds, kind=st.sampled_from(ORDINARY))
def test_skipping_rows_never_loses_the_medoid(metric, seed, kind):
    rng = np.random.default_rng(seed)
    X, y = kind(rng, 280, pick(rng, (1, 2))), [0] * 270 + [1] * 10
    weights = pick(rng, (None, rng.choice([0.1, 0.2, 0.3, 50], len(y)).tolist()))
    assert_matches("MedoidClassifier", Case(X, X[:2], {}, rng), y, weights, {"metric": metric})


FALLBACKS = (
    lambda _: None,
    lambda library: library.CentroidClassifier(),
    lambda library: library.MedoidClassifier(metric="manhattan", class_weight="balanced", missing="ignore"),
    lambda library: library.KNNClassifier(1, **({"tune": False} if library is nw else {})),
)


@effort(2)
@given(case=tables("euclidean"), fallback=st.sampled_from(FALLBACKS))
def test_rote_matches_the_reference(case, fallback):
    X = cells(case.X)
    case.X = X + [pick(case.rng, X) for _ in X]
    Q = cells(case.Q) + X[:6]
    y, weights, options = problem(case)
    model = reference.RoteClassifier(fallback(reference), **options)
    expected = attempt(lambda: answers(model, case.X, y, weights, Q))
    assert_answers(lambda: answers(nw.RoteClassifier(fallback(nw), **options), case.X, y, weights, Q), expected)


@st.composite
def linear_cases(draw, rows):
    """Columns that are collinear but for rounding, or clearly not: in between, the last digits decide the rank."""
    rng, n = np.random.default_rng(draw(seeds)), draw(st.sampled_from(rows))
    base = rng.integers(-20, 21, n + 5)

    def column():
        scaled = rng.normal(size=n + 5) * 10.0 ** rng.integers(-8, 9)
        numbers = [scaled, rng.normal(size=n + 5) + 1000, base * pick(rng, (1.0, -4.0, 0.25)), rng.random(n + 5) < 0.5]
        text = [pick(rng, "abcd") for _ in range(n)] + [pick(rng, "abz") for _ in range(5)]
        return pick(rng, [*map(cells, numbers), text, [2.5] * n + [7.0] * 5])

    columns = [column() for _ in range(draw(st.integers(1, 4)))] + [rng.normal(size=n + 5).tolist()]
    gaps = pick(rng, (0, 0, 0.15))
    if draw(st.booleans()):
        shares = rng.dirichlet([2] * 3, n + 5)
        shares[n:] *= 0.999
        rounded = [shares.astype(np.float32), (shares + 10).astype(np.float32)]
        # At this offset, the last digit of a mean that fills a gap is above the tolerance.
        rounded += [] if gaps else [shares + 1e7]
        at = rng.integers(len(columns))
        columns[at:at] = pick(rng, rounded).T.tolist()
    table = [list(row) for row in zip(*columns, strict=True)]
    table[1:] = with_gaps(rng, table[1:], gaps)
    return Case(table[:n], table[n:] + table[:3], {}, rng)


def assert_near(actual, expected):
    np.testing.assert_allclose(actual, expected, rtol=1e-9, atol=1e-9)


@effort(3)
@given(case=linear_cases((4, 17, 40)), alpha=st.sampled_from([0, 0, 0.5, 30]))
def test_least_squares_prediction_matches_the_reference(case, alpha):
    y, weights, options = problem(case)
    model = reference.LeastSquaresClassifier(alpha=alpha, **options).fit(case.X, y, weights)
    ours = nw.LeastSquaresClassifier(alpha=alpha, **options).fit(case.X, y, weights)
    memberships = np.array([model.memberships(row) for row in model.read(case.Q)])
    with unseen_categories_allowed():
        assert_near(ours.decision_function(case.Q), memberships[:, 1] - 0.5 if len(set(y)) == 2 else memberships)
        assert_near(ours.predict_proba(case.Q), model.predict_proba(case.Q))
        assert_same(ours.predict(case.Q), ours.classes_[ours.predict_proba(case.Q).argmax(axis=1)])


@effort(2)
@given(case=linear_cases((30, 50)), alpha=st.sampled_from([0, 0, 0.5]))
def test_least_squares_division_matches_the_reference(case, alpha):
    y, weights, options = problem(case, ["no", "yes"])
    model = reference.LeastSquaresClassifier("division", alpha=alpha, **options).fit(case.X, y, weights)
    # Rounding decides the side of a row that the surface passes through.
    assume(all(abs(model.height(row)) > 1e-9 for row in model.read(case.X + case.Q)))
    ours = nw.LeastSquaresClassifier("division", alpha=alpha, **options).fit(case.X, y, weights)
    below, above = (yes / (no + yes) for no, yes in model.sides_)
    heights = np.array([model.height(row) for row in model.read(case.Q)])
    with unseen_categories_allowed():
        assert_same(ours.predict_proba(case.Q), model.predict_proba(case.Q))
        decisions = ours.decision_function(case.Q)
    assert_near(np.abs(decisions), np.abs(heights))
    if above != below:
        assert_near(decisions, heights * np.sign(above - below))


@effort(1.5)
@given(case=tables("euclidean"))
def test_outlier_scores_match_the_reference(case):
    k = case.some_k(len(case.X))
    assert_answers(lambda: nw.outlier_scores(case.X, k), attempt(lambda: reference.outlier_scores(cells(case.X), k)))
