"""`nw.verify` passes sound models, and reports wrong answers and wrong fits."""

import datetime as dt
import math
from functools import partial

import numpy as np
import pandas as pd
import pytest

import nearwood as nw
from api_support import SCALES, every_table, refused, run_python
from nearwood import _core, reference
from nearwood.verification import Mismatch
from tree_support import cart, mixed_table

EXACT_KINDS = {
    "knn": nw.KNNClassifier,
    "vdm": partial(nw.KNNClassifier, tune=False, categorical_distance="vdm", feature_weights="mutual_info"),
    "tree": nw.TreeClassifier,
    "cart": cart,
    "centroid": nw.CentroidClassifier,
    "medoid": nw.MedoidClassifier,
    "rote": nw.RoteClassifier,
    "rote-fallback": partial(nw.RoteClassifier, nw.CentroidClassifier()),
}
KINDS = EXACT_KINDS | {"least-squares": nw.LeastSquaresClassifier, "ridge": partial(nw.LeastSquaresClassifier, alpha=3)}
every_kind = pytest.mark.parametrize("make", KINDS.values(), ids=KINDS)


def table(n_rows=70, seed=0):
    """A column of every type, with gaps."""
    X, y = mixed_table(n_rows, seed)
    rng = np.random.default_rng(seed)
    X["joined"] = pd.to_datetime(1.7e18 + rng.integers(10**16, size=n_rows)).where(rng.random(n_rows) > 0.1)
    X["term"] = pd.Categorical(pd.to_datetime(rng.choice(["2024-01-01", "2024-07-01"], n_rows)))
    X["member"] = rng.random(n_rows) < 0.5
    X["id"] = [f"customer {seed} {at}" for at in range(n_rows)]
    X["blank"] = np.nan
    return X, y


def found(verification):
    return [(mismatch.row, mismatch.what) for mismatch in verification.mismatches]


@every_kind
@pytest.mark.parametrize("class_weight", [None, "balanced", {"low": 0.3, "mid": 0, "high": 2}], ids=str)
def test_a_sound_model_passes_with_its_scorer_and_its_file(make, class_weight, tmp_path):
    X, y = table(120)
    weights = np.resize([1, 0.1, 2.5, 1, 1, 0], len(y))
    model = make(class_weight=class_weight).fit(X, y, weights)
    model.save(tmp_path / "model")
    assert model.ignored_features_ == ["id"]
    combined = reference.vote.row_weights(y.tolist(), weights, model._class_weight())
    # A scorer takes one set of weights, which cannot serve a fallback that weighs its classes otherwise.
    weighs_alike = getattr(model, "fallback_", None) is None or model.fallback_._class_weight() == class_weight
    for subject in (model, model.scorer(), nw.load(tmp_path / "model"), nw.Scorer.load(tmp_path / "model")):
        train = (X, y, weights) if not isinstance(subject, nw.Scorer) else (X, y, combined) if weighs_alike else None
        result = nw.verify(subject, table(10, seed=1)[0], train=train)
        assert (result.ok, result.rows, result.mismatches) == (True, 10, [])


@every_kind
def test_rows_are_read_as_scoring_reads_them(make):
    X, y = table()
    Q = table(4, seed=1)[0].drop(columns="id").iloc[:, ::-1]
    Q = Q.assign(
        colour=[" RED ", "mauve", "", pd.NA],
        count=["3", 2, None, "1e0"],
        joined=["2023-12-01T10:00:00+01:00", dt.date(2024, 1, 5), pd.NaT, ""],
        term=["2024-01-01", dt.datetime(2024, 7, 1), dt.date(2020, 1, 1), None],
        member=["true", 0, None, np.True_],
        blank=["text", 1, None, None],
        extra=[[], [], [], []],
    )
    assert nw.verify(make().fit(X, y), Q).mismatches == []


@every_kind
@every_table
def test_every_container(make, table):
    X = table({"n": [1, 2, None, 4, 5, 6], "c": ["a", None, "b", "a", "b", "b"], "f": [True, False] * 3})
    y = [dt.date(2024, 1, day) for day in (1, 1, 1, 2, 2, 2)]
    assert nw.verify(make().fit(X, y), X, train=(X, y)).mismatches == []


