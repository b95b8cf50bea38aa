"""`nearwood evaluate`."""

from argparse import Namespace
from importlib.util import find_spec

from nearwood._input.spelling import Spelt
from nearwood.cli.advice import explaining
from nearwood.cli.destination import check_destination
from nearwood.cli.messages import printable
from nearwood.cli.models import build, given_marks
from nearwood.cli.opening import opened
from nearwood.cli.training import held_out_examples, training_examples
from nearwood.estimators._loading import load
from nearwood.evaluation import evaluate


def run(args: Namespace) -> None:
    if args.html is not None:
        check_destination(args.html, *filter(None, [args.data, args.saved]))
        if find_spec("matplotlib") is None:
            raise ValueError("--html needs Matplotlib: pip install matplotlib")
    model = build(args.model, args.param, given_marks(args)) if args.saved is None else load(args.saved)
    with opened(args) as source:
        if args.saved is None:
            schema, cv = None, args.cv
            X, y, groups = training_examples(source, args, model)
        else:
            schema, cv = model._fitted().schema, None
            X, y, groups = held_out_examples(source, args, schema, model._classes())
        with explaining(source, X, schema=schema):
            report = evaluate(model, Spelt(X, source.spelling), y, cv=cv, groups=groups, random_state=args.seed)
    if args.html is not None:
        report.save_html(args.html)
    print(printable(str(report)))
