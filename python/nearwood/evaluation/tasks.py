"""What `evaluate` and `compare` do differently for classifiers and for regressors."""

from collections.abc import Callable
from operator import attrgetter
from typing import Any, NamedTuple

from nearwood._input.labels import encode_labels
from nearwood._input.targets import target_values
from nearwood.evaluation import classifiers, regressors
from nearwood.evaluation.folds import Plan
from nearwood.evaluation.models import check_model, predicts_values
from nearwood.evaluation.targets import Labels, Values
from nearwood.evaluation.uncertainty import Gap


class Task(NamedTuple):
    """`assess` gives a report with its outcomes. `loss` ranks reports, and `gap` takes the best pair and another."""

    read_target: Callable[[Any], Any]
    assess: Callable[[Any, Plan[Any], str], tuple[Any, Any]]
    loss: Callable[[Any], float]
    gap: Callable[[Plan[Any], Any, Any], Gap]


CLASSIFICATION = Task(
    lambda y: Labels(*encode_labels(y)), classifiers.assess, lambda report: -report.accuracy, classifiers.accuracy_gap
)
REGRESSION = Task(lambda y: Values(target_values(y)), regressors.assess, attrgetter("rmse"), regressors.rmse_gap)


def task_of(model: Any, *, needs_fit: bool) -> Task:
    check_model(model, needs_fit=needs_fit)
    return REGRESSION if predicts_values(model) else CLASSIFICATION
