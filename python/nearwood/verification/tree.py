"""Checking a decision tree."""

from collections.abc import Iterator, Sequence

from nearwood import reference
from nearwood._input.containers import Table
from nearwood.export.structure import Structure
from nearwood.export.to_dict import to_dict
from nearwood.reference.schema import Row
from nearwood.verification.cells import plain_category
from nearwood.verification.check import Check, Expected, Subject, Training
from nearwood.verification.report import Mismatch


class TreeCheck(Check):
    def __init__(self, subject: Subject) -> None:
        super().__init__(subject)
        self.tree = to_dict(Structure(subject.model, subject.classes))
        for part in [*self.tree["features"], *self.tree["nodes"]]:
            # The core chose each leaf's class, so the reference must choose again from the counts.
            part.pop("class", None)
            if "categories" in part:
                part["categories"] = [
                    plain_category((known["time"],)) if isinstance(known, dict) else known
                    for known in part["categories"]
                ]

    def answers(self, rows: Sequence[Row], table: Table) -> Iterator[Expected]:
        tree = reference.Tree(self.tree)
        for leaf in tree.apply(rows):
            yield Expected(tree.classes.index(tree.label(leaf)), tree.probabilities(leaf))

    def fit(self, training: Training) -> Iterator[Mismatch]:
        if not self.tree["nodes"][0]["rows"]:
            yield Mismatch(None, "node 0", f"{len(training.rows)} rows", "none: the tree was written by hand")
            return
        leaf_rows = self.subject.params.get("min_samples_leaf", 1)
        for problem in reference.check_splits(
            self.tree,
            training.rows,
            training.labels,
            training.weights,
            min_samples_leaf=leaf_rows if isinstance(leaf_rows, int) else 1,
        ):
            node, _, fault = problem.partition(": ")
            yield Mismatch(None, node, "what the training rows give", fault)
