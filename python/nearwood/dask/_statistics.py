"""What a metric needs to know of all the rows, gathered block by block without rounding."""

from typing import Any

import numpy as np
from dask.delayed import delayed
from numpy.typing import NDArray

from nearwood import _core
from nearwood.dask._blocks import Block, as_numbers, rows_counted_from
from nearwood.index import NeighborIndex


def extremes(blocks: list[Block]) -> NDArray[np.float64]:
    """Return each column's least and greatest value as two rows, with NaN for a column that has none."""
    parts = delayed(np.concatenate)([delayed(_extremes)(block.rows) for block in blocks])
    return _extremes(parts.compute())


def _extremes(rows: NDArray[Any]) -> NDArray[np.float64]:
    numbers = as_numbers(rows)
    # An infinity must be refused by its own block, which knows its row.
    numbers[np.isinf(numbers)] = np.nan
    return np.stack([np.fmin.reduce(numbers), np.fmax.reduce(numbers)])


def covariance(blocks: list[Block], count: int, width: int) -> NDArray[np.float64]:
    """Return the sample covariance of `count` rows, with the bits that one index would find."""
    # Faults come in the order that one index finds them: a bad cell, a constant column, an overflow.
    sums = _block_sums(blocks)
    bounds = [(least, most) for least, most in extremes(blocks).T.tolist()]
    varies = [not _core.is_constant(*own) for own in bounds]
    if not all(varies):
        # Given this, each shard refuses the first constant column.
        return np.diag(np.array(varies, np.float64))
    matrix = _covariance(blocks, sums, count, width)
    if width > 1 and not _core.is_clear_of_rounding(matrix, bounds):
        _refuse_collinear(blocks, count, width)
    return matrix


def variances(blocks: list[Block], count: int, width: int) -> list[float]:
    """Return each column's sample variance over `count` rows, with the bits that one index would find."""
    means = _core.merged_means(_block_sums(blocks), count, width)
    for column, (least, most) in enumerate(extremes(blocks).T.tolist()):
        if _core.is_constant(least, most):
            # An index refuses the column in the usual words.
            NeighborIndex(np.outer([0.0, 1.0], np.arange(width) != column), metric="seuclidean")
    squares = [delayed(_square_sums)(block.rows, means) for block in blocks]
    # A sum of squares over one less than the count merges and divides as a mean does.
    merged: list[float] = delayed(_core.merged_means)(squares, count - 1, width).compute()
    return merged


def _square_sums(rows: NDArray[Any], means: list[float]) -> list[list[float]]:
    return [_core.product_sums(column[None], [mean])[0] for column, mean in zip(_columns(rows), means, strict=True)]


def _refuse_collinear(blocks: list[Block], count: int, width: int) -> None:
    """A column's rounding error follows from all its values, so this gathers the columns, one at a time."""
    columns = (delayed(np.concatenate)([delayed(_column)(block.rows, at) for block in blocks]) for at in range(width))
    standards = [delayed(_core.column_standard)(column).compute() for column in columns]
    means, deviations, errors = np.transpose(standards)
    standardised = [Block(start, delayed(_standardised)(rows, means, deviations)) for start, rows in blocks]
    _core.refuse_collinear(_covariance(standardised, _block_sums(standardised), count, width), errors.tolist())


def _column(rows: NDArray[Any], at: int) -> NDArray[np.float64]:
    return as_numbers(rows[:, at])


def _standardised(
    rows: NDArray[Any], means: NDArray[np.float64], deviations: NDArray[np.float64]
) -> NDArray[np.float64]:
    return (as_numbers(rows) - means) / deviations


def _block_sums(blocks: list[Block]) -> list[list[list[float]]]:
    return list(delayed([delayed(_column_sums)(block.rows, block.start) for block in blocks]).compute())


def _covariance(blocks: list[Block], sums: list[list[list[float]]], count: int, width: int) -> NDArray[np.float64]:
    means = _core.merged_means(sums, count, width)
    products = [delayed(_product_sums)(block.rows, means) for block in blocks]
    matrix: NDArray[np.float64] = delayed(_core.merged_covariance)(products, count, width).compute()
    return matrix


def _column_sums(rows: NDArray[Any], start: int) -> list[list[float]]:
    columns = _columns(rows)
    if not np.isfinite(columns).all():
        # An index refuses the cell in the usual words.
        with rows_counted_from(start):
            NeighborIndex(columns.T, algorithm="brute", n_jobs=1)
    return _core.column_sums(columns)


def _product_sums(rows: NDArray[Any], means: list[float]) -> list[list[float]]:
    return _core.product_sums(_columns(rows), means)


def _columns(rows: NDArray[Any]) -> NDArray[np.float64]:
    return np.ascontiguousarray(as_numbers(rows).T)
