"""Pruning a grown tree, whose nodes are in preorder and all have their statistics."""

import math
import sys
from collections.abc import Collection, Sequence
from fractions import Fraction
from statistics import NormalDist
from typing import Any, TypeVar

from .splits import impurity
from .tree import Node, Shape, TreeDict, counts, is_leaf

Z = NormalDist().inv_cdf(0.75)
SPLIT_KEYS = ("feature", "threshold", "categories", "missing", "left", "right")

Cost = TypeVar("Cost", Fraction, float)


def collapse(tree: TreeDict, branches: Collection[int]) -> dict[str, Any]:
    """The tree with a leaf in place of each of these nodes."""
    nodes: list[Node] = []
    pending: list[tuple[int, Node, str]] = [(0, {}, "root")]
    while pending:
        i, parent, side = pending.pop()
        parent[side] = len(nodes)
        node = {key: value for key, value in tree["nodes"][i].items() if i not in branches or key not in SPLIT_KEYS}
        nodes.append(node)
        if not is_leaf(node):
            pending += [(node["right"], node, "right"), (node["left"], node, "left")]
    return {**tree, "nodes": nodes}


def needless_branches(nodes: Sequence[Node], leaf_costs: Sequence[Cost], slack: Cost) -> set[int]:
    """The nodes that cost no more as leaves than the cheapest subtree below them, with this share added to that."""
    costs, branches = list(leaf_costs), set()
    for i, node in reversed(list(enumerate(nodes))):  # children before their parents
        if not is_leaf(node):
            below = costs[node["left"]] + costs[node["right"]]
            if costs[i] <= below * (1 + slack):
                branches.add(i)
            costs[i] = min(costs[i], below)
    return branches


def cheapest(tree: TreeDict, leaf_costs: Sequence[Fraction]) -> dict[str, Any]:
    """The smallest of the subtrees whose leaves cost least in all."""
    return collapse(tree, needless_branches(tree["nodes"], leaf_costs, Fraction(0)))


def risks(tree: TreeDict) -> list[Fraction]:
    """Each node's impurity, times its share of all weight."""
    if "classes" not in tree:
        total = Fraction(tree["nodes"][0]["weight"])
        return [Fraction(node["deviation"]) ** 2 * Fraction(node["weight"]) / total for node in tree["nodes"]]
    weights = [counts(node).values() for node in tree["nodes"]]
    total = sum(map(Fraction, weights[0]), Fraction(0))
    return [Fraction(impurity(ws, tree["criterion"])) * sum(map(Fraction, ws)) / total for ws in weights]


def decreases(tree: TreeDict) -> dict[int, Fraction]:
    """How much each split lowers the risk."""
    own = risks(tree)
    return {i: own[i] - own[n["left"]] - own[n["right"]] for i, n in enumerate(tree["nodes"]) if not is_leaf(n)}


def importances(tree: TreeDict) -> list[float]:
    """Each column's share of the fall in risk."""
    shape, falls = Shape(tree), [Fraction(0)] * len(tree["features"])
    for i, decrease in decreases(tree).items():
        falls[shape.position(shape.nodes[i])] += max(decrease, Fraction(0))
    return [float(fall / (sum(falls) or 1)) for fall in falls]


def limit(tree: TreeDict, max_leaf_nodes: int | None = None, min_impurity_decrease: float = 0.0) -> dict[str, Any]:
    """What grows of a tree under these limits: the split that lowers the risk most is always made next."""
    unmade, leaves = decreases(tree), [0]
    while len(leaves) != max_leaf_nodes:
        allowed = [i for i in leaves if i in unmade and max(unmade[i], Fraction(0)) >= min_impurity_decrease]
        if not allowed:
            break
        leaves.remove(best := max(allowed, key=unmade.__getitem__))
        leaves += [tree["nodes"][best]["left"], tree["nodes"][best]["right"]]
    return collapse(tree, leaves)


def prune_cost_complexity(tree: TreeDict, alpha: float) -> dict[str, Any]:
    if alpha == 0:
        return dict(tree)
    return cheapest(tree, [risk + Fraction(alpha) for risk in risks(tree)])


def reported(risk: Fraction) -> float:
    return float(risk) if risk <= sys.float_info.max else math.inf


def cost_complexity_path(tree: TreeDict) -> list[tuple[float, float]]:
    """Alpha and the leaves' total risk: for the whole tree, and then after each cut of the weakest links."""
    path, alpha = [], Fraction(0)
    while True:
        own = risks(tree)
        below, leaves, links = list(own), [1] * len(own), {}
        for i, node in reversed(list(enumerate(tree["nodes"]))):
            if not is_leaf(node):
                below[i] = below[node["left"]] + below[node["right"]]
                leaves[i] = leaves[node["left"]] + leaves[node["right"]]
                links[i] = (own[i] - below[i]) / (leaves[i] - 1)
        path.append((reported(alpha), reported(below[0])))
        if not links:
            return path
        alpha = max(alpha, min(links.values()))
        tree = collapse(tree, {i for i, link in links.items() if link <= alpha})


def error_bound(n: int, errors: float) -> float:
    """A pessimistic count of the errors among `n` rows."""
    if errors < 1:
        return (1 - errors) * n * (1 - math.pow(0.25, 1 / n)) + errors * error_bound(n, 1)
    share = min(1, (errors + 0.5) / n)
    spread = Z * math.sqrt(share * (1 - share) / n + Z * Z / (4 * n * n))
    return n * (share + Z * Z / (2 * n) + spread) / (1 + Z * Z / n)


def wrong_weight(node: Node) -> Fraction:
    """The weight of all but the heaviest class."""
    return sum(map(Fraction, sorted(counts(node).values())[:-1]), Fraction(0))


def prune_pessimistic(tree: TreeDict) -> dict[str, Any]:
    bounds: dict[int, float] = {}
    branches = set()
    for i, node in reversed(list(enumerate(tree["nodes"]))):
        row = math.fsum(counts(node).values()) / node["rows"]  # what a row weighs here
        bounds[i] = error_bound(node["rows"], wrong_weight(node) / row) * row
        if not is_leaf(node):
            below = bounds[node["left"]] + bounds[node["right"]]
            if below < bounds[i] - 0.1 * row:
                bounds[i] = below
            else:
                branches.add(i)
    return collapse(tree, branches)
