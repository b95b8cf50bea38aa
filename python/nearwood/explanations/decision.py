"""How a threshold or costs turned a row's probabilities into its label."""

from dataclasses import dataclass
from typing import Any

from nearwood import _core
from nearwood._display import first_few, show_apart, show_label, show_percents
from nearwood._records import Costs, Threshold

_MOST_CLASSES = 5


@dataclass(frozen=True)
class ByThreshold:
    """The label is `positive` if its `probability` is at least the `threshold`."""

    positive: Any
    probability: float
    threshold: float

    def _lines(self, label: Any, probabilities: dict[Any, float]) -> list[str]:
        shown, odds = _odds(probabilities, [label, self.positive], [self.threshold])
        [threshold] = show_percents([self.threshold], [self.probability]).values()
        is_reached = self.probability >= self.threshold
        cause = f"P({show_label(self.positive)}) = {shown[self.probability]} {'reaches' if is_reached else 'is below'}"
        choice = "" if is_reached or len(probabilities) <= 2 else ", and it is the most probable of the others"
        return [f"{show_label(label)}, since {cause} the threshold of {threshold}{choice}", odds]


@dataclass(frozen=True)
class ByCosts:
    """The label has the least of the `expected_costs`, which are those of assigning each class."""

    expected_costs: dict[Any, float]

    def _lines(self, label: Any, probabilities: dict[Any, float]) -> list[str]:
        costs = self.expected_costs
        others = sorted((other for other in costs if other != label), key=costs.__getitem__)
        shown = show_apart(costs[listed] for listed in [label, *others[:_MOST_CLASSES]])
        rivals = first_few(others, _MOST_CLASSES, lambda other: f"{shown[costs[other]]} for {show_label(other)}")
        headline = f"{show_label(label)}, since its expected cost is the least: {shown[costs[label]]}"
        is_tied = bool(others) and costs[others[0]] == costs[label]
        return [
            f"{headline}, against {rivals}" if others else headline,
            *(["A tie goes to the more probable class, and then to the first."] if is_tied else []),
            _odds(probabilities, [label], [])[1],
        ]


def account_of(model: _core.Model, classes: list[Any], probabilities: list[float]) -> ByThreshold | ByCosts | None:
    decision = model.decision
    if isinstance(decision, Threshold):
        return ByThreshold(classes[decision.positive], probabilities[decision.positive], decision.threshold)
    if isinstance(decision, Costs):
        return ByCosts(dict(zip(classes, model.expected_costs(probabilities), strict=True)))
    return None


def _odds(probabilities: dict[Any, float], wanted: list[Any], landmarks: list[float]) -> tuple[dict[float, str], str]:
    """Return the texts of the most probable classes' probabilities and the `wanted` ones', and a line of them."""
    ranked = sorted(probabilities, key=lambda label: -probabilities[label])
    listed = [label for at, label in enumerate(ranked) if at < _MOST_CLASSES or label in wanted]
    shown = show_percents((probabilities[label] for label in listed), landmarks)
    line = ", ".join(f"{show_label(label)} {shown[probabilities[label]]}" for label in listed)
    rest = f" and {len(ranked) - len(listed)} more" if len(ranked) > len(listed) else ""
    return shown, f"Probabilities: {line}{rest}"
