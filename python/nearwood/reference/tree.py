"""Reading a tree in the format of `to_dict()`, and sending rows down it."""

import math
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from typing import Any

from .cells import Time, Value
from .schema import Cell, Field, Row, Schema, Table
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


def values(listed: Iterable[Any] | None) -> list[Value]:
    return [Time(value["time"]) if isinstance(value, dict) else value for value in listed or ()]


def goes_left(node: Node, cell: Cell) -> bool:
    if cell is None:
        return node.get("missing") == "left"
    if "categories" in node:
        return cell in node["categories"]
    return "threshold" not in node or float(cell) <= seconds(node["threshold"])


class Shape:
    """A tree with its `features`, whatever it predicts. A row has one cell a feature."""

    def __init__(self, tree: TreeDict) -> None:
        self.nodes: list[Node] = tree["nodes"]
        self.types: list[str] = [feature["type"] for feature in tree["features"]]
        self.positions = {f["name"]: j for j, f in enumerate(tree["features"]) if f.get("name") is not None}
        self.parents = {n[side]: i for i, n in enumerate(self.nodes) if not is_leaf(n) for side in ("left", "right")}
        fields = [Field(feature["type"], values(feature.get("categories"))) for feature in tree["features"]]
        self.schema = Schema(fields, values(tree.get("missing_values")))
        self.columns = self.schema.filled

    def position(self, node: Node) -> int:
        """The column that a node splits on."""
        feature = node["feature"]
        return self.positions[feature] if feature in self.positions else int(feature)

    def split_columns(self) -> set[int]:
        return {self.position(node) for node in self.nodes if not is_leaf(node)}

    def read(self, rows: Table) -> list[Row]:
        return self.schema.read(rows, allow_gaps=True)

    def paths(self, rows: Table) -> list[list[int]]:
        """The positions in `nodes` from the root to each row's leaf."""
        paths = []
        for row in self.schema.read(rows, allow_gaps=True, only=self.split_columns()):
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
        self.is_smoothed = any(node.get("kept", 1) != 1 for node in self.nodes)

    def shares(self, i: int) -> list[float]:
        weights = counts(self.nodes[i]) or {self.nodes[i]["class"]: 1.0}
        total = math.fsum(weights.values())
        return [weights.get(c, 0) / total for c in self.classes]

    def mixture(self, i: int) -> list[float]:
        """The shares on the way to a node, from the root on, each times what it keeps less what the next one does."""
        path = [i]
        while self.is_smoothed and path[0] in self.parents:
            path.insert(0, self.parents[path[0]])
        kept = [self.nodes[at].get("kept", 1.0) for at in path]
        sums = [0.0] * len(self.classes)
        for at, own, following in zip(path, kept, [*kept[1:], 0.0], strict=True):
            sums = [total + (own - following) * share for total, share in zip(sums, self.shares(at), strict=True)]
        return sums

    def majority(self, i: int) -> Any:
        """The most probable class at a node; on a tie the heavier in the parent, if not smoothed, then the first."""
        if self.is_smoothed:
            sums = self.mixture(i)
            return self.classes[sums.index(max(sums))]
        here, above = counts(self.nodes[i]), counts(self.nodes[self.parents[i]]) if i in self.parents else {}
        return max(self.classes, key=lambda c: (here.get(c, 0), above.get(c, 0))) if here else self.nodes[i]["class"]

    def label(self, i: int) -> Any:
        return self.nodes[i]["class"] if "class" in self.nodes[i] else self.majority(i)

    def probabilities(self, i: int) -> list[float]:
        return lift(self.mixture(i), self.classes.index(self.majority(i)))

    def predict(self, rows: Table) -> list[Any]:
        return [self.label(i) for i in self.apply(rows)]

    def predict_proba(self, rows: Table) -> list[list[float]]:
        return [self.probabilities(i) for i in self.apply(rows)]
