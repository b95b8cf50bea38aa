"""How well a classifier did."""

import os
from collections.abc import Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from nearwood._decision import checked_decision, decision_of
from nearwood._input.plain import as_classes
from nearwood._records import Costs
from nearwood._residuals import average
from nearwood.evaluation import curves, page, summary
from nearwood.evaluation.calibration import calibration_of
from nearwood.evaluation.costs import constant_costs, costs_of
from nearwood.evaluation.counts import Confusion, Counts
from nearwood.evaluation.layout import Sheet, Shown
from nearwood.evaluation.losses import Forecasts, mean_losses
from nearwood.evaluation.notes import notes_on, notes_on_scores
from nearwood.evaluation.outcomes import Outcomes, read_outcomes
from nearwood.evaluation.thresholds import Candidates, Thresholds
from nearwood.evaluation.uncertainty import share_interval

# On a page, more classes than this would get under five pixels each.
_MOST_CLASSES_DRAWN = 200


class Report(Shown):
    """How well a classifier did. Get one from `evaluate` or `Report.from_predictions`, and print it.

    Attributes
    ----------
    positive : label or None
        The class that the report centres on: as given, or that of the model's threshold, or the rarer of two.
    auc, average_precision : float, or None without scores
        Of the positive class against the rest. Without one, the mean over the classes that have rows.
    brier, log_loss : float, or None without probabilities
        Over all the classes. The Brier score is their sum, from 0 to 2.
    baseline_auc, baseline_average_precision, baseline_brier, baseline_log_loss : float or None
        The same for always answering the base rates: of each fold's training rows, or else of the tested rows.
    calibration : Calibration, or None without probabilities
        Bins of the positive class's probability. Without one, of that of each row's most probable class.
    decision : dict or None
        The arguments of the model's `with_decision`.
    cost, baseline_cost : float, or None unless the decision is by costs, or a comparison's models name one table
        The mean cost of a row, and that of always answering `cheapest_label`, the best constant answer.
    accuracy : float
    accuracy_interval : (float, float)
        A 95% confidence interval.
    baseline : float
        The accuracy of always answering `majority_label`, the commonest label of the tested rows.
    balanced_accuracy : float
        The mean recall of the classes that have rows.
    labels : list
    roc, precision_recall : dict from label to Curve
        Each class against the rest. The positive class is first; empty without scores.
    rows : int
        How many different rows were tested.
    fold_accuracies, fold_aucs : list of float
    fit_seconds, predict_seconds : float or None
        Summed over the folds.
    notes : list of str
        What a reader should know, such as a class that training lacked.
    """

    def __init__(
        self,
        outcomes: Outcomes,
        title: str,
        *,
        decision: dict[str, Any] | None = None,
        fold_accuracies: Sequence[float] = (),
        fit_seconds: float | None = None,
        predict_seconds: float | None = None,
        notes: Sequence[str] = (),
    ) -> None:
        self.title, self.notes = title, list(notes)
        self.labels, self.rows = list(outcomes.labels), outcomes.distinct_rows
        self.fold_accuracies = list(fold_accuracies)
        self.fit_seconds, self.predict_seconds = fit_seconds, predict_seconds
        self.positive = outcomes.positive_label

        self._confusion = Confusion.of(outcomes)
        self._counts = dict(zip(self.labels, self._confusion.counts(), strict=True))
        self.accuracy = average(outcomes.hits, outcomes.weights)
        self.accuracy_interval = share_interval(outcomes.hits, outcomes, outcomes.distinct_rows)
        shares = outcomes.support / outcomes.support.sum()
        self.majority_label, self.baseline = self.labels[shares.argmax()], float(shares.max())
        self.balanced_accuracy = float(np.mean([own.recall for own in self._counts.values() if own.support]))

        self.roc: dict[Any, curves.Curve] = {}
        self.precision_recall: dict[Any, curves.Curve] = {}
        central = curves.central_classes(outcomes)
        fold_aucs: dict[int, list[float]] = {at: [] for at in central}
        for at in curves.traced_classes(outcomes):
            ranked = curves.ranked(outcomes, at)
            self.roc[self.labels[at]], self.precision_recall[self.labels[at]] = ranked.roc(), ranked.precision_recall()
            if at in fold_aucs:
                fold_aucs[at] = curves.aucs_by_fold(ranked, outcomes)
        self.auc = _mean([self.roc[self.labels[at]].area for at in central])
        self.average_precision = _mean([self.precision_recall[self.labels[at]].area for at in central])
        self.baseline_auc = 0.5 if central else None
        self.baseline_average_precision = _mean(shares[central].tolist())
        self.fold_aucs = curves.mean_by_fold(list(fold_aucs.values()))

        self.brier, self.baseline_brier = mean_losses(outcomes, Forecasts.brier)
        self.log_loss, self.baseline_log_loss = mean_losses(outcomes, Forecasts.log_loss)
        self.calibration = calibration_of(outcomes)
        self._candidates = Candidates.of(outcomes)

        self.decision, self._decision = decision, decision_of(self.labels, decision)
        self._costs = Costs([])
        self.cost: float | None = None
        self.baseline_cost: float | None = None
        self.cheapest_label: Any = None
        if isinstance(self._decision, Costs):
            self._charge(outcomes, self._decision)
        self.notes += notes_on_scores(self, outcomes)

    def _charge(self, outcomes: Outcomes, costs: Costs) -> None:
        """Judge the answers by these costs, which need not be those that the model decides by."""
        self._costs = costs
        self.cost = average(costs_of(outcomes.actual, outcomes.assigned, costs), outcomes.weights)
        constants = constant_costs(outcomes.support / outcomes.support.sum(), costs)
        self.baseline_cost, self.cheapest_label = float(constants.min()), self.labels[constants.argmin()]

    @classmethod
    def from_predictions(
        cls,
        y_true: Any,
        y_pred: Any,
        scores: Any = None,
        labels: Any = None,
        *,
        positive: Any = None,
        sample_weight: Any = None,
    ) -> Self:
        """Report on labels that were assigned elsewhere.

        Parameters
        ----------
        y_true, y_pred : one label a row
        scores : array, optional
            One column for each label. Higher means likelier. For two classes one column is enough: that of `positive`
            if it is given, or else of the second label.
        labels : sequence, optional
            Every label, in the order to show them and of the columns of `scores`. By default, those present, sorted.
        positive : label, optional
            The class to centre on. By default, the rarer of two.
        sample_weight : one number a row, optional
        """
        outcomes = read_outcomes(y_true, y_pred, scores, labels, sample_weight, positive)
        return cls(outcomes, f"Predictions for {outcomes.distinct_rows:,} rows", notes=notes_on(outcomes))

    @cached_property
    def confusion_matrix(self) -> NDArray[Any]:
        """Rows are actual and columns assigned, in the order of `labels`."""
        return self._confusion.matrix()

    def counts(self, label: Any) -> Counts:
        """Return `tp`, `fp`, `fn` and `tn` of one class against the rest, with `precision`, `recall` and `f1`."""
        named = label if label in self._counts else as_classes([label], self.labels)[0]
        if named not in self._counts:
            raise ValueError(f"{label!r} is not among the labels {self.labels[:10]}")
        return self._counts[named]

    def thresholds(self, costs: Any = None) -> Thresholds:
        """Return the cost, precision and recall of each threshold on the positive class, and the `cheapest` one.

        `costs` are as in `with_decision`. By default they are the model's own, or else each error costs 1.
        Give `with_decision` the class too: `positive=report.positive`.
        """
        if self.brier is None:
            raise ValueError("the report has no thresholds: they need a model that gives probabilities")
        if self._candidates is None:
            raise ValueError("a threshold sets one class against others: pass positive to evaluate or from_predictions")
        given = checked_decision(self.labels, costs=costs)
        return self._candidates.thresholds(self.positive, given if isinstance(given, Costs) else self._costs)

    def to_dict(self) -> dict[str, Any]:
        """Return everything as data that `json.dumps` takes. An undefined figure is None."""
        return summary.as_dict(self)

    def save_html(self, path: str | os.PathLike[str]) -> None:
        """Write one self-contained page with the plots (the `plot` extra). A failure leaves the old file whole."""
        page.save_page(path, self.title, page.with_plots(self))

    def _sheet(self) -> Sheet:
        return summary.sheet(self)

    def _drawings(self) -> list[page.Drawing]:
        matrix = page.Drawing("Confusion matrix", "confusion_matrix", min(12, max(5, 0.5 * len(self.labels))))
        drawings = [matrix] if len(self.labels) <= _MOST_CLASSES_DRAWN else []
        if self.roc and (self.positive in self.roc or drawings):
            drawings += [
                page.Drawing("ROC curve", "roc", 5),
                page.Drawing("Precision-recall curve", "precision_recall", 5),
            ]
        if self.calibration is not None:
            drawings.append(page.Drawing("Calibration", "calibration", 5))
        if self._candidates is not None:
            drawings.append(page.Drawing("Thresholds", "thresholds", 5))
        return drawings


def _mean(values: list[float]) -> float | None:
    return float(np.mean(values)) if values else None
