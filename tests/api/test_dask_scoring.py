"""Lazy scoring gives what the model gives."""

import subprocess
import sys

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from dask.dataframe.utils import assert_eq
from sklearn.exceptions import NotFittedError

import nearwood as nw
from nearwood.dask import predict, predict_proba

X = np.random.default_rng(0).normal(size=(40, 3))
CODES = (X[:, 0] > 0).astype(int) + (X[:, 1] > 0)
FRAME = pd.DataFrame(X, columns=["a", "b", "c"], index=pd.Index(range(100, 140), name="id")).assign(job=["x", "y"] * 20)
MODEL = nw.KNNClassifier(3, tune=False, n_jobs=2).fit(X, CODES)
LABELS = [
    np.array(["no", "yes", "maybe"]),
    np.array(["no", "yes", "maybe"], dtype=object),
    np.array([b"no", b"yes", b"maybe"]),
    np.array([5, 7, 9]),
    np.array([True, False, True]),
    np.array(["2020-01-01", "2021-01-01", "2022-01-01"], dtype="M8[D]"),
]


@pytest.mark.parametrize("labels", LABELS, ids=lambda labels: str(labels.dtype))
def test_frames_keep_their_index_and_types_through_empty_partitions(labels):
    model = nw.TreeClassifier().fit(FRAME, labels[CODES])
    frame = dd.from_pandas(FRAME.assign(at=range(40)), npartitions=4)
    frame, kept = frame[frame["at"] >= 15], FRAME.iloc[15:]
    predicted, probabilities = predict(model, frame), predict_proba(model.scorer(), frame)
    expected = pd.Series(list(model.predict(kept)), kept.index, name="prediction", dtype=predicted.dtype)
    pd.testing.assert_series_equal(predicted.compute(), expected)
    assert predicted.partitions[0].compute().dtype == predicted.dtype
    assert predicted.divisions == frame.divisions
    assert list(probabilities.columns) == list(model.classes_)
    assert_eq(probabilities, pd.DataFrame(model.predict_proba(kept), kept.index, probabilities.columns))


@pytest.mark.parametrize("chunks", [(40, 3), (7, 2), ((0, 25, 0, 15), (1, 2))], ids=str)
@pytest.mark.parametrize("is_filtered", [False, True])
def test_arrays_of_any_chunks(chunks, is_filtered):
    array, rows = da.from_array(X, chunks=chunks), X
    if is_filtered:
        array, rows = array[da.from_array(X[:, 0] > 0, chunks=array.chunks[:1])], X[X[:, 0] > 0]
    for function in (predict, predict_proba):
        lazy, expected = function(MODEL, array), getattr(MODEL, function.__name__)(rows)
        assert (lazy.dtype, lazy.shape[1:]) == (expected.dtype, expected.shape[1:])
        np.testing.assert_array_equal(lazy.chunks[0], array.chunks[0])
        np.testing.assert_array_equal(lazy.compute(), expected, strict=True)


def test_tasks_run_late_and_share_one_model_with_one_thread(monkeypatch):
    calls, original = [], nw.Scorer.predict

    def spy(scorer, rows):
        if len(rows):
            calls.append(scorer)
        return original(scorer, rows)

    monkeypatch.setattr(nw.Scorer, "predict", spy)
    scorer = MODEL.scorer()
    for table in (da.from_array(X, chunks=(10, 3)), dd.from_pandas(pd.DataFrame(X), npartitions=4)):
        calls.clear()
        lazy = predict(scorer, table)
        assert not calls
        lazy.compute()
        assert [call.n_jobs for call in calls] == [1] * 4
        assert len(set(map(id, calls))) == 1
    assert scorer.n_jobs == 2


