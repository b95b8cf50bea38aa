"""`nearwood show`."""

from argparse import Namespace

from nearwood.cli.messages import listing, printable
from nearwood.estimators._estimator import Estimator
from nearwood.estimators._loading import load
from nearwood.estimators._trees import TreeEstimator


def run(args: Namespace) -> None:
    model = load(args.model)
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
        detail = {"id": ", left out", "category": f": {listing(schema.categories(at), 6)}"}.get(kind, "")
        lines.append(f"  {name:{width}}  {kind}{detail}")
    return "\n".join(lines)
