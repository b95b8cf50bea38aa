"""`nearwood evaluate`."""

from argparse import Namespace
from importlib.util import find_spec

from nearwood.cli.destination import check_destination
from nearwood.cli.messages import printable
from nearwood.cli.models import build
from nearwood.cli.training import read_examples
from nearwood.evaluation import evaluate


def run(args: Namespace) -> None:
    if args.html is not None:
        check_destination(args.html, args.data)
        if find_spec("matplotlib") is None:
            raise ValueError("--html needs Matplotlib: pip install matplotlib")
    model = build(args.model, args.param)
    examples = read_examples(args)
    model.set_params(categorical_features=examples.categorical or None)
    with examples.numbered_as_in_file():
        report = evaluate(model, examples.X, examples.y, cv=args.cv, random_state=args.seed)
    if args.html is not None:
        report.save_html(args.html)
    print(printable(str(report)))
