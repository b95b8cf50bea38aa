"""Reports on models with a threshold or costs, and the figures of every threshold."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics
from sklearn.dummy import DummyClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import GridSearchCV, RandomizedSearchCV, StratifiedKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import nearwood as nw
from api_support import refused, run_python
from report_support import rare_events

X, Y, RISK = rare_events()
THREE = np.where(X[:, 1] > 1, "ugly", Y)
COSTS = {("bad", "good"): 12, ("good", "good"): -0.25}
DECISIONS = {"threshold": {"threshold": 0.08, "positive": "bad"}, "costs": {"costs": COSTS}}
every_decision = pytest.mark.parametrize("decision", DECISIONS.values(), ids=DECISIONS)


def tree(decision=None):
    return nw.TreeClassifier(pruning=None, max_depth=3, min_samples_leaf=40, decision=decision)


def piped(model):
    return make_pipeline(FunctionTransformer(), model)


def mean_cost(actual, assigned, weights=None):
    return np.average(
        [COSTS.get(pair, pair[0] != pair[1]) for pair in zip(actual, assigned, strict=True)], weights=weights
    )


@every_decision
@pytest.mark.parametrize("wrap", [lambda model: model, piped], ids=["bare", "pipeline"])
def test_every_fold_counts_what_predict_says(decision, wrap):
    model = wrap(tree().fit(X, Y).with_decision(**decision))
    predicted = cross_val_predict(model, X, Y, cv=StratifiedKFold(5, shuffle=True, random_state=0))
    comparison = nw.compare({"plain": tree(), "decided": model}, X, Y)
    for report in [nw.evaluate(model, X, Y), comparison.reports["decided"]]:
        assert report.confusion_matrix.tolist() == metrics.confusion_matrix(Y, predicted).tolist()
        assert report.counts("bad").tp > 30 > comparison.reports["plain"].counts("bad").tp
        assert (report.decision, report.brier) == (decision, comparison.reports["plain"].brier)
    assert "Note: decided has the decision" in str(comparison)
    assert "a decision changes no probability" in str(comparison)


@every_decision
def test_a_fitted_model_in_any_form_counts_what_predict_says(decision):
    model = tree().fit(X, Y).with_decision(**decision)
    expected = metrics.confusion_matrix(Y, model.predict(X)).tolist()
    search = GridSearchCV(tree(), {"decision": [decision]}, cv=2).fit(X, Y)
    for form, cv in [
        (model, None),
        (model.scorer(), None),
        (piped(model), None),
        (search, None),
        (FrozenEstimator(model), 3),
    ]:
        report = nw.evaluate(form, X, Y, cv)
        assert (report.confusion_matrix.tolist(), report.decision) == (expected, decision)


@pytest.mark.parametrize("wrap", [lambda model: model, piped], ids=["bare", "pipeline"])
@pytest.mark.parametrize(
    ("decision", "kept"),
    [
        ({"threshold": 0.1, "positive": "ugly"}, None),
        (DECISIONS["threshold"], DECISIONS["threshold"]),
        ({"costs": COSTS | {("ugly", "good"): 9, ("good", "ugly"): 0}}, {"costs": COSTS}),
        ({"costs": [[0, 12, 1], [1, -0.25, 1], [1, 1, 0]]}, {"costs": COSTS}),
    ],
)
def test_a_fold_that_lacks_a_class_keeps_the_rest_of_the_decision(wrap, decision, kept):
    train, test = np.flatnonzero(THREE[:1500] != "ugly"), np.arange(1500, 2000)
    model = tree(decision)
    predicted = tree(kept).fit(X[train], THREE[train]).predict(X[test])
    report = nw.evaluate(wrap(model), X, THREE, [(train, test)])
    assert report.confusion_matrix.tolist() == metrics.confusion_matrix(THREE[test], predicted).tolist()
    assert model.decision is decision


def test_a_threshold_without_a_named_class_survives_a_fold_of_one_class():
    y = np.arange(2000) == 7
    report = nw.evaluate(tree({"threshold": 0.0}), X, y)
    assert (report.decision, report.counts(True)) == ({"threshold": 0, "positive": True}, (0, 1600, 1, 399))


def test_a_decision_on_a_class_that_no_row_has_is_refused():
    with refused("'Bad'", "not among the classes"):
        nw.evaluate(tree({"threshold": 0.1, "positive": "Bad"}), X, Y)


@pytest.mark.parametrize("y", [Y, THREE], ids=["two", "three"])
def test_a_threshold_names_the_positive_class(y):
    model = tree({"threshold": 0.9, "positive": "good"})
    report = nw.evaluate(model, X, y)
    assert (report.positive, report.cost) == ("good", None)
    assert "good from P(good) >= 90%" in str(report)
    assert report.to_dict()["decision"] == model.decision
    assert nw.evaluate(model, X, y, positive="bad").positive == "bad"
    assert nw.compare({"plain": tree(), "decided": model}, X, y).reports["plain"].positive == "good"


def test_costs_give_the_mean_cost_beside_the_best_constant_answer():
    model, weights = tree({"costs": COSTS}).fit(X, THREE), np.arange(2000) % 3
    report = nw.evaluate(model, X, THREE, None, sample_weight=weights)
    constants = {label: mean_cost(THREE, [label] * 2000, weights) for label in report.labels}
    assert report.cost == pytest.approx(mean_cost(THREE, model.predict(X), weights))
    assert report.baseline_cost == pytest.approx(min(constants.values()))
    assert report.cheapest_label == min(constants, key=constants.get)
    assert f"{report.cost:#.4g}\ncheapest constant  {report.baseline_cost:#.4g} (always good)" in str(report)
    assert f"{report.cost:#.4g}" in str(nw.compare({"a": model}, X, THREE, None, sample_weight=weights))
    data = json.loads(json.dumps(report.to_dict(), allow_nan=False))
    assert data["decision"]["costs"][0] == {"actual": "bad", "assigned": "good", "cost": 12}
    assert (data["cost"], data["baseline_cost"]) == (report.cost, report.baseline_cost)


@pytest.mark.parametrize("y", [Y, THREE], ids=["two", "three"])
@pytest.mark.parametrize("positive", ["bad", "good"])
def test_each_threshold_has_the_figures_of_its_decision(y, positive):
    model, weights = tree().fit(X, y), np.arange(2000) % 3
    table = nw.evaluate(model, X, y, None, positive=positive, sample_weight=weights).thresholds(COSTS)

    def figures(threshold):
        assigned = model.with_decision(threshold=threshold, positive=positive).predict(X)
        counts = nw.Report.from_predictions(y, assigned, sample_weight=weights).counts(positive)
        return (counts.tp + counts.fp) / sum(counts), counts.precision, counts.recall, mean_cost(y, assigned, weights)

    assert len(table.threshold) > 4
    for threshold, *row in zip(table.threshold, table.flagged, table.precision, table.recall, table.cost, strict=True):
        assert row == pytest.approx(figures(threshold), nan_ok=True)
    assert figures(table.cheapest)[-1] == pytest.approx(table.cost.min())


@pytest.mark.parametrize(
    ("risk", "miss", "cheapest"),
    [
        ([0.01, 0.0688, 0.2, 0.3], 5, 0.04),
        ([0.01, 0.0688, 0.2, 0.3], 0.1, 1),
        ([0.01, 0.0688, 0.2, 0.3], 1, 1),
        ([0.3, 0.01, 0.2, 0.3], 5, 0),
        ([0.3, np.nextafter(0.3, 1), 0.3, 0.3], 5, np.nextafter(0.3, 1)),
    ],
)
def test_the_cheapest_threshold_is_a_round_number_that_moves_no_row(risk, miss, cheapest):
    report = nw.Report.from_predictions([0, 1, 0, 0], [0] * 4, risk)
    assert report.thresholds({(1, 0): miss}).cheapest == cheapest


def test_thresholds_take_the_costs_of_the_model_or_else_count_errors():
    plain, costed = (nw.evaluate(tree(decision), X, Y) for decision in [None, {"costs": COSTS}])
    assert costed.thresholds().cost.tolist() == plain.thresholds(COSTS).cost.tolist()
    assert plain.thresholds().cost[[0, -1]] == pytest.approx([plain.baseline, 1 - plain.baseline])


@pytest.mark.parametrize(
    ("model", "y", "costs", "mention"),
    [
        (RidgeClassifier(), Y, None, "probabilities"),
        (tree(), THREE, None, "pass positive"),
        (tree(), Y, {("bad", "fine"): 2}, "'fine'"),
        (tree(), Y, {("bad", "good"): np.nan}, "must be a number"),
    ],
)
def test_thresholds_that_cannot_be_found_are_refused(model, y, costs, mention):
    with refused(mention):
        nw.evaluate(model, X, y).thresholds(costs)


def test_thresholds_need_no_matplotlib():
    code = """
        import sys
        sys.modules["matplotlib"] = None
        import nearwood as nw
        print(nw.Report.from_predictions([0, 1], [0, 1], [0.2, 0.6]).thresholds().cheapest)
    """
    assert run_python(code).strip() == "0.4"


def test_a_large_gain_prints_as_a_whole_negative_cost():
    report = nw.evaluate(tree({"costs": {("good", "good"): -5000}}), X, Y)
    assert f"{report.baseline_cost:,.0f} (always good)" in str(report)


def test_the_thresholds_name_their_class_where_0_is_the_rare_one():
    y = (Y == "good").astype(int)
    model = tree().fit(X, y)
    table = nw.evaluate(model, X, y, None).thresholds({(0, 1): 12})
    assigned = model.with_decision(threshold=table.cheapest, positive=table.positive).predict(X)
    assert np.mean((assigned != y) * np.where(y == 0, 12, 1)) == pytest.approx(table.cost.min())
    assert f"with_decision(threshold={table.cheapest}, positive=0)" in str(table)


def test_thresholds_and_calibration_print_as_tables_and_make_frames():
    report = nw.Report.from_predictions(Y, Y, RISK, positive="bad")
    table = report.thresholds(COSTS)
    rows = [line.split() for line in str(table).splitlines()[3:-2]]
    assert 10 <= len(rows) <= 13
    assert [float(row[0]) for row in rows if row[-1] == "cheapest"] == [table.cheapest]
    for threshold, flagged, *_ in rows:
        assert float(flagged) == pytest.approx(np.mean(float(threshold) <= RISK), abs=0.000501)
    assert str(report.calibration).splitlines()[-1] in str(report).splitlines()
    frame = pd.DataFrame(table.to_dict())
    assert list(frame) == ["threshold", "flagged", "precision", "recall", "cost"]
    np.testing.assert_array_equal(frame.precision, table.precision)
    assert pd.DataFrame(report.calibration.to_dict()).observed.tolist() == report.calibration.observed.tolist()


def test_a_search_has_the_decision_of_its_model_unless_it_varies_that():
    decision = {"threshold": 0.9, "positive": "good"}
    for search, expected in [
        (GridSearchCV(tree(decision), {"max_depth": [2]}, cv=2), decision),
        (
            piped(RandomizedSearchCV(piped(tree(decision)), {"treeclassifier__max_depth": [2]}, n_iter=1, cv=2)),
            decision,
        ),
        (GridSearchCV(tree(decision), [{"max_depth": [2]}, {"decision": [None]}], cv=2), None),
        (GridSearchCV(piped(tree(decision)), {"treeclassifier__decision": [None]}, cv=2), None),
        (GridSearchCV(piped(tree(decision)), {"treeclassifier": [tree()]}, cv=2), None),
    ]:
        report = nw.evaluate(search, X, Y, 2)
        assert (report.decision, report.positive) == (expected, "good" if expected else "bad")


def test_a_comparison_judges_every_model_by_the_one_table_of_costs():
    same = {"costs": [[0, 12], [1, -0.25]]}
    models = {"constant": DummyClassifier(), "costed": tree({"costs": COSTS}), "same": tree(same)}
    models = {name: model.fit(X, Y) for name, model in models.items()}
    costs = {name: mean_cost(Y, model.predict(X)) for name, model in models.items()}
    by_cost, automatic = (nw.compare(models, X, Y, None, scoring=scoring) for scoring in ["cost", "auto"])
    for comparison in (by_cost, automatic):
        assert {name: report.cost for name, report in comparison.reports.items()} == pytest.approx(costs)
    assert by_cost.best == "costed"
    by_row = [
        [mean_cost([a], [b]) for a, b in zip(Y, models[name].predict(X), strict=True)]
        for name in ("constant", "costed")
    ]
    difference, margin = by_cost.gaps["constant"]
    assert (difference - margin, difference + margin) == pytest.approx(stats.ttest_rel(*by_row).confidence_interval())
    assert "scoring='cost'" in str(automatic)
    assert "scoring='cost'" not in str(by_cost)


def test_ranking_by_cost_needs_one_table():
    with refused("needs a model with costs"):
        nw.compare({"a": tree(DECISIONS["threshold"])}, X, Y, scoring="cost")
    models = {"a": tree({"costs": COSTS}), "b": tree({"costs": {("bad", "good"): 3}})}
    with refused("one table of costs", "3.0"):
        nw.compare(models, X, Y, scoring="cost")
    assert "cannot be compared" in str(nw.compare(models, X, Y))


def test_notes_say_when_probabilities_or_costs_do_no_better_than_a_constant():
    decision = {"costs": {("bad", "good"): 12}}
    off, true = (str(nw.evaluate(model, X, Y)) for model in (nw.CentroidClassifier(decision=decision), tree(decision)))
    for words in ["worse than the base rates", "costs no less than always answering 'good'", "report.thresholds"]:
        assert words in off
        assert words not in true
    assert "worse than the base rates" not in str(nw.evaluate(nw.CentroidClassifier(), X[:, 1:], Y))
