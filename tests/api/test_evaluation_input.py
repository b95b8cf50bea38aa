"""`evaluate` and `compare` on streams, and on columns that a fold alone would read differently."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.model_selection import GroupKFold
from sklearn.pipeline import make_pipeline

import nearwood as nw
from api_support import STREAMS, refused
from nearwood import _collecting
from nearwood._input.spelling import Spelling, Spelt
from tree_support import ordered

RNG = np.random.default_rng(0)
Y = np.arange(60) % 2
X = {"x": (RNG.normal(size=60) + 2 * Y).round(2).tolist(), "kind": ["a", "b", None] * 20}
GROUPS = np.arange(60) // 4


class BareStream:
    """An Arrow stream with no other method, which can be read once."""

    def __init__(self, columns):
        self.tables = [pl.DataFrame(columns)]

    def __arrow_c_stream__(self, requested_schema=None):
        return self.tables.pop().__arrow_c_stream__(requested_schema)


ALL_STREAMS = STREAMS | {"bare": BareStream}
every_stream = pytest.mark.parametrize("stream", ALL_STREAMS.values(), ids=ALL_STREAMS)
# A stream of labels is a table of one column.
pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.DataConversionWarning")


def knn(**options):
    return nw.KNNClassifier(3, tune=False, n_jobs=1, **options)


def figures(report):
    return report.fold_accuracies, report.log_loss, report.notes


@every_stream
@pytest.mark.parametrize("cv", [3, GroupKFold(3)], ids=["number", "splitter"])
def test_streams_give_the_report_of_their_cells(stream, cv):
    expected = figures(nw.evaluate(knn(), X, Y, cv, groups=GROUPS))
    assert figures(nw.evaluate(knn(), stream(X), stream({"y": Y}), cv, groups=stream({"g": GROUPS}))) == expected
    comparison = nw.compare({"a": knn(), "b": knn()}, stream(X), stream({"y": Y}), cv, groups=stream({"g": GROUPS}))
    assert list(map(figures, comparison.reports.values())) == [expected] * 2


@every_stream
def test_a_fitted_regressor_on_a_stream(stream):
    model = nw.TreeRegressor().fit(X, Y)
    assert nw.evaluate(model, stream(X), stream({"y": Y}), cv=None).predicted.tolist() == model.predict(X).tolist()


def test_a_stream_keeps_the_order_of_its_levels():
    sizes = np.array(["s", "m", "l"])[RNG.integers(2, size=60) + Y]
    frame = pd.DataFrame({"x": X["x"], "size": ordered(sizes, ["s", "m", "l"])})
    numbered = frame.assign(size=frame["size"].cat.codes)
    assert figures(nw.evaluate(knn(), STREAMS["reader"](frame), Y)) == figures(nw.evaluate(knn(), numbered, Y))


def test_a_stream_needs_pyarrow_or_polars(monkeypatch):
    expected, streams = figures(nw.evaluate(knn(), X, Y)), [BareStream(X), BareStream(X)]
    monkeypatch.setattr(_collecting, "find_spec", {"polars": pl.__spec__}.get)
    assert figures(nw.evaluate(knn(), streams[0], Y)) == expected
    monkeypatch.setattr(_collecting, "find_spec", {}.get)
    with refused("BareStream", "PyArrow or Polars", error=ImportError):
        nw.evaluate(knn(), streams[1], Y)


@pytest.mark.parametrize("dtype", [pl.String, pl.Categorical, pl.Enum(["a", "b"])], ids=str)
def test_text_from_polars_in_pyarrows_containers(dtype):
    expected, frame = figures(nw.evaluate(knn(), X, Y)), pl.DataFrame(X, schema_overrides={"kind": dtype})
    chunked = pa.concat_tables([pa.table(frame[:25]), pa.table(frame[25:])])
    # An enum's array, apart from its field, is an ordered dictionary.
    arrays = [] if dtype == pl.Enum else [{name: chunked[name] for name in X}]
    for container in [chunked.to_reader(), pa.table(frame).to_batches()[0], *arrays]:
        assert figures(nw.evaluate(knn(), container, Y)) == expected


def test_a_lazy_frame_is_refused():
    with refused("collect", error=TypeError):
        nw.evaluate(knn(), pl.LazyFrame(X), Y)


@pytest.mark.parametrize("table", [dict, pa.table, pl.DataFrame, BareStream])
def test_every_fold_has_the_tables_spelling(table):
    text = X | {"x": [str(x).replace(".", ",") for x in X["x"]]}
    assert figures(nw.evaluate(knn(), Spelt(table(text), Spelling(",")), Y)) == figures(nw.evaluate(knn(), X, Y))


def test_an_id_is_left_out_of_folds_too_small_to_tell():
    with pytest.warns(nw.ColumnWarning, match="'name'") as caught:
        report = nw.evaluate(knn(), X | {"name": [f"person {at}" for at in range(60)]}, Y)
    assert len(caught) == 1
    assert figures(report) == figures(nw.evaluate(knn(), X, Y))


def test_a_column_that_repeats_is_no_id_in_a_fold_without_repeats():
    table, halves = {"id": np.tile(np.arange(30), 2)}, [(np.arange(30), np.arange(30, 60))]
    report = nw.evaluate(nw.KNNClassifier(1, tune=False), table, Y, cv=halves)
    assert report.accuracy == 1


@pytest.mark.parametrize("odd", ["none of them", "007"])
def test_one_word_makes_a_column_text_in_every_fold(odd):
    report = nw.evaluate(nw.TreeClassifier(), {"code": [*map(str, Y[:-1] + 1), odd]}, Y)
    assert report.accuracy >= 59 / 60
    assert odd in report.notes[0]


def test_the_models_own_options_hold_in_every_fold():
    table = X | {"x": [-200, *X["x"][1:]], "leak": Y, "code": np.arange(60) % 3}
    clean = X | {"x": [None, *X["x"][1:]], "code": ["p", "q", "r"] * 20}
    model = knn(ignore_features=["leak"], categorical_features=[3], missing_values=[-200])
    assert figures(nw.evaluate(model, table, Y)) == figures(nw.evaluate(knn(), clean, Y))
    assert model.get_params()["categorical_features"] == [3]


def test_rows_that_no_fold_uses_are_not_read():
    table = {"x": [*X["x"][:-1], np.inf]}
    assert nw.evaluate(knn(), table, Y, cv=[(np.arange(40), np.arange(40, 59))]).rows == 19


def test_a_column_is_doubted_once_for_all_folds_and_models():
    table = pd.DataFrame(X | {"mass": [f"{at % 30}.5 kg" for at in range(60)]})
    with pytest.warns(nw.ColumnWarning) as caught:
        nw.compare({"knn": knn(), "tree": nw.TreeClassifier(), "piped": make_pipeline(knn())}, table, Y)
    assert [(found.message.column, found.message.kind) for found in caught] == [("mass", "units")]


@pytest.mark.parametrize("argument", ["y", "groups", "sample_weight"])
@pytest.mark.parametrize("run", [nw.evaluate, lambda model, *data, **more: nw.compare({"a": model}, *data, **more)])
def test_a_series_in_another_order_is_named(run, argument):
    given = {"y": pd.Series(Y), "groups": pd.Series(GROUPS), "sample_weight": pd.Series(Y + 1)}
    with pytest.warns(UserWarning, match=f"X and {argument} have the same index in different orders") as caught:
        run(knn(), pd.DataFrame(X), **given | {argument: given[argument][::-1]})
    assert len(caught) == 1


def test_columns_in_different_orders_are_named_once():
    with pytest.warns(UserWarning, match="different orders") as caught:
        nw.evaluate(knn(), {"x": pd.Series(X["x"]), "z": pd.Series(X["x"])[::-1]}, Y)
    assert len(caught) == 1


def test_labels_that_look_like_a_quantity_are_doubted_once():
    with pytest.warns(UserWarning, match="KNNRegressor") as caught:
        nw.evaluate(knn(), X, 1000 + 7 * np.arange(60) % 290 // 9, cv=[(np.arange(size), [59]) for size in (40, 50)])
    assert len(caught) == 1
