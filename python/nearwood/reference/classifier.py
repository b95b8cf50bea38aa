"""What the classifiers share: weights, classes and columns, and for some a distance."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, Self

from .distances import MINKOWSKI_FAMILY, NO_GAPS, NUMBERS_ONLY, Metric, Params, resolve
from .features import Features
from .schema import Row, Schema, Table, column, is_id
from .vdm import ValueDifference
from .vote import ClassWeight, class_weights, row_weights


@dataclass(kw_only=True)
class Classifier(ABC):
    """After `fit`:

    - `classes_`, `class_sizes_`, `class_weights_`, `ignored_features_`;
    - `schema_`: the column types and categories;
    - `row_numbers_`, `labels_`, `row_weights_`: the rows that weigh more than 0.
    """

    categorical_features: Collection[int] | None = None
    missing: str = "impute"
    class_weight: ClassWeight = None

    def fit(self, X: Table, y: Sequence[Any], sample_weight: Sequence[float] | None = None) -> Self:
        if len(X) != len(y):
            raise ValueError("each row needs one label")
        weights = row_weights(y, sample_weight, self.weighs_classes_by())
        by_class = class_weights(
            y, [1.0] * len(y) if sample_weight is None else sample_weight, self.weighs_classes_by()
        )
        self.classes_ = sorted(set(y))
        self.class_weights_ = [by_class[label] for label in self.classes_]
        self.row_numbers_ = [i for i, weight in enumerate(weights) if weight > 0]
        if not self.row_numbers_:
            raise ValueError("no row weighs more than 0")
        self.row_weights_ = [weights[i] for i in self.row_numbers_]
        self.labels_ = [self.classes_.index(y[i]) for i in self.row_numbers_]
        self.class_sizes_ = [self.labels_.count(c) for c in range(len(self.classes_))]
        self.fit_rows([X[i] for i in self.row_numbers_])
        return self

    def weighs_classes_by(self) -> ClassWeight:
        return self.class_weight

    @abstractmethod
    def fit_rows(self, X: Table) -> None:
        """Learn from the rows that weigh more than 0."""

    @abstractmethod
    def predict_proba(self, X: Table) -> list[list[float]]: ...

    def predict(self, X: Table) -> list[Any]:
        return [self.classes_[shares.index(max(shares))] for shares in self.predict_proba(X)]

    def fit_columns(self, X: Table, *, booleans_are_numbers: bool = False) -> list[Row]:
        """Learn the column types, and return the rows as read."""
        declared = self.categorical_features or ()
        self.schema_ = Schema(X, declared, booleans_are_numbers=booleans_are_numbers)
        self.ignored_features_ = [j for j in range(self.schema_.width) if j not in declared and is_id(column(X, j))]
        return self.read(X)

    def read(self, X: Table) -> list[Row]:
        return self.schema_.read(X, allow_gaps=self.missing != "error")


@dataclass(kw_only=True)
class DistanceClassifier(Classifier):
    """After `fit`, also:

    - `features_`: the columns in use, their fill values and their scalings, of the kind `scale_`;
    - `metric_`: the column weights, Gower's ranges and Mahalanobis's matrix;
    - `cells_` and `rows_`: the training rows as they were read, and as they are measured.
    """

    metric: str = "auto"
    p: float | None = None
    metric_params: Params | None = None
    scale: str | None = "auto"

    def fit_distance(self, X: Table, feature_weights: Sequence[float] | None = None, *, vdm: bool = False) -> None:
        name, p = resolve("euclidean" if self.metric == "auto" else self.metric, self.p)
        plain_scale = "standard" if name in MINKOWSKI_FAMILY else None
        self.scale_ = plain_scale if self.scale == "auto" else self.scale
        if name == "haversine" and self.scale_ is not None:
            raise ValueError("haversine refuses any scaling")
        if name in NO_GAPS and self.missing == "ignore":
            raise ValueError(f"{name} cannot ignore gaps")
        params = dict(self.metric_params or {})
        if feature_weights is not None:
            params["w"] = feature_weights
        if vdm and name not in MINKOWSKI_FAMILY:
            raise ValueError(f"VDM cannot be measured by {name}")

        self.cells_ = self.fit_columns(X, booleans_are_numbers=name in NUMBERS_ONLY)
        w = params.get("w", [1.0] * self.schema_.width)
        self.features_ = Features(
            self.schema_,
            self.cells_,
            [j for j in range(self.schema_.width) if j not in self.ignored_features_ and w[j] != 0],
            scale=self.scale_,
            impute=self.missing == "impute",
            keep_constant=name in ("cosine", "jaccard") and self.scale_ is None,
            needs_all=name == "haversine" or "V" in params or "VI" in params,
        )
        self.rows_ = self.features_.transform(self.cells_)

        used = self.features_.columns
        if "w" in params:
            params["w"] = [w[j] for j in used]
        categorical = {at for at, j in enumerate(used) if j in self.schema_.categories}
        self.vdm_ = None
        if vdm:
            self.vdm_ = ValueDifference(self.rows_, categorical, self.labels_, self.row_weights_, len(self.classes_))
            params["w"] = self.vdm_.weights([w[j] for j in used])
            self.rows_, categorical = self.vdm_.transform(self.rows_), set()
        self.metric_ = Metric(name, p, params, self.rows_, categorical)

    def prepare(self, X: Table) -> list[Row]:
        rows = self.features_.transform(self.read(X))
        return rows if self.vdm_ is None else self.vdm_.transform(rows)
