"""Distance matrices large enough for whole panels of Mahalanobis keys, and to be mirrored."""

import math

import numpy as np
import pytest
from hypothesis import given

import nearwood as nw
from nearwood import reference
from property_checks import assert_answers, effort, on_every_level, plain, reference_index
from property_tables import METRICS, OF_SETS, globe, normal, pick, seeds


@pytest.mark.parametrize("columns", [1, 3, 4, 5, 15, 16, 17, 33])
@effort(0.1)
@given(seed=seeds)
def test_mahalanobis_in_panels_and_pair_by_pair(columns, seed):
    rng = np.random.default_rng([seed, columns])
    A, B = normal(rng, 3, columns), normal(rng, pick(rng, (23, 24, 33)), columns)
    # A matrix that is not symmetric tells its rows from its columns.
    root, skew = normal(rng, columns, columns), normal(rng, columns, columns)
    options = {"metric": "mahalanobis", "metric_params": {"VI": root @ root.T + np.eye(columns) + skew - skew.T}}
    expected = reference.pairwise_distances(A.tolist(), B.tolist(), **plain(options))
    assert_answers(lambda: nw.pairwise_distances(A, B, **options), expected)
    expected = reference_index(B, options).query(A.tolist(), 5)
    assert_answers(lambda: nw.NeighborIndex(B, **options).query(A, 5), expected)


def mirrored_table(rng, metric):
    """Either side of a band of rows, and of a square of the mirror."""
    n = pick(rng, (383, 384, 385, 391, 577))
    if metric == "haversine":
        return globe(rng, n)
    A = normal(rng, n, 33)
    if metric in (*OF_SETS, "hamming"):
        return (A > 0) * 1.0
    if metric == "jensenshannon":
        return A.clip(min=0)
    if metric in ("gower", "nan_euclidean"):
        A[rng.random(A.shape) < 0.8] = math.nan
    if metric in ("cosine", "correlation"):
        A[rng.integers(n, size=3)] = 0
    return A


@pytest.mark.parametrize("metric", METRICS)
@effort(0.1)
@given(seed=seeds)
def test_one_table_has_the_bits_of_two_equal_tables(metric, seed):
    rng = np.random.default_rng([seed, METRICS.index(metric)])
    A, options = mirrored_table(rng, metric), {"metric": metric, "n_jobs": pick(rng, (1, 2, 3))}
    if metric == "minkowski":
        options["p"] = pick(rng, (3, 1.5))
    expected = nw.pairwise_distances(A, A, **options)
    if metric not in ("russellrao", "inner_product"):
        np.fill_diagonal(expected, 0)
    for matrix in on_every_level(lambda: nw.pairwise_distances(A, **options)):
        np.testing.assert_array_equal(matrix.view(np.uint64), expected.view(np.uint64))


@effort(0.5)
@given(seed=seeds)
def test_one_table_reports_the_first_overflow(seed):
    rng = np.random.default_rng(seed)
    A = mirrored_table(rng, "euclidean")
    # Only the two rows of a pair are too far apart.
    for column, rows in enumerate(rng.permutation(len(A))[:6].reshape(3, 2)):
        A[rows, column] = 8e153, -8e153
    messages = []
    for B in (None, A):
        with pytest.raises(nw.InputError, match="overflow") as error:
            nw.pairwise_distances(A, B, n_jobs=2)
        messages.append(str(error.value))
    assert messages[0] == messages[1]
