"""`nearwood predict`."""

import sys
from argparse import Namespace
from collections.abc import Sequence
from typing import Any

from tqdm import tqdm

from nearwood import _core
from nearwood._errors import renumbering
from nearwood._input.containers import read_table
from nearwood.cli.destination import check_destination
from nearwood.cli.output import writing
from nearwood.cli.source import Source, opened
from nearwood.cli.spelling import Spelling, is_text
from nearwood.scorer import Scorer


def run(args: Namespace) -> None:
    if args.output is not None:
        check_destination(args.output, args.data, args.model)
    scorer = Scorer.load(args.model, n_jobs=args.jobs)
    if args.proba and scorer.classes_ is None:
        raise ValueError(f"{args.model} is a regressor, which has no probabilities; leave out --proba")
    model, spelling = scorer._model, Spelling(args)
    # Rows printed to the same terminal would break the bar.
    shows_bar = sys.stderr.isatty() and (args.output is not None or not sys.stdout.isatty())
    with opened(args) as source:
        needed = _needed(source, model.schema)
        with (
            writing(args, source, scorer.classes_) as write,
            tqdm(desc="predict", unit=" rows", unit_scale=True, disable=not shows_bar) as bar,
        ):
            for batch in source.batches():
                X = {name: _typed(name, kind, batch.columns[at], batch.numbers, spelling) for name, kind, at in needed}
                with renumbering(batch.numbers.__getitem__):
                    if args.proba:
                        probabilities = scorer.predict_proba(X)
                        write(batch.cells, probabilities.argmax(axis=1).tolist(), probabilities.T.tolist())
                    else:
                        write(batch.cells, model.predict(read_table(X, model.schema), scorer.n_jobs).tolist(), [])
                bar.update(len(batch.cells))


def _needed(source: Source, schema: _core.Schema) -> list[tuple[str, str, int]]:
    """Return the name, type and position in the file of each column that the model reads."""
    if schema.names is None:
        if len(source.names) != len(schema.kinds):
            raise ValueError(
                f"the model's {len(schema.kinds)} columns have no names and are matched by position,"
                f" but {source.path} has {len(source.names)}"
            )
        return [(f"#{at + 1}", kind, at) for at, kind in enumerate(schema.kinds)]
    named = zip(schema.names, schema.kinds, strict=True)
    needed = [(name, kind, source.find(name)) for name, kind in named if kind != "id"]
    taken: dict[int, str] = {}
    for name, _, at in needed:
        if taken.setdefault(at, name) != name:
            raise ValueError(f"the model reads both {taken[at]!r} and {name!r}, but {source.path} has only one of them")
    # A model of ids alone reads nothing, but a table needs a column to have rows.
    return needed or [(schema.names[0], "id", 0)]


def _typed(name: str, kind: str, cells: Sequence[Any], rows: Sequence[int], spelling: Spelling) -> Any:
    if not is_text(cells):
        return cells
    if kind == "number":
        return spelling.numbers(name, cells, rows)
    return spelling.dates(name, cells, rows) if kind == "time" else spelling.texts(cells)
