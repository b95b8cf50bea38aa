"""The decision that `--threshold`, `--positive` and `--cost` describe."""

from argparse import Namespace
from collections.abc import Mapping
from typing import Any, TypeVar

from nearwood._decision import usual_positive
from nearwood.cli.arguments import decision_options
from nearwood.cli.labels import ClassNames
from nearwood.cli.messages import listing, quoted

# An estimator or a scorer.
_Model = TypeVar("_Model", bound=Any)


def decided(model: _Model, path: str, args: Namespace) -> _Model:
    """Return a saved model under the decision of the options, or as it is if they give none."""
    if not (options := decision_options(args)):
        return model
    if model._model.class_count is None:
        raise ValueError(f"{path} is a regressor, which has no classes; leave out {options[0]}")
    given = given_decision(args, ClassNames(model.classes_, args.spelling), model.decision)
    copy: _Model = model if given is None else model.with_decision(**given)
    return copy


def given_decision(args: Namespace, names: ClassNames, own: Any) -> dict[str, Any] | None:
    """Return the arguments of `with_decision`. The model's `own` may supply the class of a threshold."""
    if args.cost:
        return {"costs": _costs(args, names)}
    if args.threshold is None:
        return None
    positive = named_class("--positive", args.positive, names)
    if positive is None and isinstance(own, Mapping):
        positive = own.get("positive")
    # By their meanings, since a file's true and false are classes of text.
    if positive is None and (usual := usual_positive(list(map(names.meaning, names.labels)))) is not None:
        positive = names.find(usual)
    if positive is None:
        raise ValueError(f"--threshold needs --positive, the class that it is for: one of {listing(names.labels)}")
    return {"threshold": args.threshold, "positive": positive}


def named_class(option: str, text: str | None, names: ClassNames) -> Any:
    """Return None for an option that was not given."""
    if text is None:
        return None
    if (label := names.find(text)) is None:
        raise ValueError(f"{option} names {quoted(text)}, which is not among the classes {listing(names.labels)}")
    return label


def _costs(args: Namespace, names: ClassNames) -> dict[tuple[Any, Any], float]:
    costs: dict[tuple[Any, Any], float] = {}
    for actual, assigned, cost in args.cost:
        pair = named_class("--cost", actual, names), named_class("--cost", assigned, names)
        if pair in costs:
            raise ValueError(f"--cost names the pair {quoted(actual)}, {quoted(assigned)} twice")
        costs[pair] = cost
    return costs
