"""An encoded table as the columns that least squares solves on, and the solution as effects of its own columns."""

import sys
from collections.abc import Iterator
from typing import cast

import numpy as np

from nearwood._display import Feature
from nearwood._errors import InputError
from nearwood._records import CategoryEffect, LinearFunctions, NumberEffect, Standard
from nearwood.estimators._collinearity import Floats, rounding_errors

_MOST_CATEGORIES = 2000
_BLOCK_CELLS = 1 << 20
# From this many spreads away from 0, the rounding of a centre itself could pass for a direction of the data.
FAR_CENTRE = 2.0**13
# A slope may lose this share of the target's spread as a subnormal number, which is less than `verify` allows.
_MOST_UNDERFLOW = 1e-10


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
        self.width = len(features) + sum(map(len, self.frequencies.values()))
        rows[:, list(self.codes)] = 0
        self.offsets = np.array([0.0 if own.is_constant else abs(own.centre) / own.spread for own in standards])
        self.remainders = np.zeros(len(features))
        if self.offsets.max() > FAR_CENTRE:
            self.remainders = self.shares @ rows
            rows -= self.remainders

    def blocks(self) -> Iterator[tuple[slice, Floats]]:
        """Yield some rows at a time. A table with no more rows than columns is one block."""
        step = max(_BLOCK_CELLS // self.width, 2 * self.width)
        for start in range(0, len(self.rows), step):
            part = slice(start, start + step)
            one_hot = [(self.codes[at][part, None] == np.arange(len(f))) - f for at, f in self.frequencies.items()]
            yield part, np.hstack([self.rows[part], *one_hot]) if one_hot else self.rows[part]

    def rounding_errors(self, norms: Floats) -> Floats:
        """Return the rounding errors of the columns that have these `norms`. One-hot columns have none."""
        count, precisions = len(self.features), np.array([own.precision for own in self.standards])
        errors = rounding_errors(precisions, norms[:count], self.offsets / np.sqrt(self.shares.max()))
        return np.pad(errors, (0, len(norms) - count))

    def importances(self, coefficients: Floats) -> Floats:
        """Return each column's share of the terms' standard deviations, which does not depend on its unit."""
        start = len(self.features)
        deviations = np.abs(coefficients[:start]).sum(axis=1)
        for at, frequencies in self.frequencies.items():
            effects = coefficients[start : start + len(frequencies)]
            deviations[at] = np.sqrt(frequencies @ (effects - frequencies @ effects) ** 2).sum()
            start += len(frequencies)
        return np.asarray(deviations / (deviations.sum() or 1.0))

    def functions(self, coefficients: Floats, means: Floats, unit: float = 1.0) -> LinearFunctions:
        """Return the core's intercepts and effects, for targets that had these `means` and were divided by `unit`."""
        start, coefficients = len(self.features), coefficients * unit
        intercepts = means - self.remainders @ coefficients[:start]
        slopes = self._slopes(coefficients[:start], unit)
        effects: list[NumberEffect | CategoryEffect] = []
        for feature in self.features:
            at = feature.position
            if at in self.frequencies:
                own = coefficients[start : start + len(self.frequencies[at])]
                intercepts -= self.frequencies[at] @ own
                effects.append(CategoryEffect(own.tolist()))
                start += len(own)
            else:
                effects.append(NumberEffect(self.standards[at].centre, self.standards[at].fill, slopes[at]))
        return LinearFunctions(intercepts.tolist(), effects)

    def _slopes(self, coefficients: Floats, unit: float) -> list[list[float]]:
        """Return each column's coefficients in its own unit."""
        spreads = np.array([[own.spread] for own in self.standards])
        with np.errstate(all="ignore"):
            slopes = coefficients / spreads
            is_lost = abs(slopes * spreads - coefficients) > _MOST_UNDERFLOW * unit
        faults = {
            "overflows: its values are too close together": ~np.isfinite(slopes),
            "underflows: its values are too far apart": is_lost & (abs(slopes) < sys.float_info.min),
        }
        for cause, is_at_fault in faults.items():
            if is_at_fault.any():
                key = self.features[is_at_fault.any(axis=1).argmax()].key
                raise InputError(f"the coefficient of column {key!r} {cause}", kind="overflow", column=key)
        return cast("list[list[float]]", slopes.tolist())
