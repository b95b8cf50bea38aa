"""A file's rows with their targets."""

from argparse import Namespace
from collections.abc import Sequence
from typing import Any, NamedTuple

import pyarrow as pa

from nearwood import _core
from nearwood._input.labels import encode_labels
from nearwood._warnings import warn
from nearwood.cli.arguments import REGRESSORS, decision_options
from nearwood.cli.arrays import content
from nearwood.cli.decision import given_decision, named_class
from nearwood.cli.labels import ClassNames
from nearwood.cli.scoring import needed_columns
from nearwood.cli.source import Source
from nearwood.cli.target import Target
from nearwood.estimators._estimator import Estimator


class Examples(NamedTuple):
    X: pa.Table
    y: Any
    groups: Any
    positive: Any
    """The class that `--positive` names, or None."""


def training_examples(source: Source, args: Namespace, model: Estimator) -> Examples:
    """Read the rows to learn from, and tell the `model` its columns of categories and its decision."""
    apart = _apart(source, args)
    dropped, categorical = _chosen(source, args.drop), _chosen(source, args.categorical)
    features = [at for at in range(len(source.names)) if at not in dropped and at not in apart]
    X, target, groups = _read(source, features, apart, "target" if args.model in REGRESSORS else "label")
    y = target.values() if args.model in REGRESSORS else target.labels()
    kept: dict[str, int] = {}
    for place, at in enumerate(features):
        name = source.names[at]
        if name in kept:
            raise ValueError(f"{source.path} has two columns named {name!r}")
        if name:
            kept[name] = place
        # It is a frame's index, or comes of a separator at each line's end.
        elif source.is_typed or any(content(chunk).strip() for chunk in X[place].chunks):
            warn(f"column {at + 1} has no name, and is left out")
    learnt = [features[place] for place in kept.values() if features[place] not in source.index]
    if not learnt:
        raise ValueError(f"{source.path} has no column to learn from besides {source.names[apart[0]]!r}{source.hint()}")
    model.set_params(categorical_features=[source.names[at] for at in learnt if at in categorical] or None)
    return Examples(X.select(list(kept.values())), y, groups, _set_decision(model, y, args))


def _set_decision(model: Estimator, y: Any, args: Namespace) -> Any:
    """Return the positive class. Options can name a class only now that the labels are read."""
    if not decision_options(args):
        return None
    names = ClassNames(encode_labels(y)[0], args.spelling)
    if (decision := given_decision(args, names, model.get_params()["decision"])) is not None:
        model.set_params(decision=decision)
    return named_class("--positive", args.positive, names)


def held_out_examples(source: Source, args: Namespace, schema: _core.Schema, classes: Any) -> Examples:
    """Read what a fitted model needs. A regressor has None for `classes`."""
    positive = None if classes is None else named_class("--positive", args.positive, ClassNames(classes, args.spelling))
    apart = _apart(source, args)
    needed = needed_columns(source, schema, frozenset(apart))
    X, target, groups = _read(source, needed.positions, apart, "target" if classes is None else "label")
    y = target.values() if classes is None else target.labels_among(classes)
    return Examples(X.rename_columns(needed.names), y, groups, positive)


def _apart(source: Source, args: Namespace) -> list[int]:
    """Return the position of the target, and then that of the groups if there are any."""
    return [source.find(name) for name in (args.target, args.groups) if name is not None]


def _read(source: Source, features: list[int], apart: list[int], noun: str) -> tuple[pa.Table, Target, Any]:
    table, width = source.read([*features, *apart]), len(features)
    if not table.num_rows:
        raise ValueError(f"{source.path} has no rows below its header")
    groups = Target(source, table.select([width + 1]), "group").groups() if len(apart) > 1 else None
    return table.select(range(width)), Target(source, table.select([width]), noun), groups


def _chosen(source: Source, given: Sequence[str]) -> set[int]:
    """Each value is a column's name, or else several names with commas between."""
    names = [name for value in given for name in ([value] if source.matches(value) else value.split(","))]
    return {at for name in names for at in source.matches(name) or [source.find(name)]}
