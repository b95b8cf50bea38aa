"""`evaluate` and `compare`: which rows are tested, with which models and containers."""

import io
import json
import sys
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse
from sklearn import model_selection as selection
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import RidgeClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import nearwood as nw
from api_support import NAMED_TABLES, refused
from nearwood.evaluation import trials

y = np.arange(60) % 2
X = np.random.default_rng(0).normal(size=(60, 2)) + 2 * y[:, None]
FOLDS = selection.StratifiedKFold(5, shuffle=True, random_state=0)
CONTAINERS = NAMED_TABLES | {
    "batch": pa.record_batch,
    "rows": lambda columns: list(zip(*columns.values(), strict=True)),
    "objects": lambda columns: pd.DataFrame(columns).to_numpy(),
    "structured": lambda columns: pd.DataFrame(columns).to_records(index=False),
    "reindexed": lambda columns: pd.DataFrame(columns, index=range(60, 0, -1)),
    "series": lambda columns: {"x": pl.Series(columns["x"]), "kind": pd.Series(columns["kind"], index=range(5, 65))},
    "arrays": lambda columns: {"x": pa.chunked_array([columns["x"]]), "kind": pd.Categorical(columns["kind"])},
}


def knn(k=3):
    return nw.KNNClassifier(k, tune=False, n_jobs=1)


@pytest.mark.parametrize("model", [knn(), make_pipeline(StandardScaler(), RidgeClassifier())])
def test_folds_are_stratified_and_shuffled_and_the_model_is_left_alone(model):
    report = nw.evaluate(model, X, y)
    assert report.fold_accuracies == selection.cross_val_score(model, X, y, cv=FOLDS).tolist()
    assert report.roc[1].area > 0.9
    assert (report.log_loss is not None) == hasattr(model, "predict_proba")
    assert min(report.fit_seconds, report.predict_seconds) > 0
    assert not hasattr(model, "classes_")


@pytest.mark.parametrize("table", CONTAINERS.values(), ids=CONTAINERS)
def test_every_container_gives_the_same_report(table):
    columns = {"x": X[:, 0].tolist(), "kind": ["a", "b", None] * 20}
    expected = nw.evaluate(knn(), columns, y, cv=2)
    found = nw.evaluate(
        knn(), table(columns), pl.Series(y), cv=selection.StratifiedKFold(2, shuffle=True, random_state=0)
    )
    assert (found.accuracy, found.log_loss) == (expected.accuracy, expected.log_loss)


def test_sparse_and_precomputed_input_reach_models_that_take_them():
    expected = nw.evaluate(KNeighborsClassifier(), X, y).fold_accuracies
    distances = nw.pairwise_distances(X)
    assert nw.evaluate(KNeighborsClassifier(), sparse.coo_matrix(X), y).fold_accuracies == expected
    assert nw.evaluate(KNeighborsClassifier(metric="precomputed"), distances, y).fold_accuracies == expected


def test_a_fitted_model_or_its_scorer_on_a_test_set():
    model = knn().fit(X[:40], y[:40])
    for fitted in [model, model.scorer()]:
        report = nw.evaluate(fitted, X[40:], y[40:], cv=None)
        assert (report.accuracy, report.fit_seconds) == (model.score(X[40:], y[40:]), None)
    with refused("cv=None", error=TypeError):
        nw.evaluate(model.scorer(), X, y)


@pytest.mark.parametrize("cv", [5, selection.GroupKFold(3)])
def test_groups_stay_together(cv):
    groups = np.arange(60).repeat(4)
    noise = np.random.default_rng(1).random((60, 2))[groups]
    report = nw.evaluate(knn(1), noise, y[groups], cv=cv, groups=groups)
    assert report.accuracy < 0.7 < 0.95 < nw.evaluate(knn(1), noise, y[groups]).accuracy
    assert np.ptp(report.accuracy_interval) > 0.2


def test_testing_rows_again_does_not_narrow_the_interval():
    folds = list(FOLDS.split(X, y))
    once, thrice = (nw.evaluate(knn(), X, y, cv=cv) for cv in [folds, folds * 3])
    assert thrice.accuracy_interval == pytest.approx(once.accuracy_interval)
    assert (thrice.rows, thrice.confusion_matrix.sum()) == (60, 180)


def test_weights_reach_the_fit_and_the_figures():
    report = nw.evaluate(make_pipeline(StandardScaler(), DummyClassifier()), X, y, sample_weight=1 + 2 * y)
    assert report.confusion_matrix.tolist() == [[0, 30], [0, 90]]


@pytest.mark.parametrize("model", [knn(), RidgeClassifier()])
def test_a_class_of_one_row_is_named(model):
    report = nw.evaluate(model, X, ["a rare one", *np.array(["no", "yes"])[y[1:]].tolist()])
    assert report.counts("a rare one").fn == 1
    assert report.roc["yes"].area > 0.9
    assert ["'a rare one'" in note for note in report.notes] == [True, True]


def test_test_labels_must_share_something_with_training():
    model = knn().fit(X, np.array(["<=50K", ">50K"])[y])
    with refused("'>50K.'", "'>50K'"):
        nw.evaluate(model, X, np.array(["<=50K.", ">50K."])[y], cv=None)
    assert "'>50K.'" in nw.evaluate(model, X, np.array(["<=50K", ">50K."])[y], cv=None).notes[0]


