"""Learned distances: given what was learnt, the answers are the reference's, and nothing but the table shapes it."""

import math
from dataclasses import replace
from fractions import Fraction

import numpy as np
from hypothesis import given, note

from nearwood import _core, reference
from nearwood.reference.learned import TOLERANCE
from nearwood.verification.knn import learnt_of
from property_checks import ALGORITHMS, assert_same, effort, on_every_level, unseen_categories_allowed
from property_tables import pick, seeds, with_gaps
from test_tuning_properties import both_tasks, random_problem, too_few_groups_allowed


def random_options(rng, problem):
    return {
        "n_neighbors": min(pick(rng, (1, 4, 25)), max(1, len(problem.y) // 3)),
        "weights": pick(rng, ("corrected", "corrected", "soft", "uniform", "inverse_square")),
        "metric": pick(rng, ("manhattan", "manhattan", "euclidean")),
        "scale": pick(rng, ("auto", "auto", "auto", "robust", "rank", None)),
        "categorical_distance": pick(rng, ("auto", "auto", "overlap", "vdm")),
        "missing": pick(rng, ("impute", "ignore")),
        **problem.class_weights(rng, (None, "balanced")),
    }


def new_rows(rng, problem):
    """Training rows, and others that mix their cells, with gaps, unseen categories and numbers in between."""

    def varied(cell):
        if rng.random() < 0.2 and isinstance(cell, float | str):
            return "unseen" if isinstance(cell, str) else cell * rng.uniform(-2, 3)
        return cell

    mixed = [[varied(pick(rng, problem.X)[j]) for j in range(len(problem.X[0]))] for _ in range(8)]
    return problem.X[:3] + with_gaps(rng, mixed, 0.15)


def answers(model, rows):
    with unseen_categories_allowed():
        return getattr(model, "predict_proba", model.predict)(rows)


def learnt(model):
    options = _core.knn_options(model._fitted())
    return options.views, options.trend, model.best_params_, model.tuning_results_, model.feature_weights_.tolist()


@both_tasks
@effort(3)
@given(seed=seeds)
def test_answers_and_neighbours_match_the_reference(for_task, seed):
    rng = np.random.default_rng(seed)
    problem = for_task(random_problem(rng, pick(rng, (1, 2, 3, 12, 45, 45, 90))), rng)
    problem = problem.with_copies(rng, pick(rng, (0, 0, 20)))
    options, rows = random_options(rng, problem), new_rows(rng, problem)
    options |= {"smoothing": pick(rng, (0, 2))} if problem.estimator == "KNNClassifier" else {}
    note(options)
    model = problem.fit(feature_weights="learned", algorithm=pick(rng, ALGORITHMS), **options)
    expected = getattr(reference, problem.estimator)(learnt=learnt_of(_core.knn_options(model._fitted())), **options)
    expected.fit(problem.X, problem.y, problem.sample_weight)
    with unseen_categories_allowed():
        assert_same(model.kneighbors(rows), expected.kneighbors(rows))
    unit = max(map(abs, problem.y)) if problem.estimator == "KNNRegressor" else 1
    tolerance = TOLERANCE * unit if options["weights"] in ("soft", "corrected") else 0
    np.testing.assert_allclose(answers(model, rows), answers(expected, rows), rtol=0, atol=tolerance)


@both_tasks
@effort(2)
@given(seed=seeds)
def test_explanations_add_up(for_task, seed):
    rng = np.random.default_rng(seed)
    problem = for_task(random_problem(rng, 60), rng)
    model = problem.fit(**random_options(rng, problem) | {"weights": "corrected"})
    for row in new_rows(rng, problem):
        with unseen_categories_allowed():
            why = model.explain(row)
        assert "nan" not in str(why).splitlines()[0]
        if problem.estimator == "KNNRegressor":
            # Fractions, since floats would overflow beside the greatest targets.
            mean = sum(Fraction(neighbor.vote) * Fraction(neighbor.target) for neighbor in why.neighbors)
            step = sum(map(Fraction, why.correction.values()))
            assert abs(mean + step - Fraction(why.prediction)) <= TOLERANCE * max(map(abs, problem.y))
            continue
        for label, probability in why.probabilities.items():
            votes = math.fsum(neighbor.vote for neighbor in why.neighbors if neighbor.label == label)
            assert abs(votes + why.smoothing[label] - probability) <= TOLERANCE


@both_tasks
@too_few_groups_allowed
@effort(0.6)
@given(seed=seeds)
def test_neither_row_order_nor_threads_nor_the_cpu_change_what_is_learnt(for_task, seed):
    rng = np.random.default_rng(seed)
    problem = for_task(random_problem(rng, pick(rng, (8, 40, 120, 400))), rng).with_copies(rng, pick(rng, (0, 30)))
    problem = pick(rng, (problem, problem, problem.with_groups(rng)))
    options = random_options(rng, problem) | pick(rng, ({}, {"n_neighbors": "auto", "weights": "auto"}))
    note(options)
    model, rows = problem.fit(feature_weights="learned", n_jobs=1, **options), new_rows(rng, problem)

    def check():
        order = rng.permutation(len(problem.y))
        parts = {name: getattr(problem, name) for name in ("X", "y", "sample_weight", "groups")}
        shuffled = replace(problem, **{name: part and [part[i] for i in order] for name, part in parts.items()})
        again = shuffled.fit(feature_weights="learned", n_jobs=3, **options)
        assert learnt(again) == learnt(model)
        assert_same(answers(again, rows), answers(model, rows))

    on_every_level(check)
