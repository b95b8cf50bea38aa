"""A file's rows as training data."""

from argparse import Namespace
from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Any, NamedTuple

from nearwood._errors import renumbering
from nearwood._warnings import warn
from nearwood.cli import inference, target
from nearwood.cli.arguments import REGRESSORS
from nearwood.cli.source import Source, opened
from nearwood.cli.spelling import Spelling


class Examples(NamedTuple):
    X: dict[str, Any]
    y: Any
    categorical: list[str]
    rows: list[int]

    def numbered_as_in_file(self) -> AbstractContextManager[None]:
        return renumbering(self.rows.__getitem__, self.rows.__getitem__)


def read_examples(args: Namespace) -> Examples:
    spelling = Spelling(args)
    with opened(args) as source:
        target_at = source.find(args.target)
        dropped, categorical = _chosen(source, args.drop), _chosen(source, args.categorical)
        dropped.discard(target_at)
        columns: dict[int, list[Any]] = {at: [] for at in range(len(source.names)) if at not in dropped}
        rows: list[int] = []
        for batch in source.batches():
            rows += batch.numbers
            for at, cells in columns.items():
                cells.extend(batch.columns[at])
    if not rows:
        raise ValueError(f"{args.data} has no rows below its header")

    target_name, target_cells = source.names[target_at], columns.pop(target_at)
    if args.model in REGRESSORS:
        y: Any = target.values(target_name, target_cells, rows, spelling)
    else:
        y = target.labels(target_name, target_cells, rows, spelling, is_typed=source.is_typed)
    X: dict[str, Any] = {}
    for at, cells in columns.items():
        name = source.names[at]
        if name in X:
            raise ValueError(f"{args.data} has two columns named {name!r}")
        if not name or name == "__index_level_0__":  # A frame's index, or a separator at each line's end.
            if any(cell is not None for cell in spelling.texts(cells)):
                warn(f"column {at + 1} has no name, and is left out")
        elif source.is_typed or at in categorical:
            X[name] = spelling.texts(cells)
        else:
            X[name] = inference.feature(name, cells, rows, spelling)
    if not X:
        raise ValueError(f"{args.data} has no column to learn from besides {target_name!r}")
    declared = [source.names[at] for at in columns if at in categorical and source.names[at] in X]
    return Examples(X, y, declared, rows)


def _chosen(source: Source, given: Sequence[str]) -> set[int]:
    """Each value is a column's name, or else several names with commas between."""
    names = [name for value in given for name in ([value] if source.matches(value) else value.split(","))]
    return {at for name in names for at in source.matches(name) or [source.find(name)]}
