"""Classification by linear regression."""

import math
import sys
from collections.abc import Mapping
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nearwood import _core
from nearwood._display import features_of, show_category
from nearwood._errors import InputError
from nearwood._options.checks import jobs, number, one_of
from nearwood._records import CategoryEffect, LinearFunctions, Side, Training
from nearwood.estimators._collinearity import Floats
from nearwood.estimators._design import Design
from nearwood.estimators._solver import memberships, solve
from nearwood.estimators._tasks import Classifier
from nearwood.explanations.base import Question
from nearwood.explanations.linear import LinearExplanation


class LeastSquaresClassifier(Classifier):
    """Classification by weighted least squares, with coefficients in your own units.

    Parameters
    ----------
    method : {"prediction", "division"}
        `"prediction"` fits each class's 0/1 membership and takes the largest. `"division"` takes two classes: it fits
        the column `divide_on` from the others, and gives each side of that surface its class shares.
    alpha : float
        A ridge penalty on the standardised columns.
    divide_on : name or position, optional
        By default, the last column of numbers, times or ordered levels.
    categorical_features, ignore_features, missing, missing_values, class_weight, decision, n_jobs, verbose
        As for `KNNClassifier`.

    Attributes
    ----------
    classes_ : ndarray
    coef_ : ndarray
        A row a function: one a class, or a single one for two classes.
    intercept_ : ndarray
    coef_names_ : list of str
        A number column's name, or `name=category`, for each column of `coef_`. An ordered column's unit is a level.
    feature_importances_ : ndarray
        Each column's share of the standard deviations of the functions' terms. scikit-learn's feature selectors get
        these in place of `coef_`, which depends on the units and has an entry for each category.
    """

    _kind = "least_squares"
    _saved_attributes = ("divide_on_", "feature_importances_")
    divide_on_: int | None
    feature_importances_: NDArray[np.float64]

    def __init__(
        self,
        method: str = "prediction",
        alpha: float = 0.0,
        divide_on: str | int | None = None,
        *,
        categorical_features: Any = None,
        ignore_features: Any = "auto",
        missing: str = "impute",
        missing_values: Any = None,
        class_weight: Any = None,
        decision: Mapping[str, Any] | None = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.method = method
        self.alpha = alpha
        self.divide_on = divide_on
        self.categorical_features = categorical_features
        self.ignore_features = ignore_features
        self.missing = missing
        self.missing_values = missing_values
        self.class_weight = class_weight
        self.decision = decision
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _fit_model(self, training: Training) -> tuple[_core.Model, dict[str, Any]]:
        divides = one_of("method", self.method, ["prediction", "division"]) == "division"
        alpha, count = number("alpha", self.alpha), training.class_count or 0
        if divides and count != 2:
            raise InputError(
                f"Only binary classification is supported by method='division', but y has {count} class(es)",
                kind="target",
            )
        schema, standards, rows, classes, weights = _core.standardise(training)
        design = Design(features_of(schema), standards, rows, weights)
        if divides:
            column = self._divided_column(design)
            coefficients = _height_above_surface(design, column, alpha)
            functions = design.functions(coefficients, np.zeros(1), design.standards[column].spread)
            model = _with_sides(schema, functions, training)
        else:
            column, fitted = None, slice(1 if count == 2 else 0, count)
            means = np.bincount(classes, design.shares, count).astype(np.float64)
            coefficients = solve(design, memberships(classes, fitted, means), alpha)
            model = _core.linear_model(schema, count, design.functions(coefficients, means[fitted]))
        return model, {"divide_on_": column, "feature_importances_": design.importances(coefficients)}

    def _divided_column(self, design: Design) -> int:
        features = design.features
        numbers = [feature for feature in features if feature.is_numeric]
        wanted = self.divide_on
        if isinstance(wanted, Integral):
            numbers = [
                feature for feature in numbers if int(wanted) in (feature.position, feature.position - len(features))
            ]
        elif wanted is not None:
            numbers = [feature for feature in numbers if feature.name == wanted]
        else:
            numbers = [feature for feature in numbers if not design.standards[feature.position].is_constant] or numbers
        if not numbers:
            raise ValueError(
                "division needs a number column" + ("" if wanted is None else f", which {wanted!r} is not")
            )
        return numbers[-1].position

    def _explain(self, question: Question) -> LinearExplanation:
        return LinearExplanation.of(question, self._functions())

    def _functions(self) -> LinearFunctions:
        return _core.linear_functions(self._fitted())

    def decision_function(self, X: Any) -> NDArray[np.float64]:
        """Return the memberships. With two classes, return one score that is higher towards `classes_[1]`."""
        values = _core.linear_values(self._fitted(), self._read(X), jobs(self.n_jobs))
        if len(self.classes_) != 2:
            return values
        sides = self._functions().sides
        if sides is None:
            return values[:, 0] - 0.5
        (_, below), (_, above) = sides
        return values[:, 0] if above[1] >= below[1] else -values[:, 0]

    @property
    def coef_(self) -> NDArray[np.float64]:
        # scikit-learn's selectors prefer this to `feature_importances_`, and assume one entry a column, in like units.
        is_for_selector = sys._getframe(1).f_globals.get("__name__", "").startswith("sklearn.feature_selection")
        if is_for_selector and hasattr(self, "feature_importances_"):
            return self.feature_importances_[None]
        return self._in_user_units()[0]

    @property
    def intercept_(self) -> NDArray[np.float64]:
        return self._in_user_units()[1]

    @property
    def coef_names_(self) -> list[str]:
        return self._in_user_units()[2]

    def _in_user_units(self) -> tuple[Floats, Floats, list[str]]:
        functions = self._functions()
        intercepts, named = np.array(functions.intercepts), []
        for feature, effect in zip(features_of(self._model.schema), functions.effects, strict=True):
            if isinstance(effect, CategoryEffect):
                *known, gap = effect.by_category
                names = [c if isinstance(c, str) else show_category(c) for c in feature.categories]
                named += [(f"{feature.title}={name}", own) for name, own in zip(names, known, strict=True)]
                named += [(f"{feature.title} is missing", gap)] if any(gap) else []
            else:
                intercepts -= effect.centre * np.array(effect.slopes)
                named += [] if feature.position == self.divide_on_ else [(feature.title, effect.slopes)]
        # The model holds the height above the surface, which is the column less the surface.
        sign = 1 if self.divide_on_ is None else -1
        coefficients = np.array([own for _, own in named], dtype=np.float64).reshape(len(named), len(intercepts)).T
        return sign * coefficients + 0.0, sign * intercepts + 0.0, [name for name, _ in named]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = self.method != "division"
        tags.classifier_tags.poor_score = self.method == "division"
        return tags


def _height_above_surface(design: Design, column: int, alpha: float) -> Floats:
    """Return the coefficients of a column less its fit from the others."""
    target = design.rows[:, [column]]
    design.rows[:, column] = 0
    coefficients = -solve(design, lambda part, matrix: matrix.T @ target[part], alpha)
    coefficients[column] = 1
    return coefficients


def _with_sides(schema: _core.Schema, functions: LinearFunctions, training: Training) -> _core.Model:
    def model(sides: list[Side]) -> _core.Model:
        return _core.linear_model(schema, 2, functions._replace(sides=sides))

    # The core decides each training row's side, exactly as it will when scoring.
    totals = _core.side_totals(training, model([Side(0, [1, 0]), Side(1, [0, 1])]))
    everywhere = [[below + above for below, above in zip(*pair, strict=True)] for pair in zip(*totals, strict=True)]
    sides = []
    for weights in [own if any(own) else everywhere[0] for own, _ in totals]:
        winner = int((weights[1], everywhere[1][1]) > (weights[0], everywhere[1][0]))
        sides.append(Side(winner, [weight / math.fsum(weights) for weight in weights]))
    return model(sides)
