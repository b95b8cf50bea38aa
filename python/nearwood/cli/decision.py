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
    return {
        "threshold": args.threshold,
        "positive": positive_class("--threshold", "--positive", args.positive, names, own),
    }


def positive_class(purpose: str, option: str, text: str | None, names: ClassNames, own: Any) -> Any:
    """Return the class that an option names, or else that of the model's `own` threshold, or else 1 or true."""
    if text is not None:
        return named_class(option, text, names)
    if isinstance(own, Mapping) and own.get("positive") is not None:
        return own["positive"]
    # By their meanings, since a file's true and false are classes of text.
    if (usual := usual_positive(list(map(names.meaning, names.labels)))) is None:
        raise ValueError(f"{purpose} needs {option}, the class that it is for: one of {listing(names.labels)}")
    return names.find(usual)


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
