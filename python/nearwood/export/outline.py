"""A tree as every printed form has it."""

from nearwood._options.checks import flag
from nearwood.export.conditions import gap_notes, walk
from nearwood.export.structure import Structure
from nearwood.export.verdicts import Verdicts, decision_notes


class Outline:
    """The `visits` in preorder, the `verdicts` of the leaves, and the lines that go `above` and `below` them."""

    def __init__(self, tree: Structure, *, merge: bool) -> None:
        nodes = tree.merged() if flag("merge", merge) else tree.nodes
        self.visits = list(walk(tree, nodes))
        self.leaves = [visit for visit in self.visits if visit.node.split is None]
        self.verdicts = Verdicts(tree, [visit.node for visit in self.leaves], short=merge)
        self.above = decision_notes(tree)
        self.below = gap_notes(visit.last for visit in self.visits)
