"""Prediction and division by least squares."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.feature_selection import SelectFromModel
from sklearn.linear_model import LinearRegression, Ridge, RidgeClassifier
from sklearn.preprocessing import StandardScaler

import nearwood as nw
from api_support import assert_alike, column, refused

RNG = np.random.default_rng(0)
ROWS = 120
Y = RNG.integers(3, size=ROWS)
X, Q = (RNG.normal(size=(2, ROWS, 3)) + np.eye(3)[Y]) * [1, 10, 0.1] + 5
WEIGHTS = RNG.uniform(0.1, 2, ROWS)
JOBS = np.array(["clerk", "judge", "nurse", None])[Y + RNG.integers(2, size=ROWS)]
JOBS_ONE_HOT = JOBS[:, None] == np.array(["clerk", "judge", "nurse", None])


def fit(table, labels=Y, weights=None, **options):
    return nw.LeastSquaresClassifier(**options).fit(table, labels, weights)


def lstsq(rows, targets, weights=1.0):
    """The coefficients, a row a function, and the intercepts."""
    root = np.sqrt(weights).reshape(-1, 1)
    solution = np.linalg.lstsq(np.c_[rows, np.ones(len(rows))] * root, targets * root, rcond=None)[0]
    return solution[:-1].T, solution[-1]


@pytest.mark.parametrize("weights", [np.ones(ROWS), WEIGHTS], ids=["plain", "weighted"])
def test_memberships_are_least_squares_fits(weights):
    model, (coef, intercept) = fit(X, Y, weights), lstsq(X, np.eye(3)[Y], weights)
    assert_alike(model.coef_, coef)
    assert_alike(model.intercept_, intercept)
    assert_allclose(model.decision_function(Q), Q @ coef.T + intercept)
    assert_array_equal(model.predict(Q), model.decision_function(Q).argmax(axis=1))


def test_two_classes_have_one_function():
    model, (coef, intercept) = fit(X, Y == 1), lstsq(X, np.eye(3)[Y][:, [1]])
    membership = Q @ coef[0] + intercept
    assert_alike(model.coef_, coef)
    assert_alike(model.decision_function(Q), membership - 0.5)
    assert_allclose(model.predict_proba(Q), np.c_[1 - membership, membership].clip(0, 1))


@pytest.mark.parametrize("class_weight", [None, {0: 5}])
@pytest.mark.parametrize("alpha", [0.5, 100])
def test_alpha_is_a_ridge_penalty_on_standardised_columns(alpha, class_weight):
    # As for neighbours, scaling takes no notice of weights.
    scaler = StandardScaler().fit(X)
    ridge = RidgeClassifier(alpha, class_weight=class_weight).fit(scaler.transform(X), Y)
    # scikit-learn fits -1 and 1 in place of 0 and 1.
    expected = (ridge.decision_function(scaler.transform(Q)) + 1) / 2
    assert_allclose(fit(X, alpha=alpha, class_weight=class_weight).decision_function(Q), expected)


def test_probabilities_are_the_nearest_point_of_the_simplex():
    model = fit(X)
    memberships, probabilities = model.decision_function(Q), model.predict_proba(Q)
    shift = (memberships - probabilities).max(axis=1, keepdims=True)
    assert (memberships < 0).any()
    assert_allclose(probabilities, (memberships - shift).clip(0), atol=1e-12)
    assert_allclose(probabilities.sum(axis=1), 1)


def test_a_tie_goes_to_the_first_class():
    model = fit(column([1, 1, 1]), list("abb"), [2, 1, 1])
    assert model.predict([[1]]).tolist() == ["a"]
    assert model.predict_proba([[1]]).tolist() == [[np.nextafter(0.5, 1), 0.5]]


@pytest.mark.parametrize("constant", [0, 0.1, 1e300, np.nan])
def test_a_constant_column_gets_zero(constant):
    assert_allclose(fit(np.c_[X, np.full(ROWS, constant)], Y, WEIGHTS).coef_, np.c_[fit(X, Y, WEIGHTS).coef_, [0] * 3])


def test_collinear_columns_share_their_coefficient():
    alone = fit(X).coef_
    expected = np.c_[alone[:, 0] / 2, alone[:, 1:], alone[:, 0] / 2 / -1000]
    assert_allclose(fit(np.c_[X, 32 - 1000 * X[:, 0]]).coef_, expected)


@pytest.mark.parametrize("gap", [1e-3, 1e-6, 1e-8])
def test_nearly_collinear_columns_keep_their_difference(gap):
    blurred = np.c_[X[:, 0], X[:, 0] + gap * X[:, 1], X[:, 2]]
    assert_allclose(fit(blurred).decision_function(blurred), fit(X).decision_function(X), atol=1e-5)


@pytest.mark.parametrize("units", [[1e-12, 1, 1e12], [1e-200, 1e200, 1]], ids=str)
def test_wildly_scaled_columns(units):
    assert_allclose(fit(X * units).coef_ * units, fit(X).coef_)
    assert_allclose(fit(X * units).decision_function(Q * units), fit(X).decision_function(Q))


def test_a_large_offset_costs_no_digits():
    whole = (10 * X).round()
    assert_allclose(fit(whole + 1.7e9).coef_, fit(whole).coef_)


def test_more_columns_than_rows():
    wide = StandardScaler().fit_transform(np.random.default_rng(1).normal(size=(6, 20)))
    memberships = np.eye(3)[np.arange(6) % 3]
    assert_allclose(fit(wide, np.arange(6) % 3).coef_, (np.linalg.pinv(wide, 1e-10) @ memberships).T)


@pytest.mark.parametrize("alpha", [0, 7])
def test_categories_are_unscaled_one_hot_columns(alpha):
    x = StandardScaler().fit_transform(X)[:, 0]
    model = fit({"x": x, "job": JOBS}, alpha=alpha)
    # A faint penalty picks the minimum-norm solution.
    ridge = Ridge(alpha or 1e-6).fit(np.c_[x, JOBS_ONE_HOT], np.eye(3)[Y])
    assert model.coef_names_ == ["x", "job=clerk", "job=judge", "job=nurse", "job is missing"]
    assert_allclose(model.coef_, ridge.coef_, atol=1e-6)
    with pytest.warns(nw.UnseenCategoryWarning):
        assert_allclose(model.decision_function({"x": [0], "job": ["pilot"]})[0], ridge.intercept_, atol=1e-6)


def test_many_categories_get_their_class_shares():
    codes, labels = np.arange(1200) % 300, np.random.default_rng(1).integers(2, size=1200)
    model = fit({"town": codes}, labels, categorical_features=["town"])
    assert_allclose(model.predict_proba({"town": range(300)})[:, 1], np.bincount(codes, labels) / 4, atol=1e-9)


def test_too_many_categories_are_refused_by_the_largest_column():
    rows = np.arange(3000)
    with refused("street"):
        fit({"town": rows % 600, "street": rows % 1401}, rows % 2, categorical_features=["town", "street"])


@pytest.mark.parametrize("missing", ["impute", "ignore"])
def test_a_gap_takes_the_median_or_the_weighted_mean(missing):
    holed = X.copy()
    holed[:30, 0] = np.nan
    fill = np.median(X[30:, 0]) if missing == "impute" else np.average(X[30:, 0], weights=WEIGHTS[30:])
    filled = np.nan_to_num(holed, nan=fill)
    expected = fit(filled, Y, WEIGHTS).decision_function(filled)
    assert_allclose(fit(holed, Y, WEIGHTS, missing=missing).decision_function(holed), expected)


@pytest.mark.parametrize(("divide_on", "at"), [(None, 2), ("a", 0), (1, 1)])
def test_division_fits_one_column_from_the_others(divide_on, at):
    labels, table = at == Y, pd.DataFrame(X, columns=list("abc")).assign(job=JOBS)
    model = fit(table, labels, WEIGHTS, method="division", divide_on=divide_on)
    others = np.c_[np.delete(X, at, axis=1), JOBS_ONE_HOT]
    coef, intercept = lstsq(others, X[:, [at]], WEIGHTS)
    height = X[:, at] - others @ coef[0] - intercept
    assert "abc"[at] not in model.coef_names_
    assert_allclose(X[:, at] - others @ model.coef_[0] - model.intercept_, height)
    below, above = (np.average(labels[side], weights=WEIGHTS[side]) for side in (height <= 0, height > 0))
    assert_allclose(model.predict_proba(table)[:, 1], np.where(height > 0, above, below))
    assert_allclose(model.decision_function(table), height * np.sign(above - below))


@pytest.mark.parametrize(("labels", "sign"), [("aabb", 1), ("bbaa", -1)])
def test_a_row_on_the_surface_is_below(labels, sign):
    model = fit(column([-1, -1, 1, 1]), list(labels), method="division")
    assert model.predict(column([0, 1e-9])).tolist() == [labels[0], labels[-1]]
    assert_allclose(model.decision_function([[3]]), [3 * sign])


def test_a_side_without_rows_has_the_shares_of_all():
    model = fit(column([2, 2, 2, 2]), list("abbb"), method="division")
    assert model.predict_proba(column([1, 3])).tolist() == [[0.25, 0.75]] * 2


@pytest.mark.parametrize("method", ["prediction", "division"])
def test_row_order_changes_no_digit(method):
    forwards, backwards = (fit(X[::s], Y[::s] == 1, WEIGHTS[::s], method=method) for s in (1, -1))
    assert_array_equal(forwards.decision_function(Q), backwards.decision_function(Q))


@pytest.mark.parametrize(
    ("options", "labels", "mention"),
    [
        ({"method": "logistic"}, Y, "method"),
        ({"alpha": -1}, Y, "alpha"),
        ({"alpha": np.nan}, Y, "alpha"),
        ({"method": "division"}, Y, "division"),
        ({"method": "division", "divide_on": "job"}, Y == 1, "job"),
        ({"method": "division", "divide_on": "absent"}, Y == 1, "absent"),
    ],
)
def test_bad_options_are_refused(options, labels, mention):
    with refused(mention):
        fit({"x": X[:, 0], "job": JOBS}, labels, **options)


def peak_bytes(call):
    tracemalloc.start()
    try:
        return call(), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.slow
@pytest.mark.parametrize("alpha", [0, 30])
@pytest.mark.parametrize("repeated", [0, 5])
def test_a_wide_table_takes_memory_by_its_cells(alpha, repeated):
    rng = np.random.default_rng(0)
    wide, labels, weights = rng.normal(size=(60, 20_000)), np.arange(60) % 3, rng.uniform(0.5, 2, 60)
    wide[:repeated] = wide[-1]
    wide = StandardScaler().fit_transform(wide)
    model, peak = peak_bytes(lambda: fit(wide, labels, weights, alpha=alpha))
    assert peak < 10 * wide.nbytes
    ridge = (Ridge(alpha) if alpha else LinearRegression()).fit(wide, np.eye(3)[labels], weights)
    assert_allclose(model.coef_, ridge.coef_, atol=1e-10)


@pytest.mark.parametrize("is_collinear", [False, True])
def test_many_classes_take_no_memory_by_the_row(is_collinear):
    rows, classes = 20_000, 1000
    table = np.random.default_rng(0).normal(size=(rows, 2))[:, [0, 1, 1] if is_collinear else [0, 1]]
    labels = np.arange(rows) % classes
    model, peak = peak_bytes(lambda: fit(table, labels))
    assert peak < 500 * rows
    assert_allclose(model.coef_[7], lstsq(table, (labels == 7)[:, None])[0][0], atol=1e-12)


@pytest.mark.parametrize(("best", "dropped"), [("job", []), ("income", []), ("income", ["town", "job"])])
def test_scikit_learn_selects_the_right_column_whatever_its_type_and_unit(best, dropped):
    rng = np.random.default_rng(0)
    town, job = rng.choice(list("abcde"), (2, 500))
    table = pd.DataFrame({"town": town, "income": rng.normal(0, 1e4, 500), "job": job, "noise": rng.random(500)})
    labels = table["job"] < "c" if best == "job" else table["income"] > 0
    selector = SelectFromModel(nw.LeastSquaresClassifier())
    assert selector.fit(table.drop(columns=dropped), labels).get_feature_names_out().tolist() == [best]


def test_importances_are_the_deviations_of_the_terms(tmp_path):
    model = fit({"x": X[:, 1], "job": JOBS}, Y == 0)
    terms = np.array([X[:, 1] * model.coef_[0, 0], JOBS_ONE_HOT @ model.coef_[0, 1:]])
    assert_allclose(model.feature_importances_, terms.std(axis=1) / terms.std(axis=1).sum())
    model.save(tmp_path / "model")
    assert_array_equal(nw.load(tmp_path / "model").feature_importances_, model.feature_importances_)


@pytest.mark.parametrize(("unit", "cause"), [(1e200, "underflows: .* far apart"), (1e-200, "overflows: .* close")])
def test_a_slope_that_no_float_can_hold_is_refused(unit, cause):
    x, noise = np.random.default_rng(0).normal(size=(2, 60))
    table = {"x": x * unit, "height": (3 * x + noise) / unit}
    with pytest.raises(nw.InputError, match=f"the coefficient of column 'x' {cause}"):
        nw.LeastSquaresClassifier("division").fit(table, noise > 0)
