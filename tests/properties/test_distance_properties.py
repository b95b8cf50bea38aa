"""`pairwise_distances` against the reference, and the axioms of a metric."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nearwood as nw
from nearwood import reference
from property_checks import (
    INEXACT,
    assert_answers,
    assert_close,
    assert_same,
    attempt,
    cells,
    effort,
    on_every_level,
    plain,
)
from property_tables import METRICS, MIXED, ORDINARY, cases, mixed_cases, numeric_cases

FEW_ROWS = (1, 2, 7, 15, 16, 17, 33)


def assert_pairwise_matches(A, B, options):
    expected = attempt(lambda: reference.pairwise_distances(cells(A), cells(B), **plain(options)))
    compare = assert_close if options["metric"] in INEXACT else assert_same
    assert_answers(lambda: nw.pairwise_distances(A, B, **options), expected, compare)


@pytest.mark.parametrize("metric", METRICS)
@effort(2)
@given(data=st.data())
def test_two_tables_match_the_reference(metric, data):
    case = data.draw(cases(metric))
    assert_pairwise_matches(case.X, case.Q, case.options)
    if isinstance(case.X, np.ndarray):
        assert_pairwise_matches(case.Q, case.X, case.options)


@pytest.mark.parametrize("metric", METRICS)
@given(data=st.data())
def test_one_table_matches_the_reference(metric, data):
    case = data.draw(cases(metric, rows=FEW_ROWS))
    assert_pairwise_matches(case.X, None, case.options)


@pytest.mark.parametrize("metric", INEXACT)
@given(data=st.data())
def test_inexact_metrics_are_the_same_on_every_instruction_set(metric, data):
    case = data.draw(numeric_cases(metric, ORDINARY))
    first, *others = on_every_level(lambda: nw.pairwise_distances(case.X, case.Q, **case.options))
    for other in others or [nw.pairwise_distances(case.X, case.Q, **case.options)]:
        assert_same(other, first)


@pytest.mark.parametrize("metric", METRICS)
@effort(0.5)
@given(data=st.data())
def test_metric_axioms(metric, data):
    tables = numeric_cases(metric, ORDINARY, FEW_ROWS)
    case = data.draw(tables | mixed_cases(metric, False, FEW_ROWS) if metric in MIXED else tables)
    if metric == "mahalanobis":
        # A definite matrix: under a singular one, rounding noise is all that some distances are.
        case.options["metric_params"] = {"V": np.eye(case.X.shape[1]) + 0.5}
    if metric == "seuclidean":
        # A column may be constant.
        case.options["metric_params"] = {"V": case.rng.uniform(0.1, 9, case.X.shape[1])}
    D = nw.pairwise_distances(case.X, case.X, **case.options)

    assert_same(D, D.T)
    # Opposite rows are at infinity under Bray-Curtis.
    assert (np.isfinite(D) | ((metric == "braycurtis") & np.isposinf(D))).all()
    assert not np.signbit(D[D == 0] if metric == "inner_product" else D).any()
    if metric not in ("russellrao", "inner_product"):
        # A row without a direction is apart from its own copy.
        assert set(D.diagonal()) <= ({0, 1} if metric in ("cosine", "correlation") else {0})
    if metric in ("braycurtis", "dice", "yule", "inner_product"):
        return  # They obey no triangle inequality.

    # These are powers of a true metric.
    if metric in ("sqeuclidean", "cosine", "correlation"):
        D = np.sqrt(D)
    elif case.options.get("p", 1) < 1:
        D = D ** case.options["p"]
    detour = (D[:, :, None] + D[None, :, :]).min(axis=1)
    # The arcsine loses half its digits near the antipode.
    slack = 1e-7 if metric == "haversine" else 0
    assert (detour * (1 + 1e-12) + slack >= D).all()
