"""The explanation of a tree: the way from its root to the row's leaf."""

import math
from dataclasses import dataclass, replace
from typing import Any, Self, TypeVar

from nearwood._display import same_probability, show_apart, show_label
from nearwood.explanations.base import Explanation, Question, ValueExplanation, aligned, show_column, show_value
from nearwood.export.conditions import descend, root_visit
from nearwood.export.structure import LabelNode, Node, NumberNode, Structure
from nearwood.export.verdicts import Verdicts, bracketed, show_share, support

_AnyNode = TypeVar("_AnyNode", bound=Node)
_Split = tuple[str | int, Any, str, int]


@dataclass(frozen=True)
class Reason:
    """The row's `value` in `column`, and the `condition` that it meets."""

    column: str | int
    value: Any
    condition: str

    def _cells(self) -> list[str]:
        fact = f"{show_column(self.column)} is {show_value(self.value)}"
        return [fact, ""] if fact == self.condition else [f"{fact}:", self.condition]


@dataclass(frozen=True)
class ValueReason(Reason):
    """A regressor's `Reason`, with the `effect` of all the splits on its column: how far they move the value."""

    effect: float


@dataclass(frozen=True)
class Step(Reason):
    """One split, with the `node` that follows and its class `counts`."""

    node: int
    counts: dict[Any, float]


@dataclass(frozen=True)
class ValueStep(Reason):
    """One split of a regressor, with the `node` that follows and its `prediction`."""

    node: int
    prediction: float


def _follow(question: Question, kind: type[_AnyNode]) -> tuple[Structure, list[_AnyNode], list[_Split]]:
    """Return the tree, its nodes from the root to the row's leaf, and what all steps say of each split between them."""
    tree = Structure(question.model, question.classes, question.features)
    nodes = [node for node in tree.path(question.encoded) if isinstance(node, kind)]
    visit, splits = root_visit(nodes[0]), []
    for node in nodes[1:]:
        split = visit.node.split
        assert split is not None
        visit, feature = descend(tree, visit, split, node), split.feature
        cell = question.encoded[feature.position]
        condition = visit.conditions[feature.position]
        expects_gaps, is_unseen = condition.expects_gaps or math.isnan(cell), feature.is_category and cell < 0
        condition = replace(condition, expects_gaps=expects_gaps, expects_unseen=is_unseen)
        splits.append((feature.key, question.values[feature.key], str(condition), node.at))
    return tree, nodes, splits


def _by_column(splits: list[_Split]) -> list[Reason]:
    """Return each column's last condition, which includes its earlier ones, in the order of their first splits."""
    return list({column: Reason(column, value, condition) for column, value, condition, _ in splits}.values())


@dataclass(frozen=True, repr=False)
class PathExplanation(Explanation):
    """The `path` to the `leaf`, which `apply` gives, with the class `counts` and `rows` of training there.

    `conditions` sums up the path with one entry a column, and `verdict` the leaf in words.
    """

    path: list[Step]
    leaf: int
    counts: dict[Any, float]
    rows: int
    conditions: list[Reason]
    verdict: str

    @classmethod
    def of(cls, question: Question) -> Self:
        tree, nodes, splits = _follow(question, LabelNode)
        path = [Step(*split, node.counts) for split, node in zip(splits, nodes[1:], strict=True)]
        leaf = nodes[-1]
        verdict = _verdict(tree, leaf, question.outputs)
        return cls(*question.answer(), path, leaf.at, leaf.counts, leaf.rows, _by_column(splits), verdict)

    def _reasons(self) -> list[str]:
        conditions = aligned([reason._cells() for reason in self.conditions])
        return ["Path through the tree:", *conditions, f"  then {self.verdict}"]


def _verdict(tree: Structure, leaf: LabelNode, probabilities: list[float]) -> str:
    verdicts = Verdicts(tree, [leaf], short=False)
    shares = (leaf.counts.get(label, 0.0) / leaf.weight for label in tree.classes)
    if all(map(same_probability, shares, probabilities)):
        return verdicts.text(leaf)
    label = leaf.prediction if verdicts.focus is None else tree.classes[verdicts.focus]
    return f"{verdicts.text(leaf)}, smoothed from the leaf's share of {show_label(label)}, {show_share(leaf, label)}"


@dataclass(frozen=True, repr=False)
class ValuePathExplanation(ValueExplanation):
    """The `path` from the root's value, the `baseline`, to the `leaf`, with its training `mean`, `rows` and `weight`.

    `conditions` sums up the path with one entry a column.
    """

    baseline: float
    path: list[ValueStep]
    leaf: int
    mean: float
    rows: int
    weight: float
    conditions: list[ValueReason]

    @classmethod
    def of(cls, question: Question) -> Self:
        _, nodes, splits = _follow(question, NumberNode)
        path = [ValueStep(*split, node.prediction) for split, node in zip(splits, nodes[1:], strict=True)]
        effects = dict.fromkeys((step.column for step in path), 0.0)
        for parent, step in zip(nodes, path, strict=False):
            effects[step.column] += step.prediction - parent.prediction
        reasons = [ValueReason(r.column, r.value, r.condition, effects[r.column]) for r in _by_column(splits)]
        root, leaf = nodes[0], nodes[-1]
        return cls(
            *question.predicted_value(), root.prediction, path, leaf.at, leaf.mean, leaf.rows, leaf.weight, reasons
        )

    def _lines(self) -> list[str]:
        shown = show_apart([self.prediction, self.baseline, self.mean])
        effects = _signed([reason.effect for reason in self.conditions])
        # The effects come first, since a condition may list many categories.
        reasons = [[effect, *reason._cells()] for effect, reason in zip(effects, self.conditions, strict=True)]
        shrunk = "" if self.mean == self.prediction else f", shrunk from the leaf's mean of {shown[self.mean]}"
        return [
            f"{shown[self.prediction]}, the value of the row's leaf",
            "Path through the tree:",
            *aligned([[shown[self.baseline], "all rows", ""], *reasons]),
            f"  then {shown[self.prediction]}{bracketed(support(self.rows, self.weight))}{shrunk}",
        ]


def _signed(effects: list[float]) -> list[str]:
    # The difference of two doubles may overflow.
    shown = show_apart([0.0, *(abs(effect) for effect in effects if math.isfinite(effect))])
    return [("-" if effect < 0 else "+") + shown.get(abs(effect), "inf") for effect in effects]
