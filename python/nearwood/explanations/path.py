"""The explanation of a tree: the way from its root to the row's leaf."""

from dataclasses import dataclass
from typing import Any, Self

from nearwood.explanations.base import Explanation, Question, aligned, show_column, show_value
from nearwood.export.conditions import descend, root_visit
from nearwood.export.structure import Structure, verdict


@dataclass(frozen=True)
class Step:
    """One split: the row's `value` in `column`, the `condition` that it meets, and the `node` that follows."""

    column: str | int
    value: Any
    condition: str
    node: int
    counts: dict[Any, float]


@dataclass(frozen=True, repr=False)
class PathExplanation(Explanation):
    """The `path` to the `leaf`, which `apply` gives, with the class `counts` and `rows` of training there."""

    path: list[Step]
    leaf: int
    counts: dict[Any, float]
    rows: int

    @classmethod
    def of(cls, question: Question, tree: Structure) -> Self:
        (_, root), *below = tree.path(question.encoded)
        visit, path = root_visit(root), []
        for at, node in below:
            split = visit.node.split
            assert split is not None
            visit, key = descend(tree, visit, split, at, node), split.feature.key
            path.append(Step(key, question.values[key], str(visit.last), at, node.counts))
        return cls(*question.answer(), path, visit.at, visit.node.counts, visit.node.rows)

    def _reasons(self) -> list[str]:
        steps = [[f"{show_column(step.column)} is {show_value(step.value)}:", step.condition] for step in self.path]
        return ["Path through the tree:", *aligned(steps), f"  then {verdict(self.label, self.counts, self.rows)}"]
