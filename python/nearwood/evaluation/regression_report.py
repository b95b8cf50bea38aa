"""How well a regressor did."""

import math
import os
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from nearwood._residuals import Floats, deviations, differences, r_squared
from nearwood.evaluation import page, regression_summary
from nearwood.evaluation.layout import Sheet, Shown
from nearwood.evaluation.predictions import Predictions, read_predictions
from nearwood.evaluation.uncertainty import ratio_factor


class Figures(NamedTuple):
    """R², the root of the mean squared error, and the mean absolute error."""

    r2: float
    rmse: float
    mae: float


class RegressionReport(Shown):
    """How well a regressor did. Get one from `evaluate` or `RegressionReport.from_predictions`, and print it.

    Attributes
    ----------
    r2, rmse, mae : float
        R² is NaN where the tested values are all equal.
    r2_interval, rmse_interval, mae_interval : (float, float)
        95% confidence intervals. They are NaN where the rows are worth less than two independent ones.
    baseline : Figures
        The `r2`, `rmse` and `mae` of predicting the mean: of each fold's training rows, or else of the tested rows.
    actual, predicted, residuals, row_numbers, weights : ndarray
        An entry for each test of a row, in the table's order. `weights` is None without `sample_weight`.
    rows : int
        How many different rows were tested.
    fold_rmses : list of float
    fit_seconds, predict_seconds : float or None
        Summed over the folds.
    notes : list of str
        What a reader should know, such as why a figure is undefined.
    """

    def __init__(
        self,
        predictions: Predictions,
        title: str,
        *,
        fold_rmses: Sequence[float] = (),
        fit_seconds: float | None = None,
        predict_seconds: float | None = None,
        notes: Sequence[str] = (),
    ) -> None:
        self.title, self.notes, self.fold_rmses = title, list(notes), list(fold_rmses)
        self.fit_seconds, self.predict_seconds = fit_seconds, predict_seconds

        rows, actual, predicted, means, weights, _ = predictions
        order = np.argsort(rows, kind="stable")
        self.rows, self.row_numbers = len(np.unique(rows)), rows[order]
        self.actual, self.predicted = actual[order], predicted[order]
        self.weights = None if weights is None else weights[order]

        self.r2, self.rmse, self.mae = _figures(actual, predicted, weights)
        self.baseline = _figures(actual, means, weights)

        errors, spread = differences(actual, predicted).fractions, deviations(actual, weights).fractions
        factor = ratio_factor(errors**2, spread**2, predictions)
        self.r2_interval = (1 - (1 - self.r2) * factor, 1 - (1 - self.r2) / factor)
        factor = math.sqrt(ratio_factor(errors**2, np.ones(len(rows)), predictions))
        self.rmse_interval = (self.rmse / factor, self.rmse * factor)
        factor = ratio_factor(np.abs(errors), np.ones(len(rows)), predictions)
        self.mae_interval = (self.mae / factor, self.mae * factor)
        if math.isnan(self.r2):
            self.notes.append("R² is undefined, since the tested values do not vary")
        if math.isnan(factor):
            self.notes.append("there are no intervals, since the tested rows are worth less than two independent ones")

    @classmethod
    def from_predictions(cls, y_true: Any, y_pred: Any, *, sample_weight: Any = None) -> Self:
        """Report on values that were predicted elsewhere. Each argument holds one number a row."""
        predictions = read_predictions(y_true, y_pred, sample_weight)
        return cls(predictions, f"Predictions for {len(predictions.rows):,} rows")

    @property
    def residuals(self) -> Floats:
        """Each actual value less its prediction."""
        with np.errstate(over="ignore"):
            return self.actual - self.predicted

    def to_dict(self) -> dict[str, Any]:
        """Return everything as data that `json.dumps` takes. An undefined figure is None."""
        return regression_summary.as_dict(self)

    def save_html(self, path: str | os.PathLike[str]) -> None:
        """Write one self-contained page with the plot (the `plot` extra). A failure leaves the old file whole."""
        page.save_page(path, self.title, page.with_plots(self))

    def _sheet(self) -> Sheet:
        return regression_summary.sheet(self)

    def _drawings(self) -> list[page.Drawing]:
        return [page.Drawing("Residuals", "residuals", 6.5)]


def _figures(actual: Floats, predicted: Floats, weights: Floats | None) -> Figures:
    errors = differences(actual, predicted)
    return Figures(
        r_squared(actual, predicted, weights), errors.root_mean_square(weights), errors.mean_magnitude(weights)
    )
