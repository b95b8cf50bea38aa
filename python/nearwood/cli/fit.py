"""`nearwood fit`."""

import sys
from argparse import Namespace

from sklearn.utils.validation import has_fit_parameter

from nearwood._input.spelling import Spelt
from nearwood._progress import progress
from nearwood.cli.advice import explaining
from nearwood.cli.arguments import UsageError
from nearwood.cli.destination import check_destination
from nearwood.cli.messages import printable
from nearwood.cli.models import build, given_marks
from nearwood.cli.opening import opened
from nearwood.cli.show import summary
from nearwood.cli.training import training_examples


def run(args: Namespace) -> None:
    check_destination(args.output, args.data)
    model = build(args.model, args.param, given_marks(args))
    if args.groups is not None and not has_fit_parameter(model, "groups"):
        raise UsageError(
            f"{args.model} takes no --groups, so it may learn a group's near-copies by heart. Leave the column out "
            "with --drop, and test the model with nearwood evaluate --groups"
        )
    with opened(args) as source:
        X, y, groups, _ = training_examples(source, args, model)
        with explaining(source, X), progress(sys.stderr.isatty(), "fit"):
            model.fit(Spelt(X, source.spelling), y, **({} if groups is None else {"groups": groups}))
    model.save(args.output)
    print(printable(f"Fitted on {len(X):,} rows.\n{summary(model)}"))
