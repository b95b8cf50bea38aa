"""The nearest-neighbour classifier."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass

from .classifier import DistanceClassifier
from .schema import Table
from .search import Found, Neighbor, measure, nearest, unzip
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
        self.n_neighbors_ = min(5, len(X)) if self.n_neighbors == "auto" else int(self.n_neighbors)
        if not 1 <= self.n_neighbors_ <= len(X):
            raise ValueError(f"cannot find {self.n_neighbors_} neighbours among {len(X)} rows")
        self.weights_ = "uniform" if self.weights == "auto" else self.weights
        self.fit_distance(X, self.feature_weights, vdm=self.categorical_distance == "vdm")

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
