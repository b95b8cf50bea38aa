"""Adding training rows to a fitted nearest-neighbour model."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nearwood._input.containers import as_record, is_one_row
from nearwood._input.labels import encode_labels
from nearwood._input.plain import as_classes, plain_labels


class AddedTarget(NamedTuple):
    """Values, or positions in `classes`, among which the classes so far are at `old_positions` if any is new."""

    cells: NDArray[Any]
    classes: NDArray[Any] | None = None
    old_positions: list[int] | None = None


def added_examples(X: Any, y: Any) -> tuple[Any, Any]:
    """Make a table of one row that names its cells, whose target may stand alone.

    A vector stays, to be refused: it could be a row or a column.
    """
    record = as_record(X)
    if not (isinstance(record, Mapping) and is_one_row(record)):
        return X, y
    return [record], [y] if np.isscalar(y) else y


def added_labels(known: NDArray[Any], y: Any, declared: Any = None) -> AddedTarget:
    """`declared` are classes that no row need have yet."""
    own, codes = encode_labels(y)
    further = [own] if declared is None or _is_same(known, declared) else [own, encode_labels(declared)[0]]
    if (found := _positions(known, own)) is not None and all(
        _positions(known, more) is not None for more in further[1:]
    ):
        return AddedTarget(found[codes], known)
    classes, positions = encode_labels(_joined(known, further))
    old_positions, own_positions = np.split(positions, [len(known)])
    return AddedTarget(own_positions[codes], known if len(classes) == len(known) else classes, old_positions.tolist())


def _is_same(known: NDArray[Any], declared: Any) -> bool:
    """scikit-learn's users name all classes in every call."""
    return isinstance(declared, np.ndarray) and declared.dtype == known.dtype and np.array_equal(declared, known)


def _positions(known: NDArray[Any], labels: NDArray[Any]) -> NDArray[np.uint16] | None:
    """Find labels without a pass over the `known` ones. Return None unless each is plainly among them."""
    kinds = {known.dtype.kind, labels.dtype.kind}
    if not len(known) or not (len(kinds) == 1 or kinds <= set("OU") or kinds <= set("iu")):
        return None
    try:
        # The cast may change a label, so the result is checked against the labels as they came.
        found = known.searchsorted(labels.astype(known.dtype)).clip(max=len(known) - 1)
    except TypeError:
        return None
    return found.astype(np.uint16) if plain_labels(known[found]) == plain_labels(labels) else None


def _joined(known: NDArray[Any], further: list[NDArray[Any]]) -> NDArray[Any] | list[Any]:
    further = [labels for labels in further if len(labels)]
    if all(labels.dtype.kind == known.dtype.kind != "O" for labels in further):
        return np.concatenate([known, *further])
    # NumPy would make text of numbers among text, where labels of both kinds are to be refused.
    plain = plain_labels(known)
    labels = plain + as_classes((label for labels in further for label in plain_labels(labels)), plain)
    return np.fromiter(labels, dtype=object, count=len(labels)) if known.dtype == object else labels
