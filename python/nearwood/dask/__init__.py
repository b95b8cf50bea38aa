"""Scoring and exact search on Dask collections."""

try:
    import dask.array  # noqa: F401
except ImportError as error:
    raise ImportError("nearwood.dask needs Dask: pip install 'dask[array,dataframe,distributed]'") from error

from nearwood.dask.index import ShardedIndex
from nearwood.dask.scoring import predict, predict_proba

__all__ = ["ShardedIndex", "predict", "predict_proba"]
