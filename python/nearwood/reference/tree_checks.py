"""Checking a tree against the rows that it was grown on."""

from collections.abc import Iterator, Sequence
from typing import Any

from .schema import Table, numbers
from .splits import Sample, gain, impurity, splits, tally, threshold, weigh
from .tree import Node, Tree, TreeDict, counts, goes_left, is_leaf, seconds

TOLERANCE = 1e-9
"""Allows for logarithms, and for weights that the library rounds to shares of a node."""


def check_splits(
    tree_dict: TreeDict,
    rows: Table,
    labels: Sequence[Any],
    weights: Sequence[float] | None = None,
    *,
    criterion: str | None = None,
    min_samples_leaf: int = 1,
) -> list[str]:
    """What is wrong with a tree, pruned or not, given its training rows.

    `weights` include the class weights, `min_samples_leaf` is a number of rows, and `criterion`
    defaults to the tree's own. Whether a leaf should have been split is not judged, nor, under
    "auto", the choice among columns.
    """
    tree = Tree(tree_dict)
    criterion = criterion or tree_dict["criterion"]
    everything, one = weigh(tree.read(rows), labels, weights)
    problems = []
    pending = [(0, everything)]
    while pending:
        i, samples = pending.pop()
        node = tree.nodes[i]
        found = list(check_counts(tree, i, samples, one))
        if not is_leaf(node):
            j = tree.position(node)
            left = [s for s in samples if goes_left(node, s.row[j])]
            right = [s for s in samples if not goes_left(node, s.row[j])]
            pending += [(node["right"], right), (node["left"], left)]
            if min(len(left), len(right)) < min_samples_leaf:
                found.append(f"its sides have {len(left)} and {len(right)} rows, and need {min_samples_leaf}")
            else:
                found += check_wording(node, j, left, right)
                found += check_choice(tree, j, left, samples, criterion, min_samples_leaf)
        problems += [f"node {i}: {problem}" for problem in found]
    return problems


def check_counts(tree: Tree, i: int, samples: list[Sample], one: int) -> Iterator[str]:
    node = tree.nodes[i]
    expected = {label: weight / one for label, weight in tally(samples).items()}
    if counts(node) != expected:
        yield f"its counts are {counts(node)}, but the rows that reach it give {expected}"
    if node.get("rows", len(samples)) != len(samples):
        yield f"it reports {node['rows']} rows, but {len(samples)} reach it"
    if is_leaf(node) and tree.label(i) != tree.majority(i):
        yield f"its class is {tree.label(i)!r}, but its counts give {tree.majority(i)!r}"


def check_wording(node: Node, j: int, left: list[Sample], right: list[Sample]) -> Iterator[str]:
    """The threshold, and the side for whatever the node never saw."""
    lefts, rights = [s.row[j] for s in left], [s.row[j] for s in right]
    a, b = tally(left).total(), tally(right).total()
    too_close = len({s.weight for s in left + right}) > 1 and abs(a - b) / (a + b) <= TOLERANCE
    if None not in lefts + rights and not too_close and goes_left(node, None) != (a > b):
        yield f"it saw no gap, so gaps should go {'left' if a > b else 'right'}"
    if "categories" in node:
        if a > b and not too_close:
            yield "it lists the heavier side"
        if unseen := set(node["categories"]) - set(lefts):
            yield f"it lists categories that it never saw: {sorted(unseen, key=repr)}"
    elif "threshold" in node:
        if not numbers(lefts) or not numbers(rights):
            yield "its threshold has every value on one side"
        elif seconds(node["threshold"]) != (expected := threshold(max(numbers(lefts)), min(numbers(rights)))):
            yield f"its threshold is {node['threshold']!r}, and should be {expected!r}"


def check_choice(
    tree: Tree, chosen: int, left: list[Sample], samples: list[Sample], criterion: str, min_rows: int
) -> Iterator[str]:
    """Whether a search that is documented as exact would have found a better split."""
    whole = tally(samples)
    reached = gain(tally(left), whole, criterion)
    found = {j: splits(samples, j, criterion, min_rows, categorical=tree.types[j] == "category") for j in tree.columns}
    best = {j: max(split.gain for split in options) for j, options in found.items() if options}
    for j in best if criterion in ("gini", "entropy") else best.keys() & {chosen}:
        if best[j] > reached + TOLERANCE:
            yield f"it gains {float(reached)!r}, but a split on column {j} gains {float(best[j])!r}"

    # One heuristic search leaves the mean gain unknown.
    if criterion != "gain_ratio" or None in found.values() or max(best.values(), default=0) <= TOLERANCE:
        return

    def information(left_weight: int) -> float:
        return float(impurity([left_weight, whole.total() - left_weight], "entropy"))

    # Rounded weights can turn a gain of nothing into a positive one, or the reverse.
    positive = [g for g in best.values() if g > TOLERANCE]
    doubtful = len(best) - len(positive) if len({s.weight for s in samples}) > 1 else 0
    if reached < sum(positive) / (len(positive) + doubtful) - TOLERANCE:
        yield f"it gains {reached!r}, which is less than the mean of the columns"
    for j in best:
        if best[j] > sum(positive) / len(positive) + TOLERANCE:
            # Any of a column's equally good splits may stand for it.
            rival = max(information(s.left_weight) for s in found[j] or () if s.gain >= best[j] - TOLERANCE)
            if (best[j] - TOLERANCE) * information(tally(left).total()) > (reached + TOLERANCE) * rival:
                yield f"column {j} has a higher gain ratio"
