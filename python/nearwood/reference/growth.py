"""Growing a tree by trying every split."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, NamedTuple

from . import choice, value_choice
from .choice import TrackRecord
from .column_types import TypeRules
from .content_order import cell_key
from .schema import Schema, Table
from .shrinkage import shrink
from .splits import (
    ClassImpurity,
    Objective,
    Sample,
    Split,
    group,
    observations_of,
    splits,
    tally,
    threshold,
    weigh,
    weight_of,
)
from .squared_error import SquaredError, summary
from .tree import Node, goes_left

Choose = Callable[[Mapping[int, Split], Sequence[Sample], TrackRecord, str, float, int], tuple[int | None, TrackRecord]]


def describe(split: Split, samples: Sequence[Sample], j: int) -> Node:
    """A split in the words of `to_dict()`."""
    cells = group(samples, j)
    left_is_heavier = 2 * split.left_weight > weight_of(samples)
    if split.categories is not None:
        is_even = 2 * split.left_weight == weight_of(samples)
        lists_left = min(cells, key=cell_key) in split.categories if is_even else not left_is_heavier
        lighter = [c for c in cells if (c in split.categories) == lists_left]
        listed = [c for c in lighter if c is not None]
        return {"feature": j, "categories": listed, "missing": "left" if None in lighter else "right"}
    gaps_left = split.gaps_left if None in cells else left_is_heavier
    test = {"threshold": threshold(*split.between)} if split.between else {}
    return {"feature": j, **test, "missing": "left" if gaps_left else "right"}


def best_splits(samples: Sequence[Sample], schema: Schema, objective: Objective, min_rows: int) -> dict[int, Split]:
    """The best split of each column that has any; the first of equals."""
    best = {}
    for j in range(schema.width):
        found = splits(samples, j, objective, min_rows, categorical=j in schema.categories)
        if found is None:
            raise ValueError(f"column {j} has too many categories to try every division")
        if found:
            best[j] = max(found, key=lambda split: split.gain)
    return best


class Grower(NamedTuple):
    criterion: str
    objective: Objective
    choose: Choose
    summarise: Callable[[Sequence[Sample]], Node]
    max_depth: int | None
    min_samples_split: int
    min_samples_leaf: int

    def grow(self, everything: list[Sample], schema: Schema) -> dict[str, Any]:
        nodes: list[Node] = []
        no_record = dict.fromkeys(range(schema.width), 0.0)
        pending: list[tuple[list[Sample], int, TrackRecord, Node, str]] = [(everything, 0, no_record, {}, "root")]
        while pending:
            samples, depth, record, parent, side = pending.pop()
            parent[side] = len(nodes)
            nodes.append(node := self.summarise(samples))
            if len(tally(samples)) == 1 or depth == self.max_depth or len(samples) < self.min_samples_split:
                continue
            best = best_splits(samples, schema, self.objective, self.min_samples_leaf)
            j, record = self.choose(best, samples, record, self.criterion, observations_of(everything), depth)
            if j is not None:
                node.update(describe(best[j], samples, j))
                for side in ("right", "left"):
                    members = [s for s in samples if goes_left(node, s.row[j]) == (side == "left")]
                    pending.append((members, depth + 1, record, node, side))
        features = [
            {"type": "category", "categories": sorted(group(everything, j).keys() - {None}, key=repr)}
            if j in schema.categories
            else {"type": "time" if schema.fields[j].kind == "time" else "number"}
            for j in range(schema.width)
        ]
        return {"features": features, "criterion": self.criterion, "nodes": nodes}


def grow(
    rows: Table,
    labels: Sequence[Any],
    weights: Sequence[float] | None = None,
    *,
    criterion: str = "gini",
    max_depth: int | None = None,
    min_samples_split: int = 2,
    min_samples_leaf: int = 1,
    categorical_features: Collection[int] | None = None,
) -> dict[str, Any]:
    """An unpruned tree, in the format of `to_dict()`, with its nodes in preorder."""
    if criterion not in ("gini", "entropy", "gain_ratio", "auto"):
        raise ValueError(f"unknown criterion {criterion!r}")
    schema = TypeRules(categorical_features).schema(rows)
    everything, one = weigh(schema.read(rows, allow_gaps=True), labels, weights)

    def summarise(samples: Sequence[Sample]) -> Node:
        return {"counts": [[c, total / one] for c, total in sorted(tally(samples).items())], "rows": len(samples)}

    limits = max_depth, min_samples_split, min_samples_leaf
    grower = Grower(criterion, ClassImpurity(criterion), choice.choose, summarise, *limits)
    return grower.grow(everything, schema) | {"classes": sorted(set(labels))}


def grow_regression(
    rows: Table,
    values: Sequence[float],
    weights: Sequence[float] | None = None,
    *,
    criterion: str = "squared_error",
    max_depth: int | None = None,
    min_samples_split: int = 2,
    min_samples_leaf: int = 1,
    categorical_features: Collection[int] | None = None,
) -> dict[str, Any]:
    """As `grow`, for values. Each node predicts its mean."""
    if criterion not in ("squared_error", "auto"):
        raise ValueError(f"unknown criterion {criterion!r}")
    schema = TypeRules(categorical_features).schema(rows)
    everything, one = weigh(schema.read(rows, allow_gaps=True), values, weights)
    limits = max_depth, min_samples_split, min_samples_leaf
    grower = Grower(criterion, SquaredError(everything), value_choice.choose, lambda own: summary(own, one), *limits)
    return shrink(grower.grow(everything, schema), 0)