def test_errors_say_where_a_bad_cell_is():
    bad = X.copy()
    bad[33, 1] = np.inf
    array = da.from_array(bad, chunks=(10, 3))
    with pytest.raises(ValueError, match="row 33: infinity"):
        predict(MODEL, array).compute()
    with pytest.raises(ValueError, match="row 3 of block 3: infinity"):
        predict_proba(MODEL, array[array[:, 0] < 99]).compute()
    with pytest.raises(ValueError, match="row labelled 133: infinity"):
        predict(MODEL, dd.from_pandas(pd.DataFrame(bad, FRAME.index), npartitions=4)).compute()


def test_wrong_arguments_are_refused_at_once():
    array = da.from_array(X)
    with pytest.raises(ValueError, match="'a'"):
        predict(nw.TreeClassifier().fit(FRAME, CODES), dd.from_pandas(FRAME.drop(columns="a")))
    with pytest.raises(ValueError, match="2 features"):
        predict(MODEL, array[:, :2])
    with pytest.raises(ValueError, match="2D"):
        predict(MODEL, array[0])
    with pytest.raises(TypeError, match="Dask frame or array"):
        predict(MODEL, X)
    with pytest.raises(TypeError, match="estimator or a Scorer"):
        predict("model.nearwood", array)
    with pytest.raises(NotFittedError):
        predict(nw.TreeClassifier(), array)


def test_without_dask_the_error_names_the_extra():
    code = "import sys; sys.modules['dask'] = None; import nearwood.dask"
    ran = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=False)
    assert "ImportError: nearwood.dask needs Dask: pip install 'dask[array,dataframe,distributed]'" in ran.stderr


@pytest.mark.parametrize("as_text", [False, True], ids=["categorical", "text"])
def test_levels_and_marks_hold_in_every_partition(as_text):
    sizes = pd.Categorical(["s", "s", "m", "m", "l", "l"], ["s", "m", "l"], ordered=True)
    frame = pd.DataFrame({"size": sizes, "x": [1, -200, 3, 4, -200, 6]})
    model = nw.KNNRegressor(2, weights="distance", tune=False, missing_values=[-200]).fit(frame, range(6))
    numbers = frame.assign(size=sizes.codes, x=frame["x"].replace(-200, np.nan))
    expected = nw.KNNRegressor(2, weights="distance", tune=False).fit(numbers, range(6)).predict(numbers[::-1] * [1, 2])
    queries = frame[::-1].reset_index(drop=True).assign(x=[12, -200, 8, 6, -200, 2])
    lazy = dd.from_pandas(queries.astype({"size": str}) if as_text else queries, npartitions=3)
    assert predict(model, lazy).compute().tolist() == expected.tolist()


@pytest.mark.parametrize("labels", [X[:, 0] > 0, np.ones(40, dtype=bool)], ids=["one split", "one leaf"])
def test_only_the_needed_columns_are_loaded(labels):
    model, loaded = nw.TreeClassifier().fit(FRAME, labels), []

    def load(start, columns=None):
        loaded.append(columns)
        return FRAME[columns or FRAME.columns][start : start + 20]

    for frame in [dd.from_pandas(FRAME[["a"]], npartitions=4), dd.from_map(load, [0, 20], meta=FRAME[:0])]:
        assert predict(model, frame).compute().tolist() == labels.tolist()
    assert loaded == [["a"], ["a"]]


@pytest.mark.parametrize("decision", [{"threshold": 0.3, "positive": 2}, {"costs": {(0, 1): 9}}], ids=str)
def test_a_decision_travels_to_the_tasks(decision):
    strict = MODEL.with_decision(**decision)
    for lazy in (da.from_array(X, chunks=(15, 3)), dd.from_pandas(pd.DataFrame(X), npartitions=3)):
        # In one graph, where models that differ only in their decision must not share a task.
        models = (MODEL, strict, MODEL.scorer().with_decision(**decision))
        plain, *decided = (labels.tolist() for labels in dask.compute(*(predict(model, lazy) for model in models)))
        assert plain == MODEL.predict(X).tolist() != strict.predict(X).tolist()
        assert decided == [strict.predict(X).tolist()] * 2
        assert np.array_equal(predict_proba(strict, lazy).compute(), MODEL.predict_proba(X))
