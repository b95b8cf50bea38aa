"""The progress bar of a long call."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from typing import Any


class _Bar:
    """It appears with the first report, so a short call shows nothing."""

    def __init__(self, title: str) -> None:
        self.title = title
        self.display: Any = None

    def update(self, done: int, total: int) -> None:
        if self.display is None:
            from tqdm import tqdm  # Slow to import, and scoring never needs it.

            self.display = tqdm(desc=self.title, unit=" rows", unit_scale=True)
        self.display.total = total or None
        self.display.update(done - self.display.n)


_CURRENT: ContextVar[_Bar | None] = ContextVar("bar", default=None)


def report(done: int, total: int) -> None:
    """Hear from the core, a few dozen times a second."""
    if bar := _CURRENT.get():
        bar.update(done, total)


def progress(verbose: bool, title: str) -> AbstractContextManager[None]:
    return _showing(_Bar(title)) if verbose else nullcontext()


@contextmanager
def _showing(bar: _Bar) -> Iterator[None]:
    token = _CURRENT.set(bar)
    try:
        yield
        if bar.display is not None and bar.display.total:
            bar.update(bar.display.total, bar.display.total)
    finally:
        _CURRENT.reset(token)
        if bar.display is not None:
            bar.display.close()
