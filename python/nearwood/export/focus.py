"""The class whose probability every leaf shows, so that the leaves can be compared."""

import math

from nearwood import _core
from nearwood._display import same_probability
from nearwood._records import Threshold
from nearwood.export.structure import LabelNode, Structure


def focus_class(tree: Structure) -> int | None:
    """Return the position of a threshold's positive class, or else of the rarer of two (on a tie, the second)."""
    if isinstance(decision := tree.model.decision, Threshold):
        return decision.positive
    if len(tree.classes) != 2:
        return None
    if (rarer := _core.Tree(tree.model).rarer_class) is not None:
        return rarer
    # Any row's path starts with the root.
    root = tree.path([math.nan] * len(tree.features))[0]
    assert isinstance(root, LabelNode)
    first, second = (root.counts.get(label, 0.0) for label in tree.classes)
    return 0 if first < second and not same_probability(first, second) else 1
