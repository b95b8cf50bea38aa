"""Nothing changes a regressor's predictions but its data, and the target's unit changes only theirs."""

import pickle
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from hypothesis import given

import nearwood as nw
from property_checks import ALGORITHMS, assert_same, effort, on_every_level, unseen_categories_allowed
from property_tables import ORDINARY, ORDINARY_VALUES, VALUES, pick, random_values, seeds, with_gaps
from property_trees import ValueTraining

MODELS = {
    "tuned neighbours": nw.KNNRegressor,
    "encoded neighbours": partial(
        nw.KNNRegressor, tune=False, weights="distance", categorical_distance="vdm", feature_weights="mutual_info"
    ),
    "tree": nw.TreeRegressor,
    "plain tree": partial(nw.TreeRegressor, pruning=None),
    "cost-complexity tree": partial(nw.TreeRegressor, pruning="cost_complexity", smoothing=3),
}
every_model = pytest.mark.parametrize("make", MODELS.values(), ids=MODELS)


def noisy_training(seed, kinds=VALUES):
    """Rows with gaps and ties, some of them repeated under another value or weight."""
    rng = np.random.default_rng(seed)
    n = pick(rng, (12, 31, 65, 200, 600))
    numbers, codes = pick(rng, ORDINARY)(rng, n, 2), rng.integers(6, size=n)
    X = [["abcdef"[code], *row] for code, row in zip(codes, numbers.tolist(), strict=True)]
    X[1:] = with_gaps(rng, X[1:], pick(rng, (0, 0.1)))
    X[-(n // 5) :] = X[: n // 5]
    y = random_values(rng, np.sin(codes) + numbers[:, 0].argsort().argsort() / n + rng.normal(0, 0.5, n), kinds)
    return ValueTraining(X, y, pick(rng, (None, rng.choice([0.1, 0.2, 0.3, 50], n).tolist())), rng=rng)


def fitted(model, case):
    return model.fit(case.X, case.y, case.sample_weight)


def choices(model):
    return model.best_params_, model.to_dict() if hasattr(model, "to_dict") else model.tuning_results_


@every_model
@effort(0.125)
@given(case=seeds.map(noisy_training))
def test_row_order_threads_algorithm_and_instruction_set_change_nothing(make, case):
    first, Q = fitted(make(n_jobs=1), case), case.queries()[-60:]

    def check():
        second = make(n_jobs=pick(case.rng, (1, 3)))
        if hasattr(second, "algorithm"):
            second.set_params(algorithm=pick(case.rng, ALGORITHMS))
        assert choices(fitted(second, case.shuffled())) == choices(first)
        assert_same(second.predict(Q), expected)

    with unseen_categories_allowed():
        expected = first.predict(Q)
        on_every_level(check)


@every_model
@effort(0.125)
@given(case=seeds.map(noisy_training))
def test_batches_files_and_scorers_change_nothing(make, case, tmp_path_factory):
    model, Q, path = fitted(make(), case), case.queries()[-60:], tmp_path_factory.getbasetemp() / "regressor.nearwood"
    model.save(path)
    loaded, scorer, batch = nw.load(path), nw.Scorer.load(path), pick(case.rng, (1, 7, 17))
    assert choices(loaded) == choices(model)
    with unseen_categories_allowed():
        expected = model.predict(Q)
        for other in (loaded, scorer, pickle.loads(pickle.dumps(model))):
            assert_same(other.predict(Q), expected)
        assert_same(np.concatenate([model.predict(Q[at : at + batch]) for at in range(0, len(Q), batch)]), expected)
        assert_same([scorer.predict_one(row) for row in Q], expected)


@every_model
@effort(0.125)
@given(case=seeds.map(lambda seed: noisy_training(seed, ORDINARY_VALUES)))
def test_the_reported_options_give_the_same_model(make, case):
    model = fitted(make(), case)
    assert_same(fitted(make(**model.best_params_), case).predict(case.X), model.predict(case.X))


@every_model
@effort(0.2)
@given(case=seeds.map(lambda seed: noisy_training(seed, ORDINARY_VALUES)))
def test_a_power_of_two_in_the_target_is_that_power_in_the_predictions(make, case):
    exponent, Q = pick(case.rng, (-800, -450, -1, 3, 450, 680)), case.queries()[-60:]
    scaled = replace(case, y=np.ldexp(case.y, exponent).tolist())
    with unseen_categories_allowed():
        assert_same(fitted(make(), scaled).predict(Q), np.ldexp(fitted(make(), case).predict(Q), exponent))
