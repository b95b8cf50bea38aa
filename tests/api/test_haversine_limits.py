"""Haversine refuses degrees, wherever they come in."""

import pickle

import dask.array as da
import numpy as np
import pytest

import nearwood as nw
from api_support import every_algorithm
from nearwood.dask import ShardedIndex

HAVERSINE = {"metric": "haversine"}
RADIANS = np.radians([[52.52, 13.40], [48.86, 2.35], [-33.87, 151.21], [0.35, 32.58]] * 10)
LABELS = np.arange(len(RADIANS)) % 4
ROW = 27
# Each with the column at fault.
WRONG = {
    "berlin": ([52.52, 13.40], 0),
    "south": ([-1.58, 0.1], 0),
    "longitude first": (RADIANS[2, ::-1], 0),
    "kampala": ([0.35, 32.58], 1),
    "quito": ([-0.18, -78.47], 1),
}
MODELS = [nw.KNNClassifier, nw.KNNRegressor, nw.MedoidClassifier]


@pytest.fixture(params=WRONG.values(), ids=WRONG)
def assert_refused(request):
    cells, column = request.param
    table = RADIANS.copy()
    table[ROW] = cells

    def check(call, row=ROW):
        with pytest.raises(nw.InputError, match="latitudes are radians within ±π/2") as caught:
            call(table)
        assert (caught.value.kind, caught.value.column, caught.value.row) == ("range", column, row)
        assert str(caught.value).startswith(f"column {column}, row {row}: {table[ROW, column]} is")

    return check


def test_pairwise_distances(assert_refused):
    assert_refused(lambda A: nw.pairwise_distances(A, **HAVERSINE))
    assert_refused(lambda A: nw.pairwise_distances(A, RADIANS, **HAVERSINE))
    assert_refused(lambda B: nw.pairwise_distances(RADIANS, B, **HAVERSINE))


@every_algorithm
def test_an_index(algorithm, assert_refused):
    assert_refused(lambda X: nw.NeighborIndex(X, algorithm=algorithm, **HAVERSINE))
    index = pickle.loads(pickle.dumps(nw.NeighborIndex(RADIANS, algorithm=algorithm, **HAVERSINE)))
    assert_refused(lambda Q: index.query(Q, 1))
    assert_refused(lambda Q: index.query_radius(Q, 0.1))


def test_a_sharded_index(assert_refused):
    assert_refused(lambda X: ShardedIndex(da.from_array(X, chunks=(8, 2)), **HAVERSINE))
    index = ShardedIndex(da.from_array(RADIANS, chunks=(8, 2)), **HAVERSINE)
    assert_refused(lambda Q: index.query(da.from_array(Q, chunks=(10, 2))))


@pytest.mark.parametrize("estimator", MODELS)
def test_fitting_counts_the_user_s_rows(estimator, assert_refused):
    assert_refused(lambda X: estimator(**HAVERSINE).fit(X, LABELS))
    assert_refused(lambda X: estimator(**HAVERSINE).fit(X, LABELS, sample_weight=np.arange(len(X)) % 5))


@pytest.mark.parametrize("estimator", MODELS)
def test_scoring(estimator, assert_refused, tmp_path):
    model = estimator(**HAVERSINE).fit(RADIANS, LABELS)
    model.save(tmp_path / "model.nearwood")
    scorer = nw.Scorer.load(tmp_path / "model.nearwood")
    assert_refused(model.predict)
    assert_refused(scorer.predict)
    assert_refused(lambda Q: scorer.predict_one(Q[ROW]), row=0)
    assert_refused(lambda Q: model.explain(Q[ROW]), row=0)


def test_a_fallback(assert_refused):
    assert_refused(nw.RoteClassifier(fallback=nw.KNNClassifier(**HAVERSINE)).fit(RADIANS, LABELS).predict)


def test_the_error_names_the_column():
    with pytest.raises(nw.InputError, match=r"column 'lat', row 0: 52\.52"):
        nw.NeighborIndex({"lat": [52.52, 48.86], "lon": [13.40, 2.35]}, **HAVERSINE)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_the_poles_and_a_full_turn_are_allowed(dtype):
    poles = np.radians([[90, 360], [-90, -360]]).astype(dtype)
    assert nw.pairwise_distances(poles, poles.tolist(), **HAVERSINE)[0, 1] == pytest.approx(np.pi)
