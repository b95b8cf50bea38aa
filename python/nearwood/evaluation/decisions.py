"""The threshold or the costs by which a model predicts, as the arguments of `with_decision`."""

from collections.abc import Iterable
from typing import Any, TypeAlias

from sklearn.base import clone
from sklearn.frozen import FrozenEstimator

from nearwood._decision import arguments_of, decision_of
from nearwood._input.plain import plain_labels
from nearwood.estimators._tasks import Classifier
from nearwood.evaluation.folds import Plan
from nearwood.evaluation.targets import Rows
from nearwood.evaluation.wrappers import innermost, last_step
from nearwood.scorer import Scorer

Arguments: TypeAlias = dict[str, Any]
CostTable: TypeAlias = dict[tuple[Any, Any], float]


def _fitted_decision(model: Any) -> Arguments | None:
    model = last_step(model)
    if isinstance(model, FrozenEstimator):
        return _fitted_decision(model.estimator)
    if hasattr(model, "best_estimator_"):
        return _fitted_decision(model.best_estimator_)
    if isinstance(model, Classifier):
        return model.scorer().decision
    return model.decision if isinstance(model, Scorer) else None


def decision_under(plan: Plan[Any], model: Any) -> Arguments | None:
    """Return the decision that the model came with, or that its copies are to be fitted with."""
    if not plan.refits:
        return _fitted_decision(model)
    step = innermost(model, "decision")
    return _fitted_decision(step) if isinstance(step, FrozenEstimator) else _decision_to_fit(plan, model)


def positive_of(models: Iterable[Any], plan: Plan[Any]) -> Any:
    """Return the class of the models' thresholds, if they have just one."""
    named = {(decision_under(plan, model) or {}).get("positive") for model in models} - {None}
    return named.pop() if len(named) == 1 else None


def cost_tables(models: Iterable[Any], plan: Plan[Any]) -> list[CostTable]:
    """Return the different tables of costs that the models decide by, without the pairs that cost what any would."""
    tables = []
    for model in models:
        if (costs := (decision_under(plan, model) or {}).get("costs")) is not None:
            table = {pair: cost for pair, cost in costs.items() if cost != (pair[0] != pair[1])}
            if table not in tables:
                tables.append(table)
    return tables


def for_training_rows(model: Any, plan: Plan[Any], train: Rows) -> Any:
    """Return a model whose decision names only classes of these rows, as `fit` demands."""
    if (decision := _decision_to_fit(plan, model)) is None:
        return model
    present, copy = set(plan.target.present(train)), clone(model)
    if "costs" in decision:
        decision = {"costs": {pair: cost for pair, cost in decision["costs"].items() if present.issuperset(pair)}}
    elif decision["positive"] not in present:
        decision = None
    innermost(copy, "decision").set_params(decision=decision if len(present) > 1 else None)
    return copy


def _decision_to_fit(plan: Plan[Any], model: Any) -> Arguments | None:
    """Check the parameter against all the labels, which also give the default `positive`, or a table's names."""
    if not isinstance(step := innermost(model, "decision"), Classifier):
        return None
    labels = plain_labels(plan.target.classes)
    return arguments_of(labels, decision_of(labels, step.decision))
