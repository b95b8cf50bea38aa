"""The reference finds fault with a forest that broke one of its rules."""

from dataclasses import replace

import numpy as np
import pytest

from nearwood import reference
from nearwood.reference import column_draw, forest_corrections
from property_forests import Planting, recipe
from property_trees import Training, rival_columns

OPTIONS = {"n_estimators": 4, "tune": False, "max_features": 2}

both_tasks = pytest.mark.parametrize("regression", [False, True], ids=["classes", "values"])


def sound(case, **options):
    """The arguments of `check_forest`, which finds no fault with them."""
    planting = Planting(case, OPTIONS | options)
    model = planting.fit()
    arguments = planting.held(model), planting.table(), recipe(model)
    assert reference.check_forest(*arguments) == []
    return arguments


def assert_found(fault, *arguments):
    problems = reference.check_forest(*arguments)
    assert any(fault in problem for problem in problems), problems


@both_tasks
@pytest.mark.parametrize(
    ("grown", "checked", "fault"),
    [
        ({}, {"max_features": 6}, "but column"),
        ({"max_features": 6}, {"max_features": 1}, "but draws only"),
        ({"splitter": "random"}, {"splitter": "best"}, "but column"),
        ({}, {"splitter": "random"}, "not the one that it draws"),
        ({}, {"min_samples_leaf": 2}, "its sides have"),
        ({}, {"min_samples_split": 6}, "too small"),
        ({"min_samples_split": 6}, {"min_samples_split": 2}, "should have been split"),
        ({}, {"max_depth": 2}, "too deep"),
        ({"max_depth": 2}, {"max_depth": 3}, "should have been split"),
        ({"max_leaf_nodes": 5}, {"max_leaf_nodes": 4}, "5 leaves"),
        ({"max_leaf_nodes": 5}, {"max_leaf_nodes": 6}, "should have been split"),
        (
            {"n_estimators": 1, "max_depth": 2, "max_features": 1},
            {"max_depth": None, "max_leaf_nodes": "as grown"},
            "split before",
        ),
        ({}, {"min_impurity_decrease": 0.02}, "too little"),
        ({"min_impurity_decrease": 0.05}, {"min_impurity_decrease": 0.005}, "should have been split"),
        ({}, {"max_samples": 79}, "tree "),
        ({}, {"n_estimators": 5}, "there are 4"),
    ],
    ids=str,
)
def test_another_recipe(regression, grown, checked, fault):
    forest, table, rules = sound(rival_columns(0, 80, regression=regression), **grown)
    if checked.get("max_leaf_nodes") == "as grown":
        checked = checked | {"max_leaf_nodes": (len(forest.trees[0]) + 1) // 2}
    if checked.keys() <= set(reference.Setting._fields):
        checked = {"settings": [rules.settings[0]._replace(**checked)]}
    assert_found(fault, forest, table, rules._replace(**checked))


@both_tasks
@pytest.mark.parametrize("factor", [0, 2])
def test_another_charge_on_categories(regression, factor, monkeypatch):
    arguments, charge = (
        sound(rival_columns(0, 80, regression=regression), n_estimators=8),
        column_draw.ColumnDraw.charge,
    )
    monkeypatch.setattr(column_draw.ColumnDraw, "charge", lambda *given: factor * charge(*given))
    assert_found("gain", *arguments)


def test_a_tie_that_goes_to_the_later_column():
    X = [[cell, cell] for cell in range(8)]
    forest, *rest = sound(Training(X, [0] * 4 + [1] * 4), bootstrap=False)
    forest.trees[0][0]["feature"] ^= 1
    assert_found("is drawn first", forest, *rest)


@pytest.mark.parametrize("change", [(1.3, 1), (0.7, 1), (1, 1.5)], ids=str)
def test_exponents_beside_the_minimum(change):
    case = rival_columns(0, 150)
    case.y = [int(label) + (at % 5 == 0) for at, label in enumerate(case.y)]
    forest, *rest = sound(case, n_estimators=12, calibrate=True, max_depth=2)
    *exponents, priors = forest.calibration
    moved = type(forest.calibration)(*np.multiply(exponents, change).tolist(), priors)
    assert_found("loss out of bag", replace(forest, calibration=moved), *rest)


@pytest.mark.parametrize("correction", ["stretch", "boost"])
def test_another_factor(correction, monkeypatch):
    case = rival_columns(0, 150, regression=True)
    arguments = sound(case, n_estimators=16, max_depth=2, calibrate=True, boost=correction == "boost")
    right = getattr(forest_corrections.Corrections, correction)
    monkeypatch.setattr(forest_corrections.Corrections, correction, lambda *given: right(*given) * (1 + 1e-6))
    assert_found("the rows that reach it give", *arguments)
