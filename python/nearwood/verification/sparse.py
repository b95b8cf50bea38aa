"""Between SciPy's sparse matrices and the reference's sparse rows."""

import importlib
from itertools import pairwise
from typing import Any

import numpy as np

from nearwood.reference.cells import clean
from nearwood.reference.sparse_rows import SparseRow


def rows_of_matrix(matrix: Any) -> list[SparseRow]:
    """Repeated cells add up as in `toarray()`: in their stored order, and in the matrix's own type."""
    if matrix.ndim != 2:
        raise ValueError(f"a table has 2 dimensions, not {matrix.ndim}")
    (count, width), cells = matrix.shape, matrix.tocoo()
    rows: list[dict[int, Any]] = [{} for _ in range(count)]
    for i, j, value in zip(cells.row.tolist(), cells.col.tolist(), cells.data, strict=True):
        rows[i][j] = np.add(rows[i][j], value) if j in rows[i] else value
    return [SparseRow(width, {j: float(value) for j, value in row.items()}) for row in rows]


def matrix_of_row(row: SparseRow) -> Any:
    arrays = np.array(list(row.entries.values()), dtype=np.float64), list(row.entries), [0, len(row.entries)]
    return importlib.import_module("scipy.sparse").csr_array(arrays, shape=(1, row.width))


def decoded_rows(stored: Any) -> list[SparseRow]:
    """`stored` has the arrays of the CSR format, as the core gives them."""
    entries: list[Any] = list(zip(stored.columns.tolist(), map(clean, stored.values.tolist()), strict=True))
    return [SparseRow(stored.width, dict(entries[start:end])) for start, end in pairwise(stored.starts.tolist())]