def test_unseen_categories_are_one_note_for_folds_and_one_warning_for_a_test_set():
    table = {"x": X[:, 0], "town": [f"town {at}" for at in range(20)] + ["city"] * 40}
    (note,) = nw.evaluate(knn(), table, y).notes
    assert "town" in note
    with pytest.warns(nw.UnseenCategoryWarning) as caught:
        nw.evaluate(make_pipeline(knn()).fit(table, y), {"x": [0, 1], "town": ["new", "city"]}, [0, 1], cv=None)
    assert len(caught) == 1


def test_a_warning_of_every_fold_is_raised_once():
    class Grumbler(DummyClassifier):
        def fit(self, X, y):
            warnings.warn("no convergence", stacklevel=1)
            return super().fit(X, y)

    with pytest.warns(UserWarning, match="no convergence") as caught:
        nw.evaluate(Grumbler(), X, y)
    assert len(caught) == 1


@pytest.mark.parametrize(
    ("options", "mention"),
    [
        ({"cv": 1}, "2 or more"),
        ({"cv": 0.2}, "integer"),
        ({"cv": "five"}, "splitter"),
        ({"cv": 31}, "largest has 30"),
        ({"cv": []}, "no rows"),
        ({"cv": [([0, 1, 2], [2, 3])]}, "row 2"),
        ({"cv": [([0, 1], [99])]}, "fold 1"),
        ({"groups": y}, "there are 2"),
        ({"groups": [1, 2]}, "groups has 2"),
        ({"sample_weight": [1, 2]}, "sample_weight has 2"),
        ({"sample_weight": -y}, "0 or more"),
    ],
)
def test_bad_options_are_refused(options, mention):
    with refused(mention):
        nw.evaluate(knn(), X, y, **options)


@pytest.mark.parametrize("model", [StandardScaler(), nw.KNNClassifier, "knn"])
def test_only_classifiers_are_evaluated(model):
    with refused("expected a classifier", error=TypeError):
        nw.evaluate(model, X, y)


@pytest.mark.parametrize("is_terminal", [False, True])
def test_progress_shows_only_on_a_terminal(is_terminal, monkeypatch):
    stream = type("Stream", (io.StringIO,), {"isatty": lambda self: is_terminal})()
    monkeypatch.setattr(sys, "stderr", stream)
    monkeypatch.setattr(trials, "_QUIET_SECONDS", 0)
    nw.evaluate(knn(), X, y)
    assert ("folds" in stream.getvalue()) == is_terminal


@pytest.mark.parametrize("splitter", [selection.KFold(5, shuffle=True), selection.ShuffleSplit(1, test_size=0.6)])
def test_compare_shares_its_folds_even_where_the_splitter_has_no_seed(splitter):
    comparison = nw.compare({"first": knn(), "twin": knn()}, X, y, cv=splitter)
    assert comparison.reports["first"].log_loss == comparison.reports["twin"].log_loss
    assert (comparison.best, comparison.gaps["twin"]) == ("first", (0, 0))


def test_compare_tells_a_real_gap_from_noise():
    comparison = nw.compare({"<guess>": DummyClassifier(), "three": knn(3), "seven": knn(7)}, X, y)
    assert {name: gap.within_noise for name, gap in comparison.gaps.items()} == {
        "three": True,
        "seven": True,
        "<guess>": False,
    }
    assert "beyond noise" in str(comparison)
    assert "<guess>" not in comparison._repr_html_()
    assert json.loads(json.dumps(comparison.to_dict(), allow_nan=False))["models"][-1]["name"] == "<guess>"


def test_a_comparison_is_saved_with_its_reports(tmp_path):
    nw.compare({"<knn>": knn()}, X, y, cv=2).save_html(tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text("utf-8")
    assert "&lt;knn&gt; on 60 rows in 2 folds" in page
    assert page.count("<img") == 5


def test_a_bare_split_and_a_column_name_are_told_their_cure():
    table, labels = np.arange(20.0).reshape(-1, 1), [0, 1] * 10
    with pytest.raises(ValueError, match=r"write one split as \[\(train, test\)\]"):
        nw.evaluate(nw.TreeClassifier(), table, labels, cv=(np.arange(15), np.arange(15, 20)))
    with pytest.raises(ValueError, match=r"pass X\['site'\]"):
        nw.evaluate(nw.TreeClassifier(), table, labels, groups="site")


def test_rare_classes_beyond_ten_are_counted():
    labels = ["common"] * 40 + list("abcdefghijkl")
    report = nw.evaluate(nw.TreeClassifier(), np.arange(52.0).reshape(-1, 1), labels)
    assert report.notes[0].endswith("'j' (1) and 2 more")


def test_a_fold_may_hold_only_classes_that_its_training_lacks():
    rows, labels = [[0.0], [1.0], [5.0], [6.0]] * 30, ["a", "a", "b", "b"] * 20 + ["c", "c", "d", "d"] * 10
    groups = np.repeat([0, 1, 2], 40)
    model = nw.KNNClassifier(1, tune=False)
    report = nw.evaluate(model, rows, labels, cv=selection.LeaveOneGroupOut(), groups=groups)
    assert report.fold_accuracies[2] == 0
    assert report.notes == ["rows of ['c', 'd'] count as errors wherever training had none of their class"]
    with pytest.raises(ValueError, match="'c'"):
        nw.evaluate(model.fit(rows[:80], labels[:80]), rows[80:], labels[80:], cv=None)


def test_the_note_counts_the_untrained_classes_that_it_does_not_name():
    labels = [0, 0, 1, 1, *range(15)]
    report = nw.evaluate(DummyClassifier(), [[0.0]] * 19, labels, cv=[(np.arange(4), np.arange(4, 19))])
    assert report.notes[0].startswith(f"rows of {list(range(2, 12))} and 3 more count as errors")
