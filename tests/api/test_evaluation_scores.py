"""A report's positive class, its scores beside their baselines, and its calibration."""

import json
import re
import tracemalloc

import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn import metrics
from sklearn import model_selection as selection
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import RidgeClassifier

import nearwood as nw
from api_support import refused
from report_support import logistic, rare_events

from_predictions = nw.Report.from_predictions
X, Y, RISK = rare_events()
IS_BAD = Y == "bad"
SCORES = ["auc", "average_precision", "brier", "log_loss"]


def scores(report, prefix=""):
    return [getattr(report, prefix + name) for name in SCORES]


def of_risk(y, risk, **options):
    return from_predictions(y, ["good"] * len(y), risk, ["bad", "good"], positive="bad", **options)


@pytest.mark.parametrize("weights", [None, np.arange(2000) % 4 / 3])
def test_the_scores_are_those_of_the_rare_class(weights):
    report = nw.evaluate(logistic(), X, Y, sample_weight=weights)
    folds, options = selection.StratifiedKFold(5, shuffle=True, random_state=0), {"sample_weight": weights}
    risk = selection.cross_val_predict(logistic(), X, Y, cv=folds, method="predict_proba", params=options)
    pair = IS_BAD, risk[:, 0]
    assert report.positive == "bad"
    assert scores(report) == pytest.approx(
        [
            metrics.roc_auc_score(*pair, **options),
            metrics.average_precision_score(*pair, **options),
            2 * metrics.brier_score_loss(*pair, **options),
            metrics.log_loss(*pair, **options),
        ]
    )
    assert list(report.roc) == list(report.precision_recall) == ["bad", "good"]
    assert report.precision_recall["bad"].area == report.average_precision < 0.2 < report.precision_recall["good"].area
    assert report.fold_aucs == pytest.approx(
        [
            metrics.roc_auc_score(IS_BAD[test], risk[test, 0], sample_weight=None if weights is None else weights[test])
            for _, test in folds.split(X, Y)
        ]
    )


@pytest.mark.parametrize("digits", [0, 1, 9])
@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize("rows", [2, 3, 300])
def test_the_curves_have_the_points_of_scikit_learn(rows, is_weighted, digits):
    rng = np.random.default_rng(rows)
    y, risk = np.arange(rows) % 3 == 0, rng.random(rows).round(digits)
    weights = rng.integers(1, 4, rows) if is_weighted else None
    report = from_predictions(y, risk > 0.5, risk, positive=True, sample_weight=weights)
    x, height, _ = metrics.roc_curve(y, risk, sample_weight=weights)
    np.testing.assert_allclose(report.roc[True][:2], [x, height], atol=1e-15)
    height, x, _ = metrics.precision_recall_curve(y, risk, sample_weight=weights, drop_intermediate=True)
    np.testing.assert_allclose(report.precision_recall[True][:2], [x, height], atol=1e-15)


def test_every_form_gives_the_scores_beside_their_baselines(tmp_path):
    report, share = of_risk(Y, RISK), IS_BAD.mean()
    entropy = -share * np.log(share) - (1 - share) * np.log(1 - share)
    assert scores(report, "baseline_") == pytest.approx([0.5, share, 2 * share * (1 - share), entropy])
    assert report.baseline == pytest.approx(1 - share)
    data = json.loads(json.dumps(report.to_dict(), allow_nan=False))
    assert (data["positive"], data["calibration"]["observed"]) == ("bad", report.calibration.observed.tolist())
    report.save_html(tmp_path / "page.html")
    page = re.sub(r"<[^>]*>", " ", (tmp_path / "page.html").read_text("utf-8"))
    for name, title in zip(SCORES, ["AUC", "average precision", "Brier score", "log loss"], strict=True):
        own, baseline = getattr(report, name), getattr(report, f"baseline_{name}")
        assert (data[name], data[f"baseline_{name}"]) == (own, baseline)
        for form in [str(report), page]:
            assert re.search(rf"{title} +{own:.3f} +{baseline:.3f}", form)
    assert "the positive class is bad" in page


def test_close_small_scores_print_apart():
    report = of_risk(["bad"] + ["good"] * 9999, [0.1] + [0.0001] * 9999)
    assert re.search(r"Brier score +0\.00016 +0\.00020\n", str(report))


