"""An error in the data gives its kind, its column and the caller's row, through every interface."""

import pickle
from decimal import Decimal
from fractions import Fraction

import dask.array as da
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.ensemble import BaggingClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import nearwood as nw
from nearwood import _core
from nearwood.cli import main
from nearwood.dask import ShardedIndex, predict

X = np.random.default_rng(0).normal(size=(40, 3))
Y = np.arange(40) % 2
SOME_ZERO = (np.arange(40) % 3 > 0).astype(float)
ROW = 31
every_classifier = pytest.mark.parametrize("name", [name for name in nw.__all__ if name.endswith("Classifier")])


def spoilt(array, value, at=(ROW, 1)):
    copy = array.astype(float if isinstance(value, float) else object)
    copy[at] = value
    return copy


def named(array):
    return pd.DataFrame(array, columns=["a", "b", "c"], index=range(100, 100 + len(array)))


def blocks(array):
    return da.from_array(array, chunks=(7, 3))


def unscaled(k):
    return nw.KNNClassifier(k, scale=None, tune=False)


def error_of(call, *args, **options):
    """Return the error after a trip through pickle, which must change nothing."""
    with pytest.raises(nw.InputError) as caught:
        call(*args, **options)
    error = pickle.loads(pickle.dumps(caught.value))
    assert (type(error), str(error), vars(error)) == (caught.type, str(caught.value), vars(caught.value))
    if error.row is not None:
        assert type(error.row) is int
        assert f"row {error.row}" in str(error)
    return error


def place(call, *args, **options):
    error = error_of(call, *args, **options)
    return error.kind, error.column, error.row


@every_classifier
@pytest.mark.parametrize("weights", [None, SOME_ZERO], ids=["unweighted", "some zero"])
@pytest.mark.parametrize(("value", "kind"), [(np.inf, "infinite"), (np.nan, "missing"), ({}, "type")])
def test_a_cell_in_a_classifier(name, weights, value, kind):
    model, bad = getattr(nw, name)(missing="error"), named(spoilt(X, value))
    assert place(model.fit, bad, Y, weights) == (kind, "b", ROW)
    assert place(nw.evaluate, model, bad, Y, sample_weight=weights) == (kind, "b", ROW)
    scorer = model.fit(named(X), Y, weights).scorer()
    assert place(nw.evaluate, model, bad, Y, cv=None, sample_weight=weights) == (kind, "b", ROW)
    for call in (model.predict, model.predict_proba, scorer.predict, scorer.predict_proba):
        assert place(call, bad) == (kind, "b", ROW)
    for call in (model.explain, scorer.predict_one, scorer.predict_proba_one):
        assert place(call, bad.iloc[ROW].to_dict()) == (kind, "b", 0)


@pytest.mark.parametrize(
    "call",
    [
        nw.NeighborIndex,
        nw.pairwise_distances,
        nw.outlier_scores,
        lambda bad: nw.NeighborIndex(X).query(bad),
        lambda bad: nw.NeighborIndex(X).query_radius(bad, 1),
        lambda bad: nw.pairwise_distances(X, bad),
        lambda bad: nw.compare({"tree": nw.TreeClassifier(), "knn": unscaled(1)}, bad, Y),
        lambda bad: nw.evaluate(make_pipeline(FunctionTransformer(), unscaled(1)), bad, Y),
        lambda bad: predict(unscaled(1).fit(X, Y), blocks(bad)).compute(),
        lambda bad: ShardedIndex(blocks(bad)),
        lambda bad: ShardedIndex(blocks(bad), metric="mahalanobis"),
        lambda bad: ShardedIndex(blocks(X)).query(blocks(bad)),
    ],
)
def test_a_cell_elsewhere(call):
    assert place(call, spoilt(X, np.inf)) == ("infinite", 1, ROW)


@pytest.mark.parametrize("row", [1, ROW])
def test_rows_of_another_shape(row):
    ragged, records = X.tolist(), named(X).to_dict("records")
    ragged[row].pop()
    del records[row]["b"]
    # With row 1, the fold's first row is the odd one.
    cv = [(np.arange(1, 35), np.arange(35, 40))]
    for call in (unscaled(1).fit, lambda X, y: nw.evaluate(unscaled(1), X, y, cv=cv)):
        assert place(call, ragged, Y) == ("shape", None, row)
        assert place(call, records, Y) == ("column", "b", row)


@pytest.mark.parametrize(
    ("table", "kind", "column"),
    [
        (X[:, 0], "shape", None),
        ({"a": X[:, 0], "b": X[1:, 1]}, "shape", "b"),
        ({"a": X[:, 0], "b": X[:, 1] * 1j}, "type", "b"),
        (named(X).assign(b=1j), "type", "b"),
        (sparse.csr_array(X * 1j), "type", None),
    ],
)
def test_a_whole_table_or_column(table, kind, column):
    assert place(unscaled(1).fit, table, Y) == (kind, column, None)


@pytest.mark.parametrize("weights", [None, SOME_ZERO], ids=["unweighted", "some zero"])
def test_a_stray_among_numbers_as_text(weights):
    table = named(X).assign(b=[f"${at}" if at == ROW else str(at) for at in range(len(X))])
    assert place(unscaled(1).fit, table, Y, weights) == ("numbers_as_text", "b", ROW)


def test_an_absent_column():
    model = unscaled(1).fit(named(X), Y)
    assert place(model.predict, named(X)[["a", "c"]]) == ("column", "b", None)
    assert place(model.scorer().predict_one, {"a": 1, "c": 2}) == ("column", "b", None)


