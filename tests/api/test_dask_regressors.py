"""Lazy scoring gives what a regressor gives."""

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

import nearwood as nw
from nearwood.dask import predict, predict_proba

X = np.random.default_rng(0).normal(size=(40, 3))
y = X[:, 0] - 2 * X[:, 1]
FRAME = pd.DataFrame(X, columns=["a", "b", "c"], index=range(100, 140)).assign(job=["x", "y"] * 20)

pytestmark = pytest.mark.parametrize("regressor", [nw.KNNRegressor, nw.TreeRegressor, nw.ForestRegressor])


def test_frames_keep_their_index_through_empty_partitions(regressor):
    model = regressor().fit(FRAME, y)
    frame = dd.from_pandas(FRAME.assign(at=range(40)), npartitions=4)
    lazy, kept = predict(model, frame[frame["at"] >= 15]), FRAME.iloc[15:]
    expected = pd.Series(model.predict(kept), kept.index, name="prediction")
    assert lazy.dtype == lazy.partitions[0].compute().dtype == np.float64
    pd.testing.assert_series_equal(lazy.compute(), expected, check_exact=True)


@pytest.mark.parametrize("chunks", [(7, 2), ((0, 25, 0, 15), (3,))], ids=str)
def test_arrays_of_known_and_unknown_chunks(regressor, chunks):
    model, array = regressor().fit(X, y), da.from_array(X, chunks=chunks)
    for lazy_rows, rows in [(array, X), (array[da.from_array(y > 0, chunks=array.chunks[:1])], X[y > 0])]:
        lazy = predict(model.scorer(), lazy_rows)
        assert (lazy.dtype, lazy.ndim) == (np.float64, 1)
        np.testing.assert_array_equal(lazy.compute(), model.predict(rows), strict=True)


def test_probabilities_are_refused_at_once(regressor):
    model = regressor().fit(X, y)
    for given, table in [(model, da.from_array(X)), (model.scorer(), dd.from_pandas(pd.DataFrame(X), npartitions=2))]:
        with pytest.raises(TypeError, match="a regressor has no probabilities"):
            predict_proba(given, table)
