"""A tree as one rule a leaf."""

from dataclasses import dataclass, field
from typing import Any

from nearwood import _core
from nearwood._display import only_needed
from nearwood._input.containers import read_row
from nearwood._warnings import unseen
from nearwood.export.conditions import Condition, Visit, walk
from nearwood.export.structure import LabelNode, Structure


@dataclass(frozen=True, repr=False)
class _Rule:
    conditions: list[Condition]
    rows: int
    _verdict: str = field(compare=False)
    _schema: _core.Schema = field(compare=False)

    def matches(self, row: Any) -> bool:
        """Tell whether one row, as a dict or a sequence, meets every condition. It needs what `predict` does."""
        cells, strangers = self._schema.encode(read_row(row, self._schema))
        if strangers:
            unseen(f"categories not seen at fit: {', '.join(repr(value) for _, value in strangers)}")
        [encoded] = cells.tolist()
        return all(condition.passes(encoded[condition.feature.position]) for condition in self.conditions)

    def __repr__(self) -> str:
        parts = [f"({condition})" if condition.has_alternatives else str(condition) for condition in self.conditions]
        return f"if {' and '.join(parts)} then {self._verdict}" if parts else f"always {self._verdict}"


@dataclass(frozen=True, repr=False)
class Rule(_Rule):
    """The `conditions`, one a column, that lead to `label`, with the class `counts` and `rows` of training there."""

    label: Any
    counts: dict[Any, float]


@dataclass(frozen=True, repr=False)
class ValueRule(_Rule):
    """The `conditions`, one a column, that lead to the prediction `value`, with the `rows` of training there."""

    value: float


def rules(tree: Structure) -> list[Rule | ValueRule]:
    schema = only_needed(tree.schema)
    return [_rule(tree, visit, schema) for visit in walk(tree) if visit.node.split is None]


def _rule(tree: Structure, visit: Visit, schema: _core.Schema) -> Rule | ValueRule:
    leaf = visit.node
    shared = list(visit.conditions.values()), leaf.rows, tree.verdict(leaf), schema
    if isinstance(leaf, LabelNode):
        return Rule(*shared, leaf.prediction, leaf.counts)
    return ValueRule(*shared, leaf.prediction)
