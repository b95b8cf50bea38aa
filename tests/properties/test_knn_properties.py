"""`KNNClassifier` and `KNNRegressor` against the reference: imputation, scaling, weights and the vote."""

import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, note
from hypothesis import strategies as st

import nearwood as nw
from nearwood import reference
from property_checks import (
    ALGORITHMS,
    INEXACT,
    assert_answers,
    assert_close,
    assert_same,
    attempt,
    cells,
    effort,
    plain,
    unseen_categories_allowed,
)
from property_tables import (
    EXACT,
    MIXED,
    ORDINARY,
    Case,
    cases,
    mixed_cases,
    numeric_cases,
    pick,
    random_values,
    seeds,
    with_gaps,
)

SCALES = ("standard", "range", "robust", "rank", None)
VOTES = ("uniform", "distance", "inverse_square")
ROWS = (2, 3, 5, 16, 17, 33, 65, 100)


def labels_and_weights(rng, n):
    """Labels, sample weights and class weights, with sums that depend on their order."""
    names = pick(rng, ([0, 1], ["b", "a", "c"], [7, -1, 3, 20, 5]))
    y = [pick(rng, names) for _ in range(n)]
    sample_weight = pick(rng, (None, rng.choice([0, 1, 1, 2], n), rng.choice([0.1, 0.2, 0.3, 1e9], n), rng.random(n)))
    by_class = {label: pick(rng, (0, 0.1, 1, 1, 3)) for label in sorted(set(y))}
    class_weight = pick(rng, (None, None, "balanced", by_class))
    return y, sample_weight, class_weight


def assert_models_match(make_reference, make, answers, options):
    expected = attempt(lambda: answers(make_reference(**plain(options)), cells))
    for algorithm in ALGORITHMS:
        model = make(tune=False, algorithm=algorithm, **options)
        assert_answers(lambda model=model: answers(model, lambda table: table), expected)


def assert_classifier_matches(case, y, sample_weight, options):
    note(f"y={y}, sample_weight={cells(sample_weight)}, options={options}")

    def answers(model, read):
        model.fit(read(case.X), y, sample_weight=read(sample_weight))
        Q = read(case.Q)
        return (model.classes_, model.kneighbors(Q), model.predict_proba(Q), model.predict(Q))

    assert_models_match(reference.KNNClassifier, nw.KNNClassifier, answers, options)


def assert_regressor_matches(case, y, sample_weight, options):
    """Values take the place of the labels, and the class weights and the smoothing go."""
    y = random_values(case.rng, case.rng.normal(size=len(y)))
    options = {name: value for name, value in options.items() if name not in ("class_weight", "smoothing")}
    note(f"y={y}, sample_weight={cells(sample_weight)}, options={options}")

    def answers(model, read):
        model.fit(read(case.X), y, sample_weight=read(sample_weight))
        return model.kneighbors(read(case.Q)), model.predict(read(case.Q))

    assert_models_match(reference.KNNRegressor, nw.KNNRegressor, answers, options)


both_tasks = pytest.mark.parametrize(
    "assert_matches", [assert_classifier_matches, assert_regressor_matches], ids=["classes", "values"]
)


def weighted_problem(case, **options):
    """Labels, sample weights and options for a case."""
    rng = case.rng
    y, sample_weight, class_weight = labels_and_weights(rng, len(case.X))
    if not isinstance(case.X, np.ndarray):
        # The first row gives each column its type, so it must stay.
        if sample_weight is not None:
            sample_weight[0] = 1
        if isinstance(class_weight, dict):
            class_weight[y[0]] = 2
    kept = np.count_nonzero(reference.vote.row_weights(y, cells(sample_weight), class_weight))
    options = {
        **case.options,
        "n_neighbors": pick(rng, ("auto", case.some_k(max(1, int(kept))))),
        "weights": "uniform" if case.options.get("metric") == "inner_product" else pick(rng, VOTES),
        "scale": pick(rng, ("auto", *SCALES)),
        "class_weight": class_weight,
        "smoothing": pick(rng, ("auto", "auto", 0, 1e-320, 0.3, 1, 50, 1e308)),
        **options,
    }
    if "w" in options.get("metric_params", {}) and rng.random() < 0.7:
        options["feature_weights"] = options.pop("metric_params")["w"].tolist()
    return y, sample_weight, options


@both_tasks
@pytest.mark.parametrize("metric", EXACT)
@effort(1.5)
@given(data=st.data())
def test_every_metric_matches_the_reference(assert_matches, metric, data):
    case = data.draw(cases(metric, gaps=True, rows=ROWS))
    assert_matches(case, *weighted_problem(case))


