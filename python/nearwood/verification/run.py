"""Asking a model and the reference the same questions."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from nearwood import _core
from nearwood._display import features_of
from nearwood._input.containers import read_table
from nearwood._input.plain import plain_label, plain_labels
from nearwood._options.checks import jobs
from nearwood._warnings import UnseenCategoryWarning
from nearwood.verification.cells import given_rows, plain_rows, without_unread
from nearwood.verification.check import Check, Expected, ExpectedValue, Subject
from nearwood.verification.knn import KnnCheck, KnnRegressorCheck
from nearwood.verification.least_squares import LeastSquaresCheck
from nearwood.verification.prototypes import CentroidCheck, MedoidCheck
from nearwood.verification.report import Mismatch, Verification
from nearwood.verification.rote import RoteCheck
from nearwood.verification.training import check_fit
from nearwood.verification.tree import TreeCheck, TreeRegressorCheck

_CHECKS: dict[str, Callable[[Subject], Check[Any]]] = {
    "knn": KnnCheck,
    "knn_regressor": KnnRegressorCheck,
    "tree": TreeCheck,
    "tree_regressor": TreeRegressorCheck,
    "centroid": CentroidCheck,
    "medoid": MedoidCheck,
    "rote": RoteCheck,
    "least_squares": LeastSquaresCheck,
}
"""By the kind of model."""


def verify(model: Any, X: Any, *, train: Sequence[Any] | None = None) -> Verification:
    """Score `X` again in pure Python, and list every answer of a fitted estimator or a scorer that differs.

    With `train=(X, y)` or `train=(X, y, sample_weight)`, also check that the model follows from that data.
    A scorer does not know the `class_weight` of its fit: multiply that into `sample_weight`, or verify the classifier.
    Likewise, verify the estimator where `min_samples_leaf` or `smoothing` was set.

    The reference is slow, so give a nearest-neighbour model a sample of rows. Checking the fit of medoids takes
    quadratic time.
    """
    if train is not None and not (isinstance(train, tuple | list) and len(train) in (2, 3)):
        raise TypeError("train must be (X, y) or (X, y, sample_weight)")
    check = _check_for(model)
    with warnings.catch_warnings():
        # The rows are scored several times over, and unseen categories are fair to verify.
        warnings.simplefilter("ignore", UnseenCategoryWarning)
        predictions = model.predict(X)
        scored = list(_check_answers(check, model, X, predictions))
    return Verification(len(predictions), [*(() if train is None else check_fit(check, *train)), *scored])


def _check_for(model: Any) -> Check[Any]:
    core = getattr(model, "_model", None)
    if not isinstance(core, _core.Model):
        if hasattr(model, "_fitted"):
            raise ValueError(f"this {type(model).__name__} is not fitted yet")
        raise TypeError(f"model must be a fitted nearwood estimator or a scorer, not {type(model).__name__!r}")
    classes = [] if core.class_count is None else plain_labels(model.classes_)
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
    )
    return _CHECKS[kind](subject)


def _params(model: Any) -> dict[str, Any]:
    """Return the parameters of the fit, with the value in use for each that was left to it."""
    params = model.get_params(deep=False) if hasattr(model, "get_params") else {}
    in_use = {"class_weight": model._class_weight()} if params else {}
    return {**params, **getattr(model, "best_params_", {}), **in_use}


def _check_answers(check: Check[Any], model: Any, X: Any, predictions: Any) -> Iterator[Mismatch]:
    subject, features = check.subject, check.subject.features
    probabilities = [] if subject.is_regressor else model.predict_proba(X)
    scorer = model if hasattr(model, "predict_one") else model.scorer()
    table = read_table(X, subject.model.schema)
    given = given_rows(table, features)
    answers: Iterator[Expected | ExpectedValue] = check.answers(
        without_unread(plain_rows(given, features), features), table
    )
    for at, (cells, expected) in enumerate(zip(given, answers, strict=True)):
        yield from expected.mismatches
        row = cells if features[0].name is None else {f.name: cell for f, cell in zip(features, cells, strict=True)}
        right = expected.value if isinstance(expected, ExpectedValue) else subject.classes[expected.winner]
        for what, prediction in [("predict", predictions[at]), ("predict_one", scorer.predict_one(row))]:
            if (plain := plain_label(prediction)) != right:
                yield Mismatch(at, what, right, plain)
        if isinstance(expected, Expected):
            yield from _check_shares(at, "predict_proba", expected, probabilities[at].tolist())
            yield from _check_shares(at, "predict_proba_one", expected, scorer.predict_proba_one(row).tolist())


def _check_shares(row: int, what: str, expected: Expected, shares: list[float]) -> Iterator[Mismatch]:
    if not all(abs(a - b) <= expected.tolerance for a, b in zip(shares, expected.probabilities, strict=True)):
        yield Mismatch(row, what, expected.probabilities, shares)
