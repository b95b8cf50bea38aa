"""Shapley values, against the enumeration of every subset of the columns."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import nearwood as nw
from nearwood import reference
from property_checks import effort, on_every_level, unseen_categories_allowed
from property_tables import pick, seeds
from property_trees import CRITERIA, PRUNINGS, trainings, value_trainings

# As a share of the largest output.
TOLERANCE = 1e-13
# The least floats are this far apart, whatever the outputs are.
LEAST_STEP = 5e-324
CATEGORIES = ["a", "b", "c", "d"]

smoothings = st.sampled_from(("auto", 0, 0.5, 30))


def assert_matches_enumeration(model, rows):
    description = model.to_dict()
    is_classifier = "classes" in description
    tree = (reference.Tree if is_classifier else reference.RegressionTree)(description)
    expected_baseline, expected = map(np.array, reference.contributions([tree], rows))
    if not is_classifier:
        expected_baseline, expected = expected_baseline[0], expected[:, :, 0]
    peak = 1 if is_classifier else max(abs(node["value"]) for node in tree.nodes if "left" not in node)
    with unseen_categories_allowed():
        (baseline, values), *others = on_every_level(lambda: model.contributions(rows))
    close = {"rtol": 0, "atol": TOLERANCE * peak + LEAST_STEP, "equal_nan": False, "strict": True}
    np.testing.assert_allclose(baseline, expected_baseline, **close)
    np.testing.assert_allclose(values, expected, **close)
    assert all(np.array_equal(own, baseline) and own_values.tobytes() == values.tobytes() for own, own_values in others)


def some_queries(case):
    queries = case.queries()
    return [queries[0], *queries[-3:]]


@effort(3)
@given(case=trainings(), criterion=st.sampled_from(CRITERIA), pruning=st.sampled_from(PRUNINGS), smoothing=smoothings)
def test_a_classifier_s_values_are_those_of_the_enumeration(case, criterion, pruning, smoothing):
    assert_matches_enumeration(case.fit(criterion=criterion, pruning=pruning, smoothing=smoothing), some_queries(case))


@effort(3)
@given(case=value_trainings(), pruning=st.sampled_from((None, None, "auto")), smoothing=smoothings)
def test_a_regressor_s_values_are_those_of_the_enumeration(case, pruning, smoothing):
    assert_matches_enumeration(case.fit(pruning=pruning, smoothing=smoothing), some_queries(case))


def written_nodes(rng, width, leaf):
    """Splits that no growth would make: a column's tests may repeat or contradict. Odd columns hold categories."""
    nodes = [None]
    for _ in range(pick(rng, (0, 1, 4, 12, 25))):
        ends = [at for at, node in enumerate(nodes) if node is None]
        column, test = int(rng.integers(width)), {"missing": pick(rng, ("left", "right"))}
        if rng.random() < 0.15:
            test = {}
        elif column % 2:
            test["categories"] = [category for category in CATEGORIES if rng.random() < 0.5]
        else:
            test["threshold"] = float(rng.integers(4))
        nodes[pick(rng, (ends[-1], pick(rng, ends)))] = {
            "feature": column,
            **test,
            "left": len(nodes),
            "right": len(nodes) + 1,
        }
        nodes += [None, None]
    return [node or leaf() for node in nodes]


@effort(3)
@given(seed=seeds, width=st.integers(1, 7), classes=st.sampled_from((None, None, 1, 2, 5)))
def test_a_written_tree_s_values_are_those_of_the_enumeration(seed, width, classes):
    rng = np.random.default_rng(seed)
    spread, size = pick(rng, (0, 1, 40)), pick(rng, (1, 1, 1e-300, 1e200, 1.7e308))

    def leaf():
        if classes is None:
            return {"value": size * pick(rng, (0, 1, rng.uniform(-1, 1))), "weight": rng.lognormal(0, spread)}
        return {"counts": {int(label): rng.lognormal(0, spread) for label in rng.integers(classes, size=2)}}

    features = [{"categories": CATEGORIES} if column % 2 else {"type": "number"} for column in range(width)]
    description = {"features": features, "nodes": written_nodes(rng, width, leaf)}
    if classes is None:
        model = nw.TreeRegressor.from_dict(description)
    else:
        model = nw.TreeClassifier.from_dict(description | {"classes": list(range(classes))})
    cells = [[None, -1.0, 0.0, 1.0, 2.5, 3.0, 4.0], [None, "new", *CATEGORIES]]
    assert_matches_enumeration(model, [[pick(rng, cells[column % 2]) for column in range(width)] for _ in range(2)])


@given(case=trainings() | value_trainings(), threads=st.integers(2, 5))
def test_threads_and_the_other_rows_change_no_bit(case, threads):
    model, rows = case.fit(pruning=None, n_jobs=1), case.queries() * 3
    chosen = case.rng.permutation(len(rows))[: pick(case.rng, (1, 5, 33, len(rows)))]
    with unseen_categories_allowed():
        baseline, values = model.contributions(rows)
        own_baseline, own_values = model.set_params(n_jobs=threads).contributions([rows[at] for at in chosen])
    assert np.array_equal(own_baseline, baseline)
    assert own_values.tobytes() == values[chosen].tobytes()


@given(case=value_trainings(kinds=("whole",), weights=("none",)))
def test_the_reference_gives_several_trees_the_mean_of_their_values(case):
    models, rows = [case.fit(pruning=None, max_depth=depth) for depth in (1, 2, 4)], some_queries(case)
    baseline, values = reference.contributions([reference.RegressionTree(model.to_dict()) for model in models], rows)
    with unseen_categories_allowed():
        baselines, each = zip(*(model.contributions(rows) for model in models), strict=True)
    close = {"rtol": 0, "atol": TOLERANCE * max(map(abs, case.y))}
    np.testing.assert_allclose(baseline[0], np.mean(baselines), **close)
    np.testing.assert_allclose(np.array(values)[:, :, 0], np.mean(each, axis=0), **close)
