"""The nearest-neighbour classifier."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass

from .class_tuning import ClassTuning
from .classifier import DistanceClassifier
from .content_order import Example
from .schema import Table
from .search import Found, Neighbor, measure, nearest, unzip
from .tuning import PLAIN_NEIGHBORS
from .vote import Voter, vote


@dataclass
class KNNClassifier(DistanceClassifier):
    """The reference for `nearwood.KNNClassifier`, with "auto" as the plain value."""

    n_neighbors: int | str = "auto"
    _: KW_ONLY
    weights: str = "auto"
    categorical_distance: str = "auto"
    feature_weights: Sequence[float] | None = None

    def fit_rows(self, X: Table) -> None:
        self.n_neighbors_ = min(PLAIN_NEIGHBORS, len(X)) if self.n_neighbors == "auto" else int(self.n_neighbors)
        if not 1 <= self.n_neighbors_ <= len(X):
            raise ValueError(f"cannot find {self.n_neighbors_} neighbours among {len(X)} rows")
        self.weights_ = "uniform" if self.weights == "auto" else self.weights
        self.fit_distance(X, self.feature_weights, vdm=self.categorical_distance == "vdm")

    def tuning(self, feature_weights: str | None = "auto") -> ClassTuning:
        """How the library tunes the options of this fitted model that are "auto".

        `feature_weights` is "auto", "mutual_info", or None for no weights but the model's own.
        """
        rows = [[None if j in self.ignored_features_ else cell for j, cell in enumerate(row)] for row in self.cells_]
        return ClassTuning(
            examples=list(map(Example, rows, self.labels_, self.row_weights_, self.labels_)),
            class_count=len(self.classes_),
            schema=self.schema_,
            space=self.space_options(self.feature_weights),
            n_neighbors=self.n_neighbors,
            weights=self.weights,
            encodes_categories=None if self.categorical_distance == "auto" else self.categorical_distance == "vdm",
            weighs_columns=None if feature_weights == "auto" else feature_weights == "mutual_info",
        )

    def candidates(self, X: Table | None) -> list[list[Neighbor]]:
        return measure(self.metric_, self.rows_, None if X is None else self.prepare(X))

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
