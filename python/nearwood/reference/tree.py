"""Reading a tree in the format of `to_dict()`, and sending rows down it."""

import math
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

from .schema import Cell, Row, Schema, Table
from .vote import lift

Node = dict[str, Any]
TreeDict = Mapping[str, Any]


def is_leaf(node: Node) -> bool:
    return "left" not in node


def counts(node: Node) -> dict[Any, float]:
    """The weight of each class that has any at a node."""
    return {label: weight for label, weight in dict(node.get("counts", ())).items() if weight > 0}


def seconds(threshold: float | str) -> float:
    if not isinstance(threshold, str):
        return threshold
    time = datetime.fromisoformat(threshold)
    return time.replace(tzinfo=time.tzinfo or UTC).timestamp()


def goes_left(node: Node, cell: Cell) -> bool:
    if cell is None:
        return node.get("missing") == "left"
    if "categories" in node:
        return cell in node["categories"]
    return float(cell) <= seconds(node.get("threshold", math.inf))


class Shape:
    """A tree with its `features`, whatever it predicts. A row has one cell a feature, and dates as UTC seconds."""

    def __init__(self, tree: TreeDict) -> None:
        self.nodes: list[Node] = tree["nodes"]
        self.types: list[str] = [feature["type"] for feature in tree["features"]]
        self.columns = [j for j, kind in enumerate(self.types) if kind not in ("empty", "id")]
        self.positions = {f["name"]: j for j, f in enumerate(tree["features"]) if f.get("name") is not None}
        self.parents = {n[side]: n for n in self.nodes if not is_leaf(n) for side in ("left", "right")}
        # A table that holds each category once has the schema of the training table.
        known = [feature.get("categories") or [] for feature in tree["features"]]
        table = [[cs[i] if i < len(cs) else None for cs in known] for i in range(max(map(len, known)) + 1)]
        self.schema = Schema(table, [j for j, kind in enumerate(self.types) if kind == "category"])

    def position(self, node: Node) -> int:
        """The column that a node splits on."""
        feature = node["feature"]
        return self.positions[feature] if feature in self.positions else int(feature)

    def read(self, rows: Table) -> list[Row]:
        used = set(self.columns)
        return self.schema.read([[c if j in used else None for j, c in enumerate(r)] for r in rows], allow_gaps=True)

    def paths(self, rows: Table) -> list[list[int]]:
        """The positions in `nodes` from the root to each row's leaf."""
        paths = []
        for row in self.read(rows):
            path = [0]
            while not is_leaf(node := self.nodes[path[-1]]):
                path.append(node["left"] if goes_left(node, row[self.position(node)]) else node["right"])
            paths.append(path)
        return paths

    def apply(self, rows: Table) -> list[int]:
        return [path[-1] for path in self.paths(rows)]


class RegressionTree(Shape):
    def predict(self, rows: Table) -> list[float]:
        return [self.nodes[i]["value"] for i in self.apply(rows)]


class Tree(Shape):
    """A tree with `classes`."""

    def __init__(self, tree: TreeDict) -> None:
        super().__init__(tree)
        self.classes: list[Any] = tree["classes"]

    def majority(self, i: int) -> Any:
        """The heaviest class at a node; on a tie the heavier in the parent, then the first."""
        here, above = counts(self.nodes[i]), counts(self.parents.get(i, {}))
        return max(self.classes, key=lambda c: (here.get(c, 0), above.get(c, 0)))

    def label(self, i: int) -> Any:
        return self.nodes[i]["class"] if "class" in self.nodes[i] else self.majority(i)

    def probabilities(self, i: int) -> list[float]:
        weights = counts(self.nodes[i]) or {self.label(i): 1.0}
        total = math.fsum(weights.values())
        shares = [weights.get(c, 0) / total for c in self.classes]
        return lift(shares, self.classes.index(self.label(i)))

    def predict(self, rows: Table) -> list[Any]:
        return [self.label(i) for i in self.apply(rows)]

    def predict_proba(self, rows: Table) -> list[list[float]]:
        return [self.probabilities(i) for i in self.apply(rows)]
