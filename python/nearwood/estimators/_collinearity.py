"""Finding the columns that follow from others but for their rounding errors."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

# Two epsilons a cell hold shares that were divided by a sum of a few hundred terms.
SINGLE_PRECISION = 2.0**-22
_DOUBLE_PRECISION = 2.0**-51
# Up to here a float holds every whole number.
_LARGEST_COUNT = 2.0**53
# Rounding to float32 sets one of these last binary digits in three values of four. Halves and quarters set none.
_LAST_DIGITS = 0b11
# A column that is not constant stays, unless others explain nearly all of it.
_LARGEST_ERROR_SHARE = 1 / 16
# What the factorisations themselves may leave of an exactly collinear column, as a share of its norm.
_SOLVE_ERROR = 1e-13


def precision(column: Floats) -> float:
    """Return the relative error that rounding may have left in a column's values."""
    values = column[~np.isnan(column)]
    if (values == np.trunc(values)).all() and (np.abs(values) <= _LARGEST_COUNT).all():
        return 0.0
    with np.errstate(over="ignore", under="ignore"):
        singles = values.astype(np.float32)
    is_single = (singles == values).all() and (singles.view(np.uint32) & _LAST_DIGITS).any()
    return SINGLE_PRECISION if is_single else _DOUBLE_PRECISION


def rounding_errors(precisions: Floats | float, norms: Floats, offsets: Floats) -> Floats:
    """Return the norm of each column's errors, from the norms of the centred column and of what centring took off."""
    return np.minimum(precisions * np.hypot(norms, offsets), _LARGEST_ERROR_SHARE * norms)


def independent_basis(columns: Floats, errors: Floats) -> Floats:
    """Return orthonormal rows that span the columns, but for those that follow from the ones before them.

    A column follows if its residual is within its own error plus each earlier one's times its coefficient.
    """
    height, width = columns.shape
    errors = errors + _SOLVE_ERROR * np.linalg.norm(columns, axis=0)
    basis = np.empty((min(height, width), height))
    # Each row of the basis, as a combination of the columns.
    recipes = np.empty((len(basis), width))
    rank = 0
    for at in range(width):
        residual, parts = columns[:, at].copy(), np.zeros(rank)
        # Gram-Schmidt is accurate only if it is done twice.
        for _ in range(2):
            step = basis[:rank] @ residual
            residual -= step @ basis[:rank]
            parts += step
        recipe = -parts @ recipes[:rank]
        recipe[at] = 1
        norm = np.linalg.norm(residual)
        if norm > np.abs(recipe) @ errors:
            basis[rank], recipes[rank] = residual / norm, recipe / norm
            rank += 1
    return basis[:rank]
