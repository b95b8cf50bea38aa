"""Sparse and grown nearest-neighbour models through evaluation, the plots, Dask and the command line."""

import dask.array as da
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import nearwood as nw
from api_support import refused
from cli_support import column
from nearwood import dask, plot

RNG = np.random.default_rng(0)
DENSE = RNG.normal(size=(60, 3)).round(2) * (RNG.random((60, 3)) < 0.7)
ROWS, LABELS = sparse.csr_matrix(DENSE), (DENSE[:, 0] > 0).astype(int)
# Wider than any dense table may be.
WIDE = sparse.csr_matrix((ROWS.data, ROWS.indices * 1_000_000, ROWS.indptr), (60, 3_000_000))
FRAME = pd.DataFrame({"a": DENSE[:, 0], "b": DENSE[:, 1], "c": ["m", "t"] * 10 + ["z", "a", "a", "a"] * 10})


def knn(kind=nw.KNNClassifier):
    return kind(3, tune=False)


def grown():
    return knn().fit(FRAME[:20], LABELS[:20] + 1).partial_fit(FRAME[20:], LABELS[20:])


def axes():
    return Figure().subplots()


@pytest.mark.parametrize("kind", [nw.KNNClassifier, nw.KNNRegressor])
def test_wide_rows_are_evaluated_as_their_dense_form(kind):
    wide, dense = (str(nw.evaluate(knn(kind), X, LABELS)).splitlines() for X in (WIDE.tocoo(), DENSE))
    assert [line for line in wide if "time to" not in line] == [line for line in dense if "time to" not in line]
    models = {"near": knn(kind), "far": kind(25, tune=False)}
    assert nw.compare(models, WIDE, LABELS).best == nw.compare(models, DENSE, LABELS).best


def test_copies_among_sparse_rows_are_noted():
    assert "have a copy in training" in " ".join(nw.evaluate(knn(), sparse.vstack([WIDE] * 2), [*LABELS] * 2).notes)


def test_a_grown_model_is_evaluated_as_it_is():
    model = grown()
    assert nw.evaluate(model, FRAME, LABELS, cv=None).accuracy == model.score(FRAME, LABELS)


@pytest.mark.parametrize("kind", [nw.KNNClassifier, nw.KNNRegressor])
def test_sparse_neighbours_are_drawn_as_dense_ones(kind):
    own, dense = (
        plot.neighbors(knn(kind).fit(X, LABELS), X, LABELS, X[[4]], columns=[0, 2], ax=axes()) for X in (ROWS, DENSE)
    )
    assert_array_equal(own.collections[-1].get_segments(), dense.collections[-1].get_segments())
    assert_allclose(own.get_aspect(), dense.get_aspect())


def regions(model, X):
    return plot.decision_regions(model, X, columns=[0, 1], ax=axes()).images[0].get_array()


def test_regions(tmp_path):
    assert_array_equal(regions(knn().fit(ROWS, LABELS), ROWS), regions(knn().fit(DENSE, LABELS), DENSE))
    grown().save(tmp_path / "model")
    assert_array_equal(regions(grown(), FRAME), regions(nw.load(tmp_path / "model"), FRAME))


def test_wide_rows_are_not_drawn():
    model = knn().fit(WIDE, LABELS)
    with refused("3,000,000 columns", "at most 1,000"):
        regions(model, WIDE)
    with refused("3,000,000 columns", "at most 1,000"):
        plot.neighbors(model, WIDE, LABELS, WIDE[0], columns=[0, 1], ax=axes())


@pytest.mark.parametrize(("X", "widths"), [(WIDE, -1), (ROWS, 2)], ids=["wide", "split rows"])
def test_dask_scores_sparse_blocks(X, widths):
    model, blocks = knn().fit(X, LABELS), da.from_array(X, chunks=(25, widths), asarray=False)
    assert_array_equal(dask.predict_proba(model, blocks).compute(scheduler="sync"), model.predict_proba(X))
    with refused("has 2 features"):
        dask.predict(model, blocks[:, :2])


def test_dask_scores_with_a_grown_model():
    import dask.dataframe as dd

    found = dask.predict_proba(grown(), dd.from_pandas(FRAME, npartitions=2)).compute(scheduler="sync")
    assert found.columns.tolist() == [0, 1, 2]
    assert_array_equal(found, grown().predict_proba(FRAME))


def test_the_command_line_takes_a_sparse_model(run):
    model = knn().fit(ROWS, LABELS)
    model.save("model")
    assert "Columns: 3 of numbers, in sparse rows" in run("show model").out
    printed = run("predict model in.csv", pd.DataFrame(DENSE, columns=[*"abc"]).to_csv(index=False)).out
    assert column(printed, "prediction") == list(map(str, model.predict(ROWS)))
    assert "'many'" in run("predict model in.csv", "a,b,c\n1,many,0\n", status=1).err
    assert "accuracy" in run("evaluate model in.csv --target y", "a,b,c,y\n1,0,0,1\n-1,0,0,0\n").out
    knn().fit(WIDE, LABELS).save("model")
    assert "3000000 columns have no names" in run("predict model in.csv", status=1).err


def test_the_command_line_takes_a_grown_model(run):
    grown().save("model")
    assert "category: 'a', 'm', 't', 'z'" in run("show model").out
    printed = run("predict model in.csv", FRAME.to_csv(index=False)).out
    assert column(printed, "prediction") == list(map(str, grown().predict(FRAME)))


@pytest.mark.parametrize("command", ["show model", "predict model in.csv", "evaluate model in.csv --target c"])
@pytest.mark.parametrize("make", [nw.NeighborIndex, nw.NearestNeighbors().fit], ids=["index", "estimator"])
def test_the_command_line_says_that_an_index_predicts_nothing(run, make, command):
    (index := make(FRAME)).save("model")
    message = f"the file holds a {type(index).__name__}, which predicts nothing"
    assert message in run(command, FRAME.to_csv(index=False), status=1).err
