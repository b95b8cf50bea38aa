"""Choosing the alpha and the strength of shrinkage of a regression tree by cross-validation.

Alphas, risks and errors are shares of the target's variance here, which keeps them in range.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from functools import cache
from itertools import islice
from typing import NamedTuple

from .choice_checks import Bounds
from .content_order import Example
from .pruning import needless_branches, risks
from .pruning_folds import Grow, trials
from .sampling import tuning_order
from .shrinkage import STRENGTHS, shrunk_values
from .tree import RegressionTree, TreeDict, is_leaf

FOLDS = 3
ENOUGH_HELD_OUT = 30_000
ALPHAS = (0.0, *(2 ** (-step / 2) for step in reversed(range(129))))
AUTO_TOLERANCE = 0.005
ROWS_PER_CLEAN_LEAF = 2

ROUNDING = 1e-12
"""Costs this close, as a share of their size, may compare either way. So may errors this close."""


class Setting(NamedTuple):
    alpha: float
    smoothing: float


class Cuts(NamedTuple):
    """The branches that collapse at an alpha: surely, and if rounding will have it."""

    sure: frozenset[int]
    possible: frozenset[int]


def cuts(tree: TreeDict, alphas: Sequence[float], deviation: float) -> list[Cuts]:
    """For each alpha, which is a share of the square of `deviation`."""
    shares = [float(risk / Fraction(deviation) ** 2) for risk in risks(tree)]

    def at(alpha: float, slack: float) -> frozenset[int]:
        return frozenset(needless_branches(tree["nodes"], [share + alpha for share in shares], slack) if alpha else ())

    return [Cuts(at(alpha, -ROUNDING), at(alpha, ROUNDING)) for alpha in alphas]


class Fold:
    """One tree, and the rows that it did not see, with their weights as shares of all."""

    def __init__(self, tree: TreeDict, held_out: Sequence[Example], deviation: float) -> None:
        self.nodes, self.held_out, self.deviation = tree["nodes"], held_out, deviation
        # The last alpha stands for the root alone, even in a fold whose variance is greater than the table's.
        self.cuts = [*cuts(tree, ALPHAS[:-1], deviation), Cuts(frozenset([0]), frozenset([0]))]
        paths = RegressionTree(tree).paths([example.row for example in held_out])
        self.ends = {own: [possible_leaves(path, own) for path in paths] for own in set(self.cuts)}

    def errors(self, smoothing: float) -> list[Bounds]:
        """The weighted squared error at each alpha."""
        values = shrunk_values(self.nodes, smoothing)

        @cache
        def error(row: int, i: int) -> float:
            _, target, weight, *_ = self.held_out[row]
            return weight * ((values[i] / 2 - float(target) / 2) / self.deviation * 2) ** 2

        def total(ends: list[list[int]]) -> Bounds:
            errors = [[error(row, i) for i in leaves] for row, leaves in enumerate(ends)]
            return Bounds(math.fsum(map(min, errors)), math.fsum(map(max, errors)))

        totals = {own: total(ends) for own, ends in self.ends.items()}
        return [totals[own] for own in self.cuts]


def possible_leaves(path: Sequence[int], own: Cuts) -> list[int]:
    last = next((depth for depth, i in enumerate(path) if i in own.sure), len(path) - 1)
    return [*(i for i in path[:last] if i in own.possible), path[last]]


def has_met_no_noise(tree: TreeDict, trial_trees: Iterable[TreeDict], rows: int) -> bool:
    is_pure = all(node["deviation"] == 0 for own in (tree, *trial_trees) for node in filter(is_leaf, own["nodes"]))
    return is_pure and ROWS_PER_CLEAN_LEAF * sum(map(is_leaf, tree["nodes"])) <= rows


def settings(
    tree: TreeDict, examples: Sequence[Example], grow: Grow, pruning: str = "auto", smoothing: float | None = None
) -> Iterator[Setting]:
    """The setting for the unpruned `tree` of the examples, or several where rounding may decide."""
    is_auto, root = pruning == "auto", tree["nodes"][0]
    strengths = STRENGTHS if is_auto and smoothing is None else [smoothing or 0.0]
    ordered = tuning_order(examples, RegressionTree(tree).schema.categories)
    used = math.ceil(ENOUGH_HELD_OUT / max(len(ordered) // FOLDS, 1))
    tried = list(islice(trials(ordered, grow, FOLDS), used)) if root["deviation"] > 0 else []
    if not tried or has_met_no_noise(tree, (trial for trial, _ in tried), len(ordered)):
        yield Setting(0.0, strengths[0])
        return

    folds = [
        Fold(trial, [e._replace(weight=e.weight / root["weight"]) for e in held_out], root["deviation"])
        for trial, held_out in tried
    ]
    errors = {strength: total_errors(folds, strength * len(ordered) / len(examples)) for strength in strengths}
    least = {strength: Bounds(*map(min, zip(*own, strict=True))) for strength, own in errors.items()}
    for strength, own in errors.items():
        if all(least[strength].least <= other.most for other in least.values()):
            limit = Bounds(*(error * (1 + (AUTO_TOLERANCE if is_auto else 0)) for error in least[strength]))
            for at, alpha in enumerate(ALPHAS):
                may_be_last = all(later.most > limit.least for later in own[at + 1 :]) and not is_as_next(folds, at)
                if own[at].least <= limit.most and may_be_last:
                    yield Setting(alpha * (FOLDS - 1) / FOLDS, strength)


def total_errors(folds: Sequence[Fold], smoothing: float) -> list[Bounds]:
    """The library gets each alpha's error from the one before, and so keeps the rounding of the largest so far."""
    totals, largest = [], 0.0
    for errors in zip(*(fold.errors(smoothing) for fold in folds), strict=True):
        least, most = map(math.fsum, zip(*errors, strict=True))
        largest = max(largest, most)
        totals.append(Bounds(least - ROUNDING * largest, most + ROUNDING * largest))
    return totals


def is_as_next(folds: Sequence[Fold], at: int) -> bool:
    """Whether the next alpha surely gives the same trees, and so the same error to the last bit."""
    return at + 1 < len(ALPHAS) and all(len({*fold.cuts[at], *fold.cuts[at + 1]}) == 1 for fold in folds)
