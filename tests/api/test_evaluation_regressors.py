"""`evaluate` and `compare` on regressors, held against scikit-learn and against exact arithmetic."""

import json
import math
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics
from sklearn.compose import TransformedTargetRegressor
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import Ridge
from sklearn.model_selection import GroupKFold, KFold, LeaveOneOut, RepeatedKFold, TimeSeriesSplit, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR

import nearwood as nw
from api_support import every_table, refused

pytestmark = pytest.mark.filterwarnings("error")

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(100, 3))
Y = X @ [3, -2, 0] + RANDOM.normal(size=100)
WEIGHTS = RANDOM.uniform(0.2, 3, 100)
GROUPS = np.arange(100) // 4
FOLDS = KFold(5, shuffle=True, random_state=0)
from_predictions = nw.RegressionReport.from_predictions


def figures(report):
    return report.r2, report.rmse, report.mae


def intervals(report):
    return np.array([report.r2_interval, report.rmse_interval, report.mae_interval])


def expected(actual, predicted, weights=None):
    scores = metrics.r2_score, metrics.root_mean_squared_error, metrics.mean_absolute_error
    return pytest.approx([score(actual, predicted, sample_weight=weights) for score in scores], abs=1e-12)


def knn():
    return nw.KNNRegressor(3, tune=False)


@pytest.mark.parametrize("weights", [None, WEIGHTS], ids=["plain", "weighted"])
@pytest.mark.parametrize(
    "model",
    [knn(), nw.TreeRegressor(), nw.ForestRegressor(6, tune=False), Ridge()],
    ids=["knn", "tree", "forest", "ridge"],
)
def test_figures_and_baseline_are_those_of_scikit_learn(model, weights):
    report = nw.evaluate(model, X, Y, sample_weight=weights)
    predicted, means = (
        cross_val_predict(own, X, Y, cv=FOLDS, params={"sample_weight": weights}) for own in (model, DummyRegressor())
    )
    assert report.actual.tolist() == Y.tolist()
    assert report.predicted == pytest.approx(predicted)
    assert report.residuals == pytest.approx(Y - predicted)
    assert figures(report) == expected(Y, predicted, weights)
    assert report.baseline == expected(Y, means, weights)
    each = np.ones(100) if weights is None else weights
    assert report.fold_rmses == pytest.approx(
        [np.average((Y - predicted)[test] ** 2, weights=each[test]) ** 0.5 for _, test in FOLDS.split(X)]
    )
    assert not hasattr(model, "n_features_in_")


def test_a_fitted_model_its_scorer_and_its_score_agree():
    model = knn().fit(X[:60], Y[:60])
    for tested in (model, model.scorer()):
        report = nw.evaluate(tested, X[60:], Y[60:], cv=None, sample_weight=WEIGHTS[60:])
        assert figures(report) == expected(Y[60:], model.predict(X[60:]), WEIGHTS[60:])
        assert report.r2 == model.score(X[60:], Y[60:], WEIGHTS[60:])
        assert report.baseline == expected(Y[60:], [np.average(Y[60:], weights=WEIGHTS[60:])] * 40, WEIGHTS[60:])
        assert report.fit_seconds is None
    with refused("cv=None", error=TypeError):
        nw.evaluate(model.scorer(), X, Y)


def test_pipelines_take_weights_and_kernels_are_cut_both_ways():
    pipeline = make_pipeline(StandardScaler(), Ridge())
    predicted = cross_val_predict(pipeline, X, Y, cv=FOLDS, params={"ridge__sample_weight": WEIGHTS})
    assert nw.evaluate(pipeline, X, Y, sample_weight=WEIGHTS).predicted == pytest.approx(predicted)
    svr = SVR(kernel="precomputed")
    assert nw.evaluate(svr, X @ X.T, Y).predicted == pytest.approx(cross_val_predict(svr, X @ X.T, Y, cv=FOLDS))


@every_table
def test_every_table_gives_the_same_figures(table):
    columns = {name: values.tolist() for name, values in zip("abc", X.T, strict=True)}
    assert figures(nw.evaluate(knn(), table(columns), Y.tolist())) == figures(nw.evaluate(knn(), X, Y))


@pytest.mark.parametrize("cv", [LeaveOneOut(), list(KFold(3).split(X))], ids=["one out", "pairs"])
def test_given_folds_are_used(cv):
    assert figures(nw.evaluate(Ridge(), X, Y, cv)) == expected(Y, cross_val_predict(Ridge(), X, Y, cv=cv))


