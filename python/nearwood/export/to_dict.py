"""A tree as plain data."""

from typing import Any

from nearwood._display import Category, Feature
from nearwood.export.structure import LabelNode, Node, NumberNode, Structure


def to_dict(tree: Structure) -> dict[str, Any]:
    marks = list(map(_category, tree.schema.missing_values))
    return {
        "features": [_feature(feature) for feature in tree.features],
        **({} if tree.is_regression else {"classes": list(tree.classes)}),
        "criterion": tree.criterion,
        "missing": "impute" if tree.allows_gaps else "error",
        **({"missing_values": marks} if marks else {}),
        "nodes": [_node(node) for node in tree.nodes],
    }


def _category(category: Category) -> Any:
    return {"time": category[0]} if isinstance(category, tuple) else category


def _feature(feature: Feature) -> dict[str, Any]:
    categories = {"categories": list(map(_category, feature.categories))} if feature.is_coded else {}
    return {"name": feature.name, "type": feature.kind, **categories}


def _outcome(node: Node) -> dict[str, Any]:
    if isinstance(node, NumberNode):
        return {"value": node.prediction, "mean": node.mean, "deviation": node.deviation, "weight": node.weight}
    assert isinstance(node, LabelNode)
    counts = {"counts": [[label, weight] for label, weight in node.counts.items()]}
    return counts if node.split else {"class": node.prediction, **counts}


def _node(node: Node) -> dict[str, Any]:
    support = {**_outcome(node), "rows": node.rows}
    if (split := node.split) is None:
        return support
    test: dict[str, Any] = {}
    if split.threshold is not None:
        test["threshold"] = split.threshold
    elif split.codes is not None:
        test["categories"] = [_category(split.feature.categories[code]) for code in split.codes]
    links = {"missing": "left" if split.missing_left else "right", "left": split.left, "right": split.right}
    return {"feature": split.feature.key, **test, **links, **support}
