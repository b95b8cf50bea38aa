"""The class whose probability every leaf shows, so that the leaves can be compared."""

import math

from nearwood._display import same_probability
from nearwood._records import Threshold
from nearwood.export.structure import LabelNode, Structure

# Solving for a count of rows leaves far less rounding than this.
_WHOLE_WITHIN = 1e-4


def focus_class(tree: Structure) -> int | None:
    """Return the position of a threshold's positive class, or else of the rarer of two (on a tie, the second)."""
    if isinstance(decision := tree.model.decision, Threshold):
        return decision.positive
    if len(tree.classes) != 2:
        return None
    # Any row's path starts with the root and one of its children.
    root, *below = (node for node in tree.path([math.nan] * len(tree.features))[:2] if isinstance(node, LabelNode))
    rows = _rows_by_class(tree, root, below[0]) if below else None
    first, second = rows or [root.counts.get(label, 0.0) for label in tree.classes]
    return 0 if first < second and not same_probability(first, second) else 1


def _rows_by_class(tree: Structure, root: LabelNode, child: LabelNode) -> list[float] | None:
    """Return the training rows of both classes, if each class's rows weigh alike.

    Class weights hide which class is rare, and "balanced" ones wholly. But the child then has the same share of a
    class's rows as of its weight, and its own rows are the sum of the two.
    """
    if len(root.counts) != 2:
        return None
    of_first, of_second = (child.counts.get(label, 0.0) / root.counts[label] for label in tree.classes)
    if same_probability(of_first, of_second):
        return None
    first = (child.rows - of_second * root.rows) / (of_first - of_second)
    is_count = 0 < first < root.rows and all(
        abs(math.remainder(rows, 1)) < _WHOLE_WITHIN for rows in (first, of_first * first)
    )
    return [first, root.rows - first] if is_count and not same_probability(2 * first, root.rows) else None