def test_whole_numbers_are_not_stratified():
    y = np.arange(100) % 2
    means = cross_val_predict(DummyRegressor(), X, y, cv=FOLDS)
    assert len(set(means)) > 1
    assert nw.evaluate(DummyRegressor(), X, y).predicted == pytest.approx(means)


@pytest.mark.parametrize("cv", [5, GroupKFold(5)])
def test_a_group_is_never_tested_on_itself(cv):
    report = nw.evaluate(nw.KNNRegressor(1, tune=False), GROUPS[:, None], GROUPS**2, cv, groups=GROUPS)
    assert np.abs(report.residuals).min() >= 1


def test_entries_name_their_rows():
    assert nw.evaluate(Ridge(), X, Y, TimeSeriesSplit(3)).row_numbers.tolist() == list(range(25, 100))
    repeated = nw.evaluate(Ridge(), X, Y, RepeatedKFold(n_splits=2, n_repeats=2, random_state=0))
    assert (repeated.rows, repeated.actual.tolist()) == (100, Y.repeat(2).tolist())
    y, weights = np.append(Y[:-1], 1e300), np.append(WEIGHTS[:-1], 0)
    report = nw.evaluate(knn(), X, y, sample_weight=weights)
    assert report.weights.tolist() == weights[:-1].tolist()
    assert figures(report) == expected(Y[:-1], report.predicted, weights[:-1])
    assert report.baseline.rmse == pytest.approx(Y.std(), rel=0.1)


def test_intervals_hold_the_true_figures_about_95_times_in_100():
    random, truth, held = np.random.default_rng(1), [0.8, 1, math.sqrt(2 / math.pi)], []
    for _ in range(400):
        predicted = 2 * random.normal(size=200)
        low, high = intervals(from_predictions(predicted + random.normal(size=200), predicted)).T
        held.append((low <= truth) & (truth <= high))
    assert np.mean(held, axis=0) == pytest.approx([0.95] * 3, abs=0.03)


