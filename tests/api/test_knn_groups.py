"""`fit(groups=)`: in tuning, the rows of a group tell nothing of each other."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import sklearn
from numpy.testing import assert_array_equal
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import nearwood as nw


def visits(subjects, seed=0):
    """Four near-copies of each subject, whose label follows the first column loosely."""
    rng, groups = np.random.default_rng(seed), np.arange(4 * subjects) // 4
    traits = rng.normal(size=(subjects, 3))
    y = (traits[:, 0] + rng.normal(size=subjects) > 0).astype(int)
    return traits[groups] + rng.normal(0, 0.01, (4 * subjects, 3)), y[groups], groups


X, Y, GROUPS = visits(100)
both_tasks = pytest.mark.parametrize("estimator", [nw.KNNClassifier, nw.KNNRegressor])


@pytest.fixture(scope="module")
def expected():
    return nw.KNNClassifier().fit(X, Y, groups=GROUPS).tuning_results_


@both_tasks
def test_near_copies_do_not_vouch_for_each_other(estimator):
    fooled, honest = (estimator().fit(X, Y, groups=groups) for groups in (None, GROUPS))
    assert min(fooled.tuning_results_["loss"]) < 0.01
    assert min(honest.tuning_results_["loss"]) > 0.4
    strangers = visits(500, seed=1)[:2]
    assert honest.score(*strangers) > fooled.score(*strangers) + 0.04


def test_a_group_does_not_shape_its_own_distances():
    # Each subject has a category of its own, whose class shares would give its coin-flip label away.
    groups = np.arange(1200) // 6
    y = np.random.default_rng(0).integers(2, size=200)[groups]
    table = {"subject": groups, "noise": np.random.default_rng(1).normal(size=1200)}
    results = nw.KNNClassifier(categorical_features=["subject"]).fit(table, y, groups=groups).tuning_results_
    assert {"vdm", "mutual_info"} <= {*results["categorical_distance"], *results["feature_weights"]}
    assert min(results["error"]) > 0.38


NAMES = [f"patient {99 - group}" for group in GROUPS]


@pytest.mark.parametrize(
    "groups",
    [
        NAMES,
        GROUPS / 7,
        [name if group % 2 else int(group) for name, group in zip(NAMES, GROUPS, strict=True)],
        GROUPS.astype("M8[D]"),
        pd.Series(NAMES),
        pd.Categorical(NAMES),
        pl.Series(NAMES),
        pa.array(GROUPS + 2**62),
    ],
    ids=["text", "fractions", "mixed", "dates", "pandas", "categorical", "polars", "arrow"],
)
def test_groups_come_in_any_container_and_type(groups, expected):
    assert nw.KNNClassifier().fit(X, Y, groups=groups).tuning_results_ == expected


def test_a_row_of_weight_0_leaves_with_its_group(expected):
    more = [np.concatenate([part[:7], part]) for part in (X, Y, GROUPS)]
    assert nw.KNNClassifier().fit(*more[:2], np.arange(407) >= 7, more[2]).tuning_results_ == expected


def test_groups_of_one_row_are_as_none():
    alone = nw.KNNClassifier().fit(X, Y, groups=np.arange(len(Y)))
    assert alone.tuning_results_ == nw.KNNClassifier().fit(X, Y).tuning_results_


@both_tasks
@pytest.mark.parametrize(
    ("groups", "message"),
    [
        (GROUPS[1:], "X has 400 rows, but groups has 399"),
        ([*NAMES[:-1], None], "groups, row 399: .* without gaps"),
        (np.where(GROUPS == 2, np.nan, GROUPS), "groups, row 8: .* without gaps"),
        (np.c_[GROUPS, GROUPS], "one group a row"),
        ("patient", "not a column's name"),
    ],
    ids=["short", "none", "nan", "table", "name"],
)
def test_bad_groups_are_refused(estimator, groups, message):
    with pytest.raises(ValueError, match=message):
        estimator().fit(X, Y, groups=groups)


def test_groups_in_another_order_get_a_warning():
    with pytest.warns(UserWarning, match="X and groups have the same index in different orders"):
        nw.KNNClassifier().fit(pd.DataFrame(X), Y, groups=pd.Series(GROUPS)[::-1])


@both_tasks
@pytest.mark.parametrize("outside", [0, 4])
def test_nothing_is_tuned_where_one_group_holds_nearly_every_row(estimator, outside):
    with pytest.warns(UserWarning, match="nothing was tuned"):
        model = estimator().fit(X, Y, groups=np.arange(len(Y)) < outside)
    assert (model.tuning_results_, model.best_params_["n_neighbors"]) == ({}, 5)


@pytest.mark.parametrize(("count", "outside", "largest_k"), [(3000, 8, 8), (60_000, 30_000, 41)])
def test_huge_groups_are_tuned_on_the_rows_outside_them(count, outside, largest_k):
    rows, groups = np.random.default_rng(0).normal(size=(count, 2)), np.arange(count) < outside
    model = nw.KNNClassifier(metric="euclidean", scale=None, feature_weights=None)
    assert max(model.fit(rows, rows[:, 0] > 0, groups=groups).tuning_results_["n_neighbors"]) == largest_k


def test_without_tuning_groups_change_nothing():
    model = nw.KNNClassifier(tune=False, feature_weights="mutual_info")
    assert_array_equal(model.fit(X, Y, groups=[0] * len(Y)).predict_proba(X), model.fit(X, Y).predict_proba(X))


def test_rote_passes_groups_to_its_fallback(expected):
    assert nw.RoteClassifier(nw.KNNClassifier()).fit(X, Y, groups=GROUPS).fallback_.tuning_results_ == expected
    assert nw.RoteClassifier(nw.TreeClassifier()).fit(X, Y, groups=GROUPS).score(X, Y) == 1


@both_tasks
def test_routing_hands_groups_to_the_splitter_and_the_model(estimator):
    with sklearn.config_context(enable_metadata_routing=True):
        search = GridSearchCV(estimator(), {"scale": [None]}, cv=GroupKFold(2), error_score="raise")
        results = search.fit(X, Y, groups=GROUPS).best_estimator_.tuning_results_
    assert results == estimator(scale=None).fit(X, Y, groups=GROUPS).tuning_results_


def test_groups_pass_through_a_pipeline():
    pipeline = make_pipeline(StandardScaler(), nw.KNNClassifier())
    assert min(pipeline.fit(X, Y, knnclassifier__groups=GROUPS)[-1].tuning_results_["error"]) > 0.15
    with sklearn.config_context(enable_metadata_routing=True):
        folds = cross_validate(pipeline, X, Y, cv=GroupKFold(2), params={"groups": GROUPS}, return_estimator=True)
    assert all(min(fitted[-1].tuning_results_["error"]) > 0.1 for fitted in folds["estimator"])
