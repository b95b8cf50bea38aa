"""Choosing the alpha of cost-complexity pruning by cross-validation."""

import math
import sys
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from itertools import pairwise
from typing import Any, NamedTuple

from .content_order import Example, by_content, deal, scrambled, without
from .pruning import cheapest, risks
from .tree import Tree, TreeDict

FOLDS = 5

ROUNDING = Fraction(1, 10**12)
"""A branch that collapses this close to an alpha may fall on either side of it."""

Grow = Callable[[list[Any], list[Any], list[float]], TreeDict]
"""Gives the unpruned tree of some rows, targets and weights."""


class HeldOutLoss(NamedTuple):
    """The weighted loss of all rows, each in the fold that held it out. Only `ROUNDING` parts the two."""

    least: Fraction
    most: Fraction


def candidate_alphas(path: Sequence[float]) -> list[float]:
    """One for each subtree on a path: the geometric mean of the alphas at its ends, or twice the last."""
    steps = sorted(set(path))
    # An alpha of 0 would keep the branches that lower no impurity.
    between = [max(math.sqrt(a) * math.sqrt(b), sys.float_info.min) for a, b in pairwise(steps)]
    return [*between, 2 * steps[-1]]


def misclassified(tree: TreeDict, examples: Sequence[Example]) -> list[Fraction]:
    predicted = Tree(tree).predict([example.row for example in examples])
    return [Fraction(label != example.target) for label, example in zip(predicted, examples, strict=True)]


def trials(ordered: Sequence[Example], grow: Grow, folds: int) -> Iterator[tuple[TreeDict, list[Example]]]:
    """For each fold, the tree of all the other rows, and its own."""
    for fold in deal(range(len(ordered)), min(folds, len(ordered))):
        training = without(ordered, fold)
        tree = grow([e.row for e in training], [e.target for e in training], [e.weight for e in training])
        yield tree, [ordered[i] for i in fold]


def cross_validate(examples: Sequence[Example], alphas: Sequence[float], grow: Grow) -> list[HeldOutLoss]:
    """The loss at each alpha. The lowest wins, and on a tie the largest alpha."""
    least, most = [Fraction(0)] * len(alphas), [Fraction(0)] * len(alphas)
    for tree, held_out in trials(scrambled(by_content(examples)), grow, FOLDS):
        own_risks = risks(tree)
        for at, alpha in enumerate(map(Fraction, alphas)):
            sides = [
                cheapest(tree, [risk + near for risk in own_risks]) for near in (alpha - ROUNDING, alpha + ROUNDING)
            ]
            for example, *either in zip(held_out, *(misclassified(pruned, held_out) for pruned in sides), strict=True):
                least[at] += Fraction(example.weight) * min(either)
                most[at] += Fraction(example.weight) * max(either)
    return list(map(HeldOutLoss, least, most))
