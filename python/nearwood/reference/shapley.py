"""Path-dependent Shapley values of a mean of trees, from every subset of the columns, in exact fractions."""

import math
from collections.abc import Collection, Sequence
from fractions import Fraction
from itertools import combinations

from .schema import Row, Table
from .tree import RegressionTree, Tree, counts, goes_left, is_leaf


class Game:
    """What one tree gives a row of which only some columns are known."""

    def __init__(self, tree: Tree | RegressionTree) -> None:
        self.tree = tree
        self.outputs: dict[int, list[Fraction]] = {}
        self.covers = [Fraction(0)] * len(tree.nodes)
        for i, node in enumerate(tree.nodes):
            if not is_leaf(node):
                continue
            if isinstance(tree, Tree):
                outputs, weights = tree.mixture(i), list(counts(node).values())
            else:
                outputs, weights = [node["value"]], [node["weight"]]
            self.outputs[i] = [Fraction(output) for output in outputs]
            at: int | None = i
            while at is not None:
                self.covers[at] += sum(map(Fraction, weights))
                at = tree.parents.get(at)

    def worth(self, row: Row, known: Collection[int]) -> list[Fraction]:
        """The row follows the splits on known columns. At the others it goes both ways, by the sides' weights."""
        ends, pending = [], [(0, Fraction(1))]
        while pending:
            i, share = pending.pop()
            if is_leaf(node := self.tree.nodes[i]):
                ends.append([share * output for output in self.outputs[i]])
            elif (column := self.tree.position(node)) in known:
                pending.append((node["left"] if goes_left(node, row[column]) else node["right"], share))
            else:
                pending += [
                    (side, share * self.covers[side] / self.covers[i]) for side in (node["left"], node["right"])
                ]
        return [sum(terms, Fraction(0)) for terms in zip(*ends, strict=True)]


def contributions(trees: Sequence[Tree | RegressionTree], rows: Table) -> tuple[list[float], list[list[list[float]]]]:
    """The baseline of each output, and the values as rows, columns and outputs. A regressor has one output.

    The trees have the same features and classes, and each leaf has its `counts` or its `weight`, as in `to_dict()`.
    """
    games = [Game(tree) for tree in trees]
    # A column that no split tests changes no worth, so it gets 0 and the others get the same without it.
    players = sorted(set().union(*(tree.split_columns() for tree in trees)))
    subsets = [frozenset(known) for size in range(len(players) + 1) for known in combinations(players, size)]

    def worth(row: Row, known: Collection[int]) -> list[Fraction]:
        return [sum(own, Fraction(0)) / len(games) for own in zip(*(g.worth(row, known) for g in games), strict=True)]

    def values_of(row: Row) -> list[list[float]]:
        worths = {known: worth(row, known) for known in subsets}
        values = [[Fraction(0)] * len(baseline) for _ in trees[0].types]
        for column in players:
            for known in (known for known in subsets if column not in known):
                # The share of all orders of the players in which just these come before the column.
                share = Fraction(1, len(players) * math.comb(len(players) - 1, len(known)))
                for output, (before, after) in enumerate(zip(worths[known], worths[known | {column}], strict=True)):
                    values[column][output] += share * (after - before)
        return [[rounded(value) for value in own] for own in values]

    baseline = [rounded(mean) for mean in worth([], ())]
    return baseline, [values_of(row) for row in trees[0].schema.read(rows, allow_gaps=True, only=players)]


def rounded(value: Fraction) -> float:
    try:
        return float(value)
    except OverflowError:
        return math.inf if value > 0 else -math.inf
