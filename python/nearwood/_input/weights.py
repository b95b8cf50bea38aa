"""The weights of a table's rows."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def sample_weights(sample_weight: Any, rows: int) -> NDArray[np.float64] | None:
    if sample_weight is None:
        return None
    weights = np.asarray(sample_weight, dtype=np.float64)
    if weights.ndim > 1:
        raise ValueError(f"sample_weight must have one number a row, but its shape is {weights.shape}")
    return np.full(rows, weights) if weights.ndim == 0 else np.require(weights, requirements=["C", "A"])


def checked_weights(sample_weight: Any, rows: int) -> NDArray[np.float64] | None:
    weights = sample_weights(sample_weight, rows)
    if weights is not None and len(weights) != rows:
        raise ValueError(f"y has {rows} rows, but sample_weight has {len(weights)}")
    if weights is not None and not (np.isfinite(weights).all() and (weights >= 0).all() and weights.any()):
        raise ValueError("sample_weight must be finite, 0 or more, and not all zero")
    return weights