@pytest.mark.parametrize("missing", ["impute", "ignore"])
@pytest.mark.parametrize(
    "options",
    [{"metric": name} for name in ("euclidean", "sqeuclidean", "manhattan", "chebyshev", "hamming", "gower")]
    + [{"scale": scale, "weights": "inverse_square"} for scale in SCALES]
    + [{"p": 3, "weights": "distance"}, {"feature_weights": {"size": 3, "colour": 0}}],
    ids=str,
)
def test_metrics_of_mixed_tables(options, missing):
    X, y = table()
    model = nw.KNNClassifier(missing=missing, **options).fit(X, y)
    assert nw.verify(model, table(8, seed=1)[0], train=(X, y)).mismatches == []


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    "options",
    [{"metric": name} for name in ("cosine", "jaccard", "mahalanobis", "haversine")]
    + [{"metric": "mahalanobis", "metric_params": {key: [[2, 0.5], [0.5, 1]]}} for key in ("V", "VI")]
    + [{"p": 1.5, "scale": None}, {"missing": "error"}],
    ids=str,
)
def test_metrics_of_numbers_with_many_ties(options, dtype):
    rng = np.random.default_rng(0)
    X, y = (rng.integers(-4, 5, size=(80, 2)) / 10).astype(dtype), rng.integers(3, size=80)
    model = nw.KNNClassifier(weights="distance", **options).fit(X[:60], y[:60])
    assert nw.verify(model, X[60:], train=(X[:60], y[:60])).mismatches == []


@every_kind
def test_no_rows_are_an_error(make):
    X, y = table()
    model = make().fit(X, y)
    for train in (None, (X, y)):
        with refused("X has no rows"):
            nw.verify(model, X[:0], train=train)


@every_kind
def test_a_wrong_label_is_caught(make):
    X, y = table()
    model = make().fit(X, y)
    right = model.predict(X[:5])
    wrong = right.copy()
    wrong[3] = "low" if right[3] != "low" else "mid"
    model.predict = lambda _: wrong
    result = nw.verify(model, X[:5])
    assert not result.ok
    assert not result
    assert [(m.row, m.what, m.expected, m.actual) for m in result.mismatches] == [(3, "predict", right[3], wrong[3])]
    assert str(result).splitlines() == [
        "5 rows verified: 1 mismatch with the reference",
        f"  row 3, predict: expected '{right[3]}', got '{wrong[3]}'",
    ]


@pytest.mark.parametrize("make", EXACT_KINDS.values(), ids=EXACT_KINDS)
def test_a_probability_that_is_one_bit_off_is_caught(make):
    X, y = table()
    model = make().fit(X, y)
    shares = model.predict_proba(X[:5])
    shares[2, 0] = math.nextafter(shares[2, 0], 2)
    model.predict_proba = lambda _: shares
    assert found(nw.verify(model, X[:5])) == [(2, "predict_proba")]


def test_a_wrong_single_row_answer_is_caught():
    X = [[0.0], [1.0]]
    model, opposite = cart().fit(X, ["a", "b"]), cart().fit(X, ["b", "a"]).scorer()
    model.scorer = lambda: opposite
    assert found(nw.verify(model, X[:1])) == [(0, "predict_one"), (0, "predict_proba_one")]


@pytest.mark.parametrize(("p", "error", "caught"), [(2, 1e-15, True), (3, 1e-14, False), (3, 1e-11, True)])
def test_distances_get_only_the_documented_tolerance(p, error, caught, monkeypatch):
    exact = reference.distances.Metric.distance
    monkeypatch.setattr(reference.distances.Metric, "distance", lambda *given: exact(*given) * (1 + error))
    model = nw.KNNClassifier(2, p=p).fit([[0, 1], [2, 5], [7, 3]], [0, 1, 1])
    assert found(nw.verify(model, [[1, 1]])) == [(0, "neighbour distances")] * caught


OTHER_DATA = {
    "a row fewer": lambda X, y: (X[1:], y[1:]),
    "other rows": lambda X, y: table(seed=5),
    "other numbers": lambda X, y: (X.assign(size=X["size"] + 0.25), y),
    "other labels": lambda X, y: (X, np.roll(y, 1)),
    "other classes": lambda X, y: (X, np.char.upper(y)),
    "other weights": lambda X, y: (X, y, np.resize([1, 2], len(y))),
    "other categories": lambda X, y: (X.assign(colour=X["colour"].str.upper()), y),
    "text for numbers": lambda X, y: (X.assign(size="large"), y),
    "a filled column": lambda X, y: (X.assign(blank=1.0), y),
    "a column fewer": lambda X, y: (X.drop(columns="size"), y),
}


@every_kind
@pytest.mark.parametrize("change", OTHER_DATA.values(), ids=OTHER_DATA)
def test_a_model_of_other_data_is_reported(make, change):
    X, y = table()
    result = nw.verify(make().fit(X, y), X[:3], train=change(X, y))
    assert {mismatch.row for mismatch in result.mismatches} == {None}
    assert len(str(result).splitlines()) <= 12


