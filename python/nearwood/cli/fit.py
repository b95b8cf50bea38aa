"""`nearwood fit`."""

import sys
from argparse import Namespace

from nearwood._input.spelling import Spelt
from nearwood._progress import progress
from nearwood.cli.advice import explaining
from nearwood.cli.destination import check_destination
from nearwood.cli.messages import printable
from nearwood.cli.models import build, given_marks
from nearwood.cli.opening import opened
from nearwood.cli.show import summary
from nearwood.cli.training import training_examples


def run(args: Namespace) -> None:
    check_destination(args.output, args.data)
    model = build(args.model, args.param, given_marks(args))
    with opened(args) as source:
        X, y, _, _ = training_examples(source, args, model)
        with explaining(source, X), progress(sys.stderr.isatty(), "fit"):
            model.fit(Spelt(X, source.spelling), y)
    model.save(args.output)
    print(printable(f"Fitted on {len(X):,} rows.\n{summary(model)}"))
