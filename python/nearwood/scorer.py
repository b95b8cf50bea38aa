"""Scoring in production, without scikit-learn."""

import os
from collections.abc import Callable
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from nearwood import _core
from nearwood._input.containers import Table, read_row, read_table
from nearwood._input.plain import plain_labels
from nearwood._options.checks import jobs
from nearwood._saving.contents import Saved


class Scorer(_core.RowScorer):
    """A fitted model that only predicts. One scorer serves many threads, and survives `fork`.

    Get one from `Scorer.load(path)` or from an estimator's `scorer()`.

    Attributes
    ----------
    classes_ : ndarray, or None for a regressor
    feature_names : list of str, or None where the columns have no names
    decision : dict of the arguments of `with_decision`, or None
    """

    def __new__(cls, model: _core.Model, classes: NDArray[Any] | None, n_jobs: int | None = None) -> Self:
        return super().__new__(cls, model, [] if classes is None else plain_labels(classes))

    def __init__(self, model: _core.Model, classes: NDArray[Any] | None, n_jobs: int | None = None) -> None:
        self.classes_ = None if classes is None else classes.copy()
        self.feature_names = model.schema.names
        self.n_jobs = jobs(n_jobs)

    @classmethod
    def load(cls, path: str | os.PathLike[str], *, n_jobs: int | None = None) -> Self:
        """Read a model file. `n_jobs` is the number of threads for tables."""
        saved = Saved.load(path, jobs(n_jobs), to_predict=True)
        return cls(saved.model, saved.classes, n_jobs)

    @property
    def decision(self) -> dict[str, Any] | None:
        from nearwood._decision import arguments_of  # Importing it above would slow a cold start.

        return None if self.classes_ is None else arguments_of(plain_labels(self.classes_), self._model.decision)

    def with_decision(self, *, threshold: float | None = None, positive: Any = None, costs: Any = None) -> Self:
        """Return a scorer of the same probabilities whose labels follow a threshold or costs, as a classifier's does.

        With no argument, it has no decision, and predicts the most probable class.
        """
        from nearwood._decision import checked_decision

        if self.classes_ is None:
            raise ValueError("a regressor has no classes to decide between")
        decision = checked_decision(plain_labels(self.classes_), threshold, positive, costs)
        return type(self)(self._model.with_decision(decision), self.classes_, self.n_jobs)

    def predict(self, X: Any) -> NDArray[Any]:
        """Return the label or the value of each row of a table."""
        answers = self._model.predict(self._read(X), self.n_jobs)
        return answers if self.classes_ is None else labels_of(answers, self.classes_)

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Return the class probabilities of each row of a table, in the order of `classes_`."""
        return self._model.predict_proba(self._read(X), self.n_jobs)

    def _read(self, X: Any) -> Table:
        return read_table(X, self._model.schema)

    def __reduce__(self) -> tuple[Callable[..., "Scorer"], tuple[Any, ...]]:
        return _unpickle, (self._model.to_bytes("null"), self.classes_, self.n_jobs)


def classes_and_probabilities(
    model: _core.Model, table: Table, n_jobs: int | None
) -> tuple[NDArray[Any], NDArray[np.float64]]:
    """Return the position of each row's predicted class, and its probabilities."""
    probabilities = model.predict_proba(table, n_jobs)
    # The class follows from the probabilities, which saves a second search.
    return probabilities.argmax(axis=1) if model.decision is None else model.decide(probabilities), probabilities


def labels_of(codes: NDArray[np.uint16], classes: NDArray[Any]) -> NDArray[Any]:
    if classes.dtype.kind not in "biufUSO" or len(codes) < max(1000, len(classes)):
        return classes.take(codes)
    if classes.dtype == object:
        return _core.take_objects(list(classes), codes)
    labels = np.empty(len(codes), classes.dtype)
    _core.take_labels(classes.tobytes(), classes.itemsize, codes, labels.view(np.uint8))
    return labels


def _unpickle(content: bytes, classes: NDArray[Any] | None, n_jobs: int | None) -> Scorer:
    return Scorer(_core.model_from_bytes(content, n_jobs)[0], classes, n_jobs)


def encode_row(model: _core.Model, row: Any) -> tuple[list[float], list[tuple[int, Any]]]:
    """Encode a row that the core could not read directly, or raise the error that a table would."""
    cells, unseen = model.schema.encode(read_row(row, model.schema))
    return cells[0].tolist(), [
        (column, f"{value[0]} s UTC" if isinstance(value, tuple) else value) for column, value in unseen
    ]