def test_a_split_that_is_not_the_best_is_reported():
    y = [0, 0, 0, 1, 1, 1]
    useless, useful = [[x, 0] for x in (1, 2, 4, 3, 5, 6)], [[x, c] for x, c in zip((1, 2, 4, 3, 5, 6), y, strict=True)]
    model = cart(max_depth=1).fit(useless, y)
    assert found(nw.verify(model, useless, train=(useful, y))) == [(None, "node 0")]


@pytest.mark.parametrize("make", [nw.CentroidClassifier, nw.MedoidClassifier])
@pytest.mark.parametrize(
    "options",
    [{"metric": name, "missing": "ignore"} for name in ("sqeuclidean", "manhattan", "chebyshev", "gower")]
    + [{"scale": scale} for scale in SCALES]
    + [{"metric": "gower", "scale": "rank"}, {"metric_params": {"w": [3, 0, 1, 1, 1, 0.5, 1, 1]}}],
    ids=str,
)
def test_prototypes_of_mixed_tables(make, options):
    X, y = table(50)
    model = make(**options).fit(X, y)
    for subject in (model, model.scorer()):
        assert nw.verify(subject, table(4, seed=1)[0], train=(X, y)).mismatches == []


@pytest.mark.parametrize(
    ("make", "options"),
    [(nw.MedoidClassifier, {"metric": name}) for name in ("jaccard", "haversine", "hamming")]
    + [
        (make, options)
        for make in (nw.CentroidClassifier, nw.MedoidClassifier)
        for options in (
            {"metric": "cosine"},
            {"metric": "minkowski", "p": 1.5, "missing": "error"},
            {"metric": "mahalanobis"},
            {"metric": "mahalanobis", "metric_params": {"V": [[2, 0.5], [0.5, 1]]}},
        )
    ],
    ids=str,
)
def test_prototypes_of_numbers_with_many_ties(make, options):
    rng = np.random.default_rng(0)
    X, y = rng.integers(-4, 5, size=(40, 2)) / 10, rng.integers(3, size=40)
    model = make(**options).fit(X, y)
    for subject in (model, model.scorer()):
        assert nw.verify(subject, X[:10], train=(X, y)).mismatches == []


def test_other_class_weights_of_centroids_are_reported():
    X, y = [[0], [1]], ["a", "b"]
    model = nw.CentroidClassifier(class_weight={"a": 2, "b": 1}).fit(X, y).set_params(class_weight=None)
    assert found(nw.verify(model, X, train=(X, y))) == [(None, "weight of class 'a'")]


@pytest.mark.parametrize("fallback", [nw.KNNClassifier(), cart(), nw.LeastSquaresClassifier(class_weight="balanced")])
def test_a_fallback_is_verified_too(fallback):
    X, y = table()
    model = nw.RoteClassifier(fallback).fit(X, y)
    Q = pd.concat([X[:3], table(3, seed=1)[0]])
    assert model.matches(Q).tolist() == [True] * 3 + [False] * 3
    assert nw.verify(model, Q, train=(X, y)).mismatches == []
    assert any(what.startswith("fallback's") for _, what in found(nw.verify(model, Q, train=(X, np.roll(y, 1)))))


@pytest.mark.parametrize(("error", "caught"), [(1e-10, False), (1e-8, True), (math.nan, True)])
def test_least_squares_gets_only_the_documented_tolerance(error, caught):
    X, y = table()
    model = nw.LeastSquaresClassifier().fit(X, y)
    shares = model.predict_proba(X[:5])
    shares[2, 0] += error
    model.predict_proba = lambda _: shares
    assert found(nw.verify(model, X[:5])) == [(2, "predict_proba")] * caught


def nearly_dependent(shape, gap, axis=0):
    """The first two rows, or columns, differ by about `gap`."""
    X = np.random.default_rng(0).normal(size=shape)
    lines = X.swapaxes(0, axis)
    lines[0] = lines[1] + gap * lines[0]
    return X, np.arange(len(X)) % 2


@pytest.mark.parametrize("gap", [1e-2, 1e-5, 1e-7, 1e-9])
@pytest.mark.parametrize(("shape", "axis"), [((12, 20), 0), ((12, 11), 0), ((40, 5), 1)], ids=str)
@pytest.mark.parametrize(
    ("options", "offset"), [({}, 0), ({}, 1000), ({"alpha": 1e-12}, 0), ({"method": "division"}, 0)], ids=str
)
def test_an_ill_conditioned_solve_passes(gap, shape, axis, options, offset):
    X, y = nearly_dependent(shape, gap, axis)
    model = nw.LeastSquaresClassifier(**options).fit(X + offset, y)
    assert nw.verify(model, X + offset, train=(X + offset, y)).mismatches == []