def test_copies_within_a_group_narrow_no_interval():
    model = Ridge().fit(X, Y)
    copies = nw.evaluate(model, X.repeat(4, axis=0), Y.repeat(4), None, groups=np.arange(400) // 4)
    assert intervals(copies) == pytest.approx(intervals(nw.evaluate(model, X, Y, None)))


@pytest.mark.parametrize("scale", [2.0**665, 2.0**-665])
def test_figures_and_gaps_scale_with_the_target(scale):
    models = {"knn": knn(), "stump": nw.TreeRegressor(pruning=None, max_depth=1)}
    plain, scaled = (nw.compare(models, X, Y * own, sample_weight=WEIGHTS * own) for own in (1, scale))
    units = np.array([1, scale, scale])
    for name, report in scaled.reports.items():
        assert figures(report) / units == pytest.approx(figures(plain.reports[name]))
        assert report.baseline / units == pytest.approx(plain.reports[name].baseline)
        assert intervals(report) / units[:, None] == pytest.approx(intervals(plain.reports[name]))
        assert np.divide(scaled.gaps[name], scale) == pytest.approx(plain.gaps[name])


@pytest.mark.parametrize("spread", [1e-3, 1e-7])
def test_a_large_offset_costs_no_digits(spread):
    y = 1.7e9 + spread * Y
    report = nw.evaluate(knn(), X, y)
    actual, predicted = ([Fraction(value) for value in values] for values in (y, report.predicted))
    mean = sum(actual) / 100
    squares = sum((a - p) ** 2 for a, p in zip(actual, predicted, strict=True))
    assert report.r2 == pytest.approx(float(1 - squares / sum((a - mean) ** 2 for a in actual)), rel=1e-13)
    assert report.rmse == pytest.approx(math.sqrt(squares / 100), rel=1e-13, abs=0)


def test_errors_beyond_the_largest_float_still_give_figures():
    report = from_predictions([1e308, -1e308, 0, 0], [-1e308, -1e308, 0, 0])
    assert figures(report) == pytest.approx([-1, 1e308, 5e307])
    assert from_predictions([0, 1], [1e200, 0]).r2 == -math.inf


def test_a_constant_target_has_no_r2_and_says_so():
    report = nw.evaluate(knn(), X, [0.1] * 100)
    assert np.isnan([report.r2, report.baseline.r2, *report.r2_interval]).all()
    assert (report.rmse, report.mae, report.baseline.rmse, report.rmse_interval) == (0, 0, 0, (0, 0))
    assert "R² is undefined" in str(report)
    assert json.loads(json.dumps(report.to_dict(), allow_nan=False))["r2"] is None


def test_one_row_has_errors_but_no_intervals():
    report = nw.evaluate(DummyRegressor(), [[0], [0], [0]], [1, 3, 7], [([0, 1], [2])])
    assert (report.rmse, report.mae, report.baseline.rmse) == (5, 5, 5)
    assert np.isnan(intervals(report)).all()
    assert "no intervals" in str(report)


def test_score_keeps_the_conventions_of_scikit_learn():
    model = knn().fit(X, [0.1] * 100)
    assert (model.score(X, [0.1] * 100), model.score(X, [0.2] * 100)) == (1, 0)
    assert math.isnan(model.score(X[:1], [0.1]))


def test_a_report_prints_saves_and_becomes_data(tmp_path):
    report = from_predictions([1000, 3000, 5000, 7000], [2000, 3000, 5000, 4000])
    lines = {line.split()[0]: line.split() for line in str(report).splitlines() if line}
    shown = [(lines[name][1], lines[name][-1]) for name in ("R²", "RMSE", "MAE")]
    assert shown == [("0.500", "0.000"), ("1,581", "2,236"), ("1,000", "2,000")]
    data = json.loads(json.dumps(report.to_dict(), allow_nan=False))
    assert (data["mae"], data["baseline"]["mae"], data["predicted"]) == (1000, 2000, [2000, 3000, 5000, 4000])
    report.save_html(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert ">1,581<" in page
    assert '<img alt="Residuals"' in page


def test_errors_name_the_rows_of_the_whole_table():
    table = X.copy()
    table[77, 1] = np.inf
    far = np.where(np.arange(100)[:, None] == 77, 1e6, X)
    overflowing = TransformedTargetRegressor(Ridge(), func=np.log, inverse_func=np.exp).fit(X, np.exp(Y))
    for call in [
        lambda: nw.evaluate(knn(), table, Y),
        lambda: nw.evaluate(make_pipeline(knn()), table, Y),
        lambda: nw.evaluate(knn().fit(X, Y).scorer(), table, Y, None, sample_weight=np.arange(100) % 2),
        lambda: nw.evaluate(Ridge(), X, pd.Series(Y).mask(np.arange(100) == 77)),
        lambda: nw.evaluate(Ridge(), X, [*Y[:77], "high", *Y[78:]]),
        lambda: nw.evaluate(overflowing, far, Y, None, sample_weight=np.arange(100) % 2),
        lambda: from_predictions(Y, table[:, 1]),
    ]:
        with np.errstate(over="ignore"), pytest.raises(nw.InputError, match="row 77") as caught:
            call()
        assert caught.value.row == 77


def test_impossible_requests_are_named():
    with refused("cv=5 needs 5 rows", "there are 3"):
        nw.evaluate(Ridge(), X[:3], Y[:3])
    with refused("cv=5 needs 5 groups"):
        nw.evaluate(Ridge(), X, Y, groups=GROUPS % 2)
    with refused("one prediction for each of 100 rows"):
        nw.evaluate(Ridge().fit(X, X), X, Y, None)
    with refused("y_true has 100 rows, but y_pred has 3"):
        from_predictions(Y, Y[:3])
    with refused("'votes' is a classifier and 'line' a regressor", error=TypeError):
        nw.compare({"line": Ridge(), "votes": nw.KNNClassifier()}, X, Y)


def test_compare_ranks_by_rmse_and_tells_noise_from_gaps(tmp_path):
    models = {"<mean>": DummyRegressor(), "ridge": Ridge(1), "close": Ridge(1.1), "same": Ridge(1)}
    comparison = nw.compare(models, X, Y)
    rmses = {name: nw.evaluate(model, X, Y).rmse for name, model in models.items()}
    assert list(comparison.reports) == sorted(rmses, key=rmses.get)
    for name, gap in comparison.gaps.items():
        assert gap.difference == pytest.approx(rmses[name] - min(rmses.values()))
        assert gap.within_noise == (name != "<mean>")
    assert "mean baseline  RMSE" in str(comparison)
    assert json.loads(json.dumps(comparison.to_dict(), allow_nan=False))["best"] == comparison.best
    comparison.save_html(tmp_path / "all.html")
    assert "<mean>" not in (tmp_path / "all.html").read_text(encoding="utf-8")


def test_a_margin_is_the_paired_t_interval_of_the_squared_errors():
    comparison = nw.compare({"best": Ridge().fit(X, Y), "other": Ridge(40).fit(X, Y)}, X, Y, None)
    best, other = comparison.reports.values()
    low, high = stats.ttest_rel(other.residuals**2, best.residuals**2).confidence_interval()
    assert comparison.gaps["other"].margin == pytest.approx((high - low) / 2 / (best.rmse + other.rmse))
