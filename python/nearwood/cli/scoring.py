"""Matching a file's columns to those of a fitted model."""

from typing import NamedTuple

from nearwood import _core
from nearwood.cli.source import Source


class Needed(NamedTuple):
    """The positions in the file of the columns that a model reads, and the model's names for them."""

    positions: list[int]
    names: list[str]


def needed_columns(source: Source, schema: _core.Schema, apart: frozenset[int] = frozenset()) -> Needed:
    """`apart` are columns that hold something else, such as the target."""
    free = [at for at in range(len(source.names)) if at not in apart | source.index]
    names, width = schema.names, schema.width
    if names is None or (not source.has_header and len(free) == width):
        if len(free) != width:
            raise ValueError(
                f"the model's {width} columns have no names and are matched by position,"
                f" but {source.path} has {len(free)}"
            )
        return Needed(free, names or [f"#{at + 1}" for at in range(width)])
    # A made-up name is a position, which means the same only in a file with all the columns that the model had.
    if not source.has_header and not all(map(source.matches, names)):
        raise ValueError(
            f"without a header, the model's {width} columns are matched by position, but {source.path} has {len(free)}"
        )
    taken: dict[int, str] = {}
    for name in (name for name, is_needed in zip(names, schema.needed, strict=True) if is_needed):
        at = source.find(name)
        if taken.setdefault(at, name) != name:
            raise ValueError(f"the model reads both {taken[at]!r} and {name!r}, but {source.path} has only one of them")
    return Needed(list(taken), list(taken.values()))
