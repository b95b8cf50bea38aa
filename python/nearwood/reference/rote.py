"""The rote classifier."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from .classifier import Classifier
from .schema import Row, Table, column
from .vote import class_shares, class_totals


@dataclass
class RoteClassifier(Classifier):
    """The reference for `nearwood.RoteClassifier`."""

    fallback: Classifier | None = None

    def fit(self, X: Table, y: Sequence[Any], sample_weight: Sequence[float] | None = None) -> Self:
        self.fallback_ = None
        if (own := self.fallback) is not None:
            declared = self.categorical_features if own.categorical_features is None else own.categorical_features
            self.fallback_ = replace(
                own,
                categorical_features=declared,
                class_weight=self.class_weight if own.class_weight is None else own.class_weight,
                missing="error" if self.missing == "error" else own.missing,
            ).fit(X, y, sample_weight)
        return super().fit(X, y, sample_weight)

    def fit_rows(self, X: Table) -> None:
        self.rows_ = self.fit_columns(X)
        filled = [j for j in range(self.schema_.width) if set(column(self.rows_, j)) != {None}]
        self.compared_ = [j for j in filled if j not in self.ignored_features_]

    def equals(self, query: Row) -> list[int]:
        return [i for i, row in enumerate(self.rows_) if all(row[j] == query[j] for j in self.compared_)]

    def matches(self, X: Table) -> list[bool]:
        return [bool(self.equals(row)) for row in self.read(X)]

    def shares_among(self, rows: Sequence[int]) -> list[float]:
        labels, weights = [self.labels_[i] for i in rows], [self.row_weights_[i] for i in rows]
        return class_shares(class_totals(labels, weights, len(self.classes_)), self.class_sizes_)

    def predict_proba(self, X: Table) -> list[list[float]]:
        answers = []
        for given, row in zip(X, self.read(X), strict=True):
            found = self.equals(row)
            if found or self.fallback_ is None:
                answers.append(self.shares_among(found or range(len(self.rows_))))
            else:
                answers += self.fallback_.predict_proba([given])
        return answers
