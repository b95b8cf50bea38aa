"""Test rows that have a copy in training, which a model can get right from memory, and tables of counts."""

import math
import warnings
from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import narwhals.stable.v2 as narwhals
import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from nearwood._input.containers import read_table
from nearwood._input.groups import numbered, ranks_of
from nearwood._residuals import Floats, average
from nearwood.evaluation.columns import reading_options, schema_of
from nearwood.evaluation.folds import Plan
from nearwood.evaluation.layout import percent
from nearwood.evaluation.targets import Labels, Rows

# Copies can lift accuracy by their share at most, and many a clean table has one or two.
_LEAST_SHARE = 0.02
# A table must repeat itself if its columns have few values, and it has many rows for each combination of them.
_FEW_VALUES, _ROWS_A_COMBINATION = 20, 10
# Repeats are chance if their targets differ at least this part as often as shuffled ones would.
_CHANCE_DISSENT = 0.2
# A table of counts gets a note from this share of the tested weight on. Below it, weights may be a survey's.
_LEAST_COUNTED_SHARE = 0.1


def copy_notes(model: Any, plan: Plan[Any]) -> list[str]:
    """Return a note if many test rows have a training row with the same cells and target, or are counts."""
    if not plan.refits:
        return []
    used = plan.used
    X = plan.table(used)
    cells = _encoded(model, X, plan.weights_of(used))
    if cells is not None and _must_repeat(cells):
        return []
    patterns, kinds = np.zeros((2, len(plan.units)), dtype=np.intp)
    patterns[used] = numbered(_foreign_keys(X)) if cells is None else ranks_of(_hashes(cells))
    targets = ranks_of(plan.target.numbers[used])
    kinds[used] = ranks_of(patterns[used] * len(used) + targets)
    if _is_counted(plan, patterns, kinds):
        return [
            (
                "the table looks like one of counts. A fold tests a row's whole weight, and trains on the same cells "
                "with only the other classes, so the figures are far too poor. Repeat each row as often as it counts, "
                "and pass no sample_weight"
            )
        ]
    share = float(_in_training(plan, kinds).mean())
    if share < _LEAST_SHARE or _repeats_by_chance(patterns[used], kinds[used], targets):
        return []
    return [
        (
            f"{percent(share)} of the test rows have a copy in training, with the same target. That is fair if new "
            "rows will repeat old ones as often. If they are one case recorded again, the figures flatter the model: "
            "drop the copies, or keep them together with groups"
        )
    ]


def _hashes(cells: Floats) -> NDArray[np.int64]:
    """Return 64 bits that stand for each row, so that the table is not copied again."""
    return np.fromiter(map(hash, map(np.ndarray.tobytes, cells)), np.int64, len(cells))


def _in_training(plan: Plan[Any], kinds: Rows) -> NDArray[np.bool_]:
    """Tell for each tested row whether its fold learnt from one of its kind."""
    found = []
    for train, test in plan.folds:
        assert train is not None
        learnt = train if plan.weights is None else train[plan.weights[train] > 0]
        found.append(np.isin(kinds[test], kinds[learnt]))
    return np.concatenate(found)


def _is_counted(plan: Plan[Any], patterns: Rows, kinds: Rows) -> bool:
    """Tell whether weighted rows share their cells often, but never their class too, as after a GROUP BY."""
    if plan.weights is None or not isinstance(plan.target, Labels) or np.bincount(kinds[plan.used]).max() > 1:
        return False
    is_contradicted = _in_training(plan, patterns).astype(np.float64)
    return average(is_contradicted, plan.weights_of(plan.tested)) >= _LEAST_COUNTED_SHARE


def _repeats_by_chance(patterns: Rows, kinds: Rows, targets: Rows) -> bool:
    """Count the rows that share their cells with others, but their target with none of those. A copy is never one."""
    twins = np.bincount(patterns)[patterns] - 1
    dissenters = np.count_nonzero((twins > 0) & (np.bincount(kinds)[kinds] == 1))
    chance_to_differ = 1 - np.bincount(targets)[targets] / len(targets)
    return bool(dissenters > _CHANCE_DISSENT * (chance_to_differ**twins)[twins > 0].sum())


def _encoded(model: Any, X: Any, weights: Floats | None) -> Floats | None:
    """Return the cells that the model reads, with one bit pattern for each value, or None if X is no plain table."""
    if sparse.issparse(X):
        return None
    try:
        with warnings.catch_warnings(action="ignore"):  # They are the model's to give.
            schema = schema_of(X, weights, **reading_options(model))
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
    """Return a key for each row of what is no plain table: sparse rows, documents, images, nested cells."""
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