def with_other_slopes(model, change):
    functions = model._functions()
    slopes = change(np.array([effect.slopes for effect in functions.effects])).tolist()
    effects = [effect._replace(slopes=own) for effect, own in zip(functions.effects, slopes, strict=True)]
    model._model = _core.linear_model(model._model.schema, 2, functions._replace(effects=effects))
    return model


def test_an_ill_conditioned_model_fails_with_slopes_that_are_a_little_off():
    X, y = nearly_dependent((12, 20), 1e-5)
    model = with_other_slopes(nw.LeastSquaresClassifier().fit(X, y), lambda slopes: slopes * (1 + 1e-8))
    assert (None, "linear functions at training row 5") in found(nw.verify(model, X, train=(X, y)))


def test_an_ill_conditioned_model_fails_with_a_fault_that_no_training_row_shows():
    X, y = nearly_dependent((12, 20), 1e-5)
    centred, gaps = X - X.mean(axis=0), np.median(X, axis=0) - X.mean(axis=0)
    unseen = gaps - np.linalg.pinv(centred, 1e-10) @ centred @ gaps
    # The function is in the thousands at the row of gaps, and moves by 1e-4.
    fault = 1e-4 * unseen[:, None] / (unseen @ gaps)
    model = with_other_slopes(nw.LeastSquaresClassifier().fit(X, y), lambda slopes: slopes + fault)
    assert found(nw.verify(model, X, train=(X, y))) == [(None, "linear functions at a row of gaps")]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(("error", "is_sound"), [(0, True), (1e-7, False)])
def test_collinear_columns_do_not_widen_the_tolerance(dtype, error, is_sound):
    X, y = nearly_dependent((40, 5), 1)
    X = np.c_[X, X[:, 0] + X[:, 1]].astype(dtype)
    # Along the direction that the columns leave empty.
    fault = error * np.array([[1, 1, 0, 0, 0, -1]]).T
    model = with_other_slopes(nw.LeastSquaresClassifier().fit(X, y), lambda slopes: slopes + fault)
    assert found(nw.verify(model, X, train=(X, y))) == (
        [] if is_sound else [(None, "linear functions at a row of gaps")]
    )


@pytest.mark.parametrize("heavy", [1e12, 1e30])
@pytest.mark.parametrize(("error", "is_sound"), [(0, True), (1e-6, False)])
def test_one_heavy_row_does_not_void_the_check_of_the_solve(heavy, error, is_sound):
    X, y = nearly_dependent((40, 5), 1)
    weights = np.r_[heavy, np.ones(39)]
    model = with_other_slopes(nw.LeastSquaresClassifier().fit(X, y, weights), lambda slopes: slopes + error)
    assert nw.verify(model, X, train=(X, y, weights)).ok == is_sound


def test_least_squares_on_times_a_millisecond_apart():
    X, y = [[1.7e9 + step / 1000] for step in range(6)], [0, 0, 1, 0, 1, 1]
    assert nw.verify(nw.LeastSquaresClassifier().fit(X, y), X, train=(X, y)).mismatches == []


@pytest.mark.parametrize("options", [{}, {"divide_on": "size", "alpha": 2, "missing": "ignore"}], ids=str)
def test_division(options):
    X, y = table()
    y = y == "low"
    model = nw.LeastSquaresClassifier("division", **options).fit(X, y)
    for subject in (model, model.scorer()):
        assert nw.verify(subject, table(10, seed=1)[0], train=(X, y)).mismatches == []
        assert (None, "class shares above the surface") in found(nw.verify(subject, X[:1], train=(X, ~y)))
        moved = nw.verify(subject, X[:1], train=(X.assign(size=X["size"] + 0.25), y))
        assert any(what.startswith("linear functions") for _, what in found(moved))
    wrong = ~model.predict(X[:1])
    model.predict = lambda _: wrong
    assert found(nw.verify(model, X[:1])) == [(0, "predict")]


REGRESSORS = {
    "knn": nw.KNNRegressor,
    "means": partial(nw.KNNRegressor, tune=False, categorical_distance="vdm", feature_weights="mutual_info"),
    "minkowski": partial(nw.KNNRegressor, 4, tune=False, p=3, weights="distance", missing="ignore"),
    "tree": nw.TreeRegressor,
    "plain-tree": partial(nw.TreeRegressor, pruning=None),
}
every_regressor = pytest.mark.parametrize("make", REGRESSORS.values(), ids=REGRESSORS)


