"""Classification by the nearest training rows."""

import json
from collections.abc import Mapping
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from nearwood import _core
from nearwood._input import Table, as_record
from nearwood._metrics import MINKOWSKI_FAMILY, column_weights, resolve
from nearwood._options import flag, integer, is_auto, jobs, one_of
from nearwood._progress import progress
from nearwood.classifiers._base import Classifier, Training
from nearwood.index import ALGORITHMS


class KNNClassifier(Classifier):
    """Exact k-nearest-neighbour classification of a table as it is: numbers, text and gaps.

    Parameters
    ----------
    n_neighbors : int or "auto"
        The number of rows that vote. Rows tied with the last share the remaining places.
    tune : bool
        Whether the options left at `"auto"` may differ from their plain values.
    weights : {"auto", "uniform", "distance", "inverse_square"}
        A neighbour's vote is 1, 1/d or 1/d².
    metric, p, metric_params, algorithm
        As for `NeighborIndex`.
    scale : {"auto", "standard", "range", "robust", "rank"} or None
        How numeric columns are scaled.
    categorical_distance : {"auto", "overlap"}
        Under `"overlap"` unequal categories are as far apart as one-hot columns would make them.
    feature_weights : "auto", sequence, dict or None
        Multiplies each column's term in the distance.
    categorical_features : names, positions or a boolean mask, optional
        Columns to read as categories, besides text, boolean and categorical ones.
    missing : {"impute", "ignore", "error"}
    class_weight : dict or "balanced", optional
    n_jobs : int, optional
        The number of threads; by default every core, capped by `OMP_NUM_THREADS`.
    verbose : bool
        Whether long calls show a progress bar.

    Attributes
    ----------
    classes_ : ndarray
    best_params_ : dict
        The value in use of each option that can be `"auto"`.
    ignored_features_ : list
        The columns left out as ids.
    """

    _kind = "knn"

    def __init__(
        self,
        n_neighbors: int | Literal["auto"] = "auto",
        *,
        tune: bool = True,
        weights: str = "auto",
        metric: str = "auto",
        p: float | None = None,
        metric_params: Mapping[str, Any] | None = None,
        algorithm: str = "auto",
        scale: str | None = "auto",
        categorical_distance: str = "auto",
        feature_weights: Any = "auto",
        categorical_features: Any = None,
        missing: str = "impute",
        class_weight: Any = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.tune = tune
        self.weights = weights
        self.metric = metric
        self.p = p
        self.metric_params = metric_params
        self.algorithm = algorithm
        self.scale = scale
        self.categorical_distance = categorical_distance
        self.feature_weights = feature_weights
        self.categorical_features = categorical_features
        self.missing = missing
        self.class_weight = class_weight
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _fit_model(self, training: Training) -> tuple[_core.Model, dict[str, Any]]:
        flag("tune", self.tune)
        one_of("categorical_distance", self.categorical_distance, ["auto", "overlap"])
        weighting = one_of("weights", self.weights, ["auto", "uniform", "distance", "inverse_square"])
        scale = one_of("scale", self.scale, ["auto", "standard", "range", "robust", "rank", None])
        plain_metric = "euclidean" if self.p is None else "minkowski"
        metric = resolve(
            plain_metric if is_auto(self.metric) else self.metric, self.p, self.metric_params, training.table
        )
        feature_weights = None if is_auto(self.feature_weights) else self.feature_weights
        params: dict[str, Any] = {
            "weights": "uniform" if weighting == "auto" else weighting,
            "metric": metric.name,
            "scale": scale if scale != "auto" else "standard" if metric.name in MINKOWSKI_FAMILY else None,
            "categorical_distance": "overlap",
            "feature_weights": as_record(feature_weights),
        }
        request = {
            "n_neighbors": None if is_auto(self.n_neighbors) else integer("n_neighbors", self.n_neighbors, 1),
            "weighting": params["weights"],
            "metric": metric.core,
            "weights": _column_weights(feature_weights, metric.weights, training.table),
            "scale": params["scale"],
            "algorithm": one_of("algorithm", self.algorithm, ALGORITHMS),
        }
        model = _core.fit_knn(training, json.dumps(request))
        return model, {"best_params_": {"n_neighbors": model.n_neighbors, **params}}

    def kneighbors(
        self, X: Any = None, n_neighbors: int | None = None, return_distance: bool = True
    ) -> tuple[NDArray[np.float64], NDArray[np.int64]] | NDArray[np.int64]:
        """Return the distances, after scaling, and the numbers of each row's nearest training rows.

        `X=None` queries every training row of positive weight, with that row itself left out.
        """
        model = self._fitted()
        k = model.n_neighbors if n_neighbors is None else integer("n_neighbors", n_neighbors, 1)
        with progress(self.verbose, "search"):
            distances, rows = model.kneighbors(None if X is None else self._read(X), k, jobs(self.n_jobs))
        return (distances, rows) if return_distance else rows


def _column_weights(feature_weights: Any, metric_weights: list[float] | None, table: Table) -> list[float] | None:
    if feature_weights is None:
        return metric_weights
    weights = column_weights("feature_weights", feature_weights, table)
    return weights if metric_weights is None else [a * b for a, b in zip(weights, metric_weights, strict=True)]
