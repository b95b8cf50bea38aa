"""Adding training rows to a fitted nearest-neighbour model."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nearwood._input.labels import encode_labels
from nearwood._input.plain import as_classes, plain_labels


class AddedTarget(NamedTuple):
    """Values, or positions in `classes`, among which the classes so far are at `old_positions`."""

    cells: NDArray[Any]
    classes: NDArray[Any] | None = None
    old_positions: tuple[int, ...] = ()


def added_labels(known: NDArray[Any], y: Any, declared: Any = None) -> AddedTarget:
    """`declared` are classes that no row need have yet."""
    own, codes = encode_labels(y)
    further = [own] if declared is None else [own, encode_labels(declared)[0]]
    classes, positions = encode_labels(_joined(known, further))
    old_positions, own_positions = np.split(positions, [len(known)])
    return AddedTarget(
        own_positions[codes], known if len(classes) == len(known) else classes, tuple(old_positions.tolist())
    )


def _joined(known: NDArray[Any], further: list[NDArray[Any]]) -> NDArray[Any] | list[Any]:
    further = [labels for labels in further if len(labels)]
    if all(labels.dtype.kind == known.dtype.kind != "O" for labels in further):
        return np.concatenate([known, *further])
    # NumPy would make text of numbers among text, where labels of both kinds are to be refused.
    plain = plain_labels(known)
    labels = plain + as_classes((label for labels in further for label in plain_labels(labels)), plain)
    return np.fromiter(labels, dtype=object, count=len(labels)) if known.dtype == object else labels
