"""Explanations by distance: the neighbours that voted, or the prototypes."""

import math
from dataclasses import dataclass
from typing import Any, Self

from nearwood import _core
from nearwood._display import show_label
from nearwood.explanations.base import Explanation, Question, aligned, in_user_terms, show_column, show_value

_MOST_LINES = 10
_MOST_COLUMNS = 3


@dataclass(frozen=True)
class Neighbor:
    """A training row or a prototype, with its share of the `vote` and its `values`.

    `differences` gives the share of the distance that each column accounts for, largest first. A centroid has no `row`.
    """

    row: int | None
    label: Any
    distance: float
    vote: float
    values: dict[str | int, Any]
    differences: dict[str | int, float]


def _differences(question: Question, shares: list[float]) -> dict[str | int, float]:
    ranked = sorted(zip(question.features, shares, strict=True), key=lambda pair: -pair[1])
    return {feature.key: share for feature, share in ranked if share > 0}


def _contrast(neighbor: Neighbor, key: str | int, own: Any) -> str:
    value = neighbor.values[key]
    if neighbor.row is None and isinstance(value, float):
        # A mean's last digits are noise, unless it takes them to tell it from the row's own value.
        digits = next((n for n in range(4, 10) if not isinstance(own, float) or f"{value:.{n}g}" != f"{own:.{n}g}"), 10)
        value = float(f"{value:.{digits}g}") if abs(value) < 10**digits else round(value, 0)
    return f"{show_column(key)} {show_value(value)} (here {show_value(own)})"


def _table(neighbors: list[Neighbor], own: dict[str | int, Any], count: int) -> list[str]:
    def differences(neighbor: Neighbor) -> str:
        keys = list(neighbor.differences)[:_MOST_COLUMNS]
        return ", ".join(_contrast(neighbor, key, own[key]) for key in keys)

    lines = [["row", "class", "distance", "vote", "differs most in"]] + [
        [str(n.row), show_label(n.label), f"{n.distance:.4g}", f"{n.vote:.1%}", differences(n)]
        for n in neighbors[:_MOST_LINES]
    ]
    rest = [f"  and {count - _MOST_LINES} more"] if count > _MOST_LINES else []
    return aligned([line[neighbors[0].row is None :] for line in lines]) + rest


@dataclass(frozen=True, repr=False)
class NeighborsExplanation(Explanation):
    """The `neighbors` that voted, nearest first.

    Ties can make the `voters` more than k; at most k + 100 are listed. `columns` gives each column's share of their
    distances, averaged by vote, largest first.
    """

    neighbors: list[Neighbor]
    voters: int
    columns: dict[str | int, float]

    @classmethod
    def of(cls, question: Question) -> Self:
        voters, count = _core.knn_voters(question.model, question.table)
        neighbors = [
            Neighbor(
                voter.row,
                question.classes[int(voter.target)],
                voter.distance,
                voter.vote,
                in_user_terms(question.features, voter.cells),
                _differences(question, voter.column_shares),
            )
            for voter in voters
        ]
        shares = [
            math.fsum(voter.vote * voter.column_shares[f.position] for voter in voters) for f in question.features
        ]
        total = math.fsum(shares) or 1
        return cls(*question.answer(), neighbors, count, _differences(question, [share / total for share in shares]))

    def _reasons(self) -> list[str]:
        columns = ", ".join(f"{show_column(key)} {share:.0%}" for key, share in list(self.columns.items())[:5])
        weighing = [f"Columns that weigh most in these distances: {columns}"] if columns else []
        return [f"Nearest training rows ({self.voters}):", *_table(self.neighbors, self.values, self.voters), *weighing]


@dataclass(frozen=True, repr=False)
class PrototypeExplanation(Explanation):
    """Each class's centroid or medoid, in `prototypes`, nearest first."""

    prototypes: list[Neighbor]

    @classmethod
    def of(cls, question: Question, described: dict[int, tuple[int | None, dict[str | int, Any]]]) -> Self:
        """`described` holds the row number and the values of each class that has a prototype."""
        measured = zip(described.items(), _core.prototype_evidence(question.model, question.table), strict=True)
        prototypes = [
            Neighbor(
                row,
                question.classes[at],
                distance,
                question.probabilities[at],
                values,
                _differences(question, shares),
            )
            for (at, (row, values)), (distance, shares) in measured
        ]
        return cls(*question.answer(), sorted(prototypes, key=lambda prototype: (prototype.distance, -prototype.vote)))

    def _reasons(self) -> list[str]:
        kind = "centroids" if self.prototypes[0].row is None else "medoids"
        return [f"Nearest {kind}:", *_table(self.prototypes, self.values, len(self.prototypes))]
