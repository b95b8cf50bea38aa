"""Letting one thread at a time change an index or a model."""

from collections.abc import Callable
from typing import TypeVar

from nearwood import _core

_Result = TypeVar("_Result")


def in_turn(owner: object, change: Callable[[], _Result]) -> _Result:
    """Call `change` once no other thread is changing the `owner`. Otherwise one of two changes would be lost."""
    turns: _core.Turns = vars(owner).setdefault("_turns", _core.Turns())
    return turns.take(change)
