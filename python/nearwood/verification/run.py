"""Asking a model and the reference the same questions."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from nearwood import _core
from nearwood._display import features_of
from nearwood._options.checks import jobs
from nearwood._warnings import ColumnWarning, UnseenCategoryWarning
from nearwood.verification.check import Check, Expected, ExpectedValue, Subject
from nearwood.verification.decision import Rule, rule_of
from nearwood.verification.forest import ForestCheck, ForestRegressorCheck
from nearwood.verification.imputer import verify_imputer
from nearwood.verification.knn import KnnCheck, KnnRegressorCheck
from nearwood.verification.least_squares import LeastSquaresCheck
from nearwood.verification.nearest_neighbors import verify_nearest_neighbors
from nearwood.verification.prototypes import CentroidCheck, MedoidCheck
from nearwood.verification.queries import read_queries
from nearwood.verification.report import Mismatch, Verification
from nearwood.verification.rote import RoteCheck
from nearwood.verification.scalars import label_key, python_label
from nearwood.verification.tables import collected
from nearwood.verification.training import check_fit
from nearwood.verification.tree import TreeCheck, TreeRegressorCheck

_CHECKS: dict[str, Callable[[Subject], Check[Any]]] = {
    "knn": KnnCheck,
    "knn_regressor": KnnRegressorCheck,
    "tree": TreeCheck,
    "tree_regressor": TreeRegressorCheck,
    "forest": ForestCheck,
    "forest_regressor": ForestRegressorCheck,
    "centroid": CentroidCheck,
    "medoid": MedoidCheck,
    "rote": RoteCheck,
    "least_squares": LeastSquaresCheck,
}
"""By the kind of model."""

_WITHOUT_TARGET: dict[type, Callable[[Any, Any, Any], Verification]] = {
    _core.Imputer: verify_imputer,
    _core.Index: verify_nearest_neighbors,
}
"""By the type of the estimator's core."""


def verify(model: Any, X: Any, *, train: Sequence[Any] | None = None) -> Verification:
    """Score `X` again in pure Python, and list every answer of a fitted estimator or a scorer that differs.

    The table is read anew, with its container's own methods. PyArrow or Polars first collects an Arrow stream.

    With `train=(X, y)` or `train=(X, y, sample_weight)`, also check that the model and its schema follow from them.
    A scorer has no parameters, so verify the estimator where `class_weight`, `min_samples_leaf` or `smoothing` was set.
    Of a scorer, the columns that are categories or left out, and the gap marks, are taken on trust.

    A forest's trees follow from its seed, so they are checked only for an estimator with an integer `random_state`, and
    of a large forest only the first. If it was fitted with groups, give `train=(X, y, sample_weight, groups)`.

    After `partial_fit`, the training data is all the rows in the order in which they came.

    Of an imputer it checks each gap's value, and that the other cells come back. Of a `NearestNeighbors` it checks the
    nearest rows, those within its radius, and the graph of `transform`. The training data of both is `train=(X,)`.

    The reference is slow, so give a nearest-neighbour model a sample of rows. Checking the fit of medoids takes
    quadratic time.
    """
    if type(getattr(model, "_model", None)) in _WITHOUT_TARGET:
        return _verify_without_target(model, X, train)
    if train is not None and not (isinstance(train, tuple | list) and len(train) in (2, 3, 4)):
        raise TypeError("train must be (X, y) or (X, y, sample_weight), or (X, y, sample_weight, groups)")
    check = _check_for(model)
    table = collected(X, is_table=True)
    with _without_doubts():
        predictions = model.predict(table)
        scored = list(_check_answers(check, model, table, predictions))
    if train is None:
        return Verification(len(predictions), scored)
    training_table = _training_table(train[0], X, table)
    return Verification(len(predictions), [*check_fit(check, training_table, *train[1:]), *scored])


def _verify_without_target(model: Any, X: Any, train: Sequence[Any] | None) -> Verification:
    if train is not None and not (isinstance(train, tuple) and len(train) in (1, 2)):
        raise TypeError(f"for a {type(model).__name__}, train must be (X,)")
    table = collected(X, is_table=True)
    with _without_doubts():
        training_table = None if train is None else _training_table(train[0], X, table)
        return _WITHOUT_TARGET[type(model._model)](model, table, training_table)


