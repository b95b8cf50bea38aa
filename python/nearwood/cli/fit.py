"""`nearwood fit`."""

import sys
from argparse import Namespace

from nearwood._progress import progress
from nearwood.cli.destination import check_destination
from nearwood.cli.messages import printable
from nearwood.cli.models import build
from nearwood.cli.show import summary
from nearwood.cli.training import read_examples


def run(args: Namespace) -> None:
    check_destination(args.output, args.data)
    model = build(args.model, args.param)
    examples = read_examples(args)
    model.set_params(categorical_features=examples.categorical or None)
    with examples.numbered_as_in_file(), progress(sys.stderr.isatty(), "fit"):
        model.fit(examples.X, examples.y)
    model.save(args.output)
    print(printable(f"Fitted on {len(examples.rows):,} rows.\n{summary(model)}"))
