"""The score that ranks a comparison, and its gaps."""

import numpy as np
import pytest
from scipy import stats
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import Ridge, RidgeClassifier
from sklearn.multiclass import OutputCodeClassifier
from sklearn.tree import DecisionTreeClassifier

import nearwood as nw
from api_support import refused
from report_support import logistic, rare_events

X, Y, RISK = rare_events(4000)
IS_BAD = Y == "bad"
MODELS = {"constant": DummyClassifier(), "line": logistic()}


def test_a_constant_model_is_not_the_best_on_rare_events():
    X, Y, _ = rare_events(10_000)
    comparison = nw.compare(MODELS, X, Y)
    assert comparison.reports["line"].auc == pytest.approx(0.7, abs=0.04)
    assert (comparison.scoring, comparison.best, comparison.gaps["constant"].within_noise) == ("brier", "line", False)
    assert "Ranked by Brier score (lower is better)\nmodel     Brier" in str(comparison)
    assert "Ranked by Brier score" in comparison._repr_html_()
    assert comparison.to_dict()["scoring"] == "brier"
    assert nw.compare(MODELS, X, Y, scoring="accuracy").best == "constant"


@pytest.mark.parametrize(("common", "weight", "scoring"), [(80, 1, "accuracy"), (81, 1, "brier"), (50, 5, "brier")])
def test_auto_turns_to_the_brier_score_above_80_percent(common, weight, scoring):
    y = np.arange(100) < common
    assert nw.compare(MODELS, X[:100], y, sample_weight=np.where(y, weight, 1)).scoring == scoring


def test_auto_takes_a_score_that_every_model_has():
    with_ranks = nw.compare(MODELS | {"ridge": RidgeClassifier()}, X, Y)
    assert (with_ranks.scoring, list(with_ranks.reports)[-1]) == ("auc", "constant")
    assert "no Brier score for 'ridge'" in with_ranks.notes[0]
    with_labels = nw.compare(MODELS | {"codes": OutputCodeClassifier(RidgeClassifier(), random_state=0)}, X, Y)
    assert with_labels.scoring == "accuracy"
    assert "no AUC or Brier score for 'codes'" in str(with_labels)


@pytest.mark.parametrize("scoring", ["accuracy", "brier", "log_loss", "auc"])
@pytest.mark.parametrize("classes", [2, 3])
def test_a_gap_is_the_difference_in_the_score(scoring, classes):
    y = np.digitize(X[:600, 0] + X[600:1200, 1], [0, 1][: classes - 1])
    models = MODELS | {"stump": DecisionTreeClassifier(max_depth=1)}
    comparison = nw.compare(models, X[:600], y, scoring=scoring, sample_weight=np.arange(600) % 3)
    values = np.array([getattr(report, scoring) for report in comparison.reports.values()])
    assert list(comparison.reports)[-1] == "constant"
    assert [gap.difference for gap in comparison.gaps.values()] == pytest.approx(abs(values - values[0]))
    assert not comparison.gaps["constant"].within_noise


@pytest.fixture(scope="module")
def fitted():
    return {"line": logistic().fit(X, Y), "stump": DecisionTreeClassifier(max_depth=1).fit(X, Y)}


@pytest.mark.parametrize(
    ("scoring", "loss"), [("brier", lambda right: 2 * (1 - right) ** 2), ("log_loss", lambda right: -np.log(right))]
)
def test_the_margin_of_a_loss_is_that_of_the_paired_t_test(scoring, loss, fitted):
    losses = [loss(model.predict_proba(X)[np.arange(len(Y)), 1 - IS_BAD]) for model in fitted.values()]
    low, high = stats.ttest_rel(*losses).confidence_interval()
    assert nw.compare(fitted, X, Y, None, scoring=scoring).gaps["stump"].margin == pytest.approx((high - low) / 2)


def test_the_margin_of_the_auc_is_delongs(fitted):
    def wins(model):
        risk = model.predict_proba(X)[:, 0]
        return (np.sign(risk[IS_BAD, None] - risk[~IS_BAD]) + 1) / 2

    lead = wins(fitted["line"]) - wins(fitted["stump"])
    variance = sum(stats.sem(lead.mean(axis=side)) ** 2 for side in range(2))
    gap = nw.compare(fitted, X, Y, None, scoring="auc").gaps["stump"]
    assert gap.difference == pytest.approx(lead.mean())
    assert gap.margin == pytest.approx(1.96 * np.sqrt(variance), rel=0.005)


def test_a_note_of_one_model_has_its_name():
    text = str(nw.compare({"constant": DummyClassifier(), "deep": DecisionTreeClassifier()}, X, Y, positive="good"))
    assert "Note: constant: 'bad' is never predicted" in text
    assert "positive class     good" in text


@pytest.mark.parametrize(
    ("model", "y", "options", "mentions"),
    [
        (DummyClassifier(), Y, {"scoring": "f1"}, ["'f1'", "brier"]),
        (DummyClassifier(), Y, {"scoring": "rmse"}, ["'rmse'", "accuracy"]),
        (DummyClassifier(), Y, {"positive": "ugly"}, ["'ugly'"]),
        (DummyClassifier(), ["good"] * len(Y), {"scoring": "auc"}, ["'only'", "in and out of"]),
        (RidgeClassifier(), Y, {"scoring": "brier"}, ["'only'", "predict_proba"]),
        (Ridge(), RISK, {"scoring": "auc"}, ["regressors", "rmse"]),
        (Ridge(), RISK, {"positive": 1}, ["regressor"]),
    ],
)
def test_a_score_that_cannot_rank_is_refused(model, y, options, mentions):
    with refused(*mentions):
        nw.compare({"only": model}, X, y, **options)


@pytest.mark.parametrize("scoring", ["auto", "rmse"])
def test_regressors_are_ranked_by_rmse(scoring):
    assert "Ranked by RMSE" in str(nw.compare({"line": Ridge()}, X, RISK, scoring=scoring))


@pytest.mark.parametrize(
    ("scoring", "cause"), [("auto", "miscalibrated"), ("log_loss", "miscalibrated"), ("accuracy", "no ranking")]
)
def test_a_caution_comes_first_where_a_constant_beats_a_model_that_ranks(scoring, cause):
    table, y, _ = rare_events()
    models = {"centroid": nw.CentroidClassifier(), "<constant>": DummyClassifier()}
    comparison = nw.compare(models, table, y, scoring=scoring)
    assert comparison.best == "<constant>"
    for words in [f"centroid has an AUC of {comparison.reports['centroid'].auc:.3f}", cause, "scoring='auc'"]:
        assert words in comparison.caution
    assert str(comparison).splitlines()[2] == f"CAUTION: {comparison.to_dict()['caution']}"
    assert "</h3><p><strong>Caution: &lt;constant&gt; comes first" in comparison._repr_html_()


def test_no_caution_where_the_best_ranks_or_none_does():
    table, y, _ = rare_events()
    models = {"centroid": nw.CentroidClassifier(), "constant": DummyClassifier()}
    assert nw.compare(models, table[:, 1:], y).caution is None
    assert nw.compare(models, table, y, scoring="auc").caution is None
    assert nw.compare(models | {"logistic": logistic()}, table, y).caution is None


def test_a_share_just_below_all_does_not_print_as_all():
    y = np.arange(5000) < 2
    assert "holds 99.96% of" in nw.compare({"constant": DummyClassifier()}, np.zeros((5000, 1)), y, 2).notes[0]
