"""Choosing an instruction set, and getting the same bits from each, on any architecture."""

import hashlib
import random

import numpy as np
import pytest

import nearwood as nw
from api_support import run_python
from nearwood import _core

LEVELS = ["portable", "dotprod", "avx2", "avxvnni", "avx512"]

# What x86-64 answers. Every other CPU must agree.
DIGESTS = {
    "euclidean": "28317769414b1b21",
    "manhattan": "e02d5f3a22e83eb5",
    "cosine": "96c769f29cce9df2",
    "minkowski": "ee085422d0167f47",
}


@pytest.fixture(params=_core.simd_levels())
def level(request):
    before = _core.simd_level()
    _core.use_simd_level(request.param)
    yield request.param
    _core.use_simd_level(before)


def rows_and_queries(columns):
    """From Python's generator, whose numbers depend on neither the version nor the CPU."""
    draw = random.Random(columns).random
    return np.split(np.array([[draw() - 0.5 for _ in range(columns)] for _ in range(3070)]), [3001])


@pytest.mark.parametrize("cap", LEVELS)
def test_nearwood_simd_caps_the_instruction_set(cap):
    allowed = [level for level in LEVELS[: LEVELS.index(cap) + 1] if level in _core.simd_levels()]
    code = "import nearwood; print(nearwood.show_config(mode='dicts')['simd'])"
    assert run_python(code, NEARWOOD_SIMD=cap) == allowed[-1]


def test_an_unknown_instruction_set_is_refused():
    code = """
        try:
            import nearwood
            nearwood.show_config()
        except ValueError as error:
            print(error)
    """
    message = run_python(code, NEARWOOD_SIMD="mmx")
    assert all(word in message for word in ["NEARWOOD_SIMD", *LEVELS])


@pytest.mark.usefixtures("level")
@pytest.mark.parametrize("metric", DIGESTS)
def test_every_instruction_set_gives_the_same_bits(metric):
    options = {"metric": metric, "p": 3 if metric == "minkowski" else None}
    results = []
    for X, Q in map(rows_and_queries, [19, 45]):
        results.append(nw.pairwise_distances(Q, X[:333], **options))
        for algorithm in ["brute", "kd_tree"]:
            index = nw.NeighborIndex(X, algorithm=algorithm, **options)
            results += [*index.query(Q, 10), *index.query(Q[:1], 10)]
        np.testing.assert_equal(nw.NeighborIndex(X, algorithm="box_tree", **options).query(Q, 10), results[-4:-2])
    digest = hashlib.sha256(b"".join(result.tobytes() for result in results)).hexdigest()
    assert digest[:16] == DIGESTS[metric]


def test_a_batch_takes_the_int8_screen_only_with_byte_products(level):
    X, Q = rows_and_queries(45)
    before = _core.byte_screened_queries()
    nw.NeighborIndex(X, algorithm="brute").query(Q, 10)
    assert (_core.byte_screened_queries() > before) == (level != "portable")


@pytest.mark.usefixtures("level")
def test_a_batch_takes_the_sad_screen_at_every_level():
    X, Q = rows_and_queries(45)
    before = _core.byte_screened_queries()
    nw.NeighborIndex(X, metric="manhattan", algorithm="brute").query(Q, 10)
    assert _core.byte_screened_queries() > before
