"""Checking a forest."""

from collections.abc import Iterator, Mapping, Sequence
from numbers import Integral
from typing import Any

from nearwood import _core, reference
from nearwood._records import ForestNode
from nearwood.reference.calibration import Calibration
from nearwood.reference.forest import Nodes
from nearwood.reference.schema import Row
from nearwood.reference.tree import Node
from nearwood.verification.check import Answer, Check, Expected, ExpectedValue, Subject, Training
from nearwood.verification.fields import plain_category
from nearwood.verification.refit import SchemaOfReadRows
from nearwood.verification.report import Mismatch
from nearwood.verification.stored import compare_rows, stored_rows

MOST_WALKS = 100_000
"""Training rows times trees, which take about half a minute to check."""

MOST_SEARCHED = 1_000_000
"""The cells and splits that the reference searches in about as long."""

NEIGHBORS = 5


class Members(Sequence[Nodes]):
    """A model's trees in the reference's words. Each is read when it is asked for, since all may not fit in memory."""

    def __init__(self, subject: Subject, count: int) -> None:
        self.subject, self.size = subject, count

    def __len__(self) -> int:
        return self.size

    def __getitem__(self, position: Any) -> Any:
        return list(map(self._node, _core.forest_nodes(self.subject.model, range(self.size)[position])))

    def _node(self, node: ForestNode) -> Node:
        if (split := node.split) is None:
            if self.subject.is_regressor:
                return {"weight": node.weight, "value": node.outputs[0][1]}
            shares = {1: node.outputs[0][1]} if len(self.subject.classes) == 2 else dict(node.outputs)
            return {"weight": node.weight, "shares": shares}
        column, threshold, codes, missing_left, left, right = split
        words: Node = {"feature": column, "missing": "left" if missing_left else "right", "left": left, "right": right}
        if threshold is not None:
            words["threshold"] = threshold
        elif codes is not None:
            words["categories"] = [plain_category(self.subject.features[column].categories[code]) for code in codes]
        return words


def forest_of(subject: Subject) -> reference.Forest:
    """Return the model as the reference holds it, for rows that have been read."""
    view = _core.forest_view(subject.model)
    calibration = None if view.calibration is None else Calibration(*view.calibration)
    trees = Members(subject, view.n_estimators)
    schema = SchemaOfReadRows(subject)
    return reference.Forest(
        schema, subject.classes, trees, view.importances, calibration, subject.oob_score, view.bounds
    )


def recipe_of(params: Mapping[str, Any]) -> reference.Recipe | None:
    """From a forest's parameters, with those in use for the automatic ones. None if they do not give its seed."""
    if not isinstance(params.get("random_state"), Integral):
        return None
    given = [params[name] for name in reference.Setting._fields]
    turns = max((len(own) for own in given if isinstance(own, list)), default=1)
    settings = [reference.Setting(*(own[at] if isinstance(own, list) else own for own in given)) for at in range(turns)]
    samples = params["max_samples"]
    return reference.Recipe(
        settings,
        params["n_estimators"],
        int(params["random_state"]),
        params.get("criterion", "gini").replace("log_loss", "entropy"),
        params["max_depth"],
        params["max_leaf_nodes"],
        float(params["min_impurity_decrease"]),
        params["bootstrap"],
        None if samples is None else int(samples) if isinstance(samples, Integral) else float(samples),
        params["tune"] and params["bootstrap"] if params["calibrate"] == "auto" else params["calibrate"],
        params.get("boost", False),
    )


class TreesCheck(Check[Answer]):
    """What the checks of the classifier and the regressor share."""

    def __init__(self, subject: Subject) -> None:
        super().__init__(subject)
        self.forest = forest_of(subject)
        self.stored = stored_rows(subject) if _core.forest_view(subject.model).keeps_rows else None

    def used_columns(self) -> set[int]:
        used: set[int] = set()
        for nodes in self.forest.trees:
            used.update(node["feature"] for node in nodes if "feature" in node)
            if used.issuperset(self.forest.schema.filled):
                break
        return used

    def neighbor_mismatches(self, rows: Sequence[Row], table: Any) -> list[list[Mismatch]]:
        """Return a list for each row."""
        found: list[list[Mismatch]] = [[] for _ in rows]
        if self.stored is None or len(self.stored.rows) * len(self.forest.trees) > MOST_WALKS:
            return found
        k = min(NEIGHBORS, len(self.stored.rows))
        distances, numbers = _core.forest_neighbors(self.subject.model, table, k, self.subject.n_jobs)
        for at, (right, positions) in enumerate(zip(*self.forest.kneighbors(self.stored.rows, rows, k), strict=True)):
            for what, expected, actual in [
                ("neighbour distances", right, distances[at].tolist()),
                ("neighbours", [self.stored.numbers[position] for position in positions], numbers[at].tolist()),
            ]:
                if expected != actual:
                    found[at].append(Mismatch(at, what, expected, actual))
        return found

    def fit(self, training: Training) -> Iterator[Mismatch]:
        if self.stored is not None:
            yield from compare_rows(training, self.stored, "value" if self.subject.is_regressor else "class")
        if (recipe := recipe_of(self.subject.params)) is None:
            return
        rows, targets, weights, _, class_weights, groups = training
        table = reference.ForestTable(
            self.forest.schema, rows, targets, self.forest.classes, weights, class_weights, groups
        )
        limits = {"most_walks": MOST_WALKS, "most_searched": MOST_SEARCHED}
        for problem in reference.check_forest(self.forest, table, recipe, **limits):
            part, _, fault = problem.partition(": ")
            yield Mismatch(None, part, "what the training rows give", fault)


class ForestCheck(TreesCheck[Expected]):
    def answers(self, rows: Sequence[Row], table: Any) -> Iterator[Expected]:
        own = self.subject.model.predict_proba(table, self.subject.n_jobs).argmax(axis=1).tolist()
        answers = zip(self.forest.predict_proba(rows), own, self.neighbor_mismatches(rows, table), strict=True)
        for probabilities, winner, mismatches in answers:
            # Within the tolerance the last digits decide a tie, so the model's own winner may stand.
            winners = self.forest.winners(probabilities)
            yield Expected(
                winner if winner in winners else winners[0], probabilities, mismatches, self.forest.tolerance
            )


class ForestRegressorCheck(TreesCheck[ExpectedValue]):
    def answers(self, rows: Sequence[Row], table: Any) -> Iterator[ExpectedValue]:
        return map(ExpectedValue, self.forest.predict(rows), self.neighbor_mismatches(rows, table))
