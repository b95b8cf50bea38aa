"""Several classifiers on the same folds."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from nearwood._display import show_label
from nearwood.evaluation.folds import make_plan
from nearwood.evaluation.layout import Grid, Sheet, figure, seconds
from nearwood.evaluation.models import check_model
from nearwood.evaluation.page import save_page, with_plots
from nearwood.evaluation.report import Report
from nearwood.evaluation.run import assess
from nearwood.evaluation.summary import as_json, interval
from nearwood.evaluation.uncertainty import Gap, gap


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """The result of `compare`. Print it.

    Attributes
    ----------
    reports : dict from name to Report
        The most accurate first; equals stay in the order given.
    gaps : dict from name to Gap
        Each model's `difference` in accuracy to the best, its 95% `margin`, and whether it is `within_noise`.
    """

    title: str
    reports: dict[str, Report]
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
                "gap": self.gaps[name].difference,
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

    def __repr__(self) -> str:
        return self._sheet().text()

    def _repr_html_(self) -> str:
        return self._sheet().html()

    def _sheet(self) -> Sheet:
        header = ["model", "accuracy", "95% interval", "balanced", "log loss", "fit", "predict", "gap to the best"]
        rows = [
            [
                show_label(name),
                figure(report.accuracy),
                interval(report),
                *map(figure, [report.balanced_accuracy, report.log_loss]),
                *map(seconds, [report.fit_seconds, report.predict_seconds]),
                self._verdict(name),
            ]
            for name, report in self.reports.items()
        ]
        best = self.reports[self.best]
        baseline = ["majority baseline", f"{figure(best.baseline)} (always {show_label(best.majority_label)})"]
        notes = dict.fromkeys(note for report in self.reports.values() for note in report.notes)
        return Sheet(self.title, [Grid("", header, rows), Grid("", [], [baseline])], list(notes))

    def _verdict(self, name: str) -> str:
        if name == self.best:
            return "best"
        return f"{figure(self.gaps[name].difference)}, {'within' if self.gaps[name].within_noise else 'beyond'} noise"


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
    """Evaluate named classifiers on the same folds, and tell whether each one's gap to the best is within noise.

    `models` is a dict from name to classifier. The other parameters are those of `evaluate`.
    """
    if not isinstance(models, Mapping) or not models:
        raise ValueError("models must be a dict from name to classifier, with one entry or more")
    for model in models.values():
        check_model(model, needs_fit=cv is not None)
    plan = make_plan(X, y, cv, groups, sample_weight, random_state)
    results = {name: assess(model, plan, show_label(name)) for name, model in models.items()}
    ranked = dict(sorted(results.items(), key=lambda item: -item[1][0].accuracy))
    best, best_outcomes = next(iter(ranked.values()))
    ratios = [len(test) / len(train) for train, test in plan.folds if train is not None]
    test_to_train = float(np.mean(ratios)) if ratios else 0.0
    gaps = {
        name: gap(best_outcomes, outcomes, np.subtract(best.fold_accuracies, report.fold_accuracies), test_to_train)
        for name, (report, outcomes) in ranked.items()
    }
    return Comparison(f"Comparison on {plan.describe()}", {name: report for name, (report, _) in ranked.items()}, gaps)
