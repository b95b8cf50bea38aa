"""How far a sound least-squares solve in doubles may be from the reference's.

Such a solve is exact for a table that is off by a few roundings. To first order, if the standardised table `Z` is off
by `E`, the coefficients `b` are off by `inv(Z'Z + alpha) (E'r - Z'E b)`, where `r` are the residuals. They also leak
into the directions that the rows leave empty. `b` is the reference's, so a wrong model cannot widen its own bound.
"""

import sys
from collections.abc import Sequence
from statistics import pstdev

import numpy as np
from numpy.linalg import norm
from numpy.typing import NDArray

from nearwood.estimators._design import FAR_CENTRE
from nearwood.estimators._solver import LEAST_CLEAR_SHARE, LEAST_SINGULAR_SHARE
from nearwood.reference import LeastSquaresClassifier
from nearwood.reference.rounding import error_share, is_constant, precision
from nearwood.reference.schema import Row, column, numbers

_Floats = NDArray[np.float64]

_ROUNDINGS = 8 * sys.float_info.epsilon
"""`E` as a share of `Z`: from standardising, weighting and two factorisations."""

_MOST_RELATIVE_ERROR = 1e-2
"""Of the weakest direction. Beyond it a first-order bound is unsound and passes nearly anything, so none is given."""


@np.errstate(all="ignore")
def solve_errors(model: LeastSquaresClassifier, rows: Sequence[Row], asked: Sequence[Row], unit: float) -> _Floats:
    """Return the bound in `unit`s for each `asked` row and each function of a model that was fitted to `rows`."""
    weights = np.array(model.row_weights_)
    shares, roots = weights / weights.sum(), np.sqrt(weights / weights.max())[:, None]
    terms, spreads, precisions = _terms(model, rows, asked)
    no_errors = np.zeros((len(asked), len(model.coef_)))
    if not (varies := spreads > 0).any():
        return no_errors
    coefficients = (np.array(model.coef_) / unit * spreads).T[varies]
    terms, spreads = terms[:, varies], spreads[varies]
    standard, centres = _centred(terms, shares, spreads)
    table, points = roots * standard[: len(rows)], standard[len(rows) :]
    targets = roots * _centred(_targets(model, rows), shares, unit)[0]

    norms = norm(table, axis=0)
    offsets = centres * norm(roots) / norms
    noise = norms * list(map(error_share, precisions[varies], offsets))
    _, singular, directions = np.linalg.svd(table, full_matrices=False)
    # The weak direction of collinear columns is not solved for, so it must not widen the bound.
    is_solved = singular > np.maximum(LEAST_SINGULAR_SHARE * singular[0], abs(directions) @ noise)
    is_solved[0] = True
    singular, directions = singular[is_solved], directions[is_solved]

    condition = singular[0] / singular[-1]
    # Where the library solves from `Z'Z`, that multiplies the error by the condition number.
    error = _ROUNDINGS * singular[0] * (condition if condition**-2 >= LEAST_CLEAR_SHARE else 1)
    # Rounding a centre shifts its column, which the library corrects only far from 0.
    error += sys.float_info.epsilon * norm(roots) * norm(np.minimum(abs(centres), FAR_CENTRE))
    inverses = 1 / (singular**2 + model.alpha / weights.max())
    gains, along = singular * inverses, points @ directions.T
    if error * gains.max() > _MOST_RELATIVE_ERROR:
        return no_errors

    sizes = norm(coefficients, axis=0)
    by_residuals = np.outer(norm(along * inverses, axis=1), norm(targets - table @ coefficients, axis=0))
    by_coefficients = np.outer(norm(along * gains, axis=1), sizes + norm(targets, axis=0) / singular[0])
    by_leak = np.outer(norm(points - along @ directions, axis=1), norm(coefficients.T @ directions.T * gains, axis=1))
    by_sum = np.outer(1 + norm(points, axis=1), sizes)
    errors = error * (by_residuals + by_coefficients + by_leak) + _ROUNDINGS * by_sum
    return np.where(np.isfinite(errors), errors, no_errors)


def _terms(model: LeastSquaresClassifier, rows: Sequence[Row], asked: Sequence[Row]) -> tuple[_Floats, ...]:
    """Return the terms' values in `rows` and then in `asked`, their spreads (0 if constant), and their precisions."""
    values = np.array([[model.value(row, *term) for term in model.terms_] for row in [*rows, *asked]])
    spreads, precisions = np.zeros((2, len(model.terms_)))
    for at, (j, _) in enumerate(model.terms_):
        own = values[: len(rows), at].tolist()
        if j not in model.fill_:
            spreads[at] = len(set(own)) > 1
        elif not is_constant(present := numbers(column(rows, j))):
            spreads[at], precisions[at] = pstdev(own), precision(present)
    return values, spreads, precisions


def _targets(model: LeastSquaresClassifier, rows: Sequence[Row]) -> _Floats:
    if model.divide_on is not None:
        return np.array([[model.value(row, model.divide_on)] for row in rows])
    classes = [1] if len(model.classes_) == 2 else range(len(model.classes_))
    return np.equal.outer(model.labels_, classes).astype(np.float64)


def _centred(values: _Floats, shares: _Floats, units: _Floats | float) -> tuple[_Floats, _Floats]:
    """Return the values less the weighted means of the first rows, and those means. A large offset costs no digits."""
    shifted = (values - values[0]) / units
    means = shares @ shifted[: len(shares)]
    return shifted - means, values[0] / units + means
