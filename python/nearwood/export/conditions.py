"""What a row must be like to reach a node."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

from nearwood._display import Category, Feature, show_category
from nearwood.export.structure import Node, Split, Structure


@dataclass(frozen=True)
class Condition:
    """All that the path to a node asks of one column.

    A number passes if `low < x <= high`, and a known category if it is among `categories`. `unseen` and `missing` say
    whether an unseen category and a gap pass.
    """

    feature: Feature
    missing: bool
    low: float = -math.inf
    high: float = math.inf
    codes: frozenset[int] = frozenset()
    unseen: bool = False

    @classmethod
    def anything(cls, feature: Feature, *, missing: bool) -> Self:
        return cls(feature, missing, codes=feature.codes, unseen=feature.kind == "category")

    @property
    def column(self) -> str | int:
        return self.feature.key

    @property
    def categories(self) -> list[Category]:
        return [self.feature.categories[code] for code in sorted(self.codes)]

    def narrowed(self, split: Split, *, left: bool) -> Self:
        condition = replace(self, missing=self.missing and split.missing_left == left)
        if split.threshold is not None:
            threshold = split.threshold
            return (
                replace(condition, high=min(self.high, threshold))
                if left
                else replace(condition, low=max(self.low, threshold))
            )
        if split.codes is not None:
            codes = self.codes.intersection(split.codes) if left else self.codes.difference(split.codes)
            return replace(condition, codes=codes, unseen=self.unseen and not left)
        return condition if left else replace(condition, low=math.inf, codes=frozenset(), unseen=False)

    def passes(self, encoded: float) -> bool:
        if math.isnan(encoded):
            return self.missing
        if self.feature.kind == "category":
            return self.unseen if encoded < 0 else int(encoded) in self.codes
        return self.low < encoded <= self.high

    def __str__(self) -> str:
        values = self._categories_text() if self.feature.kind == "category" else self._range_text()
        others = [word for word, passes in [("unseen", self.unseen), ("missing", self.missing)] if passes]
        if values is None:
            return f"{self.feature} is {' or '.join(others) or 'impossible'}"
        return " or ".join([values, *others])

    def _categories_text(self) -> str | None:
        return f"{self.feature} in {{{', '.join(map(show_category, self.categories))}}}" if self.codes else None

    def _range_text(self) -> str | None:
        feature, low, high = self.feature, self.low, self.high
        if low >= high:
            return None
        if high == math.inf:
            return f"{feature} is present" if low == -math.inf else f"{feature} > {feature.show(low)}"
        return ("" if low == -math.inf else f"{feature.show(low)} < ") + f"{feature} <= {feature.show(high)}"

    @property
    def has_alternatives(self) -> bool:
        has_values = bool(self.codes) if self.feature.kind == "category" else self.low < self.high
        return has_values + self.unseen + self.missing > 1


class Visit(NamedTuple):
    """A node, with the way to it. `last` is the condition that its parent's split narrowed."""

    at: int
    node: Node
    parent: int | None
    depth: int
    conditions: dict[int, Condition]
    last: Condition | None


def root_visit(root: Node) -> Visit:
    return Visit(0, root, None, 0, {}, None)


def descend(tree: Structure, visit: Visit, split: Split, child: int, node: Node) -> Visit:
    column = split.feature.position
    known = visit.conditions.get(column) or Condition.anything(split.feature, missing=tree.allows_gaps)
    last = known.narrowed(split, left=child == split.left)
    return Visit(child, node, visit.at, visit.depth + 1, visit.conditions | {column: last}, last)


def walk(tree: Structure) -> Iterator[Visit]:
    """Visit the merged tree in preorder."""
    nodes = tree.merged()
    pending = [root_visit(nodes[0])]
    while pending:
        visit = pending.pop()
        yield visit
        if split := visit.node.split:
            pending += [descend(tree, visit, split, child, nodes[child]) for child in (split.right, split.left)]
