"""What a row must be like to reach a node."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

from nearwood._display import Category, Feature, show_category
from nearwood.export.structure import Node, Split, Structure

_GAP_SIGN = "*"
_GAP_NOTE = f"{_GAP_SIGN} Also met by a missing value. Training had none in that column."


@dataclass(frozen=True)
class Condition:
    """All that the path to a node asks of one column.

    A number passes if `low < x <= high`, and a known category or level if it is among `categories`. `unseen` and
    `missing` say whether an unseen category and a gap pass. An unseen level is a gap. The text speaks of gaps
    only where `expects_gaps`, and of unseen categories only where `expects_unseen`.
    """

    feature: Feature
    missing: bool
    low: float = -math.inf
    high: float = math.inf
    codes: frozenset[int] = frozenset()
    unseen: bool = False
    expects_gaps: bool = True
    expects_unseen: bool = True

    @classmethod
    def anything(cls, feature: Feature, *, missing: bool, expects_gaps: bool) -> Self:
        return cls(
            feature,
            missing,
            codes=feature.codes,
            unseen=feature.is_category,
            expects_gaps=expects_gaps,
            expects_unseen=not feature.is_true_or_false,
        )

    @property
    def column(self) -> str | int:
        return self.feature.key

    @property
    def categories(self) -> list[Category]:
        return [self.feature.categories[code] for code in sorted(self.codes)]

    def narrowed(self, split: Split, *, left: bool) -> Self:
        missing = self.missing and split.missing_left == left
        if (listed := split.left_codes) is not None:
            codes = self.codes.intersection(listed) if left else self.codes.difference(listed)
            return replace(self, missing=missing, codes=codes, unseen=self.unseen and not left)
        if (threshold := split.threshold) is not None:
            low, high = (self.low, min(self.high, threshold)) if left else (max(self.low, threshold), self.high)
            return replace(self, missing=missing, low=low, high=high)
        if left:
            return replace(self, missing=missing)
        return replace(self, missing=missing, low=math.inf, codes=frozenset(), unseen=False)

    def passes(self, encoded: float) -> bool:
        if math.isnan(encoded):
            return self.missing
        if self.feature.is_coded:
            return self.unseen if encoded < 0 else int(encoded) in self.codes
        return self.low < encoded <= self.high

    def __str__(self) -> str:
        if not self._has_values:
            return f"{self.feature} is {' or '.join(self._other_words) or 'impossible'}"
        return " or ".join([self._values_text(), *self._other_words])

    @property
    def is_list(self) -> bool:
        """Tell whether the text has a set of categories."""
        return self.feature.is_category and not self.feature.is_true_or_false and self._has_values

    @property
    def _other_words(self) -> list[str]:
        words = [("unseen", self._names_unseen and not self.is_list), ("missing", self._names_gaps)]
        return [word for word, is_named in words if is_named]

    @property
    def sign(self) -> str:
        """What follows the text where a gap passes and the text does not say so. `gap_notes` explains it."""
        return _GAP_SIGN if self.missing and not self._names_gaps else ""

    @property
    def _names_gaps(self) -> bool:
        return self.missing and (self.expects_gaps or not (self._has_values or self._names_unseen))

    @property
    def _names_unseen(self) -> bool:
        return self.unseen and (self.expects_unseen or not (self._has_values or self.missing))

    def _values_text(self) -> str:
        feature = self.feature
        if self.is_list:
            members = [*map(show_category, self.categories), *["unseen"] * self._names_unseen]
            return f"{feature} in {{{', '.join(members)}}}"
        if feature.is_true_or_false:
            return f"{feature} is {'present' if self.codes == feature.codes else show_category(*self.categories)}"
        low, high = self._shown_bounds()
        if high is None:
            return f"{feature} is present" if low is None else f"{feature} > {low}"
        return ("" if low is None else f"{low} < ") + f"{feature} <= {high}"

    def _shown_bounds(self) -> tuple[str | None, str | None]:
        """Return the last value below the range and the last within it. An open end is None."""
        feature = self.feature
        if not feature.is_ordered:
            low, high = (feature.show(bound) if math.isfinite(bound) else None for bound in (self.low, self.high))
            return low, high
        levels, first, last = feature.categories, min(self.codes), max(self.codes)
        return (
            show_category(levels[first - 1]) if first > 0 else None,
            show_category(levels[last]) if last < len(levels) - 1 else None,
        )

    @property
    def _has_values(self) -> bool:
        return bool(self.codes) if self.feature.is_coded else self.low < self.high

    @property
    def has_alternatives(self) -> bool:
        return self._has_values + len(self._other_words) > 1


def gap_notes(conditions: Iterable[Condition | None]) -> list[str]:
    """Return the line that explains the conditions' signs, if any has one."""
    return [_GAP_NOTE] if any(condition and condition.sign for condition in conditions) else []


class Visit(NamedTuple):
    """A node, with the way to it. `last` is the condition that its parent's split narrowed."""

    node: Node
    parent: int | None
    depth: int
    conditions: dict[int, Condition]
    last: Condition | None


def root_visit(root: Node) -> Visit:
    return Visit(root, None, 0, {}, None)


def descend(tree: Structure, visit: Visit, split: Split, child: Node) -> Visit:
    column = split.feature.position
    known = visit.conditions.get(column) or Condition.anything(
        split.feature, missing=tree.allows_gaps, expects_gaps=tree.had_gaps[column]
    )
    last = known.narrowed(split, left=child.at == split.left)
    return Visit(child, visit.node.at, visit.depth + 1, visit.conditions | {column: last}, last)


def walk(tree: Structure, nodes: list[Node]) -> Iterator[Visit]:
    """Visit a tree's own nodes, or its merged ones, in preorder."""
    pending = [root_visit(nodes[0])]
    while pending:
        visit = pending.pop()
        yield visit
        if split := visit.node.split:
            pending += [descend(tree, visit, split, nodes[child]) for child in (split.right, split.left)]
