"""Checking a tree against the rows that it was grown on."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from .choice_checks import Bounds, Contest, Record, offers_of
from .schema import Table, numbers
from .splits import TOLERANCE, Sample, Split, gain, splits, tally, threshold, weigh
from .tree import Node, Tree, TreeDict, counts, goes_left, is_leaf, seconds


def check_splits(
    tree_dict: TreeDict,
    rows: Table,
    labels: Sequence[Any],
    weights: Sequence[float] | None = None,
    *,
    criterion: str | None = None,
    min_samples_leaf: int = 1,
    fully_grown: bool = False,
) -> list[str]:
    """What is wrong with a tree, pruned or not, given its training rows.

    `weights` include the class weights, `min_samples_leaf` is a number of rows, and `criterion`
    defaults to the tree's own. Whether a leaf should have been split is judged only if the tree is
    said to be `fully_grown`: without pruning, and without any other limit.
    """
    tree = Tree(tree_dict)
    everything, one = weigh(tree.read(rows), labels, weights)
    rules = GrowthRules(tree, criterion or tree_dict["criterion"], min_samples_leaf, len(everything))
    problems = []
    pending: list[tuple[int, list[Sample], Record]] = [(0, everything, dict.fromkeys(tree.columns, Bounds(0, 0)))]
    while pending:
        i, samples, record = pending.pop()
        node = tree.nodes[i]
        found = list(check_counts(tree, i, samples, one))
        if not is_leaf(node):
            j = tree.position(node)
            left = [s for s in samples if goes_left(node, s.row[j])]
            right = [s for s in samples if not goes_left(node, s.row[j])]
            if min(len(left), len(right)) < min_samples_leaf:
                found.append(f"its sides have {len(left)} and {len(right)} rows, and need {min_samples_leaf}")
            else:
                faults, record = rules.check_choice(node, left, right, record)
                found += [*check_wording(node, j, left, right), *faults]
            pending += [(node["right"], right, record), (node["left"], left, record)]
        elif fully_grown and rules.must_split(samples, record):
            found.append("it is a leaf, but should have been split")
        problems += [f"node {i}: {problem}" for problem in found]
    return problems


class GrowthRules(NamedTuple):
    tree: Tree
    criterion: str
    min_rows: int
    all_rows: int

    def search(self, samples: list[Sample]) -> dict[int, list[Split] | None]:
        return {
            j: splits(samples, j, self.criterion, self.min_rows, categorical=self.tree.types[j] == "category")
            for j in self.tree.columns
        }

    def contest(self, found: Mapping[int, list[Split] | None], samples: list[Sample], record: Record) -> Contest:
        return Contest(offers_of(found, samples, self.criterion), record, self.criterion, len(samples), self.all_rows)

    def check_choice(
        self, node: Node, left: list[Sample], right: list[Sample], record: Record
    ) -> tuple[list[str], Record]:
        """What is wrong with a node's choice of split, and the track record that its children inherit."""
        j, samples = self.tree.position(node), left + right
        made, found = split_made(node, j, left, right, self.criterion), self.search(samples)
        if self.criterion in ("gini", "entropy"):
            return list(check_gain(made, found)), record
        contest = self.contest({**found, j: [made]}, samples, record)
        return [*check_gain(made, {j: found[j]}), *contest.check_split(j)], contest.inherited()

    def must_split(self, samples: list[Sample], record: Record) -> bool:
        if len(tally(samples)) < 2:
            return False
        found = self.search(samples)
        return any(found.values()) and (self.criterion != "auto" or self.contest(found, samples, record).must_split())


def check_counts(tree: Tree, i: int, samples: list[Sample], one: int) -> Iterator[str]:
    node = tree.nodes[i]
    expected = {label: weight / one for label, weight in tally(samples).items()}
    if counts(node) != expected:
        yield f"its counts are {counts(node)}, but the rows that reach it give {expected}"
    if node.get("rows", len(samples)) != len(samples):
        yield f"it reports {node['rows']} rows, but {len(samples)} reach it"
    if is_leaf(node) and tree.label(i) != tree.majority(i):
        yield f"its class is {tree.label(i)!r}, but its counts give {tree.majority(i)!r}"


def check_wording(node: Node, j: int, left: list[Sample], right: list[Sample]) -> Iterator[str]:
    """The threshold, and the side for whatever the node never saw."""
    lefts, rights = [s.row[j] for s in left], [s.row[j] for s in right]
    a, b = tally(left).total(), tally(right).total()
    too_close = len({s.weight for s in left + right}) > 1 and abs(a - b) / (a + b) <= TOLERANCE
    if None not in lefts + rights and not too_close and goes_left(node, None) != (a > b):
        yield f"it saw no gap, so gaps should go {'left' if a > b else 'right'}"
    if "categories" in node:
        if a > b and not too_close:
            yield "it lists the heavier side"
        if unseen := set(node["categories"]) - set(lefts):
            yield f"it lists categories that it never saw: {sorted(unseen, key=repr)}"
    elif "threshold" in node:
        if not numbers(lefts) or not numbers(rights):
            yield "its threshold has every value on one side"
        elif seconds(node["threshold"]) != (expected := threshold(max(numbers(lefts)), min(numbers(rights)))):
            yield f"its threshold is {node['threshold']!r}, and should be {expected!r}"


def split_made(node: Node, j: int, left: list[Sample], right: list[Sample], criterion: str) -> Split:
    lefts, rights = [s.row[j] for s in left], [s.row[j] for s in right]
    split = Split(gain(tally(left), tally(left + right), criterion), tally(left).total(), None in lefts)
    if "categories" in node:
        return split._replace(categories=tuple(set(lefts)))
    if numbers(lefts) and numbers(rights):
        return split._replace(between=(max(numbers(lefts)), min(numbers(rights))))
    return split


def check_gain(made: Split, found: Mapping[int, list[Split] | None]) -> Iterator[str]:
    """Whether a search that is documented as exact would have found a better split in one of these columns."""
    for j, options in found.items():
        if options and (best := max(split.gain for split in options)) > made.gain + TOLERANCE:
            yield f"it gains {float(made.gain)!r}, but a split on column {j} gains {float(best)!r}"
