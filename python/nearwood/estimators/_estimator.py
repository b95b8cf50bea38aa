"""What all estimators share: reading the training data, holding the fitted model, and saving it."""

import os
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from nearwood import _core
from nearwood._display import Feature, features_of
from nearwood._input.containers import Table, read_row, read_table
from nearwood._input.groups import numbered, read_groups
from nearwood._input.plain import plain_labels
from nearwood._input.weights import sample_weights
from nearwood._options.checks import jobs
from nearwood._progress import progress
from nearwood._records import Training
from nearwood._saving.atomic import write_atomically
from nearwood._saving.contents import Saved
from nearwood.estimators._training import class_weights, reading
from nearwood.explanations.base import Explanation, Question
from nearwood.explanations.regression import explain_value
from nearwood.scorer import Scorer


class Estimator(BaseEstimator):  # type: ignore[misc]
    """A scikit-learn estimator whose fitted state is a model of the core."""

    _kind: ClassVar[str]
    # The fitted attributes that do not follow from the model.
    _saved_attributes: ClassVar[tuple[str, ...]] = ("best_params_",)
    _model: _core.Model
    categorical_features: Any
    # An estimator from a version 1 pickle has no values of its own for these two.
    ignore_features: Any = "auto"
    missing_values: Any = None
    missing: str
    n_jobs: int | None
    verbose: bool

    def _fit_model(self, training: Training) -> tuple[_core.Model, dict[str, Any]]:
        """Return the fitted model, and the fitted attributes that are particular to its kind."""
        raise NotImplementedError

    def _missing(self) -> str:
        """Return what is done about gaps, which another option may decide."""
        return self.missing

    def _training(
        self, table: Table, target: NDArray[Any], classes: NDArray[Any] | None, weights: NDArray[np.float64] | None
    ) -> Training:
        """`target` holds positions in `classes`, or without those values."""
        return Training(
            table,
            target,
            None if classes is None else len(classes),
            weights,
            reading(table, self.categorical_features, self.ignore_features, self._missing(), self.missing_values),
            None if classes is None else class_weights(self._class_weight(), classes),
            jobs(self.n_jobs),
        )

    def _class_weight(self) -> Any:
        return getattr(self, "class_weight", None)

    def _read_and_learn(self, X: Any, y: Any, sample_weight: Any, groups: Any) -> Self:
        """Do what `fit` says, for this kind of target."""
        raise NotImplementedError

    def _learn(
        self, table: Table, target: NDArray[Any], classes: NDArray[Any] | None, sample_weight: Any, groups: Any
    ) -> Self:
        training = self._training(table, target, classes, sample_weights(sample_weight, table.rows))
        if groups is not None:
            training = training._replace(groups=numbered(read_groups(groups, table.rows).tolist()).astype(np.uint32))
        with progress(self.verbose, "fit"):
            return self._fit(training, classes)

    def _fit(self, training: Training, classes: NDArray[Any] | None) -> Self:
        model, attributes = self._fit_model(training)
        self._adopt(model, classes, attributes, has_text_names=training.table.has_text_names)
        return self

    def _adopt(
        self, model: _core.Model, classes: NDArray[Any] | None, attributes: dict[str, Any], *, has_text_names: bool
    ) -> None:
        kinds, names = model.schema.kinds, model.schema.names
        ignored = [names[at] if names else at for at, kind in enumerate(kinds) if kind in ("id", "ignored")]
        fitted: dict[str, Any] = {"_model": model, "n_features_in_": len(kinds), "ignored_features_": ignored}
        if classes is not None:
            fitted["classes_"] = classes
        if has_text_names:
            fitted["feature_names_in_"] = np.array(names, dtype=object)
        kept = {name: value for name, value in vars(self).items() if not name.endswith("_")}
        # One assignment, so that an interrupt cannot leave half of two fits.
        self.__dict__ = kept | fitted | attributes

    def _classes(self) -> NDArray[Any] | None:
        """Return None for a regressor."""
        return vars(self).get("classes_")

    def _labels(self) -> list[Any]:
        """Return the classes as plain values. A regressor has none."""
        return [] if (classes := self._classes()) is None else plain_labels(classes)

    def _predict(self, X: Any) -> NDArray[Any]:
        """Return each row's value, or the position of its class."""
        with progress(self.verbose, "predict"):
            return self._fitted().predict(self._read(X), jobs(self.n_jobs))

    def explain(self, row: Any) -> Any:
        """Return the reasons for one row's prediction, as an explanation that prints as text and holds them as data.

        `row` is a dict, a sequence, or a table of one row.
        """
        model = self._fitted()
        question = Question.ask(model, self._labels(), self._features(), read_row(row, model.schema))
        return explain_value(question) if model.class_count is None else self._explain(question)

    def _features(self) -> list[Feature]:
        return features_of(self._fitted().schema)

    def _explain(self, question: Question) -> Explanation:
        raise NotImplementedError

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the fitted model to one file that runs no code. A failure leaves the old file whole."""
        write_atomically(path, self._to_bytes(strict=True))

    def scorer(self) -> Scorer:
        """Return an object that only predicts, and answers single rows far faster."""
        return Scorer(self._fitted(), self._classes(), self.n_jobs)

    def _to_bytes(self, *, strict: bool) -> bytes:
        saved = Saved(
            self._fitted(),
            classes=self._classes(),
            has_text_names=hasattr(self, "feature_names_in_"),
            **self._describe(),
        )
        return saved.to_bytes(strict=strict)

    def _describe(self) -> dict[str, Any]:
        """Return the estimator as plain data. An estimator among its values is described likewise."""

        def plain(values: dict[str, Any]) -> dict[str, Any]:
            return {
                name: value._describe() if isinstance(value, Estimator) else value for name, value in values.items()
            }

        attributes = {name: getattr(self, name) for name in self._saved_attributes if hasattr(self, name)}
        return {"kind": self._kind, "params": plain(self.get_params(deep=False)), "attributes": plain(attributes)}

    def __getstate__(self) -> dict[str, Any]:
        # The labels and parameters travel beside the file too, so that here they may be of any type.
        return vars(self) | ({"_model": self._to_bytes(strict=False)} if self.__sklearn_is_fitted__() else {})

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__ = dict(state)
        if "_model" in state:
            self._model, _ = _core.model_from_bytes(state["_model"], None)

    def _fitted(self) -> _core.Model:
        if not self.__sklearn_is_fitted__():
            check_is_fitted(self)
        return self._model

    def _read(self, X: Any) -> Table:
        return read_table(X, self._fitted().schema)

    def __sklearn_is_fitted__(self) -> bool:
        return "_model" in vars(self)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = self.missing != "error"
        return tags
