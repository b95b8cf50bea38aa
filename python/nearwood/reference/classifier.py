"""What the classifiers share: classes, and their weights."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from .estimator import Estimator
from .schema import Table
from .vote import ClassWeight, class_weights, row_weights


@dataclass(kw_only=True)
class Classifier(Estimator):
    """After `fit`, also `classes_`, `class_sizes_`, `class_weights_`, and `labels_` for the rows that are kept."""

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
        self.keep_rows(weights)
        self.labels_ = [self.classes_.index(y[i]) for i in self.row_numbers_]
        self.class_sizes_ = [self.labels_.count(c) for c in range(len(self.classes_))]
        self.fit_rows([X[i] for i in self.row_numbers_])
        return self

    def weighs_classes_by(self) -> ClassWeight:
        return self.class_weight

    @abstractmethod
    def predict_proba(self, X: Table) -> list[list[float]]: ...

    def predict(self, X: Table) -> list[Any]:
        return [self.classes_[shares.index(max(shares))] for shares in self.predict_proba(X)]