@pytest.mark.parametrize(
    "call",
    [unscaled(1).fit, unscaled(1).fit(X, Y).score, lambda *data, **more: nw.evaluate(unscaled(1), *data, **more)],
)
def test_labels_and_weights(call):
    assert place(call, X, spoilt(Y, None, ROW)) == ("target", None, ROW)
    assert place(call, X, pd.Series(spoilt(Y, np.nan, ROW), name="status")) == ("target", "status", ROW)
    assert place(call, X, spoilt(Y, {}, ROW)) == ("target", None, ROW)
    assert isinstance(error_of(call, X, spoilt(Y, {}, ROW)), TypeError)
    for weight in (-1.0, np.nan, np.inf, "heavy", {}, 10**400):
        assert place(call, X, Y, sample_weight=spoilt(SOME_ZERO, weight, ROW)) == ("weight", None, ROW)
    for weights in (np.zeros(40), "heavy"):
        assert place(call, X, Y, sample_weight=weights) == ("weight", None, None)
    assert place(call, X, Y, sample_weight=SOME_ZERO[1:]) == ("shape", None, None)


@pytest.mark.parametrize("first", [1, Decimal(1), np.float64(1)])
@pytest.mark.parametrize("huge", [10**400, Fraction(-(10**400), 3)], ids=["int", "Fraction"])
def test_a_target_too_large_for_a_float(first, huge):
    error = error_of(nw.TreeRegressor().fit, X[:4], [first, 2.0, huge, 3])
    assert (error.kind, error.row, error.cause) == ("target", 2, "the target is too large for a float")


def test_a_distance_that_overflows_counts_the_rows_that_weigh_nothing():
    far = spoilt(X, 1e200)
    assert error_of(unscaled(int(SOME_ZERO.sum())).fit(far, Y, SOME_ZERO).predict, X[:1]).other_row == ROW
    assert error_of(unscaled(1).fit(far, Y, SOME_ZERO).kneighbors).row == ROW


def test_a_fallback_s_overflow_counts_the_rows_that_matched():
    assert error_of(nw.RoteClassifier(unscaled(1)).fit(X, Y).predict, spoilt(X, 1e200)).row == ROW


def test_both_ends_of_a_distance_that_overflows():
    far, train, test = spoilt(X, 1e200), np.arange(20, 40), np.array([5])
    for call in [
        lambda: nw.NeighborIndex(far).query(X[:1], 40),
        lambda: ShardedIndex(blocks(far)).query(X[:1], 40),
        lambda: unscaled(40).fit(far, Y).predict(X[:1]),
    ]:
        error = error_of(call)
        assert (error.kind, error.column, error.row, error.other_row) == ("distance_overflow", 1, 0, ROW)
    error = error_of(nw.evaluate, unscaled(20), far, Y, [(train, test)])
    assert (error.row, error.other_row) == (5, ROW)
    assert f"query row 5 and stored row {ROW} overflows" in str(error)
    assert place(unscaled(1).fit(far, Y).kneighbors) == ("distance_overflow", 1, ROW)


def test_a_row_whose_position_is_unknown():
    bad = blocks(spoilt(X, np.inf))
    error = error_of(predict(unscaled(1).fit(X, Y), bad[bad[:, 0] < 99]).compute)
    assert error.row is None
    assert "row 3 of block 4" in str(error)
    error = error_of(nw.evaluate, BaggingClassifier(nw.TreeClassifier(), 2), spoilt(X, np.inf), Y)
    assert error.row is None
    assert "of those that BaggingClassifier passed on" in str(error)


@pytest.mark.parametrize("command", ["fit -o m.nearwood", "evaluate"])
@pytest.mark.parametrize("column", ["b", "row 2", "categorical_features"])
def test_the_command_line_counts_the_files_rows(command, column, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    frame = named(spoilt(X, np.nan)).rename(columns={"b": column}).assign(y=Y).astype(object)
    frame.iloc[3] = None  # An empty row is left out, but counted.
    frame.to_csv("in.csv", index=False)
    assert main([*command.split(), "in.csv", "--target", "y", "--model", "tree", "--param", "missing=error"]) == 1
    assert f"error: column {column!r}, line {ROW + 2}: " in capsys.readouterr().err
    nw.TreeClassifier(missing="error").fit(named(X).rename(columns={"b": column}), Y).save("m.nearwood")
    assert main(["predict", "m.nearwood", "in.csv"]) == 1
    assert f"error: column {column!r}, line {ROW + 2}: " in capsys.readouterr().err


def test_the_command_line_advises_its_own_option(tmp_path, capsys):
    path = tmp_path / "in.parquet"
    pd.DataFrame({"categorical_features": [f"${at}" for at in range(40)], "y": Y}).to_parquet(path)
    assert main(["evaluate", str(path), "--target", "y", "--model", "tree"]) == 1
    said = capsys.readouterr().err
    assert "column 'categorical_features' holds numbers as text" in said
    assert "list it in --categorical" in said


@pytest.mark.parametrize("in_threads", [False, True])
def test_a_panic_is_a_runtime_error_that_pickles(in_threads):
    with pytest.raises(RuntimeError, match="a bug in nearwood") as caught:
        _core.provoke_panic(in_threads=in_threads)
    copy = pickle.loads(pickle.dumps(caught.value))
    assert (type(copy), str(copy)) == (RuntimeError, str(caught.value))
