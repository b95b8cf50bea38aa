"""Fitting a forest: its stages, and all that it learns out of bag."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any

from .bootstrap import ForestTable, unit_count
from .calibration import LogLoss, Trial
from .content_order import scrambled
from .forest import Forest, Nodes, leaf_of, mean_shares, mean_value
from .forest_corrections import Corrections, weighted_mean
from .forest_growth import Bag, Nursery
from .forest_recipe import Recipe
from .sampling import stratified
from .tree import Node, is_leaf

SCORED_CELLS = 2**22
"""With over two classes, the rows that are scored out of bag have at most this many probabilities in all."""

CALIBRATED_CELLS = 2**18
FEWEST_CALIBRATED_ROWS = 1000
ROWS_PER_CLASS = 2000
"""A rare class keeps this many rows in either sample, if it has them."""

FEWEST_JUDGED_ROWS = 30
FEWEST_JUDGED_UNITS = 5
"""Among fewer rows, copies apart, or fewer units, no stretch or exponent is fitted."""

IMPURITY_ROUNDING = Fraction(1, 10**13)
"""As a share of the root's impurity, what the library's fall at a split may be off by."""


def grow_forest(table: ForestTable, recipe: Recipe) -> Forest:
    """Where splits gain the same but for rounding, the library may grow another. `check_forest` allows for that."""
    fit = Fit(Nursery(table, recipe), lambda _, bag: bag.grow())
    forest = Forest(table.schema, table.classes, fit.trees, fit.importances())
    forest.bounds = fit.nursery.bounds()
    if table.classes and recipe.calibrate:
        forest.calibration = fit.log_loss().calibration()
    if recipe.bootstrap:
        forest.oob_score = fit.accuracy(forest, lambda winners, truth: winners[0] == truth) if table.classes else fit.r2
    return forest


def priors_of(nursery: Nursery) -> list[float]:
    by_class: list[list[float]] = [[] for _ in nursery.table.classes]
    for example in nursery.examples:
        by_class[example.stratum].append(example.weight)
    total = math.fsum(nursery.weights)
    return [math.fsum(weights) / total for weights in by_class]


class Fit:
    """`tree_at` gives the tree of each position and bag. Here they get their corrections."""

    def __init__(self, nursery: Nursery, tree_at: Callable[[int, Bag], Nodes]) -> None:
        self.nursery, self.tree_at, recipe = nursery, tree_at, nursery.recipe
        self.trees: list[Nodes] = []
        self.root_impurities: list[Fraction] = []
        independent_rows = round(math.fsum(case.observations or 1 for case in nursery.cases))
        self.can_be_judged = unit_count(nursery.cases) >= FEWEST_JUDGED_UNITS and independent_rows >= FEWEST_JUDGED_ROWS
        self.unseen = self.stage(recipe.first_stage, nursery.targets)
        self.r2 = math.nan if nursery.table.classes else self.correct(Corrections(nursery.targets, nursery.weights))

    def stage(self, positions: range, targets: Sequence[Any]) -> list[list[Node]]:
        """Add some trees, and return each row's leaves in those of them that did not see it."""
        unseen: list[list[Node]] = [[] for _ in targets]
        for position in positions:
            bag = self.nursery.bag(position, targets)
            self.trees.append(nodes := self.tree_at(position, bag))
            self.root_impurities.append(bag.root_impurity())
            for leaves, row, draws in zip(unseen, self.nursery.rows, bag.draws, strict=True):
                if not draws:
                    leaves.append(nodes[leaf_of(nodes, row)])
        return unseen

    def correct(self, corrections: Corrections) -> float:
        """Boost or stretch the trees, and return the R² out of bag."""
        recipe, first = self.nursery.recipe, len(self.trees)
        answers = [mean_value(leaves, corrections.unit) if leaves else None for leaves in self.unseen]
        if recipe.boost:
            count, centre = recipe.n_estimators, corrections.centre
            unseen = self.stage(range(first, count), corrections.residuals(answers))
            errors = [mean_value(leaves, 1.0) if leaves else None for leaves in unseen]
            factor = corrections.boost(answers, errors)
            # Each stage is scaled up, so that the mean of all trees is the sum of the stages' means.
            self.trees[:first] = [corrections.stretched(nodes, count / first) for nodes in self.trees[:first]]
            self.trees[first:] = [
                corrections.folded(own, count / (count - first) * factor) for own in self.trees[first:]
            ]
            answers = [a if a is None or e is None else a + factor * e for a, e in zip(answers, errors, strict=True)]
        elif recipe.calibrate and self.can_be_judged and (factor := corrections.stretch(answers)) != 1:
            self.trees, centre = [corrections.stretched(nodes, factor) for nodes in self.trees], corrections.centre
            answers = [None if own is None else centre + factor * (own - centre) for own in answers]
        return corrections.r2(answers)

    def importances(self) -> list[float]:
        """Each column's share of a tree's fall in impurity, as a mean over the first stage's trees that have any."""
        sums = [Fraction(0)] * self.nursery.table.schema.width
        for position in self.nursery.recipe.first_stage:
            splits = [node for node in self.trees[position] if not is_leaf(node) and node["fall"] > 0]
            total = sum(node["fall"] for node in splits)
            for node in splits:
                sums[node["feature"]] += Fraction(float(node["fall"] / total))
        whole = sum(sums) or 1
        return [float(own / whole) for own in sums]

    def importance_rounding(self) -> float:
        """How far rounding can move an importance. It alone shares out a tree whose splits gain next to nothing."""
        doubts = []
        for position in self.nursery.recipe.first_stage:
            if falls := [node["fall"] for node in self.trees[position] if not is_leaf(node)]:
                rounding = IMPURITY_ROUNDING * len(falls) * self.root_impurities[position]
                doubts.append(float(rounding / max(sum(falls), rounding)))
        return math.fsum(doubts) / max(len(doubts) - math.fsum(doubts), 1)

    def judged(self) -> dict[int, float]:
        """The cases that a classifier is scored on, ascending, with weights whose mean is 1."""
        examples, classes = self.nursery.examples, len(self.nursery.table.classes)
        order = scrambled([example._replace(group=at) for at, example in enumerate(examples)])
        taken = stratified(order, SCORED_CELLS // classes if classes > 2 else len(order), ROWS_PER_CLASS)
        total = math.fsum(taken.values())
        return dict(sorted((order[at].group, weight / total * len(taken)) for at, weight in taken.items()))

    def trial(self, at: int, weight: float) -> Trial:
        return Trial(mean_shares(self.unseen[at], len(self.nursery.table.classes)), self.nursery.targets[at], weight)

    def log_loss(self) -> LogLoss:
        # A class of one row is never right out of bag.
        sizes = Counter(self.nursery.targets[at] for at in self.judged())
        learnable = {c for c, size in sizes.items() if size > 1}
        if not self.can_be_judged or len(learnable) < 2:
            return LogLoss([], priors_of(self.nursery))
        judged = [self.nursery.examples[at]._replace(weight=weight, group=at) for at, weight in self.judged().items()]
        most = max(CALIBRATED_CELLS // len(self.nursery.table.classes), FEWEST_CALIBRATED_ROWS)
        taken = {judged[at].group: weight for at, weight in stratified(judged, most, ROWS_PER_CLASS).items()}
        trials = [self.trial(at, weight) for at, weight in taken.items() if self.unseen[at]]
        return LogLoss([trial for trial in trials if trial[1] in learnable], priors_of(self.nursery))

    def accuracy(self, forest: Forest, is_right: Callable[[list[int], int], bool]) -> float:
        """Out of bag, under the sample weights but not the class weights. `is_right` gets the possible winners."""
        table, terms = self.nursery.table, []
        for shares, truth, weight in (self.trial(at, w) for at, w in self.judged().items() if self.unseen[at]):
            factor = table.class_weights[table.classes[truth]] if table.class_weights else 1.0
            terms.append((is_right(forest.winners(forest.calibrated(list(shares))), truth), weight / factor))
        return weighted_mean(terms)
