"""`nearwood show`."""

from argparse import Namespace
from collections.abc import Sequence
from typing import Any

from nearwood._display import show_time
from nearwood.cli.decision import decided
from nearwood.cli.messages import listing, printable
from nearwood.estimators._estimator import Estimator
from nearwood.estimators._loading import load
from nearwood.estimators._trees import TreeEstimator


def run(args: Namespace) -> None:
    model = decided(load(args.model), args.model, args)
    print(printable(summary(model)))
    if isinstance(model, TreeEstimator):
        print(printable(f"\n{model.export_text()}"))


def summary(model: Estimator) -> str:
    lines = [f"Model: {' '.join(repr(model).split())}"]
    if labels := model._labels():
        lines.append(f"Classes: {listing(labels, 30)}")
    if chosen := getattr(model, "best_params_", None):
        lines.append("Tuned: " + ", ".join(f"{name}={value!r}" for name, value in chosen.items()))
    schema = model._fitted().schema
    names = schema.names or [f"column {at + 1}" for at in range(len(schema.kinds))]
    width = max(map(len, names))
    lines.append("Columns:")
    for at, (name, kind) in enumerate(zip(names, schema.kinds, strict=True)):
        lines.append(f"  {name:{width}}  {_type(kind, schema.categories(at))}")
    if schema.missing_values:
        lines.append(f"Gap marks: {listing(_shown(schema.missing_values))}")
    return "\n".join(lines)


def _type(kind: str, categories: Sequence[Any]) -> str:
    if kind in ("category", "ordered"):
        return f"{kind}: {listing(_shown(categories), 6)}"
    return f"{kind}, left out" if kind in ("id", "ignored") else kind


def _shown(values: Sequence[Any]) -> list[Any]:
    return [show_time(value[0]) if isinstance(value, tuple) else value for value in values]
