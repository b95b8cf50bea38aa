"""Weighted least squares. Time and memory follow the smaller of the rows and the columns."""

from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from nearwood.estimators._collinearity import Floats, independent_basis
from nearwood.estimators._design import Design

Targets: TypeAlias = Callable[[slice, Floats], Floats]
"""For some rows and a matrix with as many, that matrix transposed times their centred targets, a column each."""

# A direction that is a smaller share of the largest than this is empty, even in exact columns.
LEAST_SINGULAR_SHARE = 1e-11
# Squaring leaves enough digits in a direction whose square is this share of the largest.
LEAST_CLEAR_SHARE = 1e-6


def memberships(classes: NDArray[np.uint16], fitted: slice, means: Floats) -> Targets:
    """Return 1 for a row's own class and 0 for the other `fitted` ones, less their `means`. They are held sparse."""

    def product(part: slice, matrix: Floats) -> Floats:
        rows = len(matrix)
        members = sparse.csc_array((np.ones(rows), classes[part], np.arange(rows + 1)), (len(means), rows))
        totals = members @ matrix
        return np.asarray(totals[fitted].T - np.outer(totals.sum(axis=0), means[fitted]))

    return product


def solve(design: Design, targets: Targets, alpha: float) -> Floats:
    """Return the minimum-norm coefficients, one column a target."""
    return _Problem(design, targets, alpha).solve()


class _Problem:
    """Each row is multiplied by the root of its weight, where the greatest weight is 1."""

    def __init__(self, design: Design, targets: Targets, alpha: float) -> None:
        self.design, self.targets = design, targets
        self.alpha = alpha if design.weights is None else alpha / design.weights.max()
        self.roots = np.sqrt(design.shares / design.shares.max())[:, None]

    def solve(self) -> Floats:
        is_wide = len(self.roots) < self.design.width
        coefficients, norms = self._solve_by_rows() if is_wide else self._solve_by_columns()
        return self._solve_by_qr(norms) if coefficients is None else coefficients

    def _blocks(self) -> Iterator[tuple[slice, Floats]]:
        for part, block in self.design.blocks():
            yield part, block if self.design.weights is None else block * self.roots[part]

    def _moments(self, part: slice, matrix: Floats) -> Floats:
        return self.targets(part, matrix if self.design.weights is None else matrix * self.roots[part])

    def _solve_by_columns(self) -> tuple[Floats | None, Floats]:
        """Return the coefficients, if the columns' products with each other are accurate enough, and their norms."""
        gram: Any = 0
        moments: Any = 0
        for part, block in self._blocks():
            gram, moments = gram + block.T @ block, moments + self._moments(part, block)
        norms, coefficients = np.sqrt(np.diag(gram)), np.zeros_like(moments)
        if not (used := norms > 0).any():
            return coefficients, norms
        # Each category column has one direction that is empty by construction.
        empty = sum(int(np.count_nonzero(own)) > 1 for own in self.design.frequencies.values())
        if (clear := self._clear_directions(gram[np.ix_(used, used)], empty, norms)) is None:
            return None, norms
        squares, basis = clear
        coefficients[used] = basis @ (basis.T @ moments[used] / (squares[:, None] + self.alpha))
        return coefficients, norms

    def _solve_by_rows(self) -> tuple[Floats | None, Floats]:
        """The same from the rows' products, since the minimum-norm coefficients are a combination of the rows."""
        [(part, block)] = self._blocks()
        norms = np.linalg.norm(block, axis=0)
        if not norms.any():
            return self._moments(part, block), norms
        # Centring empties one direction.
        if (clear := self._clear_directions(block @ block.T, 1, norms)) is None:
            return None, norms
        squares, basis = clear
        return block.T @ (basis @ (self._moments(part, basis) / (squares[:, None] + self.alpha))), norms

    def _clear_directions(self, gram: Floats, empty: int, norms: Floats) -> tuple[Floats, Floats] | None:
        """Return the eigenvalues and vectors but for the `empty` ones, unless rounding may have made any of those."""
        squares, directions = np.linalg.eigh(gram)
        clear, errors = squares > LEAST_CLEAR_SHARE * squares[-1], self.design.rounding_errors(norms)
        is_accurate = (~clear).sum() <= empty and squares[clear][0] > errors @ errors
        return (squares[clear], directions[:, clear]) if is_accurate else None

    def _solve_by_qr(self, norms: Floats) -> Floats:
        """Solve more slowly, without the squaring that loses nearly collinear columns."""
        used = norms > 0
        triangle, rotated = np.empty((0, int(used.sum()))), None
        for part, block in self._blocks():
            earlier = len(triangle)
            rotation, triangle = np.linalg.qr(np.vstack([triangle, block[:, used]]))
            own = self._moments(part, rotation[earlier:])
            rotated = own if rotated is None else own + rotation[:earlier].T @ rotated
        assert rotated is not None
        errors = self.design.rounding_errors(norms)[used]
        left, singular, right = _truncated_svd(triangle)
        if singular[-1] <= np.linalg.norm(errors):
            basis = independent_basis(triangle, errors)
            rotated, (left, singular, right) = basis @ rotated, _truncated_svd(basis @ triangle)
        gains = singular / (singular**2 + self.alpha)
        coefficients = np.zeros((len(used), rotated.shape[1]))
        coefficients[used] = right.T @ (gains[:, None] * (left.T @ rotated))
        return coefficients


def _truncated_svd(matrix: Floats) -> tuple[Floats, Floats, Floats]:
    left, singular, right = np.linalg.svd(matrix, full_matrices=False)
    kept = singular > LEAST_SINGULAR_SHARE * singular[0]
    return left[:, kept], singular[kept], right[kept]
