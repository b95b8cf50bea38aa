"""The least-squares classifier, by the normal equations in decimals of 60 digits."""

import math
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from decimal import Context, Decimal, localcontext
from operator import mul
from statistics import pstdev

from .classifier import Classifier
from .rounding import error_share, is_constant, levelled, precision
from .scaling import quantile
from .schema import Cell, Row, Table, column, numbers
from .vote import class_shares, class_totals, lift

Vector = list[Decimal]

DIGITS = Context(prec=60)

COLLINEAR = Decimal("1e-24")
"""A column is collinear if the others explain all but this share of its variance: floats only round to collinear."""


def dot(xs: Sequence[Decimal], ys: Sequence[Decimal]) -> Decimal:
    return sum(map(mul, xs, ys), Decimal(0))


def reject(vector: Vector, orthogonal: Sequence[Vector]) -> Vector:
    """The vector less its projection on each of these."""
    for other in orthogonal:
        factor = dot(vector, other) / dot(other, other)
        vector = [x - factor * y for x, y in zip(vector, other, strict=True)]
    return vector


def eliminate(A: Sequence[Vector], targets: Sequence[Vector], errors: Vector) -> tuple[list[Vector], list[int]]:
    """Gauss-Jordan elimination on [A | targets], and the collinear columns, whose rows become 0.

    A column is collinear too if its residual is within its own error plus each earlier one's times its coefficient.
    """
    n = len(A)
    rows, free = [[*A[i], *(b[i] for b in targets)] for i in range(n)], []
    for i in range(n):
        pivot = rows[i][i]
        error = errors[i] + dot([abs(row[i]) for row in rows[:i]], errors[:i])
        if pivot <= max(COLLINEAR * A[i][i], error * error):
            free.append(i)
            rows[i] = [Decimal(0)] * len(rows[i])
            continue
        rows[i] = [x / pivot for x in rows[i]]
        for other in range(n):
            if other != i:
                factor = rows[other][i]
                rows[other] = [x - factor * y for x, y in zip(rows[other], rows[i], strict=True)]
    return rows, free


def without_rounding(
    A: Sequence[Vector], targets: Sequence[Vector], errors: Vector
) -> tuple[list[Vector], list[Vector]]:
    """The normal equations, with each collinear column replaced by its fit from the columns that are not."""
    rows, _ = eliminate(A, [], errors)
    fits = list(zip(*rows, strict=True))
    return [[dot(fit, row) for fit in fits] for row in A], [[dot(fit, b) for fit in fits] for b in targets]


def shortest_solutions(A: Sequence[Vector], targets: Sequence[Vector]) -> list[Vector]:
    """For each target `b` the shortest `x` with `A x = b`, where `A` is positive semi-definite."""
    n = len(A)
    rows, free = eliminate(A, targets, [Decimal(0)] * n)
    null: list[Vector] = []
    for j in free:
        null.append(reject([int(i == j) - rows[i][j] for i in range(n)], null))
    return [reject([row[n + t] for row in rows], null) for t in range(len(targets))]


def regress(
    columns: Sequence[Sequence[float]],
    is_number: Sequence[bool],
    precisions: Sequence[float],
    targets: Sequence[Sequence[float]],
    weights: Sequence[float],
    alpha: float,
) -> list[Vector]:
    """Each target's intercept and then its coefficients, in the columns' own units."""
    with localcontext(DIGITS):
        ws = [Decimal(w) for w in weights]
        total = sum(ws, Decimal(0))

        def centred(values: Sequence[float]) -> tuple[Decimal, Vector]:
            mean = dot(ws, [Decimal(x) for x in values]) / total
            return mean, [Decimal(x) - mean for x in values]

        means, spreads, standard = {}, {}, []
        for j, values in enumerate(columns):
            if len(set(values)) > 1:
                means[j], xs = centred(values)
                spreads[j] = pstdev(xs) if is_number[j] else Decimal(1)
                standard.append([x / spreads[j] for x in xs])
        weighted = [list(map(mul, ws, xs)) for xs in standard]
        A = [[dot(xs, ys) for ys in standard] for xs in weighted]
        errors = []
        for i, j in enumerate(means):
            offset = means[j] / spreads[j] / (A[i][i] / total).sqrt()
            errors.append(Decimal(error_share(precisions[j], float(offset))) * A[i][i].sqrt())
        goals = [centred(values) for values in targets]
        A, moments = without_rounding(A, [[dot(xs, ys) for xs in weighted] for _, ys in goals], errors)
        for i in range(len(A)):
            A[i][i] += Decimal(alpha)
        solutions = shortest_solutions(A, moments)

        functions = []
        for (mean, _), solution in zip(goals, solutions, strict=True):
            slopes = {j: b / spreads[j] for j, b in zip(means, solution, strict=True)}
            intercept = mean - sum(slopes[j] * means[j] for j in slopes)
            functions.append([intercept, *(slopes.get(j, Decimal(0)) for j in range(len(columns)))])
    return functions


