"""A threshold or a table of costs, between the user's labels and the core's record."""

from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np

from nearwood._input.plain import as_classes, plain_label
from nearwood._records import Costs, Decision, Threshold

# The core's limit, which leaves room to add up an expected cost.
_LARGEST_COST = 1e300
_LISTED_CLASSES = 10
_ARGUMENTS = ("threshold", "positive", "costs")


def checked_decision(
    labels: Sequence[Any], threshold: Any = None, positive: Any = None, costs: Any = None
) -> Decision | None:
    """Return the record for the arguments of `with_decision`. `labels` are the classes, as plain values."""
    if threshold is not None and costs is not None:
        raise ValueError("a decision takes a threshold or costs, not both")
    if threshold is None:
        if positive is not None:
            raise ValueError("positive names the class of a threshold, but no threshold was given")
        return None if costs is None else _costs(labels, costs)
    if not _is_number(threshold) or not 0 <= threshold <= 1:
        raise ValueError(f"threshold must be a probability from 0 to 1, not {threshold!r}")
    if positive is None and (positive := usual_positive(labels)) is None:
        raise ValueError(f"a threshold needs positive, the class that it is for: one of {_listed(labels)}")
    [position] = class_positions("positive", [positive], labels)
    return Threshold(position, float(threshold))


def decision_of(labels: Sequence[Any], arguments: Any) -> Decision | None:
    """Return the record for a classifier's `decision` parameter."""
    if arguments is not None and not (isinstance(arguments, Mapping) and arguments.keys() <= set(_ARGUMENTS)):
        raise ValueError(f"decision must be None or a dict with keys among {_ARGUMENTS}, not {arguments!r}")
    return checked_decision(labels, **(arguments or {}))


def arguments_of(labels: Sequence[Any], decision: Decision | None) -> dict[str, Any] | None:
    """Return the `decision` parameter that gives this record."""
    if isinstance(decision, Threshold):
        return {"threshold": decision.threshold, "positive": labels[decision.positive]}
    if isinstance(decision, Costs):
        return {"costs": {(labels[actual], labels[assigned]): cost for actual, assigned, cost in decision.entries}}
    return None


def usual_positive(labels: Sequence[Any]) -> Any:
    """Return the 1 of the labels 0 and 1, -1 and 1, or False and True, as scikit-learn does; else None."""
    is_binary = len(labels) == 2 and all(isinstance(label, Real) for label in labels)
    return max(labels) if is_binary and sorted(labels) in ([0, 1], [-1, 1]) else None


def class_positions(option: str, named: Sequence[Any], labels: Sequence[Any]) -> list[int]:
    """Return where each of the `named` is among the `labels`. The error for any other names the `option`."""
    positions = {label: at for at, label in enumerate(labels)}
    try:
        return [positions[label] for label in as_classes(map(plain_label, named), labels)]
    except KeyError as error:
        raise ValueError(
            f"{option} names {error.args[0]!r}, which is not among the classes {_listed(labels)}"
        ) from None
    except TypeError:
        raise ValueError(f"{option} must name one of the classes {_listed(labels)}, not {named[0]!r}") from None


def _listed(labels: Sequence[Any]) -> str:
    shown = ", ".join(map(repr, labels[:_LISTED_CLASSES]))
    return f"[{shown}{', …' if len(labels) > _LISTED_CLASSES else ''}]"


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)


def _costs(labels: Sequence[Any], costs: Any) -> Costs:
    by_pair = costs if isinstance(costs, Mapping) else _pairs_of_table(labels, costs)
    for pair, cost in by_pair.items():
        if not isinstance(pair, tuple) or len(pair) != 2:
            raise ValueError(f"each key of costs must be a pair (actual, assigned), not {pair!r}")
        if not _is_number(cost) or not -_LARGEST_COST <= plain_label(cost) <= _LARGEST_COST:
            raise ValueError(f"the cost of {pair!r} must be a number within ±{_LARGEST_COST:g}, not {cost!r}")
    actual, assigned = (class_positions("costs", [pair[side] for pair in by_pair], labels) for side in (0, 1))
    if len(set(zip(actual, assigned, strict=True))) < len(by_pair):
        raise ValueError("costs names one pair of classes twice")
    return Costs(sorted(zip(actual, assigned, map(float, by_pair.values()), strict=True)))


def _pairs_of_table(labels: Sequence[Any], table: Any) -> dict[tuple[Any, Any], Any]:
    """Rows are actual and columns assigned: by their labels in a pandas frame, and otherwise in the classes' order."""
    is_labelled = hasattr(table, "columns") and hasattr(table, "index")
    actual, assigned = (list(table.index), list(table.columns)) if is_labelled else (labels, labels)
    cells = np.asarray(table, dtype=object)
    if cells.shape != (len(actual), len(assigned)) or (hasattr(table, "columns") and not is_labelled):
        raise ValueError(
            "costs must be a dict such as {(actual, assigned): cost}, a pandas frame, or "
            f"a {len(labels)} by {len(labels)} array in the order of classes_"
        )
    pairs = {(row, column): cells[i, j] for i, row in enumerate(actual) for j, column in enumerate(assigned)}
    if len(pairs) < cells.size:
        raise ValueError("costs names one pair of classes twice")
    return pairs


def moved_decision(decision: Decision | None, positions: Sequence[int]) -> Decision | None:
    """Return the same decision, after the classes have moved to these `positions` among more."""
    if isinstance(decision, Costs):
        return Costs([(positions[actual], positions[assigned], cost) for actual, assigned, cost in decision.entries])
    return None if decision is None else decision._replace(positive=positions[decision.positive])
