"""The columns that `predict` adds."""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from nearwood.cli.arrays import flags, numbers, texts
from nearwood.cli.labels import spelt

_WIDEST_TYPES = {"i": np.int64, "u": np.uint64, "f": np.float64}


class Answers(NamedTuple):
    """Each row's value or the position of its class, and if they are wanted a row of probabilities for each."""

    predictions: NDArray[Any]
    probabilities: NDArray[np.float64] | None = None


class Added:
    """The names of the new columns, and a classifier's labels both as text and with their type."""

    def __init__(self, column: str, classes: NDArray[Any] | None, *, has_probabilities: bool) -> None:
        written = [] if classes is None else list(map(spelt, classes))
        self.names = [column, *(f"{column}_{label}" for label in written if has_probabilities)]
        self.label_texts = self.labels = None if classes is None else texts(written)
        if classes is not None and classes.dtype.kind == "b":
            self.labels = flags(classes)
        elif classes is not None and classes.dtype.kind in _WIDEST_TYPES:
            self.labels = numbers(classes.astype(_WIDEST_TYPES[classes.dtype.kind]))


def split(cells: pa.Array, rows: int) -> list[pa.Array]:
    """Cut apart columns that lie end to end."""
    return [cells.slice(start, rows) for start in range(0, len(cells), rows)]
