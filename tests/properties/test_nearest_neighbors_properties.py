"""`NearestNeighbors` finds the reference's rows, at the reference's distances."""

import numpy as np
import pytest
from hypothesis import given

import nearwood as nw
from nearwood import reference
from property_checks import ALGORITHMS, REFUSED, assert_answers, attempt, cells, effort, plain
from property_tables import EXACT, MIXED, ORDINARY, metric_options, pick, seeds, with_gaps
from test_sparse_properties import METRICS as SPARSE_METRICS
from test_sparse_properties import stored_and_asked, untidy

SCALES = ("auto", "auto", None, "standard", "range", "robust", "rank")


def assert_searches_match(rng, X, Q, options, form=lambda rows: rows, schema=None):
    """Return the reference, unless it refuses the rows."""
    k, algorithm = min(len(X) - 1, pick(rng, (1, 3, 20))), pick(rng, ALGORITHMS)
    expected = attempt(lambda: reference.NearestNeighbors(schema=schema, **plain(options)).fit(cells(X)))
    nearest = REFUSED if expected is REFUSED else attempt(lambda: expected.kneighbors(cells(Q), k))

    def fitted():
        return nw.NearestNeighbors(algorithm=algorithm, **options).fit(form(X))

    assert_answers(lambda: fitted().kneighbors(form(Q), k), nearest)
    if nearest is not REFUSED:
        model, radius = fitted(), min(nearest[0][0][-1], 1e6)
        assert_answers(lambda: model.kneighbors(None, k), attempt(lambda: expected.kneighbors(None, k)))
        assert_answers(lambda: model.radius_neighbors(form(Q), radius), expected.radius_neighbors(cells(Q), radius))
    return expected


def records(rng, count):
    """Numbers, words, flags and a constant."""
    return [
        [rng.normal() * 100, float(rng.integers(3)), pick(rng, "abc"), bool(rng.integers(2)), 7.0, pick(rng, "xy")]
        for _ in range(count)
    ]


@pytest.mark.parametrize("metric", [name for name in MIXED if name in EXACT])
@effort(1)
@given(seed=seeds)
def test_mixed_tables_with_gaps(metric, seed):
    rng = np.random.default_rng(seed)
    whole, *others = records(rng, pick(rng, (3, 12, 40)))
    X, Q = [whole, *with_gaps(rng, others, pick(rng, (0, 0.1, 0.5)))], with_gaps(rng, records(rng, 5), 0.4)
    options = metric_options(rng, metric, len(whole))
    assert_searches_match(rng, X, Q, options | {"scale": pick(rng, SCALES), "missing": pick(rng, ("impute", "ignore"))})


@pytest.mark.parametrize("metric", ["euclidean", "sqeuclidean", "manhattan"])
@effort(0.5)
@given(seed=seeds)
def test_nearly_blank_rows_are_flagged(metric, seed):
    rng = np.random.default_rng(seed)
    # Half of a row's cells may be gaps before it is nearly blank.
    rows = [[None if j < gaps else cell for j, cell in enumerate(row)] for gaps, row in enumerate(records(rng, 7))]
    options = {"metric": metric, "scale": pick(rng, SCALES)}
    expected = assert_searches_match(rng, records(rng, 20) + rows, rows, options)
    assert expected.flag_weight_ > 0
    assert [row[-1] for row in expected.rows_[20:]] == [0, 0, 0, 0, 1, 1, 1]


@pytest.mark.parametrize("metric", EXACT)
@effort(0.4)
@given(seed=seeds)
def test_tables_of_numbers(metric, seed):
    rng = np.random.default_rng(seed)
    X, Q = np.split(pick(rng, ORDINARY)(rng, 24, pick(rng, (1, 3, 6))), [20])
    X[1:][rng.random(X[1:].shape) < pick(rng, (0, 0, 0.4))] = np.nan
    assert_searches_match(rng, X, Q, metric_options(rng, metric, X.shape[1]) | {"scale": pick(rng, SCALES)})


@pytest.mark.parametrize("metric", SPARSE_METRICS)
@effort(1)
@given(seed=seeds)
def test_sparse_rows(metric, seed):
    rng = np.random.default_rng(seed)
    X, Q = stored_and_asked(rng, (3, 12, 30), (2, 12), ORDINARY)
    for table in (X[1:], Q):
        table[rng.random(table.shape) < pick(rng, (0, 0.1))] = np.nan
    options = metric_options(rng, metric, X.shape[1]) | {"scale": pick(rng, SCALES)}
    assert_searches_match(rng, X, Q, options, lambda rows: untidy(rng, rows), reference.SparseSchema(X.shape[1]))
