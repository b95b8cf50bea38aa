"""Rows that belong together: groups, and copies that were not declared as such."""

import re

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import sklearn
from scipy import sparse
from sklearn import model_selection as selection
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import nearwood as nw
from api_support import NAMED_TABLES

RNG = np.random.default_rng(0)
CASES = np.arange(100).repeat(4)
X, Y = RNG.random((100, 2))[CASES], RNG.integers(2, size=100)[CASES]
FOLDS = list(selection.StratifiedKFold(5, shuffle=True, random_state=0).split(X, Y))
COPIED = f"{100 * np.mean(np.concatenate([np.isin(CASES[test], CASES[train]) for train, test in FOLDS])):.3g}%"
COLUMNS = {"x": [None if x < 0.2 else x for x in X[:, 0].tolist()], "y": X[:, 1].tolist(), "kind": ["a"] * 400}


def copied(report):
    found = re.search(r"([\d.]+%) of the test rows have a copy in training", str(report))
    return found and found[1]


def recorder(seen):
    class Recorder(DummyClassifier):
        def fit(self, X, y, groups=None):
            seen.append(groups)
            return super().fit(X, y)

    return Recorder()


def test_a_note_gives_the_share_of_test_rows_with_a_copy():
    model = nw.KNNClassifier(1, tune=False)
    report = nw.evaluate(model, X, Y)
    assert report.accuracy > 0.95
    assert copied(report) == copied(nw.evaluate(DummyRegressor(), X, Y, FOLDS)) == COPIED
    assert str(nw.compare({"a": model, "b": DummyClassifier()}, X, Y)).count("have a copy") == 1
    assert copied(nw.evaluate(model, X, Y, groups=CASES)) is None


TABLES = {name: table(COLUMNS) for name, table in NAMED_TABLES.items()} | {
    "sparse": sparse.coo_matrix(X),
    "documents": [f"case {case}" for case in CASES],
    "series": pd.Series([f"case {case}" for case in CASES]),
    "free text": pd.DataFrame({"text": [f"the case {case}" for case in CASES]}),
    "images": X.reshape(400, 2, 1),
    "infinite": np.column_stack([X, np.full(400, np.inf), np.full(400, np.nan)]),
    "infinite records": pd.DataFrame(X).assign(far=np.inf).to_records(index=False),
    "signed zeros": np.column_stack([X, np.tile([0.0, -0.0], 200), np.tile([np.nan, -np.nan], 200)]),
    "nested records": [{"cells": row, "gap": float("nan")} for row in X.tolist()],
    **{
        f"nested {name}": table({"cells": X.tolist()})
        for name, table in [("pandas", pd.DataFrame), ("polars", pl.DataFrame), ("arrow", pa.table), ("dict", dict)]
    },
}


@pytest.mark.parametrize("table", TABLES.values(), ids=TABLES)
def test_copies_are_found_in_every_container(table):
    class Blind(DummyClassifier):
        def predict(self, X):
            return super().predict(np.empty(80))

        def predict_proba(self, X):
            return super().predict_proba(np.empty(80))

        def fit(self, X, y):
            return super().fit(y, y)

    assert copied(nw.evaluate(Blind(), table, Y)) == COPIED


def test_an_id_hides_no_copy_from_a_model_that_leaves_it_out():
    table = COLUMNS | {"serial": list(range(400))}
    assert copied(nw.evaluate(nw.CentroidClassifier(ignore_features=["serial"]), table, Y)) == COPIED
    assert copied(nw.evaluate(nw.CentroidClassifier(ignore_features=None), table, Y)) is None


def test_a_copy_has_the_same_target_and_a_weight():
    split = [(np.arange(0, 400, 2), np.arange(1, 400, 2))]
    assert copied(nw.evaluate(DummyClassifier(), X, np.arange(400) % 2, split)) is None
    weights = (np.arange(400) % 2 == 1) | (CASES < 25)
    assert copied(nw.evaluate(DummyClassifier(), X, Y, split, sample_weight=weights * 1.0)) == "25%"


def test_rows_that_must_repeat_or_seldom_do_get_no_note():
    coarse = {name: RNG.choice(list("abc"), 400).tolist() for name in "xyz"}
    assert copied(nw.evaluate(nw.CentroidClassifier(), coarse, Y)) is None
    rows = [0, *range(399)]
    assert copied(nw.evaluate(nw.CentroidClassifier(), RNG.random((400, 2))[rows], Y[rows])) is None


