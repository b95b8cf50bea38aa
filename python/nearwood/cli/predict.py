"""`nearwood predict`."""

import sys
from argparse import Namespace

from tqdm import tqdm

from nearwood._input.spelling import Spelt
from nearwood.cli.advice import explaining
from nearwood.cli.answers import Added, Answers
from nearwood.cli.decision import decided
from nearwood.cli.destination import check_destination
from nearwood.cli.opening import opened
from nearwood.cli.output import writing
from nearwood.cli.scoring import needed_columns
from nearwood.cli.source import Source
from nearwood.scorer import Scorer, classes_and_probabilities

# A batch is cut short so that it has no more probabilities than this, whatever the classes.
_BATCH_ANSWERS = 1 << 20


def run(args: Namespace) -> None:
    if args.output is not None:
        check_destination(args.output, args.data, args.model)
    scorer = decided(Scorer.load(args.model, n_jobs=args.jobs), args.model, args)
    if args.proba and scorer.classes_ is None:
        raise ValueError(f"{args.model} is a regressor, which has no probabilities; leave out --proba")
    with opened(args) as source:
        _score(source, scorer, args)


def _score(source: Source, scorer: Scorer, args: Namespace) -> None:
    schema = scorer._model.schema
    needed = needed_columns(source, schema)
    added = Added(args.column, scorer.classes_, has_probabilities=args.proba)
    most_rows, done = _BATCH_ANSWERS // len(added.names), 0
    # Rows printed to the same terminal would break the bar.
    prints_to_terminal = args.output is None and sys.stdout is not None and sys.stdout.isatty()
    shows_bar = sys.stderr.isatty() and not prints_to_terminal
    with (
        writing(args, source, added) as write,
        tqdm(desc="predict", unit=" rows", unit_scale=True, disable=not shows_bar) as bar,
    ):
        for whole in source.batches():
            for start in range(0, len(whole), most_rows):
                batch = whole.slice(start, most_rows)
                X = batch.select(needed.positions).rename_columns(needed.names)
                with explaining(source, X, first_row=done, schema=schema):
                    answers = _answers(scorer, Spelt(X, source.spelling), with_probabilities=args.proba)
                write(batch, answers)
                done += len(batch)
                bar.update(len(batch))


def _answers(scorer: Scorer, X: Spelt, *, with_probabilities: bool) -> Answers:
    if with_probabilities:
        return Answers(*classes_and_probabilities(scorer._model, scorer._read(X), scorer.n_jobs))
    return Answers(scorer._model.predict(scorer._read(X), scorer.n_jobs))
