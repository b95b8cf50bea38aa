"""`outlier_scores`."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import RobustScaler

import nearwood as nw
from api_support import column, naive_neighbors, refused, run_python


@pytest.mark.parametrize(("options", "k"), [({}, 5), ({"k": 1}, 1), ({"k": 49}, 49)])
def test_a_score_is_the_distance_to_the_kth_other_row(options, k):
    X = np.random.default_rng(0).lognormal(size=(50, 3)) * [1, 1e6, 1e-6]
    X[::7, 1] = np.nan
    scaled = RobustScaler().fit_transform(SimpleImputer(strategy="median").fit_transform(X))
    assert_allclose(nw.outlier_scores(X, **options), naive_neighbors(scaled, scaled, k + 1)[0][:, k])


def test_a_twin_is_another_row():
    assert_allclose(nw.outlier_scores({"job": ["u", "u", "v"]}, k=1), [0, 0, np.sqrt(2)])


@pytest.mark.parametrize("k", [0, 3])
def test_k_must_fit_the_other_rows(k):
    with refused(str(k)):
        nw.outlier_scores(column([1, 2, 4]), k=k)


def test_scikit_learn_is_not_imported():
    code = "import sys, nearwood as nw; print(nw.outlier_scores([[0], [1], [9]], 1).argmax(), 'sklearn' in sys.modules)"
    assert run_python(code) == "2 False"
