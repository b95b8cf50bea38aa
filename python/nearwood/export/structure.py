"""A fitted tree as Python objects."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from operator import attrgetter
from typing import Any

from nearwood import _core
from nearwood._display import Feature, features_of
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
    """The node at the position `at`, with the `rows` of training there and their `weight`."""

    at: int
    prediction: Any
    rows: int
    weight: float
    split: Split | None


@dataclass(frozen=True)
class LabelNode(Node):
    counts: dict[Any, float]


@dataclass(frozen=True)
class NumberNode(Node):
    mean: float
    deviation: float


class Structure:
    """The nodes of a tree. They are made when they are asked for, since one path needs few of them."""

    def __init__(self, model: _core.Model, classes: Sequence[Any], features: list[Feature] | None = None) -> None:
        self.model, self.schema = model, model.schema
        self.features = features or features_of(model.schema)
        self.classes = classes
        self.is_regression = model.class_count is None
        self._tree = _core.Tree(model)
        self.allows_gaps = model.schema.missing != "error"
        self.had_gaps = self._tree.had_gaps

    @cached_property
    def nodes(self) -> list[Node]:
        """All nodes, in preorder."""
        return [self._node(at, node) for at, node in enumerate(self._tree.nodes())]

    def path(self, encoded: list[float]) -> list[Node]:
        """Return the nodes from the root to a row's leaf."""
        return [self._node(at, node) for at, node in self._tree.path(encoded)]

    def _node(self, at: int, node: ClassNode | ValueNode) -> Node:
        split = node.split and Split(self.features[node.split.column], *node.split[1:])
        if isinstance(node, ValueNode):
            return NumberNode(at, node.value, node.rows, node.weight, split, node.mean, node.deviation)
        counts = {self.classes[position]: total for position, total in node.totals}
        return LabelNode(at, self.classes[node.winner or 0], node.rows, math.fsum(counts.values()), split, counts)

    @cached_property
    def positions(self) -> dict[Any, int]:
        """Each label's position among the classes."""
        return {label: position for position, label in enumerate(self.classes)}

    def probability(self, node: Node, class_position: int) -> float:
        return self._tree.probability(node.at, class_position)

    def merged(self, outcome: Callable[[Node], Any] = attrgetter("prediction")) -> list[Node]:
        """Return the nodes, with each branch whose leaves all have one outcome made a leaf that predicts that."""
        nodes = list(self.nodes)
        for node in reversed(self.nodes):
            if node.split is None:
                nodes[node.at] = replace(node, prediction=outcome(node))
                continue
            left, right = nodes[node.split.left], nodes[node.split.right]
            if left.split is None and right.split is None and left.prediction == right.prediction:
                nodes[node.at] = replace(node, prediction=left.prediction, split=None)
        return nodes
