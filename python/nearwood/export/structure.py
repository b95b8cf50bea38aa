"""A fitted tree as Python objects."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from nearwood import _core
from nearwood._display import Feature, features_of, show_label, show_weight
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


@dataclass(frozen=True)
class LabelNode:
    label: Any
    counts: dict[Any, float]
    rows: int
    split: Split | None


@dataclass(frozen=True)
class NumberNode:
    value: float
    mean: float
    deviation: float
    weight: float
    rows: int
    split: Split | None


Node = LabelNode | NumberNode


def verdict(label: Any, counts: dict[Any, float], rows: int) -> str:
    """Return a class with its support. A tree written by hand has none to show."""
    support = f" ({show_weight(counts.get(label, 0.0))} of {show_weight(math.fsum(counts.values()))})"
    return show_label(label) + (support if rows else "")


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
            return NumberNode(node.value, node.mean, node.deviation, node.weight, node.rows, split)
        counts = {self.classes[at]: total for at, total in node.totals}
        return LabelNode(self.classes[node.winner or 0], counts, node.rows, split)

    def merged(self) -> list[Node]:
        """Return the nodes, with each branch whose leaves all give one class made a leaf."""
        nodes = list(self.nodes)
        for at in reversed(range(len(nodes))):
            if split := nodes[at].split:
                left, right = nodes[split.left], nodes[split.right]
                if left.split is None and right.split is None and left.label == right.label:
                    nodes[at] = LabelNode(left.label, nodes[at].counts, nodes[at].rows, None)
        return nodes
