"""SciPy's sparse matrices and arrays, as the rows that the core reads."""

import sys
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nearwood._errors import InputError


class SparseRows(NamedTuple):
    """The arrays of the CSR format, with positions of one type. A row's columns may repeat, and be in any order.

    Unless the rows `may_stay_sparse`, a fit reads them as ordinary columns.
    """

    starts: NDArray[np.signedinteger[Any]]
    columns: NDArray[np.signedinteger[Any]]
    values: NDArray[np.floating[Any]]
    width: int
    may_stay_sparse: bool = True


def is_sparse(table: Any) -> bool:
    # Nothing can be sparse before SciPy is imported, which takes long.
    return (sparse := sys.modules.get("scipy.sparse")) is not None and bool(sparse.issparse(table))


def sparse_rows(matrix: Any) -> SparseRows:
    """Return the rows of a 2-D matrix, which stays as it is. They stand for the cells that `toarray()` gives."""
    if matrix.dtype.kind not in "biuf":
        raise InputError(f"Complex data not supported: the sparse matrix holds {matrix.dtype}", kind="type")
    if matrix.dtype not in (np.float32, np.float64):
        # The core adds up repeated cells as floats do, but booleans and small integers have sums of their own.
        matrix = matrix.tocsr(copy=True)
        matrix.sum_duplicates()
        starts, columns, values = matrix.indptr, matrix.indices, matrix.data.astype(np.float64)
    elif matrix.format == "coo":
        # SciPy's own conversion adds up repeated cells in an order that is not the stored one.
        order = np.argsort(matrix.row, kind="stable")
        starts = np.searchsorted(matrix.row[order], np.arange(matrix.shape[0] + 1))
        columns, values = matrix.col[order], matrix.data[order]
    else:
        matrix = matrix.tocsr()
        starts, columns, values = matrix.indptr, matrix.indices, matrix.data
    position = np.int32 if starts.dtype == columns.dtype == np.int32 else np.int64
    return SparseRows(
        np.require(starts, position, ["C", "A"]),
        np.require(columns, position, ["C", "A"]),
        np.require(values, requirements=["C", "A"]),
        int(matrix.shape[1]),
    )
