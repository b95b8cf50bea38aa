"""Several models on the same folds."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from nearwood._display import show_label
from nearwood.evaluation import regression_summary, summary
from nearwood.evaluation.folds import make_plan
from nearwood.evaluation.layout import Grid, Ranking, Sheet, Shown, as_json, seconds
from nearwood.evaluation.page import save_page, with_plots
from nearwood.evaluation.report import Report
from nearwood.evaluation.tasks import CLASSIFICATION, REGRESSION, task_of
from nearwood.evaluation.trials import each_warning_once
from nearwood.evaluation.uncertainty import Gap


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Shown):
    """The result of `compare`. Print it.

    Attributes
    ----------
    reports : dict from name to Report or RegressionReport
        The best first, by accuracy or by RMSE; equals stay in the order given.
    gaps : dict from name to Gap
        Each model's `difference` in that figure to the best, its 95% `margin`, and whether it is `within_noise`.
    """

    title: str
    reports: dict[str, Any]
    gaps: dict[str, Gap]

    @property
    def best(self) -> str:
        """The name of the most accurate model."""
        return next(iter(self.reports))

    def to_dict(self) -> dict[str, Any]:
        """Return everything as data that `json.dumps` takes."""
        models = [
            {
                "name": as_json(name),
                "gap": as_json(self.gaps[name].difference),
                "margin": as_json(self.gaps[name].margin),
                "within_noise": self.gaps[name].within_noise,
                "report": report.to_dict(),
            }
            for name, report in self.reports.items()
        ]
        return {"title": self.title, "best": as_json(self.best), "models": models}

    def save_html(self, path: str | os.PathLike[str]) -> None:
        """Write one self-contained page: the ranking, then each report with its plots (the `plot` extra)."""
        save_page(path, self.title, "<hr>".join([self._repr_html_(), *map(with_plots, self.reports.values())]))

    def _sheet(self) -> Sheet:
        best = self.reports[self.best]
        ranking = summary.RANKING if isinstance(best, Report) else regression_summary.RANKING
        header = ["model", *ranking.header, "fit", "predict", "gap to the best"]
        rows = [
            [
                show_label(name),
                *ranking.cells(report),
                *map(seconds, [report.fit_seconds, report.predict_seconds]),
                self._verdict(name, ranking),
            ]
            for name, report in self.reports.items()
        ]
        notes = dict.fromkeys(note for report in self.reports.values() for note in report.notes)
        return Sheet(self.title, [Grid("", header, rows), Grid("", [], [ranking.baseline(best)])], list(notes))

    def _verdict(self, name: str, ranking: Ranking) -> str:
        if name == self.best:
            return "best"
        gap = self.gaps[name]
        return f"{ranking.gap(gap.difference)}, {'within' if gap.within_noise else 'beyond'} noise"


def compare(
    models: Mapping[str, Any],
    X: Any,
    y: Any,
    cv: Any = 5,
    *,
    groups: Any = None,
    sample_weight: Any = None,
    random_state: Any = 0,
) -> Comparison:
    """Evaluate named models on the same folds, and tell whether each one's gap to the best is within noise.

    `models` is a dict from name to model: all classifiers or all regressors. The other parameters are `evaluate`'s.
    """
    if not isinstance(models, Mapping) or not models:
        raise ValueError("models must be a dict from name to classifier or regressor, with one entry or more")
    names = {task_of(model, needs_fit=cv is not None): name for name, model in models.items()}
    if len(names) > 1:
        raise TypeError(
            f"{names[CLASSIFICATION]!r} is a classifier and {names[REGRESSION]!r} a regressor: "
            "compare models of one kind"
        )
    (task,) = names
    plan = make_plan(X, y, task.read_target, cv, groups, sample_weight, random_state)
    with each_warning_once():
        results = {name: task.assess(model, plan, show_label(name)) for name, model in models.items()}
    ranked = dict(sorted(results.items(), key=lambda item: task.loss(item[1][0])))
    best = next(iter(ranked.values()))
    gaps = {name: task.gap(plan, best, result) for name, result in ranked.items()}
    return Comparison(f"Comparison on {plan.describe()}", {name: report for name, (report, _) in ranked.items()}, gaps)
