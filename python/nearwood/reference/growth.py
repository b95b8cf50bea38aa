"""Growing a tree by trying every split."""

from collections.abc import Collection, Sequence
from typing import Any

from .schema import Schema, Table
from .splits import Sample, Split, group, splits, tally, threshold, weigh
from .tree import Node, goes_left


def describe(split: Split, samples: Sequence[Sample], j: int) -> Node:
    """A split in the words of `to_dict()`."""
    cells = group(samples, j)
    left_is_heavier = 2 * split.left_weight > tally(samples).total()
    if split.categories is not None:
        lighter = [c for c in cells if (c in split.categories) != left_is_heavier]
        listed = [c for c in lighter if c is not None]
        return {"feature": j, "categories": listed, "missing": "left" if None in lighter else "right"}
    gaps_left = split.gaps_left if None in cells else left_is_heavier
    test = {"threshold": threshold(*split.between)} if split.between else {}
    return {"feature": j, **test, "missing": "left" if gaps_left else "right"}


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
    """An unpruned Gini or entropy tree, in the format of `to_dict()`, with its nodes in preorder."""
    if criterion not in ("gini", "entropy"):
        raise ValueError(f"the reference cannot grow a tree by {criterion!r}")
    schema = Schema(rows, categorical_features)
    everything, one = weigh(schema.read(rows, allow_gaps=True), labels, weights)
    nodes: list[Node] = []
    pending: list[tuple[list[Sample], int, Node, str]] = [(everything, 0, {}, "root")]
    while pending:
        samples, depth, parent, side = pending.pop()
        parent[side] = len(nodes)
        totals = tally(samples)
        node: Node = {"counts": [[c, totals[c] / one] for c in sorted(totals)], "rows": len(samples)}
        nodes.append(node)
        if len(totals) == 1 or depth == max_depth or len(samples) < min_samples_split:
            continue
        candidates = []
        for j in range(schema.width):
            found = splits(samples, j, criterion, min_samples_leaf, categorical=j in schema.categories)
            if found is None:
                raise ValueError(f"column {j} has too many categories to try every division")
            candidates += [(j, split) for split in found]
        if candidates:
            j, best = max(candidates, key=lambda candidate: candidate[1].gain)  # the first of equals
            node.update(describe(best, samples, j))
            pending.append(([s for s in samples if not goes_left(node, s.row[j])], depth + 1, node, "right"))
            pending.append(([s for s in samples if goes_left(node, s.row[j])], depth + 1, node, "left"))
    features = [
        {"type": "category", "categories": sorted(group(everything, j).keys() - {None}, key=repr)}
        if j in schema.categories
        else {"type": "number"}
        for j in range(schema.width)
    ]
    return {"features": features, "classes": sorted(set(labels)), "criterion": criterion, "nodes": nodes}
