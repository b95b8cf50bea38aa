"""Adding rows to an index, removing them, and choosing among them."""

import copy
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import nearwood as nw
from api_support import refused, run_python

LINE = np.arange(10.0)[:, None]
PEOPLE = pd.DataFrame({"age": [30.0, 41, 52, 63], "town": ["Lund", "Umeå", "Lund", "Visby"]})


class Person(NamedTuple):
    town: str
    age: float


def test_row_numbers_last():
    index = nw.NeighborIndex(LINE)
    index.remove([9, 3])
    assert index.add([[3.1], [20.0]]).tolist() == [10, 11]
    assert index.query([[3.0]], 3)[1].tolist() == [[10, 2, 4]]
    assert index.rows_.tolist() == [0, 1, 2, 4, 5, 6, 7, 8, 10, 11]
    assert index.query(None)[1][-2:].tolist() == [[4], [8]]
    assert len(index) == 10


@pytest.mark.parametrize(
    "rows",
    [
        *(3, [3, 3], {3}, range(3, 4), np.uint8([3]), np.arange(10) == 3, pd.Series([3], [7])),
        *(np.array([3], dtype=object), (np.arange(10) == 3).astype(object)),
    ],
)
def test_ways_to_name_rows(rows):
    index = nw.NeighborIndex(LINE)
    assert index.query([9.0], among=rows)[1].tolist() == [3]
    index.remove(rows)
    assert 3 not in index.rows_


@pytest.mark.parametrize(
    ("rows", "mention"),
    [
        ([0, 10], "row 10"),
        ([0, -1], "row -1"),
        (np.uint64([2**64 - 1]), "numbered from 0 to 9"),
        ([0.5], "row numbers or a boolean mask"),
        (np.array([0, None]), "row numbers or a boolean mask"),
        ("0", "row numbers or a boolean mask"),
        ([[0]], "2-D"),
        ([True] * 9, "a mask of 9 rows, but the index has numbered 10"),
    ],
)
def test_rows_that_it_never_had_are_refused(rows, mention):
    index = nw.NeighborIndex(LINE)
    with refused(mention):
        index.remove(rows)
    with refused("among", mention):
        index.query(LINE, among=rows)
    assert len(index) == 10


def test_a_removed_row_stays_so():
    index = nw.NeighborIndex(LINE)
    index.remove(3)
    assert index.query([3.0], 1, among=[3, 8])[1].tolist() == [8]
    with refused("row 3 has already been removed"):
        index.remove([4, 3])
    with refused("2 neighbours", "`among` leaves only 1 rows"):
        index.query(LINE, 2, among=[3, 4])
    with refused("`among` leaves only 0 rows"):
        index.query(LINE, among=[])


@pytest.mark.parametrize("gap", [pd.array([True, None], "boolean"), pd.array([0, None], "Int64"), [0, None]])
def test_a_gap_among_the_chosen_rows_is_refused(gap):
    with refused("among must be", "no missing value"):
        nw.NeighborIndex(LINE[:2]).query(LINE, among=gap)


def test_an_index_can_be_emptied_and_filled_again(tmp_path):
    index = nw.NeighborIndex(PEOPLE, metric="gower")
    index.remove(index.rows_)
    assert index.add(PEOPLE[:0]).tolist() == []
    index.save(tmp_path / "index")
    index = nw.load(tmp_path / "index")
    with refused("only 0 rows"):
        index.query(PEOPLE)
    assert index.add({"age": 63, "town": "Kalmar"}).tolist() == [4]
    assert index.query({"age": 30, "town": "Kalmar"})[0].tolist() == [0.5]


