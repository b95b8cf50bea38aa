"""`NeighborIndex` against the reference, under every algorithm."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nearwood as nw
from nearwood.reference import search
from property_checks import (
    ALGORITHMS,
    INEXACT,
    REFUSED,
    assert_answers,
    assert_search_matches,
    attempt,
    cells,
    effort,
    reference_index,
)
from property_tables import EXACT, KINDS, ORDINARY, cases, numeric_case, numeric_cases, pick, seeds


def radii_on_the_edge(rng, distances):
    """For each query, one of its own distances or a float next to that."""
    radii = []
    for row in distances:
        radius = pick(rng, [d for d in row if not math.isnan(d)] or [1.0])
        radii.append(math.nextafter(radius, pick(rng, (0 if radius >= 0 else -math.inf, radius, radius, math.inf))))
    return radii


@pytest.mark.parametrize("metric", EXACT)
@effort(2)
@given(data=st.data())
def test_query_matches_the_reference(metric, data):
    case = data.draw(cases(metric))
    k = case.some_k(len(case.X))
    assert_search_matches(case.X, case.options, lambda index, read: index.query(read(case.Q), k))


@pytest.mark.parametrize("metric", EXACT)
@given(data=st.data())
def test_radius_matches_the_reference(metric, data):
    case = data.draw(cases(metric))
    radius = pick(case.rng, (0.0, 1.0, math.inf))
    found = attempt(lambda: reference_index(case.X, case.options).candidates(cells(case.Q)))
    if found is not REFUSED and case.rng.random() < 0.8:
        radii = radii_on_the_edge(case.rng, search.unzip(found)[0])
        radius = pick(case.rng, (radii, radii[0]))
    assert_search_matches(case.X, case.options, lambda index, read: index.query_radius(read(case.Q), radius))


@pytest.mark.parametrize("metric", EXACT)
@effort(0.5)
@given(data=st.data())
def test_stored_rows_as_queries_leave_themselves_out(metric, data):
    case = data.draw(cases(metric, rows=(2, 3, 16, 17, 33, 40)))
    k = case.some_k(max(1, len(case.X) - 1))
    radius = pick(case.rng, (0.0, 0.5, 1.0, 2.0))
    assert_search_matches(case.X, case.options, lambda index, _: index.query(None, k))
    assert_search_matches(case.X, case.options, lambda index, _: index.query_radius(None, radius))


@pytest.mark.parametrize("metric", EXACT)
@effort(0.35)
@given(seed=seeds, kind=st.sampled_from(KINDS))
def test_deep_trees_and_several_row_blocks(metric, seed, kind):
    rng = np.random.default_rng(seed)
    n, d = pick(rng, (513, 1023, 1024, 1025, 2049)), pick(rng, (1, 2, 3))
    case = numeric_case(rng, metric, kind, n, d, queries=3)
    k = case.some_k(70)
    assert_search_matches(case.X, case.options, lambda index, read: index.query(read(case.Q), k))


@pytest.mark.parametrize("metric", INEXACT)
@effort(3)
@given(data=st.data())
def test_inexact_metrics_search_by_their_own_distances(metric, data):
    # The last digits may differ from the reference's, and with them the order of near ties.
    kinds = data.draw(st.sampled_from([ORDINARY, KINDS[:-2]]))  # none that overflows
    case = data.draw(numeric_cases(metric, kinds, rows=(3, 17, 33, 65, 200, 1025)))
    distances = nw.pairwise_distances(case.X, case.Q, **case.options).T.tolist()
    candidates = [[(d, i) for i, d in enumerate(row)] for row in distances]
    k, radii = case.some_k(len(case.X)), radii_on_the_edge(case.rng, distances)
    nearest = search.unzip([search.nearest(c, k)[:k] for c in candidates])
    within = search.unzip([search.within(c, r) for c, r in zip(candidates, radii, strict=True)])

    for algorithm in ALGORITHMS:

        def both(algorithm=algorithm):
            index = nw.NeighborIndex(case.X, algorithm=algorithm, **case.options)
            return index.query(case.Q, k), index.query_radius(case.Q, radii)

        assert_answers(both, (nearest, within))
