"""Pruning a tree of classes by log loss, and smoothing it. Its nodes are in preorder, and have their counts."""

import math
import sys
from collections import Counter
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from .pruning import collapse
from .schema import Table
from .tree import Node, Shape, Tree, TreeDict, is_leaf

PRIOR_OBSERVATIONS = 2
CLEAR_BITS = 6
CONVINCING_BITS = 6
TELLING_BITS = 24
TELLING_OBSERVATIONS = 5
TRUSTED_BITS = 8
SHARE_BITS = 3
ERROR_BITS = 1
LEAST_PRICE = 2.5
COLUMN_SHARE = 1 / 2
SIZE_SHARE = 1 / 48
LEAST_SHARE_OF_GAIN = 0.002
NOISE_STRENGTH = 16
STRENGTH_STEP = 1 / 8
EXACT_STRENGTH = 1
GRANTED_OBSERVATIONS = 2

STRENGTHS = [step * STRENGTH_STEP for step in range(round(NOISE_STRENGTH / STRENGTH_STEP) + 1)]
"""None, and all that automatic pruning can choose."""

Observed = dict[Any, float]
"""A node's observations of each of its classes."""


class Pruned(NamedTuple):
    tree: dict[str, Any]
    smoothing: float  # that suits the noise


def observed(tree: TreeDict, rows: Table, labels: Sequence[Any], observations: Sequence[float]) -> list[Observed]:
    """For each node, the observations of the rows that pass it."""
    counts: list[Any] = [Counter() for _ in tree["nodes"]]
    for path, label, own in zip(Shape(tree).paths(rows), labels, observations, strict=True):
        for i in path:
            counts[i][label] += own
    return [dict(+own) for own in counts]


def losses(tree: TreeDict, counts: Sequence[Observed], *, strict: bool = False) -> list[float]:
    """The bits that each node takes to name the class of each observation, knowing the others and its parent's view.

    If `strict`, that view is without the observation too.
    """
    parents, views, bits = Shape(tree).parents, list[Observed](), []
    for i, own in enumerate(counts):
        inherited = views[parents[i]] if i else dict.fromkeys(own, 1 / len(own))
        left_out = chances(own, inherited, 1)
        bits.append(math.fsum(-n * math.log2(left_out[c]) for c, n in own.items()))
        views.append(left_out if strict else chances(own, inherited, 0))
    return bits


def chances(own: Observed, inherited: Observed, left_out: int) -> Observed:
    """Of each class, with up to this many of its observations left out."""
    total, result = sum(own.values()), {}
    for c, n in own.items():
        fewer = min(n, left_out)
        chance = (n - fewer + PRIOR_OBSERVATIONS * inherited[c]) / (total - fewer + PRIOR_OBSERVATIONS)
        result[c] = max(chance, sys.float_info.min)
    return result


def charged_losses(tree: TreeDict, counts: Sequence[Observed], noise: float) -> list[float]:
    """With a charge for each class share that a node estimates."""
    charges = [SHARE_BITS * noise * noise * (len(own) - 1) for own in counts]
    return [bits + charge for bits, charge in zip(losses(tree, counts), charges, strict=True)]


def cheapest_leaves(nodes: Sequence[Node], costs: Sequence[float], price: float) -> list[int]:
    """The leaves of the smallest subtree that costs least, with this price for each split."""
    best: dict[int, tuple[float, list[int]]] = {}
    for i, node in reversed(list(enumerate(nodes))):
        best[i] = costs[i], [i]
        if not is_leaf(node):
            (left, lefts), (right, rights) = best.pop(node["left"]), best.pop(node["right"])
            if left + right + price < costs[i]:
                best[i] = left + right + price, lefts + rights
    return best[0][1]


def without_idle_splits(tree: TreeDict, bits: Sequence[float], price: float) -> dict[str, Any]:
    """Prune a smoothed tree at this price, but only within the branches whose nodes all have one class."""
    smoothed = Tree(tree)
    classes = [{smoothed.majority(i)} for i in range(len(bits))]
    for i in reversed(range(1, len(bits))):
        classes[smoothed.parents[i]] |= classes[i]
    costs = [own if len(below) == 1 else math.inf for own, below in zip(bits, classes, strict=True)]
    return collapse(tree, set(cheapest_leaves(tree["nodes"], costs, price)))


def prune_auto(
    tree: TreeDict, rows: Table, labels: Sequence[Any], observations: Sequence[float], columns: Collection[int]
) -> Pruned:
    """Prune and smooth the tree that grew on these rows, and on these of their columns."""
    nodes, counts = tree["nodes"], observed(tree, rows, labels, observations)
    bits, column_bits = losses(tree, counts, strict=True), math.log2(1 + len(columns))
    leaves = cheapest_leaves(nodes, bits, column_bits + CLEAR_BITS)
    remaining = math.fsum(bits[i] for i in leaves)
    saved = bits[0] - remaining - (column_bits + CLEAR_BITS) * (len(leaves) - 1)
    noise = remaining / (bits[0] + TRUSTED_BITS)
    strength = max(math.ceil(noise * NOISE_STRENGTH / STRENGTH_STEP), 1) * STRENGTH_STEP

    price = LEAST_PRICE * bits[0] / (bits[0] + TRUSTED_BITS)
    price += noise * (COLUMN_SHARE * column_bits + SIZE_SHARE * math.sqrt(remaining))
    would_tell = bits[0] > TELLING_BITS and sum(counts[0].values()) > TELLING_OBSERVATIONS * len(counts[0])
    if saved > CONVINCING_BITS or not would_tell:
        errors = [sum(own.values()) - max(own.values()) for own in counts]
        costs = [a + ERROR_BITS * b for a, b in zip(charged_losses(tree, counts, noise), errors, strict=True)]
        leaves = cheapest_leaves(nodes, costs, price)
    if all(len(counts[i]) == 1 for i in leaves):
        strength = min(strength, EXACT_STRENGTH)
    tree = collapse(smooth(tree, [sum(own.values()) for own in counts], strength), set(leaves))

    idle_price = max(price, LEAST_SHARE_OF_GAIN * (bits[0] - remaining))
    bits = charged_losses(tree, observed(tree, rows, labels, observations), noise)
    return Pruned(without_idle_splits(tree, bits, idle_price), strength)


def smooth(tree: TreeDict, sizes: Sequence[float], strength: float) -> dict[str, Any]:
    """The tree with what each node keeps of its own shares, given its observations. That decides its class anew."""
    kept = [1.0, *(1 / (1 + strength / (size + GRANTED_OBSERVATIONS)) for size in sizes[1:])]
    nodes = [{key: value for key, value in node.items() if key != "class"} for node in tree["nodes"]]
    return {**tree, "nodes": [node | {"kept": own} for node, own in zip(nodes, kept, strict=True)]}
