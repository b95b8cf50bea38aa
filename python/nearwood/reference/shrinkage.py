"""Hierarchical shrinkage of a regression tree, whose nodes are in preorder."""

import sys
from typing import Any

from .tree import Node, TreeDict, is_leaf

STRENGTHS = (0.0, *(2.0**power for power in range(12)))
"""Those that automatic pruning chooses from."""


def shrunk_values(nodes: list[Node], smoothing: float) -> list[float]:
    values = [node["mean"] for node in nodes]
    for i, node in enumerate(nodes):
        if smoothing > 0 and not is_leaf(node):
            m = 4 * nodes[node["left"]]["rows"] * nodes[node["right"]]["rows"] / node["rows"]
            for child in (node["left"], node["right"]):
                # In halves, because the difference of two means may overflow.
                half = values[i] / 2 + (nodes[child]["mean"] / 2 - node["mean"] / 2) * (m / (m + smoothing))
                values[child] = min(max(2 * half, -sys.float_info.max), sys.float_info.max)
    return values


def shrink(tree: TreeDict, smoothing: float) -> dict[str, Any]:
    """The tree, with each node's `value` at this strength."""
    values = shrunk_values(tree["nodes"], smoothing)
    return {**tree, "nodes": [node | {"value": value} for node, value in zip(tree["nodes"], values, strict=True)]}
