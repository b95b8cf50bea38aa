"""Checked actual and predicted values, one entry for each tested row."""

from typing import Any, NamedTuple

import numpy as np

from nearwood._errors import InputError
from nearwood._input.targets import target_values
from nearwood._residuals import Floats, mean, weighed_rows
from nearwood.evaluation.outcomes import check_paired
from nearwood.evaluation.targets import Rows


class Predictions(NamedTuple):
    """`baseline` holds the mean that each prediction competes with. Entries of one unit are not independent."""

    rows: Rows
    actual: Floats
    predicted: Floats
    baseline: Floats
    weights: Floats | None
    units: Rows


def read_predictions(y_true: Any, y_pred: Any, sample_weight: Any) -> Predictions:
    actual, predicted = _values(y_true, "y_true"), _values(y_pred, "y_pred")
    check_paired(len(actual), len(predicted))
    kept, weights = weighed_rows(sample_weight, len(actual))
    baseline = np.full(len(kept), mean(actual[kept], weights))
    return Predictions(kept, actual[kept], predicted[kept], baseline, weights, kept)


def _values(column: Any, argument: str) -> Floats:
    try:
        return target_values(column)
    except InputError as error:
        raise type(error)(error.cause, kind=error.kind, column=error.column, row=error.row, argument=argument) from None
