"""The rote classifier."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from .classifier import Classifier
from .schema import Row, Schema, Table
from .vote import class_shares, class_totals


@dataclass
class RoteClassifier(Classifier):
    """The reference for `nearwood.RoteClassifier`."""

    fallback: Classifier | None = None

    def fit(self, X: Table, y: Sequence[Any], sample_weight: Sequence[float] | None = None) -> Self:
        self.fallback_ = None
        if (own := self.fallback) is not None:
            shared = ("categorical_features", "ignore_features", "missing_values", "class_weight", "headings")
            defaults = RoteClassifier()
            inherited = {name: getattr(self, name) for name in shared if getattr(own, name) == getattr(defaults, name)}
            missing = "error" if self.missing == "error" else own.missing
            self.fallback_ = replace(own, missing=missing, **inherited).fit(X, y, sample_weight)
        return super().fit(X, y, sample_weight)

    def fit_schema(self, X: Table) -> Schema:
        if self.fallback_ is not None:
            return self.fallback_.schema_
        return replace(self.type_rules(), large_integers_are_categories=True).schema(X, self.headings)

    def fit_rows(self, X: Table) -> None:
        self.rows_ = self.fit_columns(X)

    def equals(self, query: Row) -> list[int]:
        return [i for i, row in enumerate(self.rows_) if all(row[j] == query[j] for j in self.schema_.filled)]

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
