"""Row weights, and the vote of the nearest neighbours."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

ClassWeight = Mapping[Any, float] | str | None


class Voter(NamedTuple):
    distance: float
    label: int  # a position in `classes_`
    weight: float


def row_weights(y: Sequence[Any], sample_weight: Sequence[float] | None, class_weight: ClassWeight) -> list[float]:
    """Each row's sample weight times its class's weight."""
    samples = [1.0] * len(y) if sample_weight is None else [float(w) for w in sample_weight]
    by_class = class_weights(y, samples, class_weight)
    return [w * by_class[label] for label, w in zip(y, samples, strict=True)]


def class_weights(y: Sequence[Any], samples: Sequence[float], class_weight: ClassWeight) -> dict[Any, float]:
    rows = list(zip(y, samples, strict=True))
    if isinstance(class_weight, str):
        if class_weight != "balanced":
            raise ValueError(f"unknown class_weight {class_weight!r}")
        present = {label for label, w in rows if w > 0}
        totals = {c: math.fsum(w for label, w in rows if label == c) for c in present}
        class_weight = {c: math.fsum(samples) / (totals[c] * len(present)) for c in present}
    return {label: float((class_weight or {}).get(label, 1.0)) for label in y}


def class_totals(labels: Sequence[int], weights: Sequence[float], class_count: int) -> list[float]:
    rows = list(zip(labels, weights, strict=True))
    return [math.fsum(w for label, w in rows if label == c) for c in range(class_count)]


def lift(probabilities: list[float], winner: int) -> list[float]:
    """Give the winner the next float up, if another class has its probability."""
    if probabilities.count(probabilities[winner]) > 1:
        probabilities[winner] = math.nextafter(probabilities[winner], math.inf)
    return probabilities


def class_shares(totals: Sequence[float], class_sizes: Sequence[int]) -> list[float]:
    winner = min(range(len(totals)), key=lambda c: (-totals[c], -class_sizes[c], c))
    return lift([t / math.fsum(totals) for t in totals], winner)


def strength(distance: float, nearest: float, weights: str) -> float:
    if weights not in ("uniform", "distance", "inverse_square"):
        raise ValueError(f"unknown weights {weights!r}")
    if weights == "uniform" or distance == nearest:
        return 1.0
    ratio = nearest / distance
    return ratio if weights == "distance" else ratio * ratio


def vote(voters: Sequence[Voter], k: int, weights: str, class_sizes: Sequence[int]) -> list[float]:
    """The class probabilities, given every row that is no farther than the k-th."""
    distances = [voter.distance for voter in voters]
    nearest, last = min(distances), max(distances)
    tied = distances.count(last)
    places = k - (len(voters) - tied)

    # For each class, the weights of its voters at each distance.
    groups: list[dict[float, list[float]]] = [defaultdict(list) for _ in class_sizes]
    for voter in voters:
        groups[voter.label][voter.distance].append(voter.weight)
    votes = [
        math.fsum(
            (math.fsum(ws) * (places if d == last else tied)) * strength(d, nearest, weights) for d, ws in group.items()
        )
        for group in groups
    ]
    probabilities = [v / math.fsum(votes) for v in votes]

    voted = [c for c, group in enumerate(groups) if group]
    winner = min(voted, key=lambda c: (-votes[c], min(groups[c]), -class_sizes[c], c))
    return lift(probabilities, winner)
