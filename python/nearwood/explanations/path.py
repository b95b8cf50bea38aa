"""The explanation of a tree: the way from its root to the row's leaf."""

from dataclasses import dataclass
from typing import Any, Self, TypeVar

from nearwood._display import show_apart, show_label
from nearwood.explanations.base import Explanation, Question, ValueExplanation, aligned, show_column, show_value
from nearwood.export.conditions import descend, root_visit
from nearwood.export.structure import LabelNode, Node, NumberNode, Structure, class_support, value_support

_AnyNode = TypeVar("_AnyNode", bound=Node)


@dataclass(frozen=True)
class _Step:
    column: str | int
    value: Any
    condition: str
    node: int

    def _cells(self) -> list[str]:
        return [f"{show_column(self.column)} is {show_value(self.value)}:", self.condition]


@dataclass(frozen=True)
class Step(_Step):
    """One split: the row's `value` in `column`, the `condition` that it meets, and the `node` that follows."""

    counts: dict[Any, float]


@dataclass(frozen=True)
class ValueStep(_Step):
    """A regressor's `Step`, with the `prediction` of the node that follows in place of its counts."""

    prediction: float


def _follow(
    question: Question, kind: type[_AnyNode]
) -> tuple[list[_AnyNode], list[tuple[str | int, Any, str, int]], int]:
    """Return the nodes from the root on, what all steps say of each split between them, and the leaf's position."""
    tree = Structure(question.model, question.classes, question.features)
    (_, root), *below = tree.path(question.encoded)
    assert isinstance(root, kind)
    visit, nodes, steps = root_visit(root), [root], []
    for at, node in below:
        split = visit.node.split
        assert split is not None
        assert isinstance(node, kind)
        visit, key = descend(tree, visit, split, at, node), split.feature.key
        nodes.append(node)
        steps.append((key, question.values[key], str(visit.last), at))
    return nodes, steps, visit.at


@dataclass(frozen=True, repr=False)
class PathExplanation(Explanation):
    """The `path` to the `leaf`, which `apply` gives, with the class `counts` and `rows` of training there."""

    path: list[Step]
    leaf: int
    counts: dict[Any, float]
    rows: int

    @classmethod
    def of(cls, question: Question) -> Self:
        nodes, steps, leaf = _follow(question, LabelNode)
        path = [Step(*step, node.counts) for step, node in zip(steps, nodes[1:], strict=True)]
        return cls(*question.answer(), path, leaf, nodes[-1].counts, nodes[-1].rows)

    def _reasons(self) -> list[str]:
        verdict = show_label(self.label) + class_support(self.label, self.counts, self.rows)
        return ["Path through the tree:", *aligned([step._cells() for step in self.path]), f"  then {verdict}"]


@dataclass(frozen=True, repr=False)
class ValuePathExplanation(ValueExplanation):
    """The `path` from the root's value, the `baseline`, to the `leaf`, with the `mean` and `rows` of training there."""

    baseline: float
    path: list[ValueStep]
    leaf: int
    mean: float
    rows: int

    @classmethod
    def of(cls, question: Question) -> Self:
        nodes, steps, leaf = _follow(question, NumberNode)
        path = [ValueStep(*step, node.prediction) for step, node in zip(steps, nodes[1:], strict=True)]
        return cls(*question.predicted_value(), nodes[0].prediction, path, leaf, nodes[-1].mean, nodes[-1].rows)

    def _lines(self) -> list[str]:
        shown = show_apart([self.prediction, self.baseline, self.mean, *(step.prediction for step in self.path)])
        # The values come first, since a condition may list many categories.
        steps = [[shown[step.prediction], *step._cells()] for step in self.path]
        shrunk = "" if self.mean == self.prediction else f", shrunk from the leaf's mean of {shown[self.mean]}"
        return [
            f"{shown[self.prediction]}, the value of the row's leaf",
            "Path through the tree:",
            *aligned([[shown[self.baseline], "all rows", ""], *steps]),
            f"  then {shown[self.prediction]}{value_support(self.rows)}{shrunk}",
        ]