@pytest.mark.parametrize(
    ("y", "options", "positive"),
    [
        ("abb", {}, "a"),
        ("aab", {}, "b"),
        ("ab", {}, "b"),
        ("abb", {"sample_weight": [3, 1, 1]}, "b"),
        ("abb", {"sample_weight": [0.3, 0.1, 0.2]}, "b"),
        ("abb", {"positive": np.str_("b")}, "b"),
        ("abbcc", {}, None),
        ("abbcc", {"positive": "c"}, "c"),
        ([False, True, True], {}, False),
        ([0, 0, 1], {"positive": 0}, 0),
    ],
)
def test_the_positive_class(y, options, positive):
    assert from_predictions(list(y), list(y), **options).positive == positive


@pytest.mark.parametrize("positive", ["Bad", 1, ["bad"]])
def test_an_unknown_positive_class_is_refused(positive):
    class Unfittable(DummyClassifier):
        def fit(self, X, y):
            raise AssertionError("the error must come before the fits")

    for call in [
        lambda: nw.evaluate(Unfittable(), X, Y, positive=positive),
        lambda: nw.evaluate(DummyClassifier().fit(X, Y), X, Y, None, positive=positive),
        lambda: from_predictions(Y, Y, positive=positive),
    ]:
        with refused("positive", repr(positive), "['bad', 'good']"):
            call()


def test_a_regressor_has_no_positive_class():
    with refused("positive=1", "TreeRegressor is a regressor"):
        nw.evaluate(nw.TreeRegressor(), X, RISK, positive=1)


def test_one_column_of_scores_is_that_of_a_named_positive_class():
    assert scores(of_risk(Y, RISK)) == pytest.approx(scores(from_predictions(Y, Y, 1 - RISK)))


def test_with_more_classes_the_areas_are_means_unless_one_is_positive():
    rng = np.random.default_rng(0)
    y, shares = rng.integers(3, size=200), rng.dirichlet(np.ones(3), size=200)
    is_class = np.eye(3)[y]
    report, centred = (from_predictions(y, y, shares, positive=positive) for positive in [None, 2])
    assert report.auc == pytest.approx(metrics.roc_auc_score(y, shares, multi_class="ovr"))
    assert report.average_precision == pytest.approx(metrics.average_precision_score(is_class, shares))
    assert report.baseline_average_precision == pytest.approx(1 / 3)
    assert report.brier == centred.brier == pytest.approx(((shares - is_class) ** 2).sum(axis=1).mean())
    assert centred.auc == pytest.approx(metrics.roc_auc_score(y == 2, shares[:, 2]))
    assert list(centred.roc) == [2, 0, 1]
    for bins, predicted, came_true in [
        (report.calibration, shares.max(axis=1), shares.argmax(axis=1) == y),
        (centred.calibration, shares[:, 2], y == 2),
    ]:
        totals = bins.support @ bins.predicted, bins.support @ bins.observed
        assert totals == pytest.approx((predicted.sum(), came_true.sum()))


def test_what_a_model_cannot_give_is_none():
    ranks = nw.evaluate(RidgeClassifier(), X, Y)
    assert ranks.auc > 0.65
    assert (ranks.brier, ranks.baseline_brier, ranks.log_loss, ranks.calibration) == (None,) * 4
    labels = from_predictions(Y, Y)
    assert scores(labels) + scores(labels, "baseline_") == [None] * 8
    assert "AUC" not in str(labels)
    no_events = of_risk(["good"] * 2, [0.1, 0.1])
    assert (no_events.auc, no_events.brier, no_events.baseline_brier) == (None, pytest.approx(0.02), 0)


@pytest.mark.parametrize("cv", [7, selection.KFold(5), selection.LeaveOneOut()], ids=["stratified", "plain", "rows"])
def test_a_constant_model_scores_its_baselines_in_any_folds(cv):
    report = nw.evaluate(DummyClassifier(), X[:150], Y[:150], cv)
    assert report.auc == report.roc["good"].area == 0.5
    assert scores(report) == pytest.approx(scores(report, "baseline_"))


def test_a_note_says_when_pooling_can_bias_the_auc():
    groups = (np.arange(2000) % 10 < np.where(IS_BAD, 7, 4)).astype(int)
    report = nw.evaluate(logistic(), X, Y, selection.LeaveOneGroupOut(), groups=groups)
    base_rates = np.array([IS_BAD[groups != group].mean() for group in range(2)])[groups]
    assert f"would have an AUC of {metrics.roc_auc_score(IS_BAD, base_rates):.3f}" in report.notes[-1]
    assert report.auc < min(report.fold_aucs)
    assert not any("AUC" in note for note in nw.evaluate(logistic(), X, Y).notes)


