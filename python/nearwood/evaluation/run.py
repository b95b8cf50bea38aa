"""Testing a classifier on rows that it has not seen."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from nearwood._input.plain import plain_labels
from nearwood.evaluation.folds import Plan, make_plan
from nearwood.evaluation.models import Answers, check_model
from nearwood.evaluation.outcomes import Outcomes, all_labels, positions
from nearwood.evaluation.report import Report
from nearwood.evaluation.trials import Trial, run_trials


def evaluate(
    model: Any, X: Any, y: Any, cv: Any = 5, *, groups: Any = None, sample_weight: Any = None, random_state: Any = 0
) -> Report:
    """Test a classifier on rows that it has not seen. The model is left as it was.

    Parameters
    ----------
    model : any scikit-learn classifier, or with `cv=None` a `Scorer`
    X, y : a table and its labels
    cv : int, splitter, (train, test) pairs or None
        A number of stratified, shuffled folds, each of which fits a copy of the model.
        With None, the model is already fitted and `X` is a test set.
    groups : one value a row, optional
        With a number of folds, a group's rows stay together. A splitter is given them.
    sample_weight : one number a row, optional
        It weighs both the fits and the figures.
    random_state : int
        The seed of the shuffle, where `cv` is a number.
    """
    check_model(model, needs_fit=cv is not None)
    return assess(model, make_plan(X, y, cv, groups, sample_weight, random_state), type(model).__name__)[0]


def assess(model: Any, plan: Plan, name: str) -> tuple[Report, Outcomes]:
    trials = run_trials(model, plan, name)
    outcomes = _pool(plan, [trial.answers for trial in trials])
    ends = np.cumsum([len(fold.test) for fold in plan.folds])[:-1]
    fit_times = [trial.fit_seconds for trial in trials if trial.fit_seconds is not None]
    report = Report(
        outcomes,
        f"{name} on {plan.describe()}",
        fold_accuracies=[
            float(np.average(hits, weights=None if plan.weights is None else plan.weights[fold.test]))
            for hits, fold in zip(np.split(outcomes.hits, ends), plan.folds, strict=True)
        ],
        fit_seconds=sum(fit_times) if fit_times else None,
        predict_seconds=sum(trial.predict_seconds for trial in trials),
        notes=plan.notes + _notes(plan, trials),
    )
    return report, outcomes


def _pool(plan: Plan, answers: list[Answers]) -> Outcomes:
    present = plain_labels(plan.classes)
    labels = all_labels(present, *(answer.classes for answer in answers))
    tested = np.concatenate([fold.test for fold in plan.folds])
    scores = [_spread(answer.scores, answer, labels) for answer in answers if answer.scores is not None]
    return Outcomes(
        labels,
        positions(present, labels)[plan.codes[tested]],
        np.concatenate([positions(answer.classes, labels)[answer.assigned] for answer in answers]),
        np.concatenate(scores) if len(scores) == len(answers) else None,
        all(answer.has_probabilities for answer in answers),
        None if plan.weights is None else plan.weights[tested],
        plan.units[tested],
        len(np.unique(tested)),
    )


def _spread(scores: NDArray[np.float64], answer: Answers, labels: list[Any]) -> NDArray[np.float64]:
    """Give every label a column: a class that training lacked gets the lowest score there is."""
    table = np.full((len(scores), len(labels)), 0.0 if answer.has_probabilities else -np.inf)
    table[:, positions(answer.classes, labels)] = scores
    return table


def _notes(plan: Plan, trials: list[Trial]) -> list[str]:
    notes = []
    untrained = dict.fromkeys(
        label
        for fold, trial in zip(plan.folds, trials, strict=True)
        for label in plain_labels(plan.classes[np.unique(plan.codes[fold.test])])
        if label not in trial.answers.classes
    )
    if untrained:
        rest = f" and {len(untrained) - 10} more" if len(untrained) > 10 else ""
        notes.append(f"rows of {list(untrained)[:10]}{rest} count as errors wherever training had none of their class")
    if unseen := [trial.unseen_categories for trial in trials if trial.unseen_categories]:
        notes.append(f"{len(unseen)} of {len(trials)} folds tested rare categories. The first: {unseen[0]}")
    return notes
