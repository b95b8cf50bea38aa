"""The library and the reference draw the same lines: round a constant column, and round the angles of a sphere."""

import math

import numpy as np
import pytest
from hypothesis import event, given
from hypothesis import strategies as st

import nearwood as nw
from nearwood import _core, reference
from nearwood.reference.distances import ANGLE_LIMITS
from nearwood.reference.rounding import is_constant
from property_checks import assert_answers, assert_close, attempt, effort
from property_tables import any_float, pick, seeds, with_gaps

# Either side of each tolerance.
ULPS = (0, 1, 8, 15, 16, 17, 32, 33, 127, 128, 129, 256, 257, 5000)
CENTRES = (1.0, -1.0, 0.1, 100.0, 1.7e9, 2.0**24, 2.0**53, 1e-20, 1e-40, 1e30)


def stepped(centre, steps, dtype):
    with np.errstate(over="ignore", invalid="ignore"):
        return (dtype(centre) + np.spacing(dtype(centre)) * np.asarray(steps, dtype)).astype(float)


@effort(10)
@given(any_float | st.sampled_from(CENTRES), st.sampled_from(ULPS), st.sampled_from([np.float32, np.float64]))
def test_the_rule(centre, ulps, dtype):
    values = stepped(centre, [0, -ulps], dtype).tolist()
    if all(map(math.isfinite, values)):
        event(f"constant: {is_constant(values)}")
        assert _core.is_constant(min(values), max(values)) == is_constant(values)


def nearly_constant_rows(rng, count):
    """A column of ulps, perhaps with a few far values, and an ordinary one."""
    first = stepped(
        pick(rng, CENTRES), rng.integers(pick(rng, ULPS) + 1, size=count), pick(rng, (np.float32, np.float64))
    )
    first[: pick(rng, (0, 0, 1, count // 4))] *= 3
    rows = np.column_stack([first, rng.normal(size=count)]).tolist()
    return rows[:2] + with_gaps(rng, rows[2:], pick(rng, (0, 0.4)))


@pytest.mark.parametrize("name", ["KNNClassifier", "CentroidClassifier", "MedoidClassifier"])
@given(seeds)
def test_models_on_nearly_constant_columns(name, seed):
    rng = np.random.default_rng(seed)
    X = nearly_constant_rows(rng, pick(rng, (5, 6, 7, 8, 20)))
    y, Q = [at % 2 for at in range(len(X))], [*X[:4], [0.999 * X[1][0], 0.0]]
    options = {
        "metric": pick(rng, ("euclidean", "gower", "mahalanobis")),
        "scale": pick(rng, (None, "standard", "range", "robust", "robust", "rank")),
        "missing": pick(rng, ("impute", "ignore")),
    }
    ours = getattr(nw, name)(**options, **({"tune": False} if name == "KNNClassifier" else {}))
    expected = attempt(lambda: getattr(reference, name)(**options).fit(X, y).predict_proba(Q))
    assert_answers(lambda: ours.fit(X, y).predict_proba(Q), expected)


@given(seeds)
def test_angles_at_their_limits(seed):
    rng = np.random.default_rng(seed)
    A, B = rng.uniform(-1, 1, (2, 3, 2))
    column = rng.integers(2)
    angle = stepped(ANGLE_LIMITS[column], pick(rng, (-1, 0, 1)), np.float64)
    pick(rng, (A, B))[rng.integers(3), column] = angle * pick(rng, (-1, 1))
    expected = attempt(lambda: reference.pairwise_distances(A.tolist(), B.tolist(), metric="haversine"))
    assert_answers(lambda: nw.pairwise_distances(A, B, metric="haversine"), expected, assert_close)
