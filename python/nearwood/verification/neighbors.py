"""Holding the neighbours that a search found against the reference's."""

import math
from collections.abc import Iterator, Sequence

from nearwood.reference.search import Neighbor, nearest, within
from nearwood.verification.refit import INEXACT, TOLERANCE
from nearwood.verification.report import Mismatch


class Precision:
    """How nearly a metric's distances must be the reference's."""

    def __init__(self, metric: str) -> None:
        self.is_exact = metric not in INEXACT
        self.tolerance = 0.0 if self.is_exact else TOLERANCE

    def surely_within(self, candidates: Sequence[Neighbor], radius: float) -> list[Neighbor]:
        return within(candidates, radius * (1 - 2 * self.tolerance))

    def maybe_within(self, candidates: Sequence[Neighbor], radius: float) -> list[Neighbor]:
        return within(candidates, radius * (1 + 2 * self.tolerance))

    def maybe_nearest(self, candidates: Sequence[Neighbor], k: int) -> list[Neighbor]:
        """Return the k nearest rows, and any that tie with the last or may do so within the tolerance."""
        found = nearest(candidates, k)
        return found if self.is_exact else self.maybe_within(candidates, found[-1][0])

    def compare(self, row: int, expected: Sequence[Neighbor], found: Sequence[Neighbor]) -> Iterator[Mismatch]:
        """`found` must be how `expected` starts."""
        distances, found_distances = [d for d, _ in expected[: len(found)]], [d for d, _ in found]
        numbers, found_numbers = [n for _, n in expected[: len(found)]], [n for _, n in found]
        if len(distances) < len(found) or not all(map(self._agree, distances, found_distances)):
            yield Mismatch(row, "neighbour distances", distances, found_distances)
        elif numbers != found_numbers:
            true = {number: distance for distance, number in expected}
            if self.is_exact or not all(self._agree(true.pop(n, math.nan), d) for d, n in found):
                yield Mismatch(row, "neighbours", numbers, found_numbers)

    def _agree(self, expected: float, actual: float) -> bool:
        return math.isclose(expected, actual, rel_tol=self.tolerance)
