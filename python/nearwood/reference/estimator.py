"""What all estimators share: weights and columns, and for some a distance."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from .cells import Given
from .column_types import Heading, TypeRules, booleans_are_numbers
from .distances import Params
from .schema import Row, Schema, Table
from .search import Neighbor, measure
from .space import FitEncoding, Space, SpaceOptions
from .sparse_rows import SparseSchema
from .sparse_space import SparseSpace


@dataclass(kw_only=True)
class Estimator(ABC):
    """`headings` stand in for a container's names and dtypes. With a `schema`, `fit` infers none.

    A `SparseSchema` keeps the rows of a nearest-neighbour model sparse.

    After `fit`:

    - `schema_` and `ignored_features_`: the column types and categories, and what is left out;
    - `row_numbers_`, `row_weights_`: the rows that weigh more than 0, of the `given_rows_`.
    """

    categorical_features: Collection[int] | None = None
    ignore_features: Collection[int] | str | None = "auto"
    missing: str = "impute"
    missing_values: Collection[Given] | None = None
    headings: Sequence[Heading] | None = None
    schema: Schema | None = None

    def keep_rows(self, weights: Sequence[float]) -> None:
        self.row_numbers_ = [i for i, weight in enumerate(weights) if weight > 0]
        if not self.row_numbers_:
            raise ValueError("no row weighs more than 0")
        self.row_weights_ = [weights[i] for i in self.row_numbers_]
        self.given_rows_ = len(weights)

    @abstractmethod
    def fit_rows(self, X: Table) -> None:
        """Learn from the rows that weigh more than 0."""

    def type_rules(self) -> TypeRules:
        return TypeRules(self.categorical_features, self.ignore_features, self.missing_values)

    def fit_schema(self, X: Table) -> Schema:
        return self.type_rules().schema(X, self.headings)

    def fit_columns(self, X: Table) -> list[Row]:
        """Learn the column types, and return the rows as read."""
        self.schema_ = self.schema or self.fit_schema(X)
        self.ignored_features_ = self.schema_.left_out
        return self.schema_.read(X, allow_gaps=self.missing != "error")

    def used_columns(self) -> Sequence[int]:
        """Those that can change an answer."""
        return self.schema_.filled

    def needed_columns(self) -> list[int]:
        return self.schema_.needed(self.used_columns(), allow_gaps=self.missing != "error")

    def read(self, X: Table) -> list[Row]:
        """Rows to score, whose other columns may hold anything."""
        return self.schema_.read(X, allow_gaps=self.missing != "error", only=self.needed_columns())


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

    def type_rules(self) -> TypeRules:
        metric, _ = self.space_options(None).resolved_metric()
        return replace(super().type_rules(), booleans_are_numbers=booleans_are_numbers(metric))

    def used_columns(self) -> Sequence[int]:
        return self.space_.columns

    def space_options(self, feature_weights: Sequence[float] | None) -> SpaceOptions:
        params = dict(self.metric_params or {})
        if feature_weights is not None:
            params["w"] = feature_weights
        return SpaceOptions(self.metric, self.p, params, self.scale, self.missing)

    def fit_distance(
        self, X: Table, feature_weights: Sequence[float] | None = None, fit_encoding: FitEncoding | None = None
    ) -> None:
        self.cells_ = self.fit_columns(X)
        self.fit_space(self.space_options(feature_weights), fit_encoding)

    def fit_space(self, options: SpaceOptions, fit_encoding: FitEncoding | None = None) -> None:
        self.space_: Space | SparseSpace
        if isinstance(self.schema_, SparseSchema):
            self.space_ = SparseSpace(self.schema_.width, self.cells_, options)
        else:
            self.space_ = Space(self.schema_, self.cells_, self.ignored_features_, options, fit_encoding)
            self.features_ = self.space_.features
        self.metric_, self.rows_, self.scale_ = self.space_.metric, self.space_.rows, options.resolved_scale()

    def measured(self, cells: Table) -> list[Row]:
        """Rows that have been read, as the metric takes them."""
        return self.space_.transform(cells)

    def prepare(self, X: Table) -> list[Row]:
        return self.measured(self.read(X))

    def candidates(self, X: Table | None) -> list[list[Neighbor]]:
        return measure(self.metric_, self.rows_, None if X is None else self.prepare(X))
