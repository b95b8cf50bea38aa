"""Forests on the command line, in `evaluate` and `compare`, and under Dask."""

import dask.dataframe as dd
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.model_selection import GroupKFold

import nearwood as nw
from forest_support import both_forests, outputs, slopes
from nearwood.dask import predict, predict_proba
from tree_support import mixed_table

X, LABELS = mixed_table(120)
CONTENT = X.assign(y=LABELS).to_csv(index=False)
FIT = "fit in.csv --target y --model forest -o m.nearwood --param n_estimators=8"


def accuracy_line(report):
    return next(line for line in str(report).splitlines() if line.lower().split()[:1] == ["accuracy"])


def test_listed_settings_reach_the_forest(run):
    run(f"""{FIT} --param max_features=1,0.9 --param "splitter=['best', 'random']" """, CONTENT)
    expected = nw.ForestClassifier(8, max_features=[1, 0.9], splitter=["best", "random"]).fit(X, LABELS)
    assert_array_equal(nw.load("m.nearwood").predict_proba(X), expected.predict_proba(X))
    assert "max_features must be" in run(f"{FIT} --param max_features=[1,half]", status=1).err


def test_show_sums_a_forest_up(run):
    fitted = run(f"{FIT} --param keep_rows=true", CONTENT).out
    shown, forest = run("show m.nearwood").out, nw.load("m.nearwood")
    assert fitted == f"Fitted on 120 rows.\n{shown}"
    lines = shown.splitlines()
    assert lines[3].startswith("Trees: 8, with ")
    assert lines[3].endswith(" leaves in all; calibrated; the file holds the training rows")
    assert lines[4:7] == [
        f"Out of bag: accuracy {forest.oob_score_:.1%}",
        "Columns, with their importances:",
        f"  size    {forest.feature_importances_[0]:6.1%}  number",
    ]


def test_show_gives_a_score_out_of_bag_where_there_is_one(run):
    table, values = slopes(nw.ForestRegressor, 50)
    forest = nw.ForestRegressor(2, tune=False, max_depth=1)
    forest.fit(table, values).save("m.nearwood")
    assert f"Trees: 2, with 4 leaves in all\nOut of bag: R² {forest.oob_score_:.3f}\n" in run("show m.nearwood").out
    for rows, bootstrap in [(1, True), (50, False)]:
        forest.set_params(bootstrap=bootstrap).fit(table[:rows], values[:rows]).save("m.nearwood")
        assert "Out of bag" not in run("show m.nearwood").out


@pytest.mark.parametrize("option", ["--format rules", "--format dot", "--format sql", "--merge"])
def test_a_trees_formats_are_refused(run, option):
    run(FIT, CONTENT)
    message = run(f"show m.nearwood {option}", status=1).err
    assert f"is a ForestClassifier, not a tree; leave out {option.split()[0]}" in message


def test_the_command_evaluates_as_the_library_does(run):
    printed = run("evaluate in.csv --target y --model forest --param n_estimators=8 --cv 3", CONTENT).out
    assert accuracy_line(printed) == accuracy_line(nw.evaluate(nw.ForestClassifier(8), X, LABELS, cv=3))
    run(FIT)
    tested = run("evaluate m.nearwood in.csv --target y").out
    assert accuracy_line(tested) == accuracy_line(nw.evaluate(nw.load("m.nearwood"), X, LABELS, cv=None))


@both_forests
def test_each_fold_is_fitted_with_its_groups(kind):
    (table, y), groups = slopes(kind, 120), np.arange(120) // 4
    forest, cv = kind(25, tune=False), GroupKFold(3)
    folds = list(cv.split(table, y, groups))

    def squared_error(*, passes_groups):
        """Of the value, or of the second class's probability."""
        errors = []
        for train, test in folds:
            forest.fit(table[train], y[train], groups=groups[train] if passes_groups else None)
            errors.extend(outputs(forest, table[test]).reshape(len(test), -1)[:, -1] - y[test])
        return np.square(errors).mean()

    compared = nw.compare({"forest": forest}, table, y, cv=cv, groups=groups).reports["forest"]
    for report in compared, nw.evaluate(forest, table, y, cv=cv, groups=groups):
        reported = report.rmse**2 if kind is nw.ForestRegressor else report.brier / 2
        assert squared_error(passes_groups=True) == pytest.approx(reported) != squared_error(passes_groups=False)


def test_dask_scores_as_the_forest_does():
    forest = nw.ForestClassifier(8, decision={"threshold": 0.2, "positive": "low"}).fit(X.assign(same=1), LABELS)
    frame = dd.from_pandas(X, npartitions=3)
    assert_array_equal(predict(forest, frame).compute(), forest.predict(X))
    assert_array_equal(predict_proba(forest.scorer(), frame).compute(), outputs(forest, X))
