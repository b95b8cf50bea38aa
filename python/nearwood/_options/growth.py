"""The limits on the growth of a tree, alone or in a forest."""

import math
from typing import Any

import numpy as np

from nearwood._options.checks import integer, number
from nearwood._records import Growth, Training


def growth_limits(estimator: Any, training: Training, min_samples_leaf: object, min_samples_split: object) -> Growth:
    """The other limits are the estimator's parameters of the same names."""
    rows = training.table.rows if training.sample_weight is None else int(np.count_nonzero(training.sample_weight))
    return Growth(
        None if estimator.max_depth is None else integer("max_depth", estimator.max_depth, 1),
        None if estimator.max_leaf_nodes is None else integer("max_leaf_nodes", estimator.max_leaf_nodes, 2),
        _row_count("min_samples_leaf", min_samples_leaf, 1, rows),
        _row_count("min_samples_split", min_samples_split, 2, rows),
        number("min_impurity_decrease", estimator.min_impurity_decrease),
    )


def _row_count(name: str, value: object, least: int, rows: int) -> int:
    """Return a number of rows, which may be given as a fraction of all."""
    if isinstance(value, float | np.floating) and (0 < value < 1 or (value == 1 and least > 1)):
        return max(least, math.ceil(value * rows))
    return integer(name, value, least)