@pytest.mark.parametrize(
    "class_counts",
    [
        [[2, 10], [7, 1], [8, 11], [10, 0], [0, 9], [6, 4], [5, 9]],
        [[4, 0], [10, 9], [9, 9], [11, 5], [0, 8], [0, 11], [0, 11]],
        [[0, 10], [6, 10], [3, 0], [4, 3], [0, 3], [7, 0], [10, 10]],
    ],
)
def test_seven_groups_make_seven_folds(class_counts):
    """scikit-learn's splitter leaves a fold empty for each of these."""
    groups, y = np.divmod(np.arange(14).repeat(np.ravel(class_counts)), 2)
    seen = []
    assert len(nw.evaluate(recorder(seen), X[: len(y)], y, 7, groups=groups).fold_accuracies) == 7
    assert sorted(list(set(groups) - set(trained)) for trained in seen) == [[group] for group in range(7)]


@pytest.mark.parametrize("seed", range(3))
def test_grouped_folds_are_stratified(seed):
    seen = []
    nw.evaluate(recorder(seen), X, CASES < 10, groups=CASES, random_state=seed)
    assert [((trained < 10).sum(), len(trained)) for trained in seen] == [(32, 320)] * 5


@pytest.mark.parametrize("routes", [False, True])
@pytest.mark.parametrize("steps", [0, 1, 2])
def test_a_fit_that_takes_groups_gets_its_folds(routes, steps):
    seen, names = [], np.array([f"case {case}" for case in CASES])
    with sklearn.config_context(enable_metadata_routing=routes):
        model = recorder(seen).set_fit_request(groups=True) if routes else recorder(seen)
        for _ in range(steps):
            model = make_pipeline(StandardScaler(), model)
        nw.evaluate(model, X, Y, FOLDS, groups=names)
        nw.evaluate(make_pipeline(StandardScaler(), DummyClassifier()), X, Y, groups=names)
    assert [found.tolist() for found in seen] == [names[train].tolist() for train, _ in FOLDS]


@pytest.mark.parametrize("inner", [2, selection.GroupKFold(2)])
def test_a_search_gets_the_groups_if_its_splitter_uses_them(inner):
    search = selection.GridSearchCV(DummyClassifier(), {"strategy": ["prior"]}, cv=inner)
    assert nw.evaluate(search, X, Y, groups=CASES).auc == 0.5


@pytest.mark.parametrize("routes", [False, True])
def test_a_note_says_when_a_search_keeps_the_groups_from_its_model(routes):
    seen = []
    with sklearn.config_context(enable_metadata_routing=routes):
        model = recorder(seen).set_fit_request(groups=True) if routes else recorder(seen)
        search = selection.GridSearchCV(model, {"strategy": ["prior"]}, cv=selection.GroupKFold(2))
        report = nw.evaluate(search, X, Y, groups=CASES)
    assert {groups is not None for groups in seen} == {routes}
    assert ("does not pass the groups on to Recorder" in str(report)) != routes
    assert "does not pass" not in str(nw.evaluate(make_pipeline(recorder([])), X, Y, groups=CASES))


def survey(rows=3000):
    """Return answers that repeat by chance, and labels that depend on them."""
    rng = np.random.default_rng(1)
    table = pd.DataFrame({"age": rng.integers(18, 80, rows), "region": rng.integers(12, size=rows)})
    return table, rng.random(rows) < table.age.to_numpy() / 200


def test_chance_repeats_get_no_note_but_copies_of_them_do():
    table, y = survey()
    assert table.assign(y=y).duplicated().mean() > 0.5
    assert copied(nw.evaluate(DummyClassifier(), table, y)) is None
    rows = np.arange(3000).repeat(12)
    assert copied(nw.evaluate(DummyClassifier(), table.iloc[rows], y[rows])) == "100%"


def test_a_share_of_copies_just_below_all_does_not_print_as_all():
    cases = np.append(np.tile(np.arange(2499), 2), 2499)
    split = [(np.arange(2499), np.arange(2499, 4999))]
    assert copied(nw.evaluate(DummyClassifier(), cases[:, None] / 7, cases % 2, split)) == "99.96%"


def test_a_table_of_counts_gets_a_note_and_survey_weights_do_not():
    table, y = survey()
    counts = table[["age"]].assign(y=y).value_counts().reset_index(name="n")
    model = nw.TreeClassifier(pruning=None)
    report = nw.evaluate(model, counts[["age"]], counts.y, sample_weight=counts.n)
    repeated = counts.loc[counts.index.repeat(counts.n)]
    assert report.auc < 0.5 < nw.evaluate(model, repeated[["age"]], repeated.y).auc
    assert "Repeat each row" in str(report)
    weights = np.linspace(1, 9, 3000)
    for cells in (table, RNG.random((3000, 2))):
        assert "Repeat each row" not in str(nw.evaluate(model, cells, y, sample_weight=weights))
