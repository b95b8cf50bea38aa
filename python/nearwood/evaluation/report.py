"""How well a classifier did."""

import os
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from nearwood._input.plain import as_classes
from nearwood.evaluation import curves, page, summary
from nearwood.evaluation.counts import Counts
from nearwood.evaluation.layout import Sheet, Shown
from nearwood.evaluation.outcomes import Outcomes, read_outcomes
from nearwood.evaluation.uncertainty import accuracy_interval


class Report(Shown):
    """How well a classifier did. Get one from `evaluate` or `Report.from_predictions`, and print it.

    Attributes
    ----------
    accuracy : float
    accuracy_interval : (float, float)
        A 95% confidence interval.
    baseline : float
        The accuracy of always answering `majority_label`, the commonest label of the tested rows.
    balanced_accuracy : float
        The mean recall of the classes that have rows.
    labels : list
    confusion_matrix : ndarray
        Rows are actual and columns assigned, in the order of `labels`.
    roc, precision_recall : dict from label to Curve
        Each class against the rest. Two classes list only the second; empty without scores.
    log_loss : float, or None without probabilities
    rows : int
        How many different rows were tested.
    fold_accuracies : list of float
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
        fold_accuracies: Sequence[float] = (),
        fit_seconds: float | None = None,
        predict_seconds: float | None = None,
        notes: Sequence[str] = (),
    ) -> None:
        self.title, self.notes = title, list(notes)
        self.labels, self.rows = list(outcomes.labels), outcomes.distinct_rows
        self.fold_accuracies = list(fold_accuracies)
        self.fit_seconds, self.predict_seconds = fit_seconds, predict_seconds

        size = len(self.labels)
        cells = np.bincount(outcomes.actual * size + outcomes.assigned, outcomes.weights, minlength=size * size)
        self.confusion_matrix: NDArray[Any] = cells.reshape(size, size)
        support, hits = self.confusion_matrix.sum(axis=1), self.confusion_matrix.diagonal()
        self._positions = {label: at for at, label in enumerate(self.labels)}
        self._total = support.sum().item()

        self.accuracy = float(np.average(outcomes.hits, weights=outcomes.weights))
        self.accuracy_interval = accuracy_interval(outcomes)
        self.majority_label = self.labels[support.argmax()]
        self.baseline = float(support.max() / self._total)
        self.balanced_accuracy = float(np.mean(hits[support > 0] / support[support > 0]))
        self.roc = curves.curves_of(outcomes, curves.roc)
        self.precision_recall = curves.curves_of(outcomes, curves.precision_recall)
        self.log_loss = curves.log_loss(outcomes)

    @classmethod
    def from_predictions(
        cls, y_true: Any, y_pred: Any, scores: Any = None, labels: Any = None, *, sample_weight: Any = None
    ) -> Self:
        """Report on labels that were assigned elsewhere.

        Parameters
        ----------
        y_true, y_pred : one label a row
        scores : array, optional
            One column for each label; for two classes, that of the second is enough. Higher means likelier.
        labels : sequence, optional
            Every label, in the order to show them and of the columns of `scores`. By default, those present, sorted.
        sample_weight : one number a row, optional
        """
        outcomes = read_outcomes(y_true, y_pred, scores, labels, sample_weight)
        return cls(outcomes, f"Predictions for {outcomes.distinct_rows:,} rows")

    def counts(self, label: Any) -> Counts:
        """Return `tp`, `fp`, `fn` and `tn` of one class against the rest, with `precision`, `recall` and `f1`."""
        named = label if label in self._positions else as_classes([label], self.labels)[0]
        if (at := self._positions.get(named)) is None:
            raise ValueError(f"{label!r} is not among the labels {self.labels[:10]}")
        matrix = self.confusion_matrix
        tp = matrix[at, at].item()
        fp, fn = matrix[:, at].sum().item() - tp, matrix[at].sum().item() - tp
        rest = self._total - tp - fp - fn
        # Sums of weights leave a rounding error where there are no rows at all.
        return Counts(tp, fp, fn, rest if rest > self._total * 1e-14 else 0)

    def to_dict(self) -> dict[str, Any]:
        """Return everything as data that `json.dumps` takes. An undefined figure is None."""
        return summary.as_dict(self)

    def save_html(self, path: str | os.PathLike[str]) -> None:
        """Write one self-contained page with the plots (the `plot` extra). A failure leaves the old file whole."""
        page.save_page(path, self.title, page.with_plots(self))

    def _sheet(self) -> Sheet:
        return summary.sheet(self)

    def _drawings(self) -> list[page.Drawing]:
        matrix = page.Drawing("Confusion matrix", "confusion_matrix", min(12, max(5, 0.35 * len(self.labels))))
        traced = [page.Drawing("ROC curves", "roc", 5), page.Drawing("Precision-recall curves", "precision_recall", 5)]
        return [matrix, *traced] if self.roc else [matrix]
