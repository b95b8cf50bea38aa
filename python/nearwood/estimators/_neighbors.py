"""What the nearest-neighbour classifier and regressor share."""

from collections.abc import Mapping
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from nearwood import _core
from nearwood._decision import moved_decision
from nearwood._input.alignment import check_alignments
from nearwood._input.containers import Table, as_record, read_added
from nearwood._input.weights import sample_weights
from nearwood._options.checks import flag, integer, is_auto, jobs, one_of
from nearwood._options.metrics import SCALES, column_weights, missing_in_use, resolve, scale_in_use
from nearwood._progress import progress
from nearwood._records import Free, KnnRequest, Preparation, Reading, Training
from nearwood._warnings import warn
from nearwood.estimators._adding import AddedTarget
from nearwood.estimators._grouped import GroupedEstimator
from nearwood.estimators._learning import LEARNED, learning_for
from nearwood.estimators._training import class_weights
from nearwood.estimators._tuning import distance_params, tuning_results
from nearwood.estimators._wild_targets import warn_of_wild_targets
from nearwood.explanations.base import Question
from nearwood.explanations.neighbors import NeighborsExplanation
from nearwood.index import ALGORITHMS

# Where a table cannot be tuned: one imaginary row, as much as is usual for a prior that claims little.
_UNTUNED_SMOOTHING = 1.0


class NeighborsEstimator(GroupedEstimator):
    _saved_attributes = ("best_params_", "tuning_results_", "feature_weights_")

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
        ignore_features: Any = "auto",
        missing: str = "impute",
        missing_values: Any = None,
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
        self.ignore_features = ignore_features
        self.missing = missing
        self.missing_values = missing_values
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _missing(self) -> str:
        return missing_in_use(self.missing, self.metric)

    def _smoothing(self) -> float | None:
        """Return None where it is left to tuning."""
        return 0.0

    def _fit_model(self, training: Training) -> tuple[_core.Model, dict[str, Any]]:
        weighting = one_of(
            "weights", self.weights, ["auto", "uniform", "distance", "inverse_square", "soft", "corrected"]
        )
        vdm = one_of("categorical_distance", self.categorical_distance, ["auto", "overlap", "vdm", LEARNED]) == "vdm"
        plain_metric = "euclidean" if self.p is None else "minkowski"
        metric = resolve(
            plain_metric if is_auto(self.metric) else self.metric, self.p, self.metric_params, training.table
        )
        is_named = isinstance(self.feature_weights, str)
        informed = (
            is_named
            and one_of("feature_weights", self.feature_weights, ["auto", "mutual_info", LEARNED]) == "mutual_info"
        )
        own_weights = None if is_named else as_record(self.feature_weights)
        weights = _column_weights(own_weights, metric.weights, training.table)
        smoothing = self._smoothing()
        free = Free(
            n_neighbors=is_auto(self.n_neighbors),
            weighting=weighting == "auto",
            smoothing=smoothing is None,
            metric=is_auto(self.metric) and self.p is None,
            scale=is_auto(self.scale),
            vdm=is_auto(self.categorical_distance),
            informed=is_auto(self.feature_weights),
        )
        tunes = flag("tune", self.tune)
        scale = one_of("scale", self.scale, ["auto", *SCALES, LEARNED, None])
        asking = {name: getattr(self, name) for name in ("feature_weights", "weights", "scale", "categorical_distance")}
        learning = learning_for(asking, metric, is_metric_open=free.metric, tunes=tunes)
        if informed or (learning is not None and learning.is_required):
            training = training._replace(table=training.table.as_columns())
        request = KnnRequest(
            n_neighbors=None if free.n_neighbors else integer("n_neighbors", self.n_neighbors, 1),
            weighting=None if free.weighting else weighting,
            smoothing=_UNTUNED_SMOOTHING if smoothing is None else smoothing,
            preparation=Preparation(
                metric.core, weights, scale_in_use("auto" if scale == LEARNED else scale, metric), vdm
            ),
            informed=informed,
            learning=learning,
            algorithm=one_of("algorithm", self.algorithm, ALGORITHMS),
            free=free if tunes else Free(),
        )
        model, report = _core.fit_knn(training, request)
        is_regression = training.class_count is None
        if report.lacks_groups:
            warn("nothing was tuned, because too few rows lie outside the largest group: give more groups, or none")
        if is_regression and report.scores:
            warn_of_wild_targets(training)
        options = _core.knn_options(model)
        in_use = options.preparation
        weights_in_use = report.learnt_weights or in_use.weights
        given: dict[str, Any] = {} if free.metric else {"metric": metric.name}
        params = {
            "n_neighbors": options.n_neighbors,
            "weights": options.weighting,
            **({} if is_regression else {"smoothing": options.smoothing}),
            **distance_params(
                in_use.metric.name,
                in_use.scale,
                None if options.views is None else learning,
                vdm=in_use.vdm,
                informed=report.is_informed,
            ),
            **given,
        }
        if own_weights is not None:
            params["feature_weights"], given["feature_weights"] = own_weights, "given"
        return model, {
            "best_params_": params
            | {name: value for name in ("p", "metric_params") if (value := getattr(self, name)) is not None},
            "tuning_results_": tuning_results(report.scores, given, learning, is_regression=is_regression),
            "feature_weights_": None if weights_in_use is None else np.array(weights_in_use),
        }

    def _add_rows(self, X: Any, y: Any, sample_weight: Any, added: AddedTarget, class_weight: Any = None) -> None:
        """Do what `partial_fit` says for a fitted model."""
        check_alignments(X, y, sample_weight)
        model, (target, classes, old_positions) = self._fitted(), added
        table = read_added(X, model.schema)
        training = Training(
            table,
            target,
            None if classes is None else len(classes),
            sample_weights(sample_weight, table.rows),
            Reading([], None, model.schema.missing, []),
            None if classes is None else class_weights(class_weight, classes),
            jobs(self.n_jobs),
        )
        grown = _core.knn_with_rows(model, training, old_positions)
        decision = model.decision if old_positions is None else moved_decision(model.decision, old_positions)
        grown = grown.with_decision(decision)
        # One assignment, so that no reader and no interrupt meets the new model with the old classes.
        self.__dict__ = vars(self) | {"_model": grown} | ({} if classes is None else {"classes_": classes})

    def _explain(self, question: Question) -> NeighborsExplanation:
        return NeighborsExplanation.of(question)

    def kneighbors(
        self, X: Any = None, n_neighbors: int | None = None, return_distance: bool = True
    ) -> tuple[NDArray[np.float64], NDArray[np.int64]] | NDArray[np.int64]:
        """Return the distances, after scaling, and the numbers of each row's nearest training rows.

        `X=None` queries every training row of positive weight, with that row itself left out.
        """
        model = self._fitted()
        k = None if n_neighbors is None else integer("n_neighbors", n_neighbors, 1)
        with progress(self.verbose, "search"):
            distances, rows = _core.knn_neighbors(model, None if X is None else self._read(X), k, jobs(self.n_jobs))
        return (distances, rows) if return_distance else rows


def _column_weights(feature_weights: Any, metric_weights: list[float] | None, table: Table) -> list[float] | None:
    if feature_weights is None:
        return metric_weights
    weights = column_weights("feature_weights", feature_weights, table)
    return weights if metric_weights is None else [a * b for a, b in zip(weights, metric_weights, strict=True)]