def test_a_note_names_a_class_that_is_never_predicted():
    (note,) = nw.evaluate(DummyClassifier(), X, Y).notes
    assert note.startswith("'bad' is never predicted")
    assert "with_decision(threshold=..., positive='bad')" in note
    assert from_predictions(list("abc"), list("aaa")).notes[0].startswith("'b', 'c' are never predicted")
    assert from_predictions(list("ab"), list("ba"), labels=list("abc")).notes == []


def test_the_bins_of_a_rare_event_resolve_its_small_probabilities():
    rng = np.random.default_rng(0)
    risk = 0.05 * rng.random(100_000) ** 4
    y = np.where(rng.random(len(risk)) < risk, "bad", "good")
    bins = of_risk(y, risk).calibration
    assert len(bins.support) == 10
    assert (bins.highest[:-1] < bins.lowest[1:]).all()
    assert bins.support[-1] < 5000 < 15_000 < bins.support[0]
    for lowest, highest, predicted, observed, interval, support in zip(*bins.to_dict().values(), strict=True):
        inside = (lowest <= risk) & (risk <= highest)
        events = int((y[inside] == "bad").sum())
        assert (support, predicted, observed) == pytest.approx((inside.sum(), risk[inside].mean(), events / support))
        assert interval == pytest.approx(binomtest(events, int(support)).proportion_ci(method="wilson"))


def test_each_of_a_few_probabilities_has_its_own_bin():
    y, risk = ["bad", "good"] * 3, [0.01, 0.01, 0.02, 0.02, 0.5, 0.5]
    bins = of_risk(y, risk, sample_weight=[10, 990, 1, 49, 3, 1]).calibration
    assert bins.predicted == pytest.approx([0.01, 0.02, 0.5])
    assert bins.observed == pytest.approx([0.01, 0.02, 0.75])
    assert bins.support.tolist() == [1000, 50, 4]


def test_few_events_get_few_bins():
    assert len(of_risk(["bad"] * 15 + ["good"] * 485, RISK[:500]).calibration.support) == 3


@pytest.mark.slow
def test_a_report_of_20000_classes_takes_linear_memory():
    y = np.arange(20_000).repeat(2)
    tracemalloc.start()
    try:
        report = from_predictions(y, np.roll(y, 1))
        text = str(report)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 100e6
    assert report.counts(19_999) == (1, 1, 1, 39_997)
    assert "Commonest confusions" in text


def test_probabilities_that_round_to_1_are_ranked_by_the_other_column():
    risk = np.array([1e-30, 2e-30, 1e-20, 1e-19, 0.9])
    for given in (risk, np.column_stack([1 - risk, risk])):
        report = from_predictions(list("aabbb"), ["b"] * 5, given)
        assert (report.positive, report.auc, report.average_precision, report.roc["b"].area) == ("a", 1, 1, 1)


def test_the_other_column_breaks_no_tie_between_scores_that_are_no_probabilities():
    y, both = [0, 1, 0, 1, 0], np.array([[5, 2], [1, 2], [5, 2], [1, 2], [0, -3]])
    assert from_predictions(y, y, both, positive=1).auc == pytest.approx(metrics.roc_auc_score(y, both[:, 1]))


def test_the_auc_is_the_same_however_unevenly_the_classes_weigh():
    within = 1 + np.arange(len(Y)) % 3
    report = of_risk(Y, RISK, sample_weight=within * np.where(IS_BAD, 1e-200, 1e200))
    expected = metrics.roc_auc_score(IS_BAD, RISK, sample_weight=within)
    assert [report.auc, report.roc["good"].area, *report.fold_aucs] == pytest.approx([expected] * 3)
    assert json.loads(json.dumps(report.to_dict(), allow_nan=False))["auc"] == report.auc


def test_the_figures_of_a_very_rare_event_print_with_their_digits():
    y, risk = np.arange(100_000) < 35, np.where(np.arange(100_000) < 90_000, 0.00039, 2e-8)
    text = str(from_predictions(y, np.zeros_like(y), risk))
    model, base_rates = re.search(r"Brier score +(\S+) +(\S+)", text).groups()
    assert float(model) < float(base_rates)
    assert "majority baseline  0.99965 " in text
    assert re.search(r"\n2.0e-08 +10000 +2.0e-08 .*\n0.00039 +90000 +0.00039 +0.00039 ", text)
