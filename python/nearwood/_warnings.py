"""The warnings that the core raises."""

import sys
import warnings
from types import FrameType


class UnseenCategoryWarning(UserWarning):
    """A category was scored that training never saw."""


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """Warn from the first frame outside this package."""
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame is not None and frame.f_globals.get("__name__", "").startswith("nearwood."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


def unseen(message: str) -> None:
    warn(message, UnseenCategoryWarning)
