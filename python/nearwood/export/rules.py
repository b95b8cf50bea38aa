"""A tree as one rule a leaf."""

from dataclasses import dataclass, field
from typing import Any

from nearwood import _core
from nearwood._input.containers import read_row
from nearwood._warnings import unseen
from nearwood.export.conditions import Condition, walk
from nearwood.export.structure import Structure, verdict


@dataclass(frozen=True, repr=False)
class Rule:
    """The `conditions`, one a column, that lead to `label`, with the class `counts` and `rows` of training there."""

    conditions: list[Condition]
    label: Any
    counts: dict[Any, float]
    rows: int
    _schema: _core.Schema = field(compare=False)

    def matches(self, row: Any) -> bool:
        """Tell whether one row, as a dict or a sequence, meets every condition."""
        cells, strangers = self._schema.encode(read_row(row, self._schema))
        if strangers:
            unseen(f"categories not seen at fit: {', '.join(repr(value) for _, value in strangers)}")
        [encoded] = cells.tolist()
        return all(condition.passes(encoded[condition.feature.position]) for condition in self.conditions)

    def __repr__(self) -> str:
        parts = [f"({condition})" if condition.has_alternatives else str(condition) for condition in self.conditions]
        outcome = verdict(self.label, self.counts, self.rows)
        return f"if {' and '.join(parts)} then {outcome}" if parts else f"always {outcome}"


def rules(tree: Structure) -> list[Rule]:
    leaves = (visit for visit in walk(tree) if visit.node.split is None)
    return [Rule(list(v.conditions.values()), v.node.label, v.node.counts, v.node.rows, tree.schema) for v in leaves]
