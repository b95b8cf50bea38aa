"""Weighted least squares on an encoded table."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nearwood._display import Feature
from nearwood._errors import InputError
from nearwood._records import CategoryEffect, LinearFunctions, NumberEffect, Standard
from nearwood.estimators._collinearity import Floats, independent_basis, rounding_errors

_MOST_CATEGORIES = 2000
_BLOCK_CELLS = 1 << 20
# A direction that is a smaller share of the largest than this is empty, even in exact columns.
_LEAST_SINGULAR_SHARE = 1e-11
# From this many spreads away from 0, the rounding of a centre itself nears that share.
_FAR_CENTRE = 2.0**13


class Design:
    """A table as centred columns of similar size: standardised numbers, then one-hot categories.

    `rows` is changed in place. One-hot columns exist only a block of rows at a time.
    """

    def __init__(
        self, features: list[Feature], standards: list[Standard], rows: Floats, weights: Floats | None
    ) -> None:
        self.features, self.standards, self.rows, self.weights = features, standards, rows, weights
        self.shares = np.full(len(rows), 1 / len(rows)) if weights is None else weights / weights.sum()
        categories = [feature for feature in features if feature.is_category]
        if sum(len(feature.categories) for feature in categories) > _MOST_CATEGORIES:
            largest = max(categories, key=lambda feature: len(feature.categories))
            raise InputError(
                f"column {largest.key!r} has {len(largest.categories)} categories, and least squares takes "
                f"{_MOST_CATEGORIES} in all. Group or drop them, or use a tree or neighbours",
                kind="column",
                column=largest.key,
            )
        self.codes = {feature.position: rows[:, feature.position].astype(np.intp) for feature in categories}
        self.frequencies = {
            f.position: np.bincount(self.codes[f.position], self.shares, len(f.categories) + 1) for f in categories
        }
        rows[:, list(self.codes)] = 0
        self.offsets = np.array([0.0 if own.is_constant else abs(own.centre) / own.spread for own in standards])
        self.remainders = np.zeros(len(features))
        if self.offsets.max() > _FAR_CENTRE:
            self.remainders = self.shares @ rows
            rows -= self.remainders

    def blocks(self) -> Iterator[tuple[slice, Floats]]:
        width = len(self.features) + sum(map(len, self.frequencies.values()))
        step = max(_BLOCK_CELLS // width, 2 * width)
        for start in range(0, len(self.rows), step):
            part = slice(start, start + step)
            one_hot = [(self.codes[at][part, None] == np.arange(len(f))) - f for at, f in self.frequencies.items()]
            yield part, np.hstack([self.rows[part], *one_hot]) if one_hot else self.rows[part]

    def solve(self, targets: Floats, alpha: float) -> Floats:
        """Return the minimum-norm coefficients of centred `targets`, one column a target."""
        scale = 1.0 if self.weights is None else self.weights.max()
        roots = np.sqrt(self.shares / self.shares.max())[:, None]
        gram: Any = 0
        moments: Any = 0
        for part, block in self.blocks():
            weighted = block if self.weights is None else block * roots[part] ** 2
            gram, moments = gram + weighted.T @ block, moments + weighted.T @ targets[part]
        used = np.diag(gram) > 0
        coefficients = np.zeros_like(moments)
        if not used.any():
            return np.asarray(coefficients)
        squares, directions = np.linalg.eigh(gram[np.ix_(used, used)])
        clear = squares > 1e-6 * squares[-1]
        # Each category column has one direction that is empty by construction.
        empty = sum(np.count_nonzero(f) > 1 for f in self.frequencies.values())
        errors = self._errors(np.sqrt(np.diag(gram)))[used]
        if (~clear).sum() <= empty and squares[clear][0] > errors @ errors:
            basis = directions[:, clear]
            coefficients[used] = basis @ (basis.T @ moments[used] / (squares[clear, None] + alpha / scale))
        else:
            coefficients[used] = self._solve_by_qr(targets, roots, used, errors, alpha / scale)
        return np.asarray(coefficients)

    def _errors(self, norms: Floats) -> Floats:
        """Return the rounding errors of the columns that have these `norms`. One-hot columns have none."""
        count, precisions = len(self.features), np.array([own.precision for own in self.standards])
        errors = rounding_errors(precisions, norms[:count], self.offsets / np.sqrt(self.shares.max()))
        return np.pad(errors, (0, len(norms) - count))

    def _solve_by_qr(
        self, targets: Floats, roots: Floats, used: NDArray[np.bool_], errors: Floats, alpha: float
    ) -> Floats:
        """Solve more slowly, without the squaring that loses nearly collinear columns."""
        width = int(used.sum())
        triangle = np.empty((0, width + targets.shape[1]))
        for part, block in self.blocks():
            joined = np.hstack([block[:, used], targets[part]]) * roots[part]
            triangle = np.asarray(np.linalg.qr(np.vstack([triangle, joined]), mode="r"))
        left, singular, right = _truncated_svd(triangle[:, :width])
        if singular[-1] <= np.linalg.norm(errors):
            triangle = independent_basis(triangle[:, :width], errors) @ triangle
            left, singular, right = _truncated_svd(triangle[:, :width])
        gains = singular / (singular**2 + alpha)
        return np.asarray(right.T @ (gains[:, None] * (left.T @ triangle[:, width:])))

    def functions(self, coefficients: Floats, means: Floats) -> LinearFunctions:
        """Return the core's intercepts and effects, for targets that had these `means`."""
        start = len(self.features)
        intercepts = means - self.remainders @ coefficients[:start]
        effects: list[NumberEffect | CategoryEffect] = []
        for feature in self.features:
            at = feature.position
            if at in self.frequencies:
                own = coefficients[start : start + len(self.frequencies[at])]
                intercepts -= self.frequencies[at] @ own
                effects.append(CategoryEffect(own.tolist()))
                start += len(own)
                continue
            with np.errstate(all="ignore"):
                slopes = coefficients[at] / self.standards[at].spread
            if not np.isfinite(slopes).all():
                raise InputError(
                    f"the coefficient of column {feature.key!r} overflows: its values are too close together",
                    kind="overflow",
                    column=feature.key,
                )
            effects.append(NumberEffect(self.standards[at].centre, self.standards[at].fill, slopes.tolist()))
        return LinearFunctions(intercepts.tolist(), effects)


def _truncated_svd(matrix: Floats) -> tuple[Floats, Floats, Floats]:
    left, singular, right = np.linalg.svd(matrix, full_matrices=False)
    kept = singular > _LEAST_SINGULAR_SHARE * singular[0]
    return left[:, kept], singular[kept], right[kept]
