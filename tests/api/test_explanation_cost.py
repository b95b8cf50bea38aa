"""A tree's explanation costs one path, and a forest's copies few rows. Memory shows it without a clock."""

import pickle
import tracemalloc

import numpy as np
import pytest

import nearwood as nw
from forest_support import both_forests, slopes

ROWS = 20_000
# A list of all nodes or all categories takes 8 bytes each for its pointers alone.
MOST_BYTES = 4 * ROWS

both_trees = pytest.mark.parametrize("kind", [nw.TreeClassifier, nw.TreeRegressor])


def peak_bytes(work):
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def stump_beside(kind, categories):
    leaves = [{"class" if kind is nw.TreeClassifier else "value": outcome} for outcome in (0, 1)]
    features = [{"name": "x"}, {"name": "shop", "categories": categories}]
    split = {"feature": "x", "threshold": 0.5, "left": 1, "right": 2}
    return kind.from_dict({"features": features, "nodes": [split, *leaves]})


@both_trees
def test_the_other_nodes_are_not_built(kind):
    rng = np.random.default_rng(0)
    X, y = rng.random((ROWS, 12)), rng.integers(4, size=ROWS)
    tree = kind(criterion="gini" if kind is nw.TreeClassifier else "auto", pruning=None, max_depth=30).fit(X, y)
    assert peak_bytes(lambda: tree.explain(X[0])) < MOST_BYTES < peak_bytes(tree.to_dict) / 10


@both_trees
def test_categories_are_converted_once(kind):
    tree = stump_beside(kind, [f"Shop {at}" for at in range(ROWS)])
    assert tree.explain([0, "shop 7"]).values == {"x": 0, "shop": "Shop 7"}
    assert peak_bytes(lambda: tree.explain([1, "Shop 8"])) < MOST_BYTES


@both_trees
def test_converted_categories_reach_neither_a_pickle_nor_the_next_fit(kind):
    tree = stump_beside(kind, ["a", "b"])
    before = pickle.dumps(tree)
    tree.explain([0, "a"])
    assert pickle.dumps(tree) == before
    tree.fit({"x": [0, 0, 1, 1], "shop": ["c", "c", "d", "d"]}, [0, 0, 1, 1])
    assert tree.explain([0, "c"]).values["shop"] == "c"


@both_forests
def test_a_forests_other_rows_are_not_copied(kind):
    X, y = slopes(kind, ROWS)
    forest = kind(2, tune=False, max_depth=4, keep_rows=True).fit(X, y)
    assert len(forest.explain(X[0]).similar) == 5
    assert peak_bytes(lambda: forest.explain(X[1])) < MOST_BYTES
