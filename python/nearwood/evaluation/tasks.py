"""What `evaluate` and `compare` do differently for classifiers and for regressors."""

from collections.abc import Callable
from typing import Any, NamedTuple

from nearwood._input.labels import encode_labels
from nearwood._input.targets import target_values
from nearwood.evaluation import classifiers, regressors
from nearwood.evaluation.folds import Plan
from nearwood.evaluation.models import check_model, predicts_values
from nearwood.evaluation.targets import Labels, Values


class Task(NamedTuple):
    """`assess` takes a model, the plan, a name and the positive class, and gives a report with its outcomes."""

    read_target: Callable[[Any], Any]
    assess: Callable[[Any, Plan[Any], str, Any], tuple[Any, Any]]
    scorings: tuple[str, ...]


CLASSIFICATION = Task(
    lambda y: Labels(*encode_labels(y)), classifiers.assess, ("accuracy", "brier", "log_loss", "auc", "cost")
)
REGRESSION = Task(lambda y: Values(target_values(y)), regressors.assess, ("rmse",))


def task_of(model: Any, *, needs_fit: bool) -> Task:
    check_model(model, needs_fit=needs_fit)
    return REGRESSION if predicts_values(model) else CLASSIFICATION