def value_table(n_rows=70, seed=0):
    X, labels = table(n_rows, seed)
    return X, (labels == "high") * 2.0 - (labels == "low") + np.random.default_rng(seed).uniform(size=n_rows)


@every_regressor
@pytest.mark.parametrize("unit", [1, 1e200])
def test_a_sound_regressor_passes_with_its_scorer_and_its_file(make, unit, tmp_path):
    X, y = value_table()
    train, Q = (X, y * unit, np.resize([1, 0.1, 2.5, 1, 1, 0], len(y))), table(10, seed=1)[0]
    model = make().fit(*train)
    model.save(tmp_path / "model")
    for subject in (model, model.scorer(), nw.load(tmp_path / "model"), nw.Scorer.load(tmp_path / "model")):
        for result in (nw.verify(subject, Q), nw.verify(subject, Q, train=train)):
            assert (result.ok, result.rows, result.mismatches) == (True, 10, [])


@every_regressor
def test_a_value_that_is_one_bit_off_is_caught(make):
    X, y = value_table()
    model = make().fit(X, y)
    values = model.predict(X[:5])
    right, values[2] = values[2], math.nextafter(values[2], 9)
    model.predict = lambda _: values
    assert nw.verify(model, X[:5]).mismatches == [Mismatch(2, "predict", right, values[2])]


@every_regressor
def test_a_wrong_single_row_value_is_caught(make):
    X, y = value_table()
    model, other = make().fit(X, y), make().fit(X, y + 1).scorer()
    model.scorer = lambda: other
    assert found(nw.verify(model, X[:1])) == [(0, "predict_one")]


OTHER_VALUES = {name: change for name, change in OTHER_DATA.items() if name not in ("other rows", "other classes")}


@pytest.mark.parametrize("make", [REGRESSORS["means"], nw.TreeRegressor], ids=["knn", "tree"])
@pytest.mark.parametrize("change", OTHER_VALUES.values(), ids=OTHER_VALUES)
def test_a_regressor_of_other_data_is_reported(make, change):
    X, y = value_table()
    result = nw.verify(make().fit(X, y), X[:3], train=change(X, y))
    assert {mismatch.row for mismatch in result.mismatches} == {None}


def test_a_stored_value_that_is_one_bit_off_is_caught():
    X, y = [[0], [1]], [0.1, 0.2]
    model = nw.KNNRegressor().fit(X, [0.1, math.nextafter(0.2, 1)])
    assert found(nw.verify(model, X, train=(X, y))) == [(None, "value of stored row 1")]


def test_a_given_smoothing_is_checked_on_the_estimator():
    X, y = [[0], [1]], [0.1, 0.2]
    model = nw.TreeRegressor(pruning=None, smoothing=2.5).fit(X, y)
    assert nw.verify(model, X, train=(X, y)).ok
    assert nw.verify(model.scorer(), X).ok
    assert not nw.verify(model.scorer(), X, train=(X, y)).ok
    model.best_params_["smoothing"] = 2
    wrong = [(None, f"value of node {at} at a smoothing of 2") for at in (1, 2)]
    assert found(nw.verify(model, X, train=(X, y))) == wrong


def test_mistaken_calls():
    X, y = [[0], [1]], [0, 1]
    with refused("not fitted"):
        nw.verify(cart(), X)
    with refused("'str'", error=TypeError):
        nw.verify("model.nearwood", X)
    with refused("(X, y)", error=TypeError):
        nw.verify(cart().fit(X, y), X, train=np.array(X))
    with refused("2 rows", "1 labels"):
        nw.verify(cart().fit(X, y), X, train=(X, [0]))
    with refused("2 rows", "1 values"):
        nw.verify(nw.TreeRegressor().fit(X, y), X, train=(X, [0]))
    with refused("missing or infinite"):
        nw.verify(nw.TreeRegressor().fit(X, y), X, train=(X, [0, math.nan]))


@pytest.mark.parametrize("make", [cart, nw.TreeRegressor])
def test_verifying_a_scorer_needs_no_scikit_learn(make, tmp_path):
    make().fit([[0], [1]], [0, 1]).save(tmp_path / "model")
    code = """
        import os, sys, nearwood as nw
        print(nw.verify(nw.Scorer.load(os.environ["MODEL"]), [[0]], train=([[0], [1]], [0, 1])))
        sampled = nw.verify(nw.Scorer.load(os.environ["MODEL"]), [[0], [1], [2]], sample=2)
        print(sampled.ok, "sklearn" in sys.modules)
    """
    printed = run_python(code, MODEL=str(tmp_path / "model"))
    assert printed.splitlines() == ["1 row verified: no mismatches with the reference", "True False"]
