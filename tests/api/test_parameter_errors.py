"""A bad parameter is an error that points to it, never a panic or a silent default."""

import numpy as np
import pytest
from sklearn.exceptions import NotFittedError

import nearwood as nw
from api_support import refused

X = {"a": [0.0, 1.0, 0.5], "b": [1.0, 0.0, 0.2]}
Y = [0, 1, 1]
INVALID = (TypeError, ValueError)


def fit(X, **options):
    return nw.KNNClassifier(**options).fit(X, Y)


@pytest.mark.parametrize("call", [nw.pairwise_distances, nw.NeighborIndex, fit])
@pytest.mark.parametrize(
    ("options", "mention"),
    [
        ({"metric": "euclidian"}, "euclidian"),
        ({"metric": len}, "metric"),
        *[({"p": p}, "p") for p in [0, -1, np.nan, "two"]],
        ({"metric_params": {"wieghts": [1, 1]}}, "wieghts"),
        *[({"metric_params": {"w": w}}, "w") for w in [[1], [1, 1, 1], [1, -1], [1, np.nan], [1, np.inf]]],
        ({"metric": "mahalanobis", "metric_params": {"VI": np.eye(3)}}, "mahalanobis"),
        ({"metric": "mahalanobis", "metric_params": {"VI": [[1, 2], [2, 1]]}}, "column 'b'"),
        ({"metric": "mahalanobis", "metric_params": {"VI": [[1, 0], [0, np.nan]]}}, "VI"),
        ({"metric": "mahalanobis", "metric_params": {"w": [1, 2]}}, "w"),
        ({"metric": "haversine", "metric_params": {"w": [1, 2]}}, "w"),
        *[({"n_jobs": n_jobs}, "n_jobs") for n_jobs in [0, 1.5, "all"]],
    ],
)
def test_shared_options(call, options, mention):
    with refused(mention, error=INVALID):
        call(X, **options)


@pytest.mark.parametrize("call", [nw.NeighborIndex, fit])
def test_an_unknown_algorithm(call):
    with refused("algorithm"):
        call(X, algorithm="annoy")


@pytest.mark.parametrize("n_columns", [1, 3])
def test_haversine_takes_two_columns(n_columns):
    with refused("haversine"):
        nw.pairwise_distances(np.ones((2, n_columns)), metric="haversine")


def test_haversine_refuses_scaling():
    with refused("haversine"):
        fit(X, metric="haversine", scale="standard")


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *[("n_neighbors", k) for k in [0, -1, 4, 2.5, "five", 2**70]],
        ("weights", "gaussian"),
        ("scale", "zscore"),
        ("missing", "drop"),
        ("categorical_distance", "jaccard"),
        ("tune", "yes"),
        *[("feature_weights", w) for w in ["equal", [1], [1, np.nan], {"c": 1}]],
        *[("class_weight", w) for w in ["even", {0: -1}, {0: np.nan}]],
    ],
    ids=str,
)
def test_classifier_options_are_checked_at_fit(name, value):
    model = nw.KNNClassifier(**{name: value})
    with refused(name, error=INVALID):
        model.fit(X, Y)


def test_a_negative_feature_weight_names_its_column():
    with refused("column 'b'"):
        fit(X, feature_weights=[1, -1])


@pytest.mark.parametrize("weights", [[1, 1], [1, -1, 1], [1, np.nan, 1], [1, np.inf, 1], [0, 0, 0], np.ones((3, 2))])
def test_bad_sample_weights(weights):
    with refused("weight"):
        nw.KNNClassifier(1).fit(X, Y, sample_weight=weights)


@pytest.mark.parametrize("y", [[0, 1], [0, 1, 1, 0], [0.5, 1.7, 2.2], np.eye(3), None])
def test_bad_labels(y):
    with refused():
        nw.KNNClassifier(1).fit(X, y)


@pytest.mark.parametrize("k", [0, -1, 4, 1.5, "2", 2**70])
def test_a_bad_k(k):
    for search in [nw.NeighborIndex(X).query, fit(X).kneighbors]:
        with refused(error=INVALID):
            search(X, k)


@pytest.mark.parametrize("radius", [-1, np.nan, [1, 2], [1, 2, -3]])
def test_a_bad_radius(radius):
    index = nw.NeighborIndex(X)
    with refused("radi"):
        index.query_radius(X, radius)


@pytest.mark.parametrize("method", ["predict", "predict_proba", "kneighbors"])
def test_an_unfitted_model(method):
    with pytest.raises(NotFittedError):
        getattr(nw.KNNClassifier(), method)(X)
