"""`nearwood show`."""

import math
import sys
from argparse import Namespace
from collections.abc import Sequence
from typing import Any

from nearwood import _core
from nearwood._display import show_decision, show_time
from nearwood.cli.decision import decided, positive_class
from nearwood.cli.destination import check_standard_output
from nearwood.cli.labels import ClassNames
from nearwood.cli.messages import listing, print_as_utf8, printable
from nearwood.estimators._estimator import Estimator
from nearwood.estimators._forests import ForestEstimator
from nearwood.estimators._loading import load_predictor
from nearwood.estimators._mean_of_trees import MeanOfTrees
from nearwood.estimators._trees import TreeEstimator


def run(args: Namespace) -> None:
    check_standard_output("send it to a file, with > FILE")
    model = decided(load_predictor(args.model), args.model, args)
    if args.format == "onnx":
        _write_onnx(model, args.model)
    elif not isinstance(model, TreeEstimator):
        if args.format != "text" or args.merge:
            option = "--merge" if args.format == "text" else "--format"
            raise ValueError(f"{args.model} is a {type(model).__name__}, not a tree; leave out {option}")
        print(printable(summary(model)))
    elif args.format == "text":
        # The tree's own text states its decision.
        print(printable(f"{summary(model, with_decision=False)}\n\n{model.export_text(args.merge)}"))
    elif args.format == "rules":
        print(printable(str(model.rules(args.merge))))
    else:
        _print_source(model.to_graphviz(args.merge) if args.format == "dot" else _sql(model, args))


def _write_onnx(model: Estimator, path: str) -> None:
    if not isinstance(model, MeanOfTrees):
        raise ValueError(f"{path} is a {type(model).__name__}, but only a tree or a forest can be written as ONNX")
    if sys.stdout.isatty():
        raise ValueError("ONNX is not text: send it to a file, with > model.onnx")
    sys.stdout.buffer.write(model.to_onnx().SerializeToString())


def _sql(tree: TreeEstimator, args: Namespace) -> str:
    output, label, classes = args.returns or "label", None, tree._classes()
    if output == "probability":
        if classes is None:
            raise ValueError(f"{args.model} is a regressor, which has no probabilities; leave out --returns")
        names = ClassNames(classes, args.spelling)
        label = positive_class("--returns probability", "--label", args.label, names, tree.get_params()["decision"])
    return tree.to_sql(
        args.table,
        dialect=args.dialect,
        output=output,
        label=label,
        numbers_as_text=args.numbers_as_text,
        durations=args.duration or (),
    )


def _print_source(text: str) -> None:
    """Another program reads this, and an escaped character would name another column or category."""
    print_as_utf8()
    print(printable(text) if sys.stdout.isatty() else text)


def summary(model: Estimator, *, with_decision: bool = True) -> str:
    lines = [f"Model: {' '.join(repr(model).split())}"]
    if labels := model._labels():
        lines.append(f"Classes: {listing(labels, 30)}")
    if with_decision and (decision := model._fitted().decision) is not None:
        lines.append(f"Decision: {show_decision(decision, labels)}")
    if chosen := getattr(model, "best_params_", None):
        lines.append("Settings: " + ", ".join(f"{name}={value!r}" for name, value in chosen.items()))
    if is_forest := isinstance(model, ForestEstimator):
        lines += _forest_lines(model)
    schema = model._fitted().schema
    if schema.is_sparse:
        return "\n".join([*lines, f"Columns: {schema.width:,} of numbers, in sparse rows"])
    names = schema.names or [f"column {at + 1}" for at in range(len(schema.kinds))]
    width = max(map(len, names))
    importances = [f"{share:6.1%}  " for share in model.feature_importances_] if is_forest else [""] * len(names)
    lines.append("Columns, with their importances:" if is_forest else "Columns:")
    for at, (name, kind) in enumerate(zip(names, schema.kinds, strict=True)):
        lines.append(f"  {name:{width}}  {importances[at]}{_type(kind, schema.categories(at))}")
    if schema.missing_values:
        lines.append(f"Gap marks: {listing(_shown(schema.missing_values))}")
    return "\n".join(lines)


def _forest_lines(forest: Estimator) -> list[str]:
    view = _core.forest_view(forest._fitted())
    traits = [f"{view.n_estimators:,}, with {view.leaves:,} leaves in all"]
    if view.calibration is not None:
        traits.append("calibrated")
    if view.keeps_rows:
        traits.append("the file holds the training rows")
    lines = [f"Trees: {'; '.join(traits)}"]
    if not math.isnan(score := getattr(forest, "oob_score_", math.nan)):
        lines.append(f"Out of bag: accuracy {score:.1%}" if forest._labels() else f"Out of bag: R² {score:.3f}")
    return lines


def _type(kind: str, categories: Sequence[Any]) -> str:
    if kind in ("category", "ordered"):
        return f"{kind}: {listing(_shown(categories), 6)}"
    return f"{kind}, left out" if kind in ("id", "ignored") else kind


def _shown(values: Sequence[Any]) -> list[Any]:
    return [show_time(value[0]) if isinstance(value, tuple) else value for value in values]
