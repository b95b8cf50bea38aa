"""Classification by exact matches."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone

from nearwood import _core
from nearwood._options.checks import is_auto, jobs
from nearwood._records import Training
from nearwood.estimators._grouped import GroupedEstimator
from nearwood.estimators._tasks import Classifier
from nearwood.explanations.base import Question
from nearwood.explanations.rote import RoteExplanation


class RoteClassifier(GroupedEstimator, Classifier):
    """Where training rows match exactly, gaps included, their class shares; elsewhere a fallback's answer.

    Parameters
    ----------
    fallback : another nearwood classifier, optional
        A copy of it is fitted on the same data and groups. Without one, other rows get the class shares of all rows.
    categorical_features, ignore_features, missing, missing_values, class_weight, decision, n_jobs, verbose
        As for `KNNClassifier`.

    Attributes
    ----------
    classes_ : ndarray
    fallback_ : the fitted copy of `fallback`, or None
    """

    _kind = "rote"
    _saved_attributes = ("fallback_",)
    fallback_: Classifier | None

    def __init__(
        self,
        fallback: Classifier | None = None,
        *,
        categorical_features: Any = None,
        ignore_features: Any = "auto",
        missing: str = "impute",
        missing_values: Any = None,
        class_weight: Any = None,
        decision: Mapping[str, Any] | None = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.fallback = fallback
        self.categorical_features = categorical_features
        self.ignore_features = ignore_features
        self.missing = missing
        self.missing_values = missing_values
        self.class_weight = class_weight
        self.decision = decision
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _fit_classes(self, training: Training, classes: NDArray[Any] | None) -> tuple[_core.Model, dict[str, Any]]:
        fallback, training = None, training._replace(table=training.table.as_columns())
        if self.fallback is not None:
            if not isinstance(self.fallback, Classifier) or isinstance(self.fallback, RoteClassifier):
                raise ValueError(f"fallback must be a nearwood classifier of another kind, not {self.fallback!r}")
            if self.fallback.decision is not None:
                raise ValueError("the fallback has a decision; give it to the RoteClassifier, which decides every row")
            shared = ("categorical_features", "missing_values", "class_weight", "n_jobs")
            inherited = {name: getattr(self, name) for name in shared if getattr(self.fallback, name) is None}
            if is_auto(self.fallback.ignore_features):
                inherited["ignore_features"] = self.ignore_features
            fallback = clone(self.fallback).set_params(
                **inherited, **({"missing": "error"} if self.missing == "error" else {})
            )
            own = fallback._training(training.table, training.target, classes, training.sample_weight)
            fallback._fit(own._replace(groups=training.groups), classes)
        return _core.fit_rote(training, None if fallback is None else fallback._model), {"fallback_": fallback}

    def _explain(self, question: Question) -> RoteExplanation:
        return RoteExplanation.of(question, None if self.fallback_ is None else self.fallback_._explain)

    def matches(self, X: Any) -> NDArray[np.bool_]:
        """Tell for each row whether a training row matches it exactly."""
        return _core.rote_matches(self._fitted(), self._read(X), jobs(self.n_jobs))
