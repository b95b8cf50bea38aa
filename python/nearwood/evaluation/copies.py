"""Test rows that have a copy in training, which a model can get right from memory."""

import math
import warnings
from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import narwhals.stable.v2 as narwhals
import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from nearwood._input.containers import read_table
from nearwood._input.groups import numbered
from nearwood._residuals import Floats
from nearwood.estimators._estimator import Estimator
from nearwood.evaluation.columns import reading_options, schema_of
from nearwood.evaluation.folds import Plan
from nearwood.evaluation.targets import Rows

# Copies can lift accuracy by their share at most, and many a clean table has one or two.
_LEAST_SHARE = 0.02
# A table must repeat itself if its columns have few values, and it has many rows for each combination of them.
_FEW_VALUES, _ROWS_A_COMBINATION = 20, 10


def copy_notes(model: Any, plan: Plan[Any]) -> list[str]:
    """Return a note if many test rows have a training row with the same cells and target, unless they must."""
    if not plan.refits:
        return []
    used = plan.used
    X = plan.table(used)
    cells = _encoded(model, X, plan.weights_of(used))
    if cells is not None and _must_repeat(cells):
        return []
    # A hash of 64 bits stands for a row, so that the table is not copied again.
    keys = _foreign_keys(X) if cells is None else map(hash, map(np.ndarray.tobytes, cells))
    kinds = np.zeros(len(plan.units), dtype=np.intp)
    kinds[used] = numbered(zip(keys, plan.target.numbers[used].tolist(), strict=True))
    share = sum(_copied(plan, kinds, *fold) for fold in plan.folds) / len(plan.tested)
    if share < _LEAST_SHARE:
        return []
    return [
        (
            f"{share:.0%} of the test rows have a copy in training, with the same target. That is fair if new rows "
            "will repeat old ones as often. If they are one case recorded again, the figures flatter the model: "
            "drop the copies, or keep them together with groups"
        )
    ]


def _copied(plan: Plan[Any], kinds: Rows, train: Rows | None, test: Rows) -> int:
    assert train is not None
    learnt = train if plan.weights is None else train[plan.weights[train] > 0]
    return int(np.isin(kinds[test], kinds[learnt]).sum())


def _encoded(model: Any, X: Any, weights: Floats | None) -> Floats | None:
    """Return the cells that the model reads, with one bit pattern for each value, or None if X is no plain table."""
    # Another library's model may learn from a column that looks like an id, such as free text.
    options = reading_options(model) if isinstance(model, Estimator) else {"ignore_features": None}
    try:
        with warnings.catch_warnings(action="ignore"):  # They are the model's to give.
            schema = schema_of(X, weights, **options)
            cells = schema.encode(read_table(X, schema))[0]
    except (TypeError, ValueError):
        return None
    cells += 0.0  # No negative zero.
    cells[np.isnan(cells)] = np.nan
    return cells


def _must_repeat(cells: Floats) -> bool:
    combinations = 1
    for column in cells.T:
        values = len(np.unique(column))
        combinations *= values
        if values > _FEW_VALUES or combinations * _ROWS_A_COMBINATION > len(cells):
            return False
    return True


def _foreign_keys(X: Any) -> Iterable[Hashable]:
    """Return a key for each row of what only another library reads: sparse rows, documents, images, nested cells."""
    if sparse.issparse(X):
        return _sparse_keys(X)
    if isinstance(X, Mapping):
        return zip(*map(_foreign_keys, X.values()), strict=True)
    if hasattr(X, "to_pylist"):
        return map(_key, X.to_pylist())
    if narwhals.dependencies.is_polars_dataframe(X):
        return map(_key, X.iter_rows())
    return map(_key, X if isinstance(X, list | tuple) else np.asarray(X))


def _sparse_keys(X: Any) -> Iterable[Hashable]:
    rows = sparse.csr_array(X, copy=True)
    rows.sum_duplicates()
    rows.eliminate_zeros()
    columns: list[NDArray[Any]] = np.split(rows.indices, rows.indptr[1:-1])
    return zip(map(_key, columns), map(_key, np.split(rows.data, rows.indptr[1:-1])), strict=True)


def _key(cell: Any) -> Hashable:
    if isinstance(cell, np.ndarray) and not cell.dtype.hasobject:
        return hash(cell.tobytes())
    if isinstance(cell, np.generic):
        cell = cell.item()
    if isinstance(cell, Mapping):
        return frozenset((name, _key(value)) for name, value in cell.items())
    if isinstance(cell, list | tuple | np.ndarray):
        return tuple(map(_key, cell))
    if isinstance(cell, float) and math.isnan(cell):
        return None
    # What cannot be hashed cannot be compared in linear time, so it is taken to differ from all else.
    return cell if isinstance(cell, Hashable) else object()
