"""The matrix of the Mahalanobis distance."""

import math
from collections.abc import Sequence

from .rounding import error_share, precision
from .scaling import mean_and_std

Matrix = Sequence[Sequence[float]]


def covariance(columns: Matrix) -> Matrix:
    """The sample covariance of every pair of columns."""
    if any(len(xs) < 2 for xs in columns):
        raise ValueError("a covariance needs two rows")
    try:
        means = [math.fsum(xs) / len(xs) for xs in columns]
        centred = [[x - mean for x in xs] for xs, mean in zip(columns, means, strict=True)]
        return [[sum_of_products(xs, ys) / (len(xs) - 1) for ys in centred] for xs in centred]
    except OverflowError:
        raise ValueError("the covariance overflows") from None


def sum_of_products(xs: Sequence[float], ys: Sequence[float]) -> float:
    products = [x * y for x, y in zip(xs, ys, strict=True)]
    if not all(map(math.isfinite, products)):
        raise OverflowError
    return math.fsum(products)


def check_not_collinear(columns: Matrix) -> None:
    """Refuse a column that follows from those before it but for rounding."""
    errors, standardised = [], []
    for xs in columns:
        mean, deviation = mean_and_std(xs)
        errors.append(error_share(precision(xs), mean / deviation))
        standardised.append([(x - mean) / deviation for x in xs])
    invert(covariance(standardised), errors)


def invert(V: Matrix, errors: Sequence[float] = ()) -> Matrix:
    """Gauss-Jordan elimination on [V | I], in column order. `errors` are the columns' rounding errors, if any."""
    n = len(V)
    rows = [[*V[i], *(float(i == j) for j in range(n))] for i in range(n)]
    for i in range(n):
        pivot = rows[i][i]
        error = errors[i] + sum(abs(rows[j][i]) * errors[j] for j in range(i)) if errors else 0.0
        if not (pivot > 1e-12 * V[i][i] and pivot > error * error):
            raise ValueError(f"the covariance is singular at column {i}")
        rows[i] = [x / pivot for x in rows[i]]
        for other in range(n):
            if other != i:
                factor = rows[other][i]
                rows[other] = [x - factor * y for x, y in zip(rows[other], rows[i], strict=True)]
    if not all(math.isfinite(x) for row in rows for x in row[n:]):
        raise ValueError("the inverse covariance overflows")
    return [row[n:] for row in rows]
