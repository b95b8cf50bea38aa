"""Lazy predictions, partition by partition."""

import hashlib
import pickle
import sys
from itertools import compress
from typing import TYPE_CHECKING, Any

import numpy as np
from dask.array.core import Array
from dask.delayed import Delayed, delayed
from numpy.typing import NDArray
from scipy import sparse

from nearwood import _core
from nearwood._errors import InputError, InputTypeError, retitling
from nearwood.dask._blocks import check_2d, rows_counted_from
from nearwood.scorer import Scorer

if TYPE_CHECKING:
    from nearwood.estimators._estimator import Estimator
    from nearwood.estimators._tasks import Classifier


def predict(model: "Estimator | Scorer", X: Any) -> Any:
    """Return each row's label or value, lazily: a series named "prediction" for a Dask frame, or an array for one."""
    return _score(model, X, "predict")


def predict_proba(model: "Classifier | Scorer", X: Any) -> Any:
    """Return each row's probabilities, lazily: a Dask frame or array like `X`, with a column for each of `classes_`."""
    return _score(model, X, "predict_proba")


def _score(model: "Estimator | Scorer", X: Any, method: str) -> Any:
    scorer = _with_one_thread(model)
    if method == "predict_proba" and scorer.classes_ is None:
        raise TypeError("a regressor has no probabilities; use predict")
    if isinstance(X, Array):
        return _score_array(scorer, X, method)
    if (frames := sys.modules.get("dask.dataframe")) is not None and isinstance(X, frames.DataFrame):
        # Scoring no rows gives the metadata, and finds an absent column at once.
        meta = _score_partition(X._meta, scorer, method)
        X = _needed_columns(X, scorer._model.schema)
        return X.map_partitions(_score_partition, _shared(scorer), method, meta=meta, enforce_metadata=False)
    raise InputTypeError(
        f"X must be a Dask frame or array, not {type(X).__name__}; the model itself scores other tables", kind="type"
    )


def _needed_columns(frame: Any, schema: _core.Schema) -> Any:
    """Select the columns that the model reads, so that Dask need not load or compute the others."""
    if schema.names is None:
        return frame
    needed = set(compress(schema.names, schema.needed))
    # A tree of one leaf reads no column, but a table has at least one.
    return frame[[key for key in frame.columns if str(key) in needed] or list(frame.columns[:1])]


def _with_one_thread(model: "Estimator | Scorer") -> Scorer:
    """Dask already runs a task on each core."""
    if not isinstance(model, Scorer):
        if not hasattr(model, "scorer"):
            raise TypeError(f"model must be a nearwood estimator or a Scorer, not {type(model).__name__}")
        model = model.scorer()
    return Scorer(model._model, model.classes_, 1)


def _shared(scorer: Scorer) -> Delayed:
    """Return the model as one task, which each worker fetches once. Unlike scattered data, it outlives any worker."""
    content = pickle.dumps(scorer)
    key = f"nearwood-model-{hashlib.sha256(content).hexdigest()[:32]}"
    task: Delayed = delayed(pickle.loads, pure=True)(content, dask_key_name=key)
    return task


def _score_array(scorer: Scorer, X: Any, method: str) -> Any:
    check_2d(X)
    if np.isnan(X.shape[1]):
        if X.numblocks[1] > 1:
            raise InputError("the widths of X's chunks are unknown; call X.compute_chunk_sizes() first", kind="shape")
    else:
        # A wrong width is an error at once. Sparse rows may be wider than an array is allowed to be.
        scorer.predict((sparse.csr_array if scorer._model.schema.is_sparse else np.empty)((0, X.shape[1])))
        if X.numblocks[1] > 1:
            X = X.rechunk({1: -1})
    sizes, classes = X.chunks[0], scorer.classes_
    starts = None if np.isnan(sizes).any() else np.cumsum([0, *sizes])
    meta: NDArray[Any]
    layout: dict[str, Any]
    if classes is not None and method == "predict_proba":
        meta, layout = np.empty((0, len(classes))), {"chunks": (sizes, (len(classes),))}
    else:
        meta, layout = np.empty(0, np.float64 if classes is None else classes.dtype), {"drop_axis": 1}
    return X.map_blocks(_score_block, _shared(scorer), method, starts=starts, meta=meta, dtype=meta.dtype, **layout)


def _score_block(
    rows: NDArray[Any], scorer: Scorer, method: str, starts: NDArray[np.int64] | None, block_id: tuple[int, ...] = (0,)
) -> Any:
    block = block_id[0]
    with retitling(lambda row: f"row {row} of block {block}") if starts is None else rows_counted_from(starts[block]):
        return getattr(scorer, method)(rows)


def _score_partition(frame: Any, scorer: Scorer, method: str) -> Any:
    import pandas as pd  # Arrays do not need it.

    # A partition does not know how many rows come before it, but it knows their labels.
    with retitling(lambda row: f"row labelled {frame.index[row]}"):
        scores = getattr(scorer, method)(frame)
    if scorer.classes_ is None:
        return pd.Series(scores, index=frame.index, name="prediction")
    classes = pd.Index(scorer.classes_.astype(object) if scorer.classes_.dtype.kind == "S" else scorer.classes_)
    if method == "predict_proba":
        return pd.DataFrame(scores, index=frame.index, columns=classes)
    # Left to inference, the type would depend on which labels a partition happens to get.
    return pd.Series(scores, index=frame.index, name="prediction", dtype=classes.dtype)
