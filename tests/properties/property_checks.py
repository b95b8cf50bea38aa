"""Comparing the library's answers with the reference's."""

import warnings
from contextlib import contextmanager

import numpy as np
import pytest
from hypothesis import currently_in_test_context, event, note, settings

import nearwood as nw
from nearwood import _core, reference

ALGORITHMS = ("brute", "kd_tree", "box_tree")
INEXACT = ("minkowski", "haversine", "jensenshannon")
REFUSED = "refused with a ValueError"


def effort(factor):
    """Settings with a multiple of the profile's number of examples."""
    return settings(max_examples=max(1, round(settings().max_examples * factor)))


def on_every_level(check):
    """Call `check` on each instruction set that this CPU has, and return its results."""
    before = _core.simd_level()
    results = []
    try:
        for level in _core.simd_levels():
            _core.use_simd_level(level)
            if currently_in_test_context():
                note(f"SIMD level: {level}")
            results.append(check())
    finally:
        _core.use_simd_level(before)
    assert results
    return results


@contextmanager
def unseen_categories_allowed():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", nw.UnseenCategoryWarning)
        yield


def attempt(call):
    """The answer of the reference, or REFUSED."""
    try:
        return call()
    except ValueError:
        event("refused")
        return REFUSED


def assert_same(actual, expected):
    """Equal bit for bit, through tuples of results and ragged lists of rows."""
    if isinstance(expected, tuple):
        for part, expected_part in zip(actual, expected, strict=True):
            assert_same(part, expected_part)
    else:
        assert spelt_out(actual) == spelt_out(expected)


def spelt_out(rows):
    # `repr` tells -0.0 from 0.0 and 1 from 1.0, which `==` does not.
    return [repr(np.asarray(row).tolist()) for row in rows]


def assert_close(actual, expected):
    np.testing.assert_allclose(actual, expected, rtol=1e-12, atol=0, equal_nan=False)


def assert_answers(call, expected, compare=assert_same):
    """On every instruction set, `call` gives the expected answer or the expected refusal."""

    def check():
        with unseen_categories_allowed():
            if expected is REFUSED:
                with pytest.raises(ValueError):  # noqa: PT011 (the reference words its messages differently)
                    call()
            else:
                compare(call(), expected)

    on_every_level(check)


def cells(table):
    """A table as the reference takes it."""
    return table.tolist() if isinstance(table, np.ndarray) else table


def plain(options):
    """Options as the reference takes them."""
    params = {name: cells(value) for name, value in options.get("metric_params", {}).items()}
    return {**options, "metric_params": params}


def reference_index(X, options):
    return reference.NeighborIndex(cells(X), **plain(options))


def column_order_distances(X, Q, metric):
    """The reference's sums, for rows too wide for plain Python."""
    keys = np.zeros((len(Q), len(X)))
    for stored, asked in zip(np.ascontiguousarray(X.T), Q.T.astype(float), strict=True):
        differences = asked[:, None] - stored
        keys += np.abs(differences) if metric == "manhattan" else differences * differences
    return keys if metric == "manhattan" else np.sqrt(keys)


def assert_search_matches(X, options, search):
    """`search(index, convert)` gives the reference's answer under every algorithm."""
    expected = attempt(lambda: search(reference_index(X, options), cells))
    for algorithm in ALGORITHMS:
        note(f"algorithm: {algorithm}")

        def ours(algorithm=algorithm):
            return search(nw.NeighborIndex(X, algorithm=algorithm, **options), lambda Q: Q)

        assert_answers(ours, expected)
