"""A tree as plain data."""

from collections.abc import Sequence
from typing import Any

from nearwood import _core
from nearwood._decision import arguments_of
from nearwood._display import Category, Feature, features_of
from nearwood._records import ClassNode, Costs, Decision, ValueNode


def to_dict(model: _core.Model, classes: Sequence[Any]) -> dict[str, Any]:
    tree, features = _core.Tree(model), features_of(model.schema)
    marks = list(map(_category, model.schema.missing_values))
    return {
        "features": list(map(_feature, features, tree.had_gaps)),
        **({} if model.class_count is None else {"classes": list(classes)}),
        "criterion": tree.criterion,
        "missing": "error" if model.schema.missing == "error" else "impute",
        **({"missing_values": marks} if marks else {}),
        **({} if model.decision is None else {"decision": _decision(model.decision, classes)}),
        **({"rarer_class": classes[tree.rarer_class]} if classes and tree.rarer_class is not None else {}),
        "nodes": [_node(node, features, classes) for node in tree.nodes()],
    }


def _category(category: Category) -> Any:
    return {"time": category[0]} if isinstance(category, tuple) else category


def _feature(feature: Feature, had_gaps: bool) -> dict[str, Any]:
    categories = {"categories": list(map(_category, feature.categories))} if feature.is_coded else {}
    return {"name": feature.name, "type": feature.kind, **categories, "had_gaps": had_gaps}


def _decision(decision: Decision, classes: Sequence[Any]) -> dict[str, Any] | None:
    if isinstance(decision, Costs):
        # JSON has no pairs for keys.
        return {"costs": [[classes[actual], classes[assigned], cost] for actual, assigned, cost in decision.entries]}
    return arguments_of(classes, decision)


def _outcome(node: ClassNode | ValueNode, classes: Sequence[Any]) -> dict[str, Any]:
    if isinstance(node, ValueNode):
        return {"value": node.value, "mean": node.mean, "deviation": node.deviation, "weight": node.weight}
    return {
        **({} if node.split else {"class": classes[node.winner or 0]}),
        "counts": [[classes[at], weight] for at, weight in node.totals],
        **({} if node.kept == 1 else {"kept": node.kept}),
    }


def _node(node: ClassNode | ValueNode, features: list[Feature], classes: Sequence[Any]) -> dict[str, Any]:
    support = {**_outcome(node, classes), "rows": node.rows}
    if (split := node.split) is None:
        return support
    feature = features[split.column]
    test: dict[str, Any] = {}
    if split.threshold is not None:
        test["threshold"] = split.threshold
    elif split.codes is not None:
        test["categories"] = [_category(feature.categories[code]) for code in split.codes]
    links = {"missing": "left" if split.missing_left else "right", "left": split.left, "right": split.right}
    return {"feature": feature.key, **test, **links, **support}
