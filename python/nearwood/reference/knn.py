"""The nearest-neighbour classifier."""

from collections.abc import Collection, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

from .distances import MINKOWSKI_FAMILY, NO_GAPS, NUMBERS_ONLY, Metric, Params, resolve
from .features import Features
from .schema import Row, Schema, Table, column, is_id
from .search import Found, Neighbor, measure, nearest, unzip
from .vote import ClassWeight, Voter, row_weights, vote


@dataclass
class KNNClassifier:
    """The reference for `nearwood.KNNClassifier`, with "auto" as the plain value.

    After `fit`:

    - `classes_`, `class_sizes_`, `n_neighbors_`, `weights_`, `scale_`, `ignored_features_`;
    - `schema_`: the column types and categories;
    - `features_`: the columns in use, their fill values and their scalings;
    - `metric_`: the column weights, Gower's ranges and Mahalanobis's matrix;
    - `rows_`, `row_numbers_`, `labels_`, `row_weights_`: the rows that weigh more than 0.
    """

    n_neighbors: int | str = "auto"
    _: KW_ONLY
    weights: str = "auto"
    metric: str = "auto"
    p: float | None = None
    metric_params: Params | None = None
    scale: str | None = "auto"
    feature_weights: Sequence[float] | None = None
    categorical_features: Collection[int] | None = None
    missing: str = "impute"
    class_weight: ClassWeight = None

    def fit(self, X: Table, y: Sequence[Any], sample_weight: Sequence[float] | None = None) -> Self:
        if len(X) != len(y):
            raise ValueError("each row needs one label")
        weights = row_weights(y, sample_weight, self.class_weight)
        self.classes_ = sorted(set(y))
        self.row_numbers_ = [i for i, weight in enumerate(weights) if weight > 0]
        self.row_weights_ = [weights[i] for i in self.row_numbers_]
        self.labels_ = [self.classes_.index(y[i]) for i in self.row_numbers_]
        self.class_sizes_ = [self.labels_.count(c) for c in range(len(self.classes_))]

        n = len(self.row_numbers_)
        self.n_neighbors_ = min(5, n) if self.n_neighbors == "auto" else int(self.n_neighbors)
        if not 1 <= self.n_neighbors_ <= n:
            raise ValueError(f"cannot find {self.n_neighbors_} neighbours among {n} rows")
        self.weights_ = "uniform" if self.weights == "auto" else self.weights
        self.fit_distance([X[i] for i in self.row_numbers_])
        return self

    def fit_distance(self, X: Table) -> None:
        name, p = resolve("euclidean" if self.metric == "auto" else self.metric, self.p)
        plain_scale = "standard" if name in MINKOWSKI_FAMILY else None
        self.scale_ = plain_scale if self.scale == "auto" else self.scale
        if name == "haversine" and self.scale_ is not None:
            raise ValueError("haversine refuses any scaling")
        if name in NO_GAPS and self.missing == "ignore":
            raise ValueError(f"{name} cannot ignore gaps")
        params = dict(self.metric_params or {})
        if self.feature_weights is not None:
            params["w"] = self.feature_weights

        declared = self.categorical_features or ()
        self.schema_ = Schema(X, declared, booleans_are_numbers=name in NUMBERS_ONLY)
        every = range(self.schema_.width)
        self.ignored_features_ = [j for j in every if j not in declared and is_id(column(X, j))]
        w = params.get("w", [1.0] * len(every))
        rows = self.read(X)
        self.features_ = Features(
            self.schema_,
            rows,
            [j for j in every if j not in self.ignored_features_ and w[j] != 0],
            scale=self.scale_,
            impute=self.missing == "impute",
            keep_constant=name in ("cosine", "jaccard") and self.scale_ is None,
            needs_all=name == "haversine" or "V" in params or "VI" in params,
        )
        self.rows_ = self.features_.transform(rows)

        used = self.features_.columns
        if "w" in params:
            params["w"] = [w[j] for j in used]
        categorical = {at for at, j in enumerate(used) if j in self.schema_.categories}
        self.metric_ = Metric(name, p, params, self.rows_, categorical)

    def read(self, X: Table) -> list[Row]:
        return self.schema_.read(X, allow_gaps=self.missing != "error")

    def candidates(self, X: Table | None) -> list[list[Neighbor]]:
        queries = None if X is None else self.features_.transform(self.read(X))
        return measure(self.metric_, self.rows_, queries)

    def kneighbors(self, X: Table | None = None, n_neighbors: int | None = None) -> Found:
        k = self.n_neighbors_ if n_neighbors is None else n_neighbors
        distances, rows = unzip([nearest(c, k)[:k] for c in self.candidates(X)])
        return distances, [[self.row_numbers_[i] for i in found] for found in rows]

    def vote_among(self, candidates: Sequence[Neighbor]) -> list[float]:
        """The probabilities for one query, given its distance to each of `rows_`."""
        voters = [
            Voter(distance, self.labels_[i], self.row_weights_[i])
            for distance, i in nearest(candidates, self.n_neighbors_)
        ]
        return vote(voters, self.n_neighbors_, self.weights_, self.class_sizes_)

    def predict_proba(self, X: Table) -> list[list[float]]:
        return [self.vote_among(candidates) for candidates in self.candidates(X)]

    def predict(self, X: Table) -> list[Any]:
        return [self.classes_[shares.index(max(shares))] for shares in self.predict_proba(X)]
