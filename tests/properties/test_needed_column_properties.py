"""Scoring needs the columns that the reference's model reads, and no others."""

import numpy as np
import pytest
from hypothesis import given, note

import nearwood as nw
from nearwood import reference
from property_checks import assert_same, effort
from property_tables import pick, seeds

ROWS = 8


def random_columns(rng, *, gaps):
    columns = {
        "id": rng.permutation(ROWS).tolist(),
        "size": rng.normal(size=ROWS).tolist(),
        "colour": rng.choice(["red", "blue"], ROWS).tolist(),
        "member": (rng.random(ROWS) < 0.5).tolist(),
        "rare": [0.0] * (ROWS - 1) + [pick(rng, (0.0, 1.0))],
        "same": ["same"] * ROWS,
    }
    return columns | ({"blank": [None] * ROWS, "marked": [-200, *[pick(rng, (-200, 3))] * (ROWS - 1)]} if gaps else {})


def rows_of(columns):
    return [list(row) for row in zip(*columns.values(), strict=True)]


def fit_reference(name, columns, y, options):
    headings = [reference.Heading(name) for name in columns]
    return getattr(reference, name)(headings=headings, **options).fit(rows_of(columns), y)


def assert_needs(model, columns, needed):
    """Return the model's answers, which the other columns cannot change."""
    names = [name for j, name in enumerate(columns) if j in needed]
    answers = model.predict_proba(columns)
    spoilt = {name: cells if name in names else [np.inf, "word", *[[]] * (ROWS - 2)] for name, cells in columns.items()}
    for X in ({"other": [0] * ROWS} | {name: columns[name] for name in names}, spoilt, rows_of(spoilt)):
        assert_same(model.predict_proba(X), answers)
    for name in names:
        with pytest.raises(nw.InputError, match=name):
            model.predict({other: cells for other, cells in columns.items() if other != name})
    return answers


def random_problem(rng):
    missing = pick(rng, ("impute", "ignore", "error"))
    options = {"missing": missing, "missing_values": [-200], "ignore_features": pick(rng, ("auto", None, [1, 2]))}
    columns = random_columns(rng, gaps=missing != "error")
    note(f"{columns}, {options}")
    return columns, [0, 1, *rng.integers(2, size=ROWS - 2).tolist()], options


@pytest.mark.parametrize("name", ["KNNClassifier", "CentroidClassifier", "MedoidClassifier"])
@effort(0.5)
@given(seed=seeds)
def test_a_distance(name, seed):
    rng = np.random.default_rng(seed)
    columns, y, options = random_problem(rng)
    weights = rng.choice([0, 1, 1, 2], len(columns)).tolist()
    options |= {"metric": pick(rng, ("manhattan", "gower")), "metric_params": {"w": weights}}
    expected = fit_reference(name, columns, y, options)
    model = getattr(nw, name)(**options, **({"tune": False} if name == "KNNClassifier" else {})).fit(columns, y)
    assert_same(assert_needs(model, columns, expected.needed_columns()), expected.predict_proba(rows_of(columns)))


@given(seed=seeds)
def test_a_tree(seed):
    columns, y, options = random_problem(np.random.default_rng(seed))
    model = nw.TreeClassifier(criterion="gini", pruning=None, **options).fit(columns, y)
    tree = reference.Tree(model.to_dict())
    needed = tree.schema.needed(tree.split_columns(), allow_gaps=options["missing"] != "error")
    assert_same(assert_needs(model, columns, needed), tree.predict_proba(rows_of(columns)))


@effort(0.5)
@given(seed=seeds)
def test_least_squares(seed):
    columns, y, options = random_problem(np.random.default_rng(seed))
    expected = fit_reference("LeastSquaresClassifier", columns, y, options | {"alpha": 1})
    answers = assert_needs(
        nw.LeastSquaresClassifier(alpha=1, **options).fit(columns, y), columns, expected.needed_columns()
    )
    np.testing.assert_allclose(answers, expected.predict_proba(rows_of(columns)), rtol=0, atol=1e-9)


@given(seed=seeds)
def test_rote_and_its_fallback(seed):
    rng = np.random.default_rng(seed)
    columns, y, options = random_problem(rng)
    own = pick(rng, (None, {}, {"ignore_features": [0, 3]}, {"missing_values": [-200, -1]}))
    fallbacks = [None if own is None else library.CentroidClassifier(**own) for library in (nw, reference)]
    model = nw.RoteClassifier(fallbacks[0], **options).fit(columns, y)
    expected = fit_reference("RoteClassifier", columns, y, options | {"fallback": fallbacks[1]})
    queries = columns | {"size": [*columns["size"][:4], *rng.normal(size=ROWS - 4)]}
    assert_same(assert_needs(model, queries, expected.needed_columns()), expected.predict_proba(rows_of(queries)))
