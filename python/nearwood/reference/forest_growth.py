"""Growing one tree of a forest."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, NamedTuple

from .bootstrap import ForestTable, cases_of, draws, unit_count
from .column_draw import ColumnDraw, Offer
from .forest import Nodes, ordered_sum
from .forest_recipe import Recipe
from .generator import Generator
from .growth import describe
from .moments import Moments, shifted, unshifted_mean
from .schema import column, numbers
from .splits import ClassImpurity, Objective, Sample, Split, impurity, tally, weigh, weight_of
from .squared_error import SquaredError
from .tree import Node, goes_left


class Place(NamedTuple):
    """A node that is yet to be split or closed. Its samples are in content order."""

    samples: list[Sample]
    depth: int
    generator: Generator

    def children(self, node: Node) -> list["Place"]:
        sides: list[list[Sample]] = [[], []]
        for sample in self.samples:
            sides[not goes_left(node, sample.row[node["feature"]])].append(sample)
        return [Place(own, self.depth + 1, self.generator.branch(side)) for side, own in enumerate(sides)]


class Plan(NamedTuple):
    offer: Offer
    split: Split

    @property
    def net(self) -> Fraction:
        return max(self.offer.net(self.split), Fraction(0))


@dataclass
class Bag:
    """The rows of one tree, and the rules that it grows by. `draws` has a count for each case of the table."""

    recipe: Recipe
    draw: ColumnDraw
    draws: list[int]
    root: Place
    one: int  # stands for a weight of 1

    def __post_init__(self) -> None:
        self.has_values = self.draw.criterion == "squared_error"
        self.weight = weight_of(self.root.samples)

    def may_split(self, place: Place) -> bool:
        is_small = len(place.samples) < self.draw.setting.min_samples_split
        return len(tally(place.samples)) > 1 and not is_small and place.depth != self.recipe.max_depth

    def scale(self, samples: Sequence[Sample]) -> Fraction:
        """What turns a gain at a node into a fall in the whole tree's impurity."""
        share = Fraction(weight_of(samples), self.weight)
        if not self.has_values:
            return share
        moments = Moments([sample.target for sample in samples], [sample.weight / self.one for sample in samples])
        return share * Fraction(moments.deviation) ** 2

    def root_impurity(self) -> Fraction:
        samples = self.root.samples
        return self.scale(samples) if self.has_values else Fraction(impurity(tally(samples).values(), "gini"))

    def leaf(self, samples: Sequence[Sample]) -> Node:
        if not self.has_values:
            totals = {c: total / self.one for c, total in tally(samples).items()}
            weight = math.fsum(totals.values())
            return {"weight": weight, "shares": {c: total / weight for c, total in totals.items()}}
        # In order, as the library adds them: boosting learns these means' residuals, down to which of them are equal.
        weights = [sample.weight / self.one for sample in samples]
        (values, exponent), (parts, _) = shifted([sample.target for sample in samples]), shifted(weights)
        mean = ordered_sum(part * value for part, value in zip(parts, values, strict=True)) / ordered_sum(parts)
        return {"weight": ordered_sum(weights), "value": unshifted_mean(mean, values, exponent)}

    def plan(self, place: Place) -> Plan | None:
        """The split that gains most after its charge; of equals, that of the column which was drawn first."""
        if not self.may_split(place):
            return None
        best = last_resort = None
        for count, offer in enumerate(self.draw.offers(place.samples, place.generator), 1):
            if offer.splits is None:
                raise ValueError(f"column {offer.column} has too many categories to try every division")
            split = offer.best()
            if split and (offer.net(split) > 0 or not offer.charge) and (best is None or offer.net(split) > best.net):
                best = Plan(offer, split)
            if split and offer.may_be_tried and last_resort is None:
                last_resort = Plan(offer, split)
            if best and count >= self.draw.setting.max_features:
                break
        best, least = best or last_resort, self.recipe.min_impurity_decrease
        return best if best and (not least or best.net * self.scale(place.samples) >= least) else None

    def grow(self) -> Nodes:
        """Best first, which matters only under `max_leaf_nodes`. Each split also has the `fall` that it brings."""
        root: Node = {}
        fresh, leaves = [(root, self.root)], 1
        waiting: list[tuple[Fraction, Node, Place, Plan]] = []
        while True:
            for node, place in fresh:
                node.update(self.leaf(place.samples))
                if plan := self.plan(place):
                    waiting.append((plan.net * self.scale(place.samples), node, place, plan))
            if not waiting or leaves == self.recipe.max_leaf_nodes:
                return in_preorder(root)
            _, node, place, plan = waiting.pop(max(range(len(waiting)), key=lambda at: waiting[at][0]))
            node.clear()
            node.update(describe(plan.split, place.samples, plan.offer.column), left={}, right={})
            node["fall"] = Fraction(plan.split.gain) * self.scale(place.samples)
            fresh, leaves = list(zip((node["left"], node["right"]), place.children(node), strict=True)), leaves + 1


def in_preorder(root: Node) -> Nodes:
    """From nodes that hold their children to a list in which they hold positions."""
    nodes: Nodes = []
    pending: list[tuple[Node, str]] = [({"root": root}, "root")]
    while pending:
        parent, side = pending.pop()
        node, parent[side] = parent[side], len(nodes)
        nodes.append(node)
        pending += [(node, side) for side in ("right", "left") if side in node]
    return nodes


class Nursery:
    """What all trees of a table share. A classifier's `targets` are the positions of its classes."""

    def __init__(self, table: ForestTable, recipe: Recipe) -> None:
        self.table, self.recipe, self.cases = table, recipe, cases_of(table)
        self.examples = [case.example for case in self.cases]
        self.rows = [example.row for example in self.examples]
        self.weights = [example.weight for example in self.examples]
        self.targets = [example.stratum if table.classes else example.target for example in self.examples]
        self.ranks = {
            j: {value: rank for rank, value in enumerate(sorted(set(numbers(column(self.rows, j)))))}
            for j in table.schema.filled
            if j not in table.schema.categories
        }

    def bounds(self) -> tuple[float, float] | None:
        """Of the predictions of a regressor that is corrected."""
        is_bounded = not self.table.classes and (self.recipe.boost or self.recipe.calibrate)
        return (min(self.targets), max(self.targets)) if is_bounded else None

    def bag(self, position: int, targets: Sequence[Any]) -> Bag:
        recipe, cases = self.recipe, self.cases
        generator = Generator(recipe.random_state).branch(0).branch(position)
        of_root = Generator(generator.below(2**32)).branch(0)
        counts = draws(cases, recipe.draw_count(unit_count(cases)), generator) if recipe.bootstrap else [1] * len(cases)
        weights = [weight * count for weight, count in zip(self.weights, counts, strict=True)]
        samples, one = weigh(self.rows, targets, weights, [case.observations for case in cases])
        criterion = recipe.criterion if self.table.classes else "squared_error"
        objective: Objective = ClassImpurity(criterion) if self.table.classes else SquaredError(samples)
        setting = recipe.settings[position % len(recipe.settings)]
        draw = ColumnDraw(self.table.schema, self.ranks, setting, objective, criterion)
        return Bag(recipe, draw, counts, Place(samples, 0, of_root), one)
