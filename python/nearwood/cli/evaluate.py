"""`nearwood evaluate`."""

from argparse import Namespace
from importlib.util import find_spec

from nearwood._input.spelling import Spelt
from nearwood.cli.advice import explaining
from nearwood.cli.decision import decided
from nearwood.cli.destination import check_destination, check_standard_output
from nearwood.cli.messages import printable
from nearwood.cli.models import build, given_marks
from nearwood.cli.opening import opened
from nearwood.cli.training import held_out_examples, training_examples
from nearwood.estimators._loading import load_predictor
from nearwood.evaluation import evaluate


def run(args: Namespace) -> None:
    if args.html is None:
        check_standard_output("name a file with --html")
    else:
        check_destination(args.html, *filter(None, [args.data, args.saved]))
        if find_spec("matplotlib") is None:
            raise ValueError("--html needs Matplotlib: pip install matplotlib")
    if args.saved is None:
        model = build(args.model, args.param, given_marks(args))
    else:
        model = decided(load_predictor(args.saved), args.saved, args)
    with opened(args) as source:
        if args.saved is None:
            schema, cv = None, args.cv
            X, y, groups, positive = training_examples(source, args, model)
        else:
            schema, cv = model._fitted().schema, None
            X, y, groups, positive = held_out_examples(source, args, schema, model._classes())
        with explaining(source, X, schema=schema):
            table = Spelt(X, source.spelling)
            report = evaluate(model, table, y, cv=cv, positive=positive, groups=groups, random_state=args.seed)
    if args.html is not None:
        report.save_html(args.html)
    print(printable(str(report)))
