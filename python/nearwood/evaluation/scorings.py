"""The scores that a comparison can rank by, and the choice among them."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from nearwood._display import first_few, show_decision, show_label
from nearwood._residuals import Floats, average
from nearwood.evaluation import curves
from nearwood.evaluation.classifiers import Assessment
from nearwood.evaluation.costs import costs_of
from nearwood.evaluation.folds import Plan
from nearwood.evaluation.layout import figure, percent
from nearwood.evaluation.losses import Forecasts
from nearwood.evaluation.regressors import rmse_gap
from nearwood.evaluation.report import Report
from nearwood.evaluation.uncertainty import Gap, gap

# Where one class holds more of the rows, a model that always answers it is hard to beat on accuracy.
_LOPSIDED_SHARE = 0.8


class Scoring(NamedTuple):
    """`sign` makes the score a loss. `gap` takes the plan, the best model's assessment and another's."""

    title: str
    sign: int
    gap: Callable[[Plan[Any], Any, Any], Gap]

    @property
    def caption(self) -> str:
        return f"Ranked by {self.title} ({'lower' if self.sign > 0 else 'higher'} is better)"


def _paired_gap(losses: Callable[..., Floats], plan: Plan[Any], best: Assessment, other: Assessment) -> Gap:
    """`losses` takes a report and its outcomes, and gives a loss a row."""
    excess = losses(*other) - losses(*best)
    by_fold = np.array([average(*part) for part in plan.by_fold(excess)])
    return gap(excess, best[1], by_fold, plan.test_to_train)


SCORINGS = {
    "accuracy": Scoring("accuracy", -1, partial(_paired_gap, lambda _, outcomes: -outcomes.hits)),
    "brier": Scoring("Brier score", 1, partial(_paired_gap, lambda _, outcomes: Forecasts.of_model(outcomes).brier())),
    "log_loss": Scoring(
        "log loss", 1, partial(_paired_gap, lambda _, outcomes: Forecasts.of_model(outcomes).log_loss())
    ),
    "auc": Scoring("AUC", -1, partial(_paired_gap, lambda _, outcomes: -curves.auc_by_row(outcomes))),
    "cost": Scoring(
        "mean cost",
        1,
        partial(_paired_gap, lambda report, outcomes: costs_of(outcomes.actual, outcomes.assigned, report._costs)),
    ),
    "rmse": Scoring("RMSE", 1, rmse_gap),
}
"""Each key is also the score's attribute in a report."""


def choose_scoring(asked: str, reports: Mapping[str, Any]) -> tuple[str, list[str]]:
    """Return the score to rank by, and the notes that explain the choice."""
    first = next(iter(reports.values()))
    if not isinstance(first, Report):
        return "rmse", []
    if asked == "auto":
        return _automatic(first, reports)
    if names := _lacking(asked, reports):
        needs = "scores, and tested rows both in and out of the positive class" if asked == "auc" else "predict_proba"
        raise ValueError(f"scoring={asked!r} cannot rank {names}: it needs {needs}")
    return asked, []


def decision_notes(scoring: str, reports: Mapping[str, Any]) -> list[str]:
    """Name each model's decision, and say so if the ranking is blind to them."""
    notes = [
        f"{show_label(name)} has the decision: {show_decision(report._decision, report.labels)}"
        for name, report in reports.items()
        if isinstance(report, Report) and report._decision is not None
    ]
    if notes and scoring not in ("accuracy", "cost"):
        notes.append(f"a decision changes no probability, and so no {SCORINGS[scoring].title}")
    return notes


def caution_on(scoring: str, ranked: Mapping[str, Assessment]) -> str | None:
    """Say so if the first model cannot tell the rows apart and another clearly can."""
    (winner, (report, outcomes)), *others = ranked.items()
    is_blind = len(np.unique(outcomes.assigned)) == 1 if report.auc is None else not curves.outranks(outcomes)
    if scoring == "auc" or not is_blind:
        return None
    aucs = {
        name: own.auc or 0 for name, (own, rows) in others if curves.outranks(rows) and curves.outranks(rows, outcomes)
    }
    if not aucs:
        return None
    rival = max(aucs, key=aucs.__getitem__)
    cause = (
        "sees only the predicted labels, and no ranking"
        if scoring in ("accuracy", "cost")
        else "punishes miscalibrated probabilities, such as those of class weights and of centroids"
    )
    return (
        f"{show_label(winner)} comes first, but ranks the rows no better than chance, while {show_label(rival)} has an "
        f"AUC of {figure(aucs[rival])}. The {SCORINGS[scoring].title} {cause}. "
        "To compare the rankings, pass scoring='auc'"
    )


def _automatic(first: Report, reports: Mapping[str, Report]) -> tuple[str, list[str]]:
    if first.baseline <= _LOPSIDED_SHARE:
        return "accuracy", []
    reason = f"{first.majority_label!r} holds {percent(first.baseline)} of the rows, so accuracy says little"
    if not (without_probabilities := _lacking("brier", reports)):
        return "brier", [f"{reason}, and the Brier score ranks the models. To choose another, pass scoring"]
    if not (without_scores := _lacking("auc", reports)):
        return "auc", [f"{reason}. The AUC ranks the models, since there is no Brier score for {without_probabilities}"]
    return "accuracy", [f"{reason}, but there is no AUC or Brier score for {without_scores}: see balanced accuracy too"]


def _lacking(score: str, reports: Mapping[str, Report]) -> str:
    return first_few([repr(name) for name, report in reports.items() if getattr(report, score) is None])
