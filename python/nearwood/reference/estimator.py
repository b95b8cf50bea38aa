"""What all estimators share: weights and columns, and for some a distance."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from .distances import NUMBERS_ONLY, Params
from .schema import Row, Schema, Table, column, is_id
from .space import FitEncoding, Space, SpaceOptions


@dataclass(kw_only=True)
class Estimator(ABC):
    """After `fit`:

    - `schema_` and `ignored_features_`: the column types and categories, and the ids;
    - `row_numbers_`, `row_weights_`: the rows that weigh more than 0.
    """

    categorical_features: Collection[int] | None = None
    missing: str = "impute"

    def keep_rows(self, weights: Sequence[float]) -> None:
        self.row_numbers_ = [i for i, weight in enumerate(weights) if weight > 0]
        if not self.row_numbers_:
            raise ValueError("no row weighs more than 0")
        self.row_weights_ = [weights[i] for i in self.row_numbers_]

    @abstractmethod
    def fit_rows(self, X: Table) -> None:
        """Learn from the rows that weigh more than 0."""

    def fit_columns(self, X: Table, *, booleans_are_numbers: bool = False) -> list[Row]:
        """Learn the column types, and return the rows as read."""
        declared = self.categorical_features or ()
        self.schema_ = Schema(X, declared, booleans_are_numbers=booleans_are_numbers)
        self.ignored_features_ = [j for j in range(self.schema_.width) if j not in declared and is_id(column(X, j))]
        return self.read(X)

    def read(self, X: Table) -> list[Row]:
        return self.schema_.read(X, allow_gaps=self.missing != "error")


@dataclass(kw_only=True)
class DistanceEstimator(Estimator):
    """After `fit`, also:

    - `features_`: the columns in use, their fill values and their scalings, of the kind `scale_`;
    - `metric_`: the column weights, Gower's ranges and Mahalanobis's matrix;
    - `cells_` and `rows_`: the training rows as they were read, and as they are measured.
    """

    metric: str = "auto"
    p: float | None = None
    metric_params: Params | None = None
    scale: str | None = "auto"

    def space_options(self, feature_weights: Sequence[float] | None) -> SpaceOptions:
        params = dict(self.metric_params or {})
        if feature_weights is not None:
            params["w"] = feature_weights
        return SpaceOptions(self.metric, self.p, params, self.scale, self.missing)

    def fit_distance(
        self, X: Table, feature_weights: Sequence[float] | None = None, fit_encoding: FitEncoding | None = None
    ) -> None:
        options = self.space_options(feature_weights)
        self.cells_ = self.fit_columns(X, booleans_are_numbers=options.resolved_metric()[0] in NUMBERS_ONLY)
        self.space_ = Space(self.schema_, self.cells_, self.ignored_features_, options, fit_encoding)
        self.features_, self.metric_, self.rows_ = self.space_.features, self.space_.metric, self.space_.rows
        self.scale_ = options.resolved_scale()

    def prepare(self, X: Table) -> list[Row]:
        return self.space_.transform(self.read(X))
