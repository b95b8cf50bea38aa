"""Growing a tree by trying every split."""

from collections.abc import Collection, Sequence
from typing import Any

from .choice import TrackRecord, choose
from .content_order import cell_key
from .schema import Schema, Table
from .splits import Sample, Split, group, splits, tally, threshold, weigh
from .tree import Node, goes_left


def describe(split: Split, samples: Sequence[Sample], j: int) -> Node:
    """A split in the words of `to_dict()`."""
    cells = group(samples, j)
    left_is_heavier = 2 * split.left_weight > tally(samples).total()
    if split.categories is not None:
        is_even = 2 * split.left_weight == tally(samples).total()
        lists_left = min(cells, key=cell_key) in split.categories if is_even else not left_is_heavier
        lighter = [c for c in cells if (c in split.categories) == lists_left]
        listed = [c for c in lighter if c is not None]
        return {"feature": j, "categories": listed, "missing": "left" if None in lighter else "right"}
    gaps_left = split.gaps_left if None in cells else left_is_heavier
    test = {"threshold": threshold(*split.between)} if split.between else {}
    return {"feature": j, **test, "missing": "left" if gaps_left else "right"}


def best_splits(samples: Sequence[Sample], schema: Schema, criterion: str, min_rows: int) -> dict[int, Split]:
    """The best split of each column that has any; the first of equals."""
    best = {}
    for j in range(schema.width):
        found = splits(samples, j, criterion, min_rows, categorical=j in schema.categories)
        if found is None:
            raise ValueError(f"column {j} has too many categories to try every division")
        if found:
            best[j] = max(found, key=lambda split: split.gain)
    return best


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
    schema = Schema(rows, categorical_features)
    everything, one = weigh(schema.read(rows, allow_gaps=True), labels, weights)
    nodes: list[Node] = []
    no_record = dict.fromkeys(range(schema.width), 0.0)
    pending: list[tuple[list[Sample], int, TrackRecord, Node, str]] = [(everything, 0, no_record, {}, "root")]
    while pending:
        samples, depth, record, parent, side = pending.pop()
        parent[side] = len(nodes)
        totals = tally(samples)
        node: Node = {"counts": [[c, totals[c] / one] for c in sorted(totals)], "rows": len(samples)}
        nodes.append(node)
        if len(totals) == 1 or depth == max_depth or len(samples) < min_samples_split:
            continue
        best = best_splits(samples, schema, criterion, min_samples_leaf)
        if criterion in ("gini", "entropy"):
            j = max(best, key=lambda j: best[j].gain, default=None)
        else:
            j, record = choose(best, samples, record, criterion, len(everything))
        if j is not None:
            node.update(describe(best[j], samples, j))
            pending.append(([s for s in samples if not goes_left(node, s.row[j])], depth + 1, record, node, "right"))
            pending.append(([s for s in samples if goes_left(node, s.row[j])], depth + 1, record, node, "left"))
    features = [
        {"type": "category", "categories": sorted(group(everything, j).keys() - {None}, key=repr)}
        if j in schema.categories
        else {"type": "number"}
        for j in range(schema.width)
    ]
    return {"features": features, "classes": sorted(set(labels)), "criterion": criterion, "nodes": nodes}