@pytest.mark.parametrize(
    "row",
    [
        {"town": "Lund", "age": 50},
        [50, "Lund"],
        (50, "Lund"),
        np.array([50, "Lund"], dtype=object),
        pd.Series({"town": "Lund", "age": 50}),
        Person("Lund", 50),
    ],
    ids=lambda row: type(row).__name__,
)
def test_one_row_gets_one_answer(row):
    index = nw.NeighborIndex(PEOPLE, metric="manhattan")
    assert [part.tolist() for part in index.query(row, 2)] == [[2.0, 11.0], [2, 1]]
    assert [part.tolist() for part in index.query_radius(row, 5)] == [[2.0], [2]]


def test_tables_of_one_row_stay_tables():
    index = nw.NeighborIndex(PEOPLE)
    for table in (
        {"age": [50], "town": ["Lund"]},
        [{"age": 50, "town": "Lund"}],
        PEOPLE[:1],
        PEOPLE[:1].to_records(False),
    ):
        assert index.query(table, 2)[1].shape == (1, 2)


@pytest.mark.filterwarnings("ignore:.*letter case")
@pytest.mark.parametrize(
    ("first", "later"),
    [
        (["red", "blue"], ["Red", " green", "green", "Malmo\u0308", "Malmö"]),
        ([2, 5], [1, 7, 5]),
        ([True, True], [False, True]),
        (pd.to_datetime(["2024-01-02", "2024-03-01"]).tolist(), pd.to_datetime(["2023-01-01", "2024-03-01"]).tolist()),
    ],
)
def test_new_categories_are_those_of_a_fresh_index(first, later, tmp_path):
    def table(cells):
        return pd.DataFrame({"kind": pd.Categorical(cells)})

    index, everything = nw.NeighborIndex(table(first), metric="hamming"), table(first + later)
    for cell in later:
        index.add(table([cell]))
    index.save(tmp_path / "index")
    expected = nw.NeighborIndex(everything, metric="hamming").query(everything, len(everything))
    for own in (index, nw.NeighborIndex.load(tmp_path / "index")):
        assert_array_equal(own.query(everything, len(everything)), expected)


def test_a_removed_row_is_absent_from_the_file(tmp_path):
    secret = 1234.56789
    table = pd.DataFrame({"age": [*range(20), secret, 5000], "name": ["other"] * 20 + ["Astrid Secret", "other"]})
    index, path = nw.NeighborIndex(table), tmp_path / "index"
    index.add({"age": secret / 2, "name": "Later Secret"})
    traces = [b"Astrid Secret", b"Later Secret", np.float64(secret).tobytes(), np.float64(secret / 2).tobytes()]
    index.save(path)
    assert all(trace in path.read_bytes() for trace in traces)
    index.remove([20, 22])
    index.save(path)
    assert not any(trace in path.read_bytes() for trace in traces)
    assert nw.NeighborIndex.load(path).add(table[:1]).tolist() == [23]


@pytest.mark.parametrize("step", [1, 7, 40])
def test_the_categories_of_removed_rows_do_not_pile_up(step):
    def table(numbers):
        return {"name": [f"name {number}" for number in numbers], "side": ["lr"[number % 2] for number in numbers]}

    index = nw.NeighborIndex(table(range(40)), metric="gower", algorithm="kd_tree")
    for start in range(0, 400, step):
        index.add(table(range(start + 40, start + 40 + step)))
        index.remove(range(start, start + step))
        assert len(index._index.schema.categories(0)) <= 40 * 4 / 3
        distances, rows = index.query(table(index.rows_), 2)
        assert_array_equal(rows[:, 0], index.rows_)
        assert distances.tolist() == [[0, 0.5]] * 40


@pytest.mark.filterwarnings("ignore:.*letter case")
def test_a_freed_category_is_as_if_it_had_never_been():
    index = nw.NeighborIndex({"c": ["us", "US", "x", "y"]}, metric="gower")
    earlier = copy.copy(index)
    index.remove([1, 3])
    assert index.query({"c": "US"})[0].tolist() == [0]
    with pytest.warns(nw.UnseenCategoryWarning, match="'y'"):
        index.query({"c": "y"})
    assert earlier.query({"c": ["US", "y"]})[1].tolist() == [[1], [3]]
    assert index.add({"c": "y"}).tolist() == index.query({"c": "y"})[1].tolist() == [4]


