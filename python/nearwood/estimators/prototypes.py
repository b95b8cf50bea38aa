"""Classification by the nearest of one prototype a class."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nearwood import _core
from nearwood._display import Feature, features_of
from nearwood._options.metrics import missing_in_use, resolve_default, scale_in_use
from nearwood._records import Preparation, Prototype, Training
from nearwood.estimators._tasks import Classifier
from nearwood.explanations.base import Question, in_user_terms
from nearwood.explanations.neighbors import PrototypeExplanation

_GAP = -2


class _PrototypeClassifier(Classifier):
    _saved_attributes = ()

    def __init__(
        self,
        *,
        metric: str = "euclidean",
        p: float | None = None,
        metric_params: Mapping[str, Any] | None = None,
        scale: str | None = "auto",
        categorical_features: Any = None,
        ignore_features: Any = "auto",
        missing: str = "impute",
        missing_values: Any = None,
        class_weight: Any = None,
        decision: Mapping[str, Any] | None = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.metric = metric
        self.p = p
        self.metric_params = metric_params
        self.scale = scale
        self.categorical_features = categorical_features
        self.ignore_features = ignore_features
        self.missing = missing
        self.missing_values = missing_values
        self.class_weight = class_weight
        self.decision = decision
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _fit_model(self, training: Training) -> tuple[_core.Model, dict[str, Any]]:
        metric = resolve_default(self.metric, self.p, self.metric_params, training.table)
        request = Preparation(metric.core, metric.weights, scale_in_use(self.scale, metric))
        return _core.fit_prototypes(training, request, self._kind == "medoid"), {}

    def _missing(self) -> str:
        return missing_in_use(self.missing, self.metric)

    def _class_weight(self) -> Any:
        # One prototype a class is balanced already; weighting it again would give every row to the rarest class.
        return None if isinstance(self.class_weight, str) and self.class_weight == "balanced" else self.class_weight

    def _explain(self, question: Question) -> PrototypeExplanation:
        def describe(prototype: Prototype) -> tuple[int | None, dict[str | int, Any]]:
            shares = zip(question.features, prototype.shares, strict=False)
            categories = {feature.key: _by_category(feature, own) for feature, own in shares if feature.is_category}
            booleans = {
                feature.key: {flag: share for flag, share in [(False, 1 - mean), (True, mean)] if share > 0}
                for feature, mean in zip(question.features, prototype.cells, strict=True)
                if feature.kind == "boolean" and mean is not None and prototype.row_number is None
            }
            return prototype.row_number, in_user_terms(question.features, prototype.cells) | categories | booleans

        return PrototypeExplanation.of(question, {at: describe(own) for at, own in self._prototypes().items()})

    def _prototypes(self) -> dict[int, Prototype]:
        return {own.class_position: own for own in _core.prototype_set(self._fitted()).prototypes}


class CentroidClassifier(_PrototypeClassifier):
    """The class whose centre is nearest. Probabilities go with 1/d², times the class weight.

    Parameters
    ----------
    metric, p, metric_params
        As for `NeighborIndex`.
    scale : {"auto", "standard", "range", "robust", "rank"} or None
        `"auto"` is `"standard"` for the Minkowski family, and otherwise None.
    categorical_features, ignore_features, missing, missing_values, class_weight, decision, n_jobs, verbose
        As for `KNNClassifier`.

    Attributes
    ----------
    classes_ : ndarray
    centroids_ : ndarray
        A row a class, in your units. A category column holds a dict of each category's share, a boolean one
        the share of True, and an ordered one the mean number of its levels, from 0.
    """

    _kind = "centroid"

    @property
    def centroids_(self) -> NDArray[Any]:
        prototypes, features = self._prototypes(), features_of(self._model.schema)
        has_categories = any(feature.is_category for feature in features)
        centroids = np.full((len(self.classes_), len(features)), math.nan, dtype=object if has_categories else float)
        for position, prototype in prototypes.items():
            for feature, mean, shares in zip(features, prototype.cells, prototype.shares, strict=True):
                number = math.nan if mean is None else mean
                centroids[position, feature.position] = _by_category(feature, shares) if feature.is_category else number
        return centroids


def _by_category(feature: Feature, pairs: list[tuple[int, float]]) -> dict[Any, float]:
    return {feature.value(math.nan if code == _GAP else code): share for code, share in pairs}


class MedoidClassifier(_PrototypeClassifier):
    """The class whose most central training row is nearest. Probabilities go with 1/d², times the class weight.

    Parameters
    ----------
    metric, p, metric_params, scale
        As for `CentroidClassifier`.
    categorical_features, ignore_features, missing, missing_values, class_weight, decision, n_jobs, verbose
        As for `CentroidClassifier`.

    Attributes
    ----------
    classes_ : ndarray
    medoid_indices_ : ndarray
        The training row of each class's medoid, or -1 for a class without rows.
    """

    _kind = "medoid"

    @property
    def medoid_indices_(self) -> NDArray[np.int64]:
        prototypes = self._prototypes()
        return np.array([prototypes[at].row_number if at in prototypes else -1 for at in range(len(self.classes_))])