@pytest.mark.parametrize("scale", SCALES)
@effort(2)
@given(case=cases("manhattan", gaps=True, rows=ROWS))
def test_every_scaling_matches_the_reference(scale, case):
    assert_classifier_matches(case, *weighted_problem(case, scale=scale))


@both_tasks
@pytest.mark.parametrize("missing", ["impute", "ignore", "error"])
@effort(3)
@given(data=st.data(), metric=st.sampled_from(EXACT))
def test_gaps_match_the_reference(assert_matches, missing, data, metric):
    if metric not in MIXED or data.draw(st.booleans()):
        case = data.draw(numeric_cases(metric, rows=ROWS))
        # Gaps on one side alone take other paths: a tree can hold the stored rows, say.
        stored, asked = pick(case.rng, ((0, 0), (0, 0.3), (0.3, 0), (0.2, 0.2), (0.8, 0.5)))
        case.X = np.array(with_gaps(case.rng, case.X, stored), dtype=float)
        case.Q = np.array(with_gaps(case.rng, case.Q, asked), dtype=float)
    else:
        case = data.draw(mixed_cases(metric, True, ROWS))
    assert_matches(case, *weighted_problem(case, missing=missing))


@both_tasks
@pytest.mark.parametrize("missing", ["impute", "ignore"])
@effort(1.5)
@given(data=st.data(), metric=st.sampled_from(["euclidean", "sqeuclidean", "manhattan", "chebyshev", "gower"]))
def test_vdm_matches_the_reference(assert_matches, missing, data, metric):
    case = data.draw(mixed_cases(metric, data.draw(st.booleans()), ROWS))
    assert_matches(case, *weighted_problem(case, missing=missing, categorical_distance="vdm"))


@both_tasks
@pytest.mark.parametrize("weights", VOTES)
@effort(2)
@given(seed=seeds, n=st.integers(2, 24))
def test_tied_distances_and_tied_votes(assert_matches, weights, seed, n):
    rng = np.random.default_rng(seed)
    X = rng.integers(-2, 3, (n, 1)).astype(float)
    case = Case(X, np.arange(-3, 3.5, 0.5)[:, None], {"metric": "manhattan"}, rng)
    assert_matches(case, *weighted_problem(case, weights=weights, scale=None))


@both_tasks
@given(seed=seeds, n=st.sampled_from([49, 50, 51]), declared=st.sampled_from([[0], [0, 2], None]))
def test_declared_categories_and_ids(assert_matches, seed, n, declared):
    rng = np.random.default_rng(seed)
    table = [[int(rng.integers(4)), rng.normal(), f"name {i}"] for i in range(n + 5)]
    case = Case(table[:n], table[n - 2 :], {}, rng)
    assert_matches(case, *weighted_problem(case, categorical_features=declared))


SPELLINGS = ("a", "A", " a ", "ab", "Ab", "7", "7.0", 7, 7.0, 2.5, "2.5", "true", "TRUE", True, 1, False, 0, "", None)


@pytest.mark.filterwarnings("ignore:.*letter case")
@effort(4)
@given(
    known=st.lists(st.sampled_from(SPELLINGS), min_size=1, max_size=4),
    asked=st.lists(st.sampled_from(SPELLINGS), min_size=1, max_size=6),
    number=st.sampled_from([1, 1.5, "1", " 1e1 ", "-.5", "one", "", None]),
)
def test_other_spellings_of_a_category_or_a_number(known, asked, number):
    X = [[category, i] for i, category in enumerate(["other", *known])]
    case = Case(X, [[category, number] for category in asked], {}, None)
    assert_classifier_matches(case, [i % 2 for i in range(len(X))], None, {"n_neighbors": len(X)})


@effort(2)
@given(data=st.data(), metric=st.sampled_from(EXACT))
def test_training_rows_as_queries_leave_themselves_out(data, metric):
    case = data.draw(cases(metric, gaps=True, rows=(3, 17, 34)))
    y, _, options = weighted_problem(case, class_weight=None)
    k = case.some_k(max(1, len(y) - 1))
    model = reference.KNNClassifier(**plain(options))
    expected = attempt(lambda: model.fit(cells(case.X), y).kneighbors(None, k))
    ours = nw.KNNClassifier(tune=False, algorithm=pick(case.rng, ALGORITHMS), **options)
    assert_answers(lambda: ours.fit(case.X, y).kneighbors(None, k), expected)