def test_an_index_and_a_model_are_told_apart(tmp_path):
    nw.NeighborIndex(LINE).save(tmp_path / "index")
    nw.KNNClassifier().fit(LINE, np.arange(10) % 2).save(tmp_path / "model")
    with refused("not a NeighborIndex"):
        nw.NeighborIndex.load(tmp_path / "model")
    with refused("NeighborIndex", "predicts nothing"):
        nw.Scorer.load(tmp_path / "index")
    code = """
        import os, sys, nearwood as nw
        print(len(nw.NeighborIndex.load(os.environ["FILE"])), "sklearn" in sys.modules)
    """
    assert run_python(code, FILE=str(tmp_path / "index")) == "10 False"


def test_a_failed_change_leaves_no_category_behind():
    index = nw.NeighborIndex(PEOPLE)
    with refused("column 'age'", "row 1"):
        index.add({"age": [20, "old"], "town": ["Kalmar", "Lund"]})
    with pytest.warns(nw.UnseenCategoryWarning, match="Kalmar"):
        index.query({"age": 20, "town": "Kalmar"})
    assert index.add(PEOPLE[:1]).tolist() == [4]


def test_added_rows_are_checked_as_the_first_were():
    with refused("row 1", "radians"):
        nw.NeighborIndex([[0.1, 0.2]], metric="haversine").add([[0.3, 0.1], [52.5, 13.4]])


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy])
def test_a_copy_goes_its_own_way(duplicate):
    index = nw.NeighborIndex(PEOPLE, metric="hamming")
    index.add([20, "Kalmar"])
    other = duplicate(index)
    index.add([21, "Ystad"])
    other.add([22, "Åmål"])
    other.remove(0)
    assert (len(index), len(other)) == (6, 5)
    assert index.query([21, "Ystad"])[0] == other.query([22, "Åmål"])[0] == 0


def test_queries_that_tie_with_every_row_are_answered_across_segments():
    X = np.zeros((30_300, 2))
    X[:, 1] = np.arange(1, len(X) + 1)
    index = nw.NeighborIndex(X[:30_000], metric="hamming")
    index.add(X[30_000:])
    assert index.query(np.zeros((200, 2)), 2)[1].tolist() == [[0, 1]] * 200


def test_readers_see_whole_changes_and_no_writer_loses_one():
    index, done = nw.NeighborIndex({"x": [0.0], "batch": ["first"]}, metric="hamming"), threading.Event()

    def write(writer):
        return [index.add({"x": [1.0] * 7, "batch": [f"{writer}/{step}"] * 7}) for step in range(60)]

    def read():
        counts = set()
        while not done.is_set():
            counts.add(len(index.query_radius({"x": 1.0, "batch": "first"}, 1.0)[1]))
        return counts

    with ThreadPoolExecutor(5) as pool:
        readers = [pool.submit(read) for _ in range(2)]
        try:
            numbers = np.concatenate([*pool.map(write, range(3))], axis=None)
        finally:
            done.set()
    assert sorted(numbers) == list(range(1, 1 + 3 * 60 * 7))
    assert {count % 7 for reader in readers for count in reader.result()} == {1}


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs a timer signal")
def test_an_interrupted_change_leaves_it_whole():
    code = """
        import signal
        import numpy as np, nearwood as nw
        X = np.random.default_rng(0).normal(size=(3_000_000, 4))
        index = nw.NeighborIndex(X[:100], algorithm="kd_tree", n_jobs=1)
        before = index.query(X[100:110], 3)
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        signal.setitimer(signal.ITIMER_REAL, 0.03)
        try:
            index.add(X)
        except KeyboardInterrupt:
            print(np.array_equal(index.query(X[100:110], 3), before), index.add(X[:1]).tolist())
    """
    assert run_python(code) == "True [100]"
