"""A fitted object keeps its own copy of the data, and leaves the caller's alone."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import nearwood as nw
from api_support import every_algorithm


@every_algorithm
@pytest.mark.parametrize("dtype", [np.uint8, np.float32, np.float64])
def test_later_changes_to_the_input_do_not_show(algorithm, dtype):
    rng = np.random.default_rng(0)
    X, y, weights = rng.uniform(0, 255, size=(500, 4)).astype(dtype), rng.integers(3, size=500), rng.uniform(size=500)
    Q = X[:20].copy()
    index = nw.NeighborIndex(X, algorithm=algorithm)
    model = nw.KNNClassifier(scale=None, algorithm=algorithm).fit(X, y, weights)
    neighbours, probabilities = index.query(Q, 5), model.predict_proba(Q)
    X[:], y[:], weights[:] = 0, 0, 0
    assert_array_equal(index.query(Q, 5), neighbours)
    assert_array_equal(model.predict_proba(Q), probabilities)


def test_an_array_is_not_scaled_or_imputed_in_place():
    X = np.array([[1, 10], [np.nan, 20], [3, 40]])
    before = X.copy()
    nw.KNNClassifier().fit(X, [0, 1, 0]).predict(X)
    assert_array_equal(X, before)


def test_a_frame_is_not_cleaned_in_place():
    X = pd.DataFrame({"age": [1, None, 3], "job": [" nurse", "", None]})
    before = X.copy(deep=True)
    nw.KNNClassifier().fit(X, [0, 1, 0]).predict(X)
    pd.testing.assert_frame_equal(X, before)
