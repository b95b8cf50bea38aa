"""What the expression gives at each leaf."""

from operator import attrgetter
from typing import Any

from nearwood._decision import class_positions, usual_positive
from nearwood._display import first_few
from nearwood._options.checks import one_of
from nearwood._records import Threshold
from nearwood.export.structure import Node, Structure


def output_nodes(tree: Structure, output: str, label: Any) -> list[Node]:
    """Return the fewest nodes whose predictions are this output."""
    if one_of("output", output, ["label", "probability", "leaf"]) == "probability":
        if tree.is_regression:
            raise ValueError("a regressor has no probabilities: the default output is its value, and 'leaf' its leaf")
        position = _scored_class(tree, label)
        return tree.merged(lambda leaf: tree.probability(leaf, position))
    if label is not None:
        raise ValueError(f"label names the class for output='probability', and has no meaning for output={output!r}")
    return tree.merged(attrgetter("at")) if output == "leaf" else tree.merged()


def _scored_class(tree: Structure, label: Any) -> int:
    if label is None and isinstance(decision := tree.model.decision, Threshold):
        return decision.positive
    if label is None and (label := usual_positive(tree.classes)) is None:
        classes = first_few(tree.classes, show=repr)
        raise ValueError(f"output='probability' needs label, the class whose probability to give: one of {classes}")
    [position] = class_positions("label", [label], tree.classes)
    return position
