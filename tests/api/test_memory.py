"""When memory runs out, a call gives its answer or a `MemoryError`. `tests/sweeps` does the same for every call."""

import json
import pickle
import warnings

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import nearwood as nw
from memory_support import ANSWER, MIB, NO_MEMORY, digest, forks, in_child, outcome
from model_file_support import edited, saved_in_version1
from nearwood import _core
from tree_support import cart

pytestmark = [forks, pytest.mark.filterwarnings("ignore::nearwood.UnseenCategoryWarning")]


def outcomes(call, spare_mib, model=None):
    """Return the set of what comes of a call under each cap."""
    expected, state = in_child(lambda: digest(call())), digest(model)
    assert isinstance(expected, bytes), expected
    return {
        in_child(lambda spare=spare: outcome(call, int(spare * MIB), expected, lambda: digest(model) == state))
        for spare in spare_mib
    }


@pytest.fixture(scope="module")
def shops():
    return cart().fit({"shop": ["north", "south"] * 2, "size": [1.0, 2.0, 3.0, 4.0]}, [0, 1] * 2)


@pytest.mark.parametrize("letter", ["x", "é"])
def test_one_row_with_50_mb_of_unseen_text(letter, shops):
    row = {"shop": letter * (50_000_000 // len(letter.encode())), "size": 1.0}
    expected = digest(shops.predict({"shop": ["east"], "size": [1.0]}).item())
    caps = [0, 30, 120, 2000] if letter == "x" else [0, 120]
    found = [
        in_child(lambda mib=mib: outcome(lambda: shops.scorer().predict_one(row), mib * MIB, expected)) for mib in caps
    ]
    assert found[0] == NO_MEMORY
    assert set(found) <= {NO_MEMORY, ANSWER}
    assert letter != "x" or found[-1] == ANSWER


@pytest.mark.parametrize("container", [dict, pa.table], ids=["lists", "arrow"])
def test_a_message_quotes_a_short_excerpt_of_a_long_text(container, shops):
    text = "x" * 3_000_000
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        shops.scorer().predict_one({"shop": text, "size": 1.0})
        pickle.loads(pickle.dumps(shops)).predict(container({"shop": [text], "size": [1.0]}))
    with pytest.raises(nw.InputError) as refusal:
        nw.KNNClassifier(1).fit({"size": [1.0, 2.0]}, [0, 1]).predict(container({"size": [text]}))
    messages = [str(warning.message) for warning in caught] + [str(refusal.value)]
    assert len(messages) == 3
    assert all("xxx…" in message and len(message) < 500 for message in messages)


def large_tree(path):
    random = np.random.default_rng(0)
    nw.TreeRegressor(pruning=None).fit(random.random((250_000, 1)), random.random(250_000)).save(path)


def large_tree_of_version1(path):
    """Its nodes are JSON."""
    splits = 130_000
    split = '{"rows":9,"totals":[[0,1.5],[1,1.5]],"split":{"column":0,"test":{"at_most":0.5},"missing_left":false,'
    nodes = [f'{split}"children":[{2 * at + 1},{2 * at + 2}]}}}}' for at in range(splits)]
    nodes += ['{"rows":9,"totals":[[0,1.5]],"split":null}'] * (splits + 1)

    def with_nodes(description):
        description["predictor"]["tree"]["nodes"] = "nodes here"
        return json.dumps(description).replace('"nodes here"', f"[{','.join(nodes)}]").encode()

    path.write_bytes(edited(saved_in_version1("tree"), {"description": with_nodes}))


@pytest.mark.slow
@pytest.mark.parametrize("write", [large_tree, large_tree_of_version1])
def test_loading_a_tree_of_22_mb(write, tmp_path):
    write(path := tmp_path / "model.nearwood")
    assert path.stat().st_size > 21e6
    assert outcomes(lambda: nw.load(path).get_n_leaves(), [10, 30, 60, 1500]) == {NO_MEMORY, ANSWER}


@pytest.mark.slow
@pytest.mark.parametrize("model", [nw.KNNClassifier(1, tune=False), cart()], ids=["knn", "tree"])
def test_fitting_300_000_columns(model):
    X = np.random.default_rng(0).random((4, 300_000))
    found = outcomes(lambda: model.fit(X, [0, 1, 0, 1]).n_features_in_, [1, 40, 150, 165, 190, 1000], model)
    assert found == {NO_MEMORY, ANSWER}


@pytest.mark.parametrize("container", [lambda frame: frame.to_dict("list"), pa.table], ids=["lists", "arrow"])
def test_many_small_allocations(container):
    """No buffer is large here: it is the categories' texts that use up the memory."""
    X = container(pd.DataFrame({"shop": [f"{at // 2:0200}x" for at in range(10_000)]}))
    model = nw.KNNClassifier(1, tune=False, ignore_features=None, n_jobs=2).fit({"shop": ["a", "b"]}, [0, 1])
    found = outcomes(lambda: model.fit(X, [0, 1] * 5000), [0.5, 1, 2, 3, 4, 6, 400], model)
    assert found == {NO_MEMORY, ANSWER}


def test_a_result_of_many_python_objects():
    model = cart().fit(np.arange(20_000.0)[:, None], np.random.default_rng(0).integers(0, 2, 20_000))
    tree = _core.Tree(model._model)
    assert outcomes(lambda: len(tree.nodes()), [0, 1, 2, 400]) == {NO_MEMORY, ANSWER}


def test_an_arrow_stream_that_runs_out_of_memory(shops):
    def batches():
        yield batch
        raise MemoryError

    batch = pa.record_batch({"shop": ["north"], "size": [1.0]})
    with pytest.raises(MemoryError, match=r"^not enough memory$"):
        shops.predict(pa.RecordBatchReader.from_batches(batch.schema, batches()))


def test_an_arrow_column_that_runs_out_of_memory_is_not_blamed_for_its_type(monkeypatch):
    def exhausted(*_):
        raise pa.ArrowMemoryError("malloc failed")

    table = pa.table({"x": [1.0, 2.0, 3.0], "y": [1.0, None, 3.0]})
    monkeypatch.setattr("nearwood._filling.arrow_column.ArrowColumn._filled", exhausted)
    with pytest.raises(MemoryError):
        nw.KNNImputer().fit_transform(table)


def test_a_process_goes_on_under_the_same_cap_after_running_out(shops):
    X, expected = {"shop": [f"{at:0200}x" for at in range(50_000)]}, shops.predict({"shop": ["south"], "size": [1.0]})

    def call():
        answers = []
        for _ in range(3):
            with pytest.raises(MemoryError):
                nw.NeighborIndex(X, metric="hamming")
            answers.append(shops.predict({"shop": ["south"], "size": [1.0]}))
        return tuple(answers)

    assert in_child(lambda: outcome(call, 8 * MIB, digest((expected,) * 3))) == ANSWER


def test_too_little_memory_for_threads_is_no_fault():
    index = nw.NeighborIndex(X := np.random.default_rng(0).random((3000, 8)), algorithm="brute", n_jobs=8)
    assert outcomes(lambda: index.query(X, 1), [30, 50, 70, 200]) == {ANSWER}


@pytest.mark.parametrize(
    "model",
    [
        nw.KNNClassifier(tune=False),
        nw.KNNRegressor(tune=False, scale="rank"),
        nw.TreeClassifier(),
        nw.TreeRegressor(max_depth=3),
        nw.ForestRegressor(2, tune=False, max_depth=3),
        nw.CentroidClassifier(),
        nw.RoteClassifier(),
        nw.LeastSquaresClassifier(),
    ],
    ids=lambda model: type(model).__name__,
)
def test_what_grows_with_the_rows_does_not_rely_on_the_reserve(model):
    X = np.random.default_rng(0).random((100_000, 2))
    _core.take_reserve_demand()
    pickle.loads(pickle.dumps(model.fit(X, X[:, 0] > 0.5))).predict(X[:20_000])
    assert _core.take_reserve_demand() < 4 * len(X)


def test_what_grows_with_the_columns_does():
    _core.take_reserve_demand()
    nw.pairwise_distances(np.zeros((1, 50_000)))
    assert _core.take_reserve_demand() > 4 * 50_000
