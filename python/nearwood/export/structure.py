"""A fitted tree as Python objects."""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from nearwood import _core
from nearwood._display import Feature, features_of, show_label, show_weight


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
class Node:
    label: Any
    counts: dict[Any, float]
    rows: int
    split: Split | None


def verdict(label: Any, counts: dict[Any, float], rows: int) -> str:
    """Return a class with its support. A tree written by hand has none to show."""
    support = f" ({show_weight(counts.get(label, 0.0))} of {show_weight(math.fsum(counts.values()))})"
    return show_label(label) + (support if rows else "")


class Structure:
    """The nodes of a tree, in preorder."""

    def __init__(self, model: _core.Model, classes: Sequence[Any]) -> None:
        self.schema = model.schema
        self.features = features_of(model.schema)
        self.classes = classes
        self.criterion, nodes, winners = json.loads(_core.Tree(model).describe())
        self.nodes = [
            Node(
                classes[winner],
                {classes[at]: total for at, total in node["totals"]},
                node["rows"],
                self._split(node["split"]),
            )
            for node, winner in zip(nodes, winners, strict=True)
        ]

    def _split(self, split: dict[str, Any] | None) -> Split | None:
        if split is None:
            return None
        test = split["test"] if isinstance(split["test"], dict) else {}
        left, right = split["children"]
        return Split(
            self.features[split["column"]], test.get("at_most"), test.get("among"), split["missing_left"], left, right
        )

    def merged(self) -> list[Node]:
        """Return the nodes, with each branch whose leaves all give one class made a leaf."""
        nodes = list(self.nodes)
        for at in reversed(range(len(nodes))):
            if split := nodes[at].split:
                left, right = nodes[split.left], nodes[split.right]
                if left.split is None and right.split is None and left.label == right.label:
                    nodes[at] = Node(left.label, nodes[at].counts, nodes[at].rows, None)
        return nodes
