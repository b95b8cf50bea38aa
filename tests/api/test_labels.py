"""Labels, from any container, and the signs that they are not what the user meant."""

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import nearwood as nw
from api_support import column, refused

WORDS = ["no", "yes", "no", " maybe"]


def rote(y):
    return nw.RoteClassifier().fit(column(range(4)), y)


@pytest.mark.parametrize(
    "labels",
    [
        [2**63 + 1, 2**63 + 2, 5, 5],
        [2**63 + 1, 2**63 + 2, -5, -5],
        [2**70, 2**70 + 1, 5, 5],
        [2**53 + 1, 2**53, 1.0, 1.0],
        ["a", "a\0", "b", "b"],
        [b"a", b"\xff", b"a\0", b"a"],
    ],
    ids=range(6),
)
@pytest.mark.parametrize("container", [list, lambda labels: np.array(labels, object)])
def test_distinct_labels_stay_distinct_and_are_saved(labels, container, tmp_path):
    rote(container(labels)).save(tmp_path / "m")
    assert nw.load(tmp_path / "m").predict(column(range(4))).tolist() == labels
    assert [nw.Scorer.load(tmp_path / "m").predict_one([at]) for at in range(4)] == labels
    assert nw.load(tmp_path / "m").score(column(range(4)), container(labels)) == 1


@pytest.mark.parametrize(
    "y",
    [
        pl.Series(WORDS),
        pl.Series(WORDS, dtype=pl.Enum(["unused", *set(WORDS)])),
        pa.array(WORDS),
        pa.chunked_array([WORDS[:1], WORDS[1:]], pa.string_view()),
        pa.chunked_array([pa.array(part).dictionary_encode() for part in (WORDS[:2], WORDS[2:])]),
        pd.Series(WORDS, dtype="string[pyarrow]"),
        pd.Categorical(WORDS, ["unused", *set(WORDS)]),
    ],
    ids=range(7),
)
def test_labels_from_arrow(y):
    model = rote(y)
    assert model.classes_.tolist() == [" maybe", "no", "yes"]
    assert model.predict(column(range(4))).tolist() == WORDS
    assert model.score(column([1, 1, 2, 3]), y) == 0.75


@pytest.mark.parametrize("labels", [[b"a", b"\xff"] * 2, [2**63 + 1, 2**63 + 2] * 2, [True, False] * 2])
@pytest.mark.parametrize("container", [pl.Series, lambda labels: pa.array(labels, pl.Series(labels).to_arrow().type)])
def test_other_types_from_arrow(labels, container):
    assert rote(container(labels)).predict(column(range(4))).tolist() == labels


def test_a_query_gives_labels_and_targets():
    with duckdb.connect() as database:
        assert rote(database.sql("SELECT range % 2 FROM range(4)")).classes_.tolist() == [0, 1]
        model = nw.KNNRegressor(1).fit(column(range(4)), database.sql("SELECT range / 2 FROM range(4)"))
        assert model.predict([[3]]).item() == 1.5
        with refused("shape is (4, 2)"):
            rote(database.sql("SELECT range, 1 FROM range(4)"))


@pytest.mark.parametrize(
    "y",
    [
        pa.chunked_array([["no", "yes"], [None, "yes"]]).dictionary_encode(),
        pa.chunked_array([["no", "yes"], [None, "yes"]]).dictionary_encode(null_encoding="encode"),
        pa.chunked_array([[1, 2], [None, 2]]).dictionary_encode(),
        pl.Series(["no", "yes", None, "yes"], dtype=pl.Categorical),
        pl.Series(["no", "yes", " ", "yes"]),
        pd.Series(["no", "yes", None, "yes"], dtype=pd.ArrowDtype(pa.dictionary(pa.int8(), pa.string()))),
    ],
    ids=range(6),
)
def test_a_null_in_a_dictionary_is_a_missing_label(y):
    with refused("row 2", "the label is missing"):
        rote(y)


@pytest.mark.parametrize(("classes", "rows"), [(1032, 2930), (1032, 30_000), (30, 100)])
@pytest.mark.parametrize("dtype", [int, float])
def test_prices_given_to_a_classifier(classes, rows, dtype):
    prices = (12_789 + np.arange(rows) % classes * 500).astype(dtype)
    with pytest.warns(UserWarning, match=f"{classes:,} classes.*KNNRegressor, TreeRegressor or ForestRegressor"):
        nw.RoteClassifier().fit(column(range(rows)), prices)


@pytest.mark.parametrize("labels", [np.arange(500), np.arange(100) % 20 * 1000, np.arange(3000) % 100 * 1000])
def test_codes_for_classes_are_not_taken_for_prices(labels):
    assert len(nw.RoteClassifier().fit(column(range(len(labels))), labels).classes_) == len(set(labels))


FRAME = pd.DataFrame({"x": [3, 1, 2, 0], "y": [1, 0, 1, 0]})


@pytest.mark.parametrize("model", [nw.TreeClassifier(), nw.TreeRegressor()], ids=repr)
def test_the_same_index_in_another_order(model):
    X = FRAME[["x"]].sort_values("x")
    for call in [model.fit, model.score]:
        with pytest.warns(UserWarning, match="X and y have the same index in different orders"):
            call(X, FRAME["y"])
    with pytest.warns(UserWarning, match="X and sample_weight have the same index"):
        model.fit(X, FRAME["y"][X.index], FRAME["x"])
    with pytest.warns(UserWarning, match="column 'x' and column 'y' have the same index"):
        model.fit({"x": X["x"], "y": FRAME["y"]}, [0, 1, 0, 1])
    model.fit(X, FRAME["y"].set_axis([7, 8, 9, "z"]))


def test_an_unreadable_category_is_placed_by_its_row():
    with refused("row 3", error=TypeError):
        rote(pd.Categorical([1, 1, 1, (1, 2)]))
