"""Judging a regressor on the folds of a plan."""

import math
from typing import Any, TypeAlias

import numpy as np

from nearwood._errors import InputError
from nearwood._residuals import Floats, average, differences, mean
from nearwood.evaluation.folds import Fold, Plan
from nearwood.evaluation.predictions import Predictions
from nearwood.evaluation.regression_report import RegressionReport
from nearwood.evaluation.targets import Values
from nearwood.evaluation.trials import run_trials
from nearwood.evaluation.uncertainty import Gap, gap

Assessment: TypeAlias = tuple[RegressionReport, Predictions]


def assess(model: Any, plan: Plan[Values], name: str, positive: Any) -> Assessment:
    if positive is not None:
        raise ValueError(f"positive={positive!r} names a class, but {name} is a regressor: leave it out")
    trials = run_trials(model, plan, name, _ask)
    tested = plan.tested
    actual, predicted = plan.target.take(tested), np.concatenate(trials.answers)
    if (strange := ~np.isfinite(predicted)).any():
        row = int(tested[strange].min())
        raise InputError(f"{name} predicted {predicted[strange & (tested == row)][0]}", kind="target", row=row)
    means = np.repeat([_baseline(plan, fold) for fold in plan.folds], [len(fold.test) for fold in plan.folds])
    predictions = Predictions(tested, actual, predicted, means, plan.weights_of(tested), plan.units[tested])
    report = RegressionReport(
        predictions,
        f"{name} on {plan.describe()}",
        fold_rmses=[
            differences(plan.target.take(fold.test), answers).root_mean_square(plan.weights_of(fold.test))
            for fold, answers in zip(plan.folds, trials.answers, strict=True)
        ],
        fit_seconds=trials.fit_seconds,
        predict_seconds=trials.predict_seconds,
        notes=trials.notes,
    )
    return report, predictions


def rmse_gap(plan: Plan[Values], best: Assessment, other: Assessment) -> Gap:
    """Pair the squared errors. Over the sum of the two RMSEs, their mean difference is that of the RMSEs."""
    pair = best[1], other[1]
    errors = differences(np.stack([own.actual for own in pair]), np.stack([own.predicted for own in pair]))
    squares, weights = errors.fractions**2, best[1].weights
    excess = (squares[1] - squares[0]) / (sum(math.sqrt(average(own, weights)) for own in squares) or 1)
    by_fold = np.array([average(*part) for part in plan.by_fold(excess)])
    return Gap(*map(errors.restore, gap(excess, best[1], by_fold, plan.test_to_train)))


def _ask(model: Any, X: Any, fold: Fold) -> Floats:
    predicted, rows = np.asarray(model.predict(X), dtype=np.float64), len(fold.test)
    if predicted.shape not in [(rows,), (rows, 1)]:
        raise ValueError(f"expected one prediction for each of {rows} rows, but their shape is {predicted.shape}")
    return predicted.ravel()


def _baseline(plan: Plan[Values], fold: Fold) -> float:
    """Return the mean of the training rows, or of the tested ones where the model came fitted."""
    rows = fold.test if fold.train is None else fold.train
    if plan.weights is not None and not len(rows := rows[plan.weights[rows] > 0]):
        raise InputError("sample_weight is zero for all the training rows of a fold", kind="weight")
    return mean(plan.target.take(rows), plan.weights_of(rows))