@pytest.mark.parametrize("metric", INEXACT)
@effort(1.5)
@given(data=st.data())
def test_inexact_metrics_vote_by_their_own_distances(metric, data):
    tables, extra = numeric_cases(metric, ORDINARY, ROWS), {"scale": None}
    if metric == "minkowski":
        tables |= mixed_cases(metric, True, ROWS)
        extra = {"missing": data.draw(st.sampled_from(["impute", "ignore"]))}
    case = data.draw(tables)
    y, _, options = weighted_problem(case, class_weight="balanced", **extra)
    model = reference.KNNClassifier(**plain(options)).fit(cells(case.X), y)

    with unseen_categories_allowed():
        ours = nw.KNNClassifier(tune=False, **options).fit(case.X, y)
        distances, rows = ours.kneighbors(case.Q, len(y))
    by_row = np.take_along_axis(distances, rows.argsort(axis=1), axis=1)
    assert_close(by_row, reference.search.unzip(model.candidates(cells(case.Q)))[0])

    expected = [model.vote_among([(d, i) for i, d in enumerate(row)]) for row in by_row.tolist()]
    for algorithm in ALGORITHMS:
        ours.set_params(algorithm=algorithm)
        assert_answers(lambda: ours.fit(case.X, y).predict_proba(case.Q), expected)


@pytest.mark.parametrize("metric", INEXACT)
@given(data=st.data())
def test_inexact_metrics_average_by_their_own_distances(metric, data):
    case = data.draw(numeric_cases(metric, ORDINARY, ROWS))
    _, _, options = weighted_problem(case, scale=None, n_neighbors=case.some_k(len(case.X)))
    del options["class_weight"], options["smoothing"]
    y = random_values(case.rng, case.rng.normal(size=len(case.X)))
    model = reference.KNNRegressor(**plain(options)).fit(cells(case.X), y)
    ours = nw.KNNRegressor(tune=False, algorithm=pick(case.rng, ALGORITHMS), **options).fit(case.X, y)
    found = zip(*(part.tolist() for part in ours.kneighbors(case.Q, len(y))), strict=True)
    assert_same(ours.predict(case.Q), [model.vote_among(list(zip(*each, strict=True))) for each in found])


def exact_mean(distances, values, row_weights, k, weights):
    """The prediction in rational arithmetic, and the same mean of the values' magnitudes."""
    last, nearest = sorted(distances)[k - 1], min(distances)
    share_of_last = Fraction(k - sum(d < last for d in distances), distances.count(last))
    votes = [
        Fraction(w)
        * (share_of_last if d == last else d < last)
        * (1 if d == nearest else Fraction(nearest) / Fraction(d)) ** VOTES.index(weights)
        for d, w in zip(distances, row_weights, strict=True)
    ]
    return [
        sum(v * Fraction(y) for v, y in zip(votes, ys, strict=True)) / sum(votes) for ys in (values, map(abs, values))
    ]


@pytest.mark.parametrize("weights", VOTES)
@effort(2)
@given(case=numeric_cases("manhattan", ORDINARY, ROWS))
def test_a_value_is_within_a_few_ulp_of_the_exact_mean(weights, case):
    rng, n = case.rng, len(case.X)
    y, k = random_values(rng, rng.normal(size=n)), case.some_k(n)
    row_weights = (rng.lognormal(0, pick(rng, (0, 1, 20)), n) * pick(rng, (1, 1e-200, 1e200))).tolist()
    model = nw.KNNRegressor(k, tune=False, weights=weights, metric="manhattan").fit(case.X, y, row_weights)
    for predicted, distances, rows in zip(model.predict(case.Q), *model.kneighbors(case.Q, n), strict=True):
        mean, magnitude = exact_mean(distances[rows.argsort()].tolist(), y, row_weights, k, weights)
        # Each side of the quotient is rounded at most eight times, by half an ulp each.
        assert abs(Fraction(predicted) - mean) <= 8 * Fraction(math.ulp(magnitude))


@effort(3)
@given(data=st.data(), metric=st.sampled_from(EXACT))
def test_the_order_of_the_training_rows_does_not_matter(data, metric):
    tables = numeric_cases(metric, ORDINARY, (17, 65, 300))
    if metric in MIXED:
        tables |= mixed_cases(metric, True, (17, 65, 300))
    case = data.draw(tables)
    if metric == "mahalanobis":
        # The fitted covariance is what could depend on the order, and it needs full rank.
        case.X, case.Q = np.split(case.rng.normal(size=(70, 4)), [65])
        case.options = {"metric": metric}
    y, _, options = weighted_problem(case, class_weight="balanced")
    sample_weight = case.rng.choice([0.1, 0.2, 0.3, 1e9], len(y))
    rows = cells(case.X)

    def probabilities(order):
        model = nw.KNNClassifier(tune=False, **options)
        model.fit([rows[i] for i in order], np.take(y, order), sample_weight[order])
        with unseen_categories_allowed():
            return model.predict_proba(case.Q)

    assert_same(probabilities(case.rng.permutation(len(y))), probabilities(np.arange(len(y))))
