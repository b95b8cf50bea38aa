"""Fitting and questioning any model."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn import get_config
from sklearn.base import BaseEstimator, clone, is_regressor
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from nearwood._input.labels import encode_labels
from nearwood._input.plain import plain_labels
from nearwood.estimators._estimator import Estimator
from nearwood.estimators._tasks import Classifier
from nearwood.scorer import Scorer


class Answers(NamedTuple):
    """`assigned` holds positions in `classes`, which also names the columns of `scores`."""

    classes: list[Any]
    assigned: NDArray[np.intp]
    scores: NDArray[np.float64] | None
    has_probabilities: bool


def check_model(model: Any, *, needs_fit: bool) -> None:
    if isinstance(model, type):
        raise TypeError(f"expected a classifier or a regressor, but got its class: write {model.__name__}()")
    if not hasattr(model, "predict"):
        raise TypeError(f"expected a classifier or a regressor, not a {type(model).__name__}")
    if needs_fit and not hasattr(model, "fit"):
        raise TypeError(f"a {type(model).__name__} cannot be fitted on folds: pass cv=None, with a test set")


def predicts_values(model: Any) -> bool:
    if isinstance(model, Scorer):
        return model.classes_ is None
    return isinstance(model, BaseEstimator) and bool(is_regressor(model))


def takes_pairs(model: Any) -> bool:
    """Tell whether X is a precomputed matrix, with a column for each training row."""
    return isinstance(model, BaseEstimator) and bool(get_tags(model).input_tags.pairwise)


def keeps_rows(model: Any) -> bool:
    """Tell whether an error's row is one of those that the model was given. A wrapper may resample them."""
    return keeps_rows(model.steps[-1][1]) if type(model) is Pipeline else isinstance(model, Estimator | Scorer)


def fit_copy(model: Any, X: Any, y: NDArray[Any], weights: NDArray[np.float64] | None) -> Any:
    copy = clone(model, safe=False)
    copy.fit(X, y, **({} if weights is None else {_weight_keyword(model): weights}))
    return copy


def _weight_keyword(model: Any) -> str:
    if isinstance(model, Pipeline) and not get_config()["enable_metadata_routing"]:
        name, last = model.steps[-1]
        return f"{name}__{_weight_keyword(last)}"
    return "sample_weight"


def ask(model: Any, X: Any) -> Answers:
    if getattr(type(model), "predict", None) in (Classifier.predict, Scorer.predict):
        # These predict the argmax, so one search gives both answers.
        shares = model.predict_proba(X)
        return Answers(plain_labels(model.classes_), shares.argmax(axis=1), shares, True)

    predicted, codes = encode_labels(model.predict(X))
    known = plain_labels(getattr(model, "classes_", []))
    position = {label: at for at, label in enumerate(dict.fromkeys(known + plain_labels(predicted)))}
    assigned = np.array([position[label] for label in plain_labels(predicted)], dtype=np.intp)[codes]
    scores = _scores(model, X) if len(position) == len(known) else None
    if scores is not None and (scores.shape != (len(assigned), len(known)) or np.isnan(scores).any()):
        scores = None
    return Answers(list(position), assigned, scores, scores is not None and hasattr(model, "predict_proba"))


def _scores(model: Any, X: Any) -> NDArray[np.float64] | None:
    if hasattr(model, "predict_proba"):
        return np.asarray(model.predict_proba(X), dtype=np.float64)
    if not hasattr(model, "decision_function"):
        return None
    scores = np.asarray(model.decision_function(X), dtype=np.float64)
    if scores.ndim == 1:
        return np.column_stack([-scores, scores])
    # Three classes make three pairs, so the shape does not give one-against-one columns away.
    params = model.get_params() if hasattr(model, "get_params") else {}
    by_pairs = any(name.endswith("decision_function_shape") and value == "ovo" for name, value in params.items())
    return None if by_pairs else scores