def project(memberships: Sequence[float]) -> list[float]:
    """The nearest probabilities to the memberships."""
    # From the top, so that huge memberships do not swallow the 1.
    gaps = [m - max(memberships) for m in memberships]
    ordered = sorted(gaps, reverse=True)
    level = max((math.fsum(ordered[:k]) - 1) / k for k in range(1, len(ordered) + 1))
    return lift([max(0.0, gap - level) for gap in gaps], gaps.index(0.0))


@dataclass
class LeastSquaresClassifier(Classifier):
    """The reference for `nearwood.LeastSquaresClassifier`.

    `terms_` has the column of each coefficient, and for a one-hot column its category.
    """

    method: str = "prediction"
    _: KW_ONLY
    alpha: float = 0.0
    divide_on: int | None = None

    def fit_rows(self, X: Table) -> None:
        rows = levelled(self.fit_columns(X), self.schema_.categories)
        used = [j for j in range(self.schema_.width) if j not in self.ignored_features_]
        self.fill_ = {j: self.fill(column(rows, j)) for j in used if j not in self.schema_.categories}
        classes = range(len(self.classes_))
        if self.method == "division":
            filled = [j for j in self.fill_ if numbers(column(rows, j))]
            if len(classes) != 2 or not filled or self.divide_on not in (None, *filled):
                raise ValueError("division needs two classes and a number column")
            varying = [j for j in filled if not is_constant(numbers(column(rows, j)))]
            self.divide_on_ = (varying or filled)[-1] if self.divide_on is None else self.divide_on
            used.remove(self.divide_on_)
            targets = [[self.value(row, self.divide_on_) for row in rows]]
        else:
            targets = [[float(label == c) for label in self.labels_] for c in ([1] if len(classes) == 2 else classes)]

        self.terms_: list[tuple[int, Cell]] = []
        for j in used:
            categories = [None] if j in self.fill_ else sorted(set(column(rows, j)), key=repr)
            self.terms_ += [(j, category) for category in categories]
        columns = [[self.value(row, *term) for row in rows] for term in self.terms_]
        is_number = [j in self.fill_ for j, _ in self.terms_]
        precisions = [precision(numbers(column(rows, j))) if j in self.fill_ else 0.0 for j, _ in self.terms_]
        self.functions_ = regress(columns, is_number, precisions, targets, self.row_weights_, self.alpha)
        self.intercept_ = [float(own[0]) for own in self.functions_]
        self.coef_ = [list(map(float, own[1:])) for own in self.functions_]
        if self.method == "division":
            above = [self.height(row) > 0 for row in self.read(X)]
            self.sides_ = [self.totals([i for i, a in enumerate(above) if a == side]) for side in (False, True)]

    def fill(self, cells: Sequence[Cell]) -> float:
        values = numbers(cells)
        if len(set(values)) < 2:
            return max(values, default=0.0)
        if self.missing != "ignore":
            return quantile(sorted(values), 0.5)
        weights = [w for w, cell in zip(self.row_weights_, cells, strict=True) if cell is not None]
        return math.fsum(map(mul, weights, values)) / math.fsum(weights)

    def totals(self, rows: Sequence[int]) -> list[float]:
        rows = rows or range(len(self.labels_))
        return class_totals([self.labels_[i] for i in rows], [self.row_weights_[i] for i in rows], 2)

    def value(self, row: Row, j: int, category: Cell = None) -> float:
        cell = row[j]
        if j not in self.fill_:
            return float(cell == category)
        return self.fill_[j] if cell is None else float(cell)

    def functions(self, row: Row) -> list[float]:
        """In decimals: for a column far from 0, such as a time, the intercept cancels most digits of a float."""
        xs = [Decimal(1), *(Decimal(self.value(row, *term)) for term in self.terms_)]
        with localcontext(DIGITS):
            return [float(dot(own, xs)) for own in self.functions_]

    def height(self, row: Row) -> float:
        return self.value(row, self.divide_on_) - self.functions(row)[0]

    def memberships(self, row: Row) -> list[float]:
        values = self.functions(row)
        return [1 - values[0], values[0]] if len(self.classes_) == 2 else values

    def predict_proba(self, X: Table) -> list[list[float]]:
        if self.method == "division":
            return [class_shares(self.sides_[self.height(row) > 0], self.class_sizes_) for row in self.read(X)]
        return [project(self.memberships(row)) for row in self.read(X)]
