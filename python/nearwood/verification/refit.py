"""Setting up the reference with a model's columns, classes and metric."""

from collections.abc import Iterable
from typing import Any, TypeVar

from nearwood._records import Metric
from nearwood.reference.classifier import Classifier
from nearwood.reference.estimator import Estimator
from nearwood.reference.knn import KNNRegressor
from nearwood.reference.schema import Schema
from nearwood.verification.check import Described, Subject, Training
from nearwood.verification.fields import fields_of

_Fault = TypeVar("_Fault")

INEXACT = ("minkowski", "haversine", "jensenshannon")
TOLERANCE = 1e-12
"""For the metrics that take powers, sines or logarithms, whose last digits depend on the maths library."""


class SchemaOfReadRows(Schema):
    """Leaves cells as they are. Read twice, a level's number would be taken for a level, or for a gap mark."""

    def __init__(self, subject: Described) -> None:
        super().__init__(fields_of(subject))

    def read_cell(self, given: Any, j: int) -> Any:
        return given


def _read_alike(model: Estimator, subject: Subject) -> None:
    model.schema = SchemaOfReadRows(subject)
    model.missing = "ignore" if subject.missing == "ignore" else "impute"


def refit_regressor(model: KNNRegressor, subject: Subject, training: Training) -> None:
    _read_alike(model, subject)
    model.fit(training.rows, training.targets, training.weights)


def refit(model: Classifier, subject: Subject, training: Training) -> None:
    """Fit a reference model, with positions in `subject.classes` for labels."""
    _read_alike(model, subject)
    positions = {label: at for at, label in enumerate(subject.classes)}
    # A row that weighs nothing keeps the place of a class without rows.
    model.fit(
        [*training.rows, *[training.rows[0]] * len(positions)],
        [positions[label] for label in [*training.targets, *positions]],
        training.weights + [0.0] * len(positions),
    )


def closest(attempts: Iterable[Iterable[_Fault]]) -> list[_Fault]:
    """Return the mismatches of the best attempt. A scorer does not know its options, so each possible one is tried."""
    failures = []
    for attempt in attempts:
        if not (mismatches := list(attempt)):
            return []
        failures.append(mismatches)
    return min(failures, key=len)


def metric_options(metric: Metric) -> dict[str, Any]:
    """Return a metric as the reference's parameters."""
    given = {"V": metric.covariance or metric.variances, "VI": metric.inverse_covariance}
    params = {key: own for key, own in given.items() if own}
    return (
        {"metric": metric.name} | ({"p": metric.p} if metric.p else {}) | ({"metric_params": params} if params else {})
    )
