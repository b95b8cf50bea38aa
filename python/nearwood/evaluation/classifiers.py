"""Judging a classifier on the folds of a plan."""

from functools import partial
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from nearwood._input.labels import check_shared_labels
from nearwood._input.plain import as_classes, plain_labels
from nearwood.evaluation.folds import Fold, Plan
from nearwood.evaluation.models import Answers, ask
from nearwood.evaluation.outcomes import Outcomes, all_labels, positions
from nearwood.evaluation.report import Report
from nearwood.evaluation.targets import Labels
from nearwood.evaluation.trials import run_trials
from nearwood.evaluation.uncertainty import Gap, gap

Assessment: TypeAlias = tuple[Report, Outcomes]


def assess(model: Any, plan: Plan[Labels], name: str) -> Assessment:
    trials = run_trials(model, plan, name, partial(_ask, plan.target))
    outcomes = _pool(plan, trials.answers)
    report = Report(
        outcomes,
        f"{name} on {plan.describe()}",
        fold_accuracies=[float(np.average(hits, weights=weights)) for hits, weights in plan.by_fold(outcomes.hits)],
        fit_seconds=trials.fit_seconds,
        predict_seconds=trials.predict_seconds,
        notes=plan.notes + _untrained_notes(plan, trials.answers) + trials.notes,
    )
    return report, outcomes


def accuracy_gap(plan: Plan[Labels], best: Assessment, other: Assessment) -> Gap:
    by_fold = np.subtract(best[0].fold_accuracies, other[0].fold_accuracies)
    return gap(best[1].hits - other[1].hits, best[1], by_fold, plan.test_to_train)


def _ask(labels: Labels, model: Any, X: Any, fold: Fold) -> Answers:
    answers = ask(model, X)
    answers = answers._replace(classes=as_classes(answers.classes, plain_labels(labels.classes)))
    # A fold's labels all come from one column, so they cannot be spelt differently from training's.
    if fold.train is None:
        check_shared_labels(labels.present(fold.test), answers.classes)
    return answers


def _pool(plan: Plan[Labels], answers: list[Answers]) -> Outcomes:
    present = plain_labels(plan.target.classes)
    labels = all_labels(present, *(answer.classes for answer in answers))
    tested = plan.tested
    scores = [_spread(answer.scores, answer, labels) for answer in answers if answer.scores is not None]
    return Outcomes(
        labels,
        positions(present, labels)[plan.target.numbers[tested]],
        np.concatenate([positions(answer.classes, labels)[answer.assigned] for answer in answers]),
        np.concatenate(scores) if len(scores) == len(answers) else None,
        all(answer.has_probabilities for answer in answers),
        plan.weights_of(tested),
        plan.units[tested],
        len(np.unique(tested)),
    )


def _spread(scores: NDArray[np.float64], answer: Answers, labels: list[Any]) -> NDArray[np.float64]:
    """Give every label a column: a class that training lacked gets the lowest score there is."""
    table = np.full((len(scores), len(labels)), 0.0 if answer.has_probabilities else -np.inf)
    table[:, positions(answer.classes, labels)] = scores
    return table


def _untrained_notes(plan: Plan[Labels], answers: list[Answers]) -> list[str]:
    untrained = dict.fromkeys(
        label
        for fold, answer in zip(plan.folds, answers, strict=True)
        for label in plan.target.present(fold.test)
        if label not in answer.classes
    )
    if not untrained:
        return []
    rest = f" and {len(untrained) - 10} more" if len(untrained) > 10 else ""
    return [f"rows of {list(untrained)[:10]}{rest} count as errors wherever training had none of their class"]
