"""A fitted tree as Python objects."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from nearwood import _core
from nearwood._display import Feature, features_of, show_apart, show_label, show_weight
from nearwood._records import ClassNode, ValueNode


@dataclass(frozen=True)
class Split:
    """Values up to `threshold`, or else the categories with these `codes`, go left. With neither, every value does."""

    feature: Feature
    threshold: float | None
    codes: list[int] | None
    missing_left: bool
    left: int
    right: int

    @property
    def left_codes(self) -> list[int] | None:
        """The categories that go left, or the levels that do."""
        if self.feature.is_ordered and self.threshold is not None:
            return self.feature.levels_up_to(self.threshold)
        return self.codes


@dataclass(frozen=True)
class Node:
    prediction: Any
    rows: int
    split: Split | None


@dataclass(frozen=True)
class LabelNode(Node):
    counts: dict[Any, float]


@dataclass(frozen=True)
class NumberNode(Node):
    mean: float
    deviation: float
    weight: float


def class_support(label: Any, counts: dict[Any, float], rows: int) -> str:
    """Return what follows a class. A tree written by hand has no rows to show."""
    return f" ({show_weight(counts.get(label, 0.0))} of {show_weight(math.fsum(counts.values()))})" if rows else ""


def value_support(rows: int) -> str:
    return f" ({rows} {'row' if rows == 1 else 'rows'})" if rows else ""


def support(node: Node) -> str:
    if isinstance(node, LabelNode):
        return class_support(node.prediction, node.counts, node.rows)
    return value_support(node.rows)


class Structure:
    """The nodes of a tree. They are made when they are asked for, since one path needs few of them."""

    def __init__(self, model: _core.Model, classes: Sequence[Any], features: list[Feature] | None = None) -> None:
        self.schema = model.schema
        self.features = features or features_of(model.schema)
        self.classes = classes
        self.is_regression = model.class_count is None
        self._tree = _core.Tree(model)
        self.criterion = self._tree.criterion
        self.allows_gaps = model.schema.missing != "error"

    @cached_property
    def nodes(self) -> list[Node]:
        """All nodes, in preorder."""
        return [self._node(node) for node in self._tree.nodes()]

    def path(self, encoded: list[float]) -> list[tuple[int, Node]]:
        """Return the nodes from the root to a row's leaf, each with its position."""
        return [(at, self._node(node)) for at, node in self._tree.path(encoded)]

    def _node(self, node: ClassNode | ValueNode) -> Node:
        split = node.split and Split(self.features[node.split.column], *node.split[1:])
        if isinstance(node, ValueNode):
            return NumberNode(node.value, node.rows, split, node.mean, node.deviation, node.weight)
        counts = {self.classes[at]: total for at, total in node.totals}
        return LabelNode(self.classes[node.winner or 0], node.rows, split, counts)

    def merged(self) -> list[Node]:
        """Return the nodes, with each branch whose leaves all predict the same made a leaf."""
        nodes = list(self.nodes)
        for at in reversed(range(len(nodes))):
            if split := nodes[at].split:
                left, right = nodes[split.left], nodes[split.right]
                if left.split is None and right.split is None and left.prediction == right.prediction:
                    nodes[at] = replace(nodes[at], prediction=left.prediction, split=None)
        return nodes

    def verdict(self, leaf: Node) -> str:
        """Return what a leaf predicts, with its support."""
        text = self._shown_values[leaf.prediction] if self.is_regression else show_label(leaf.prediction)
        return text + support(leaf)

    @cached_property
    def _shown_values(self) -> dict[float, str]:
        return show_apart(node.prediction for node in self.nodes if node.split is None)