def _training_table(given: Any, X: Any, collected_rows: Any) -> Any:
    """Return the table, collected. A stream that is also `X` has been read already."""
    return collected_rows if given is X else collected(given, is_table=True)


@contextmanager
def _without_doubts() -> Iterator[None]:
    """The rows are scored several times over, and doubtful cells are fair to verify."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UnseenCategoryWarning)
        warnings.simplefilter("ignore", ColumnWarning)
        yield


def _check_for(model: Any) -> Check[Any]:
    core = getattr(model, "_model", None)
    if not isinstance(core, _core.Model):
        if hasattr(model, "_fitted"):
            raise ValueError(f"this {type(model).__name__} is not fitted yet")
        raise TypeError(f"model must be a fitted nearwood estimator or a scorer, not {type(model).__name__!r}")
    classes = [] if core.class_count is None else list(map(python_label, model.classes_))
    return _check_of(core, model, classes, jobs(getattr(model, "n_jobs", None)))


def _check_of(core: _core.Model, estimator: Any, classes: list[Any], n_jobs: int | None) -> Check[Any]:
    kind = core.kind
    fallback = _core.rote_fallback(core) if kind == "rote" else None
    subject = Subject(
        core,
        classes,
        features_of(core.schema),
        core.schema.missing,
        _params(estimator),
        n_jobs,
        None if fallback is None else _check_of(fallback, getattr(estimator, "fallback_", None), classes, n_jobs),
        getattr(estimator, "oob_score_", None),
    )
    return _CHECKS[kind](subject)


def _params(model: Any) -> dict[str, Any]:
    """Return the parameters of the fit, with the value in use for each that was left to it."""
    params = model.get_params(deep=False) if hasattr(model, "get_params") else {}
    in_use = {"class_weight": model._class_weight()} if params else {}
    return {**params, **getattr(model, "best_params_", {}), **in_use}


def _check_answers(check: Check[Any], model: Any, X: Any, predictions: Any) -> Iterator[Mismatch]:
    subject = check.subject
    given, rows, refusals = read_queries(subject, check.used_columns(), X)
    if refusals or len(rows) != len(predictions):
        yield from refusals or [Mismatch(None, "rows of X", len(rows), len(predictions))]
        return
    probabilities, rule = (
        ([], None) if subject.is_regressor else (model.predict_proba(X), rule_of(model, subject.classes))
    )
    scorer = model if hasattr(model, "predict_one") else model.scorer()
    answers: Iterator[Expected | ExpectedValue] = check.answers(rows, model._read(X))
    for at, (row, expected) in enumerate(zip(given, answers, strict=True)):
        yield from expected.mismatches
        if isinstance(expected, ExpectedValue):
            right = expected.value
        else:
            right = subject.classes[_right_class(expected, rule, probabilities[at].tolist())]
        for what, prediction in [("predict", predictions[at]), ("predict_one", scorer.predict_one(row))]:
            is_near = isinstance(expected, ExpectedValue) and 0 < abs(prediction - right) <= expected.tolerance
            if label_key(prediction) != label_key(right) and not is_near:
                yield Mismatch(at, what, right, python_label(prediction))
        if isinstance(expected, Expected):
            yield from _check_shares(at, "predict_proba", expected, probabilities[at].tolist())
            yield from _check_shares(at, "predict_proba_one", expected, scorer.predict_proba_one(row).tolist())


def _right_class(expected: Expected, rule: Rule | None, shares: list[float]) -> int:
    if rule is None:
        return expected.winner
    # Within the tolerance the last digits decide a row at the threshold, so the rule is held on the model's own.
    return rule(shares if expected.allows(shares) else expected.probabilities)


def _check_shares(row: int, what: str, expected: Expected, shares: list[float]) -> Iterator[Mismatch]:
    if not expected.allows(shares):
        yield Mismatch(row, what, expected.probabilities, shares)
