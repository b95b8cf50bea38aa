"""Checking a least-squares model: its answers from its stored functions, and those against the reference's solve."""

import math
from collections.abc import Iterator, Sequence
from statistics import fmean, pstdev
from typing import Any

from nearwood import _core, reference
from nearwood._records import CategoryEffect, NumberEffect
from nearwood.reference.least_squares import project
from nearwood.reference.schema import Row
from nearwood.reference.vote import class_shares, class_totals, lift
from nearwood.verification.check import Check, Expected, Subject, Training
from nearwood.verification.fields import plain_category
from nearwood.verification.progress import counted
from nearwood.verification.refit import closest, refit
from nearwood.verification.report import Mismatch
from nearwood.verification.solve_error import solve_errors
from nearwood.verification.work import Cost

_TOLERANCE = 1e-9

_EFFECT_STEPS = 0.3
"""To add a column's effect to one function."""

_TERM_STEPS = 6
"""To read, centre and scale a row's value of one term, in decimals."""

_PRODUCT_STEPS = 0.3
"""To multiply and add two decimals."""


class LeastSquaresCheck(Check[Expected]):
    def __init__(self, subject: Subject) -> None:
        super().__init__(subject)
        self.functions = _core.linear_functions(subject.model)
        effects = list(zip(subject.features, self.functions.effects, strict=True))
        self.numbers = {f.position: effect for f, effect in effects if isinstance(effect, NumberEffect)}
        self.categories = {
            f.position: dict(zip([*map(plain_category, f.categories), None], effect.by_category, strict=True))
            for f, effect in effects
            if isinstance(effect, CategoryEffect)
        }
        self.sides = [Expected(winner, lift(list(shares), winner)) for winner, shares in self.functions.sides or []]

    def cost(self, cells: float) -> Cost:
        functions = len(self.functions.intercepts)
        # The projection on the probabilities is quadratic.
        return Cost(0, _EFFECT_STEPS * functions * (len(self.subject.features) + functions / 5))

    def _solving_steps(self, rows: int) -> float:
        terms, functions = len(self.numbers) + sum(map(len, self.categories.values())), len(self.functions.intercepts)
        products = rows * terms * (terms + 2 * functions) + 3 * terms**3
        return _TERM_STEPS * rows * terms + _PRODUCT_STEPS * products

    def _number(self, row: Row, j: int) -> float:
        cell = row[j]
        return float(self.numbers[j].fill if cell is None else cell)

    def _values(self, row: Row) -> list[float]:
        """Sum in the core's order, since rounding decides ties and the side of a row on the surface."""
        values = []
        for at, intercept in enumerate(self.functions.intercepts):
            value = intercept
            for j, known in self.categories.items():
                value += known[row[j]][at] if row[j] in known else 0.0
            for j, effect in self.numbers.items():
                value += effect.slopes[at] * (self._number(row, j) - effect.centre)
            values.append(value)
        return values

    def answers(self, rows: Sequence[Row], table: Any) -> Iterator[Expected]:
        for values in map(self._values, counted("scoring", rows)):
            if self.sides:
                yield self.sides[values[0] > 0]
            else:
                memberships = [1 - values[0], values[0]] if len(self.subject.classes) == 2 else values
                yield Expected(memberships.index(max(memberships)), project(memberships), tolerance=_TOLERANCE)

    def fit(self, training: Training) -> Iterator[Mismatch]:
        work, attempts = self.subject.work, 1 if self.subject.params else 2
        can_solve = work.afford(attempts * self._solving_steps(len(training.rows)))
        if not can_solve:
            work.skip("the coefficients against the training rows")
        if not self.sides:
            yield from closest(self._attempts(training, None)) if can_solve else ()
            return
        # A height is the divided column less the surface, so that column's slope is 1.
        divided = [j for j, effect in self.numbers.items() if effect.slopes == [1]]
        if not divided:
            yield Mismatch(None, "divided column", "a slope of 1", "none")
            return
        if can_solve:
            yield from closest(attempt for j in divided for attempt in self._attempts(training, j))
        yield from self._compare_sides(training)

    def _attempts(self, training: Training, divided: int | None) -> Iterator[Iterator[Mismatch]]:
        yield self._compare_functions(training, divided, self.subject.params.get("alpha", 0.0))
        if not self.subject.params:
            yield self._compare_functions(training, divided, self._implied_alpha(training, divided))

    def _implied_alpha(self, training: Training, divided: int | None) -> float:
        """At a ridge solution, the product of residuals and fitted values is alpha times the squared coefficients."""
        rows, classes = training.rows, self.subject.classes
        values = [self._values(row) for row in rows]
        if divided is None:
            fitted = [value for own in values for value in own]
            functions = classes[1:] if len(classes) == 2 else classes
            targets = [float(label == own) for label in training.targets for own in functions]
            weights = [weight for weight in training.weights for _ in functions]
        else:
            targets, weights = [self._number(row, divided) for row in rows], training.weights
            fitted = [target - height for target, [height] in zip(targets, values, strict=True)]
        mean = fmean(fitted, weights)
        product = math.fsum(w * (t - f) * (f - mean) for w, t, f in zip(weights, targets, fitted, strict=True))
        coefficients = [b for known in self.categories.values() for own in known.values() for b in own]
        for j in self.numbers.keys() - {divided}:
            spread = pstdev(self._number(row, j) for row in rows)
            coefficients += [slope * spread for slope in self.numbers[j].slopes]
        squares = math.fsum(b * b for b in coefficients)
        return max(0.0, product / squares) if squares else 0.0

    def _compare_functions(self, training: Training, divided: int | None, alpha: float) -> Iterator[Mismatch]:
        method = "prediction" if divided is None else "division"
        model = reference.LeastSquaresClassifier(method, alpha=float(alpha), divide_on=divided)
        try:
            refit(model, self.subject, training)
        except ValueError as error:
            yield Mismatch(None, "training rows", str(error), "a fitted model")
            return
        # A height is in the units of its column.
        unit = 1.0 if divided is None else max(abs(self._number(row, divided)) for row in training.rows)
        named = {f"training row {number}": row for number, row in zip(training.numbers, training.rows, strict=True)}
        named["a row of gaps"] = [None] * len(self.subject.features)
        errors = solve_errors(model, training.rows, list(named.values()), unit or 1.0).tolist()
        for (name, row), own in zip(named.items(), errors, strict=True):
            expected, actual = model.functions(row) if divided is None else [model.height(row)], self._values(row)
            if not all(abs(a - b) <= (_TOLERANCE + e) * unit for a, b, e in zip(expected, actual, own, strict=True)):
                yield Mismatch(None, f"linear functions at {name}", expected, actual)

    def _compare_sides(self, training: Training) -> Iterator[Mismatch]:
        labels = [self.subject.classes.index(label) for label in training.targets]
        above = [self._values(row)[0] > 0 for row in training.rows]
        for side, name in enumerate(["below", "above"]):
            rows = [at for at, own in enumerate(above) if own == side] or range(len(labels))
            totals = class_totals([labels[at] for at in rows], [training.weights[at] for at in rows], 2)
            expected = class_shares(totals, [labels.count(0), labels.count(1)])
            if expected != self.sides[side].probabilities:
                yield Mismatch(None, f"class shares {name} the surface", expected, self.sides[side].probabilities)
