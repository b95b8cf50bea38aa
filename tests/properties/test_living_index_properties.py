"""After any sequence of changes, an index answers as a fresh one on the same rows and statistics."""

import math
import pickle
import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test
from scipy import sparse

import nearwood as nw
from nearwood import reference
from nearwood.reference.distances import Metric
from property_checks import assert_same, effort, unseen_categories_allowed
from property_tables import bits, duplicates, grid, normal, pick, seeds, tenths

WIDTH = 4


def numbers(rng, n, _):
    return pick(rng, (normal, grid, tenths, bits))(rng, n, WIDTH).tolist()


def varied(rng, n, _):
    return normal(rng, n, WIDTH).tolist()


def mostly_zeros(rng, n, age):
    return (np.array(numbers(rng, n, age)) * (rng.random((n, WIDTH)) < 0.4) + 0.0).tolist()


def mixed(rng, n, age):
    """Later rows bring categories that sort before, between and after the first ones."""
    words = ["m", "f", "t", "a", "z", "h", "b", "x", "c", "n"][: 2 + age]
    return [[float(rng.integers(4)), pick(rng, words), pick(rng, words), rng.normal()] for _ in range(n)]


def gappy(rng, n, age):
    whole, *others = mixed(rng, n, age)
    return [whole] + [[None if rng.random() < 0.3 else cell for cell in row] for row in others]


SETUPS = {
    "euclidean": ("euclidean", numbers, list),
    "cosine": ("cosine", mostly_zeros, np.array),
    "inner product": ("inner_product", numbers, np.array),
    "mahalanobis": ("mahalanobis", varied, np.array),
    "seuclidean": ("seuclidean", varied, np.array),
    "mixed manhattan": ("manhattan", mixed, list),
    "mixed hamming": ("hamming", mixed, list),
    "gower with gaps": ("gower", gappy, list),
    "sparse euclidean": ("euclidean", mostly_zeros, sparse.csr_array),
    "sparse cosine": ("cosine", mostly_zeros, sparse.csr_array),
    "sparse jaccard": ("jaccard", mostly_zeros, sparse.coo_array),
}


class LivingIndex(RuleBasedStateMachine):
    def __init__(self, metric, make_rows, container):
        super().__init__()
        self.metric, self.make_rows, self.container = metric, make_rows, container

    @initialize(seed=seeds, count=st.sampled_from([8, 30, 90]))
    def build(self, seed, count):
        self.rng, self.age = np.random.default_rng(seed), 0
        self.first = self.make_rows(self.rng, count, 0)
        self.live, self.numbered = dict(enumerate(self.first)), count
        algorithm = pick(self.rng, ("auto", "brute", "kd_tree", "box_tree"))
        self.index = nw.NeighborIndex(self.container(self.first), metric=self.metric, algorithm=algorithm)

    @rule(count=st.sampled_from([1, 1, 2, 5, 20]), copies=st.booleans())
    def add(self, count, copies):
        self.age += 1
        rows = self.make_rows(self.rng, count, self.age)
        if copies:
            rows[-1] = pick(self.rng, [*self.live.values(), *self.first])
        given_numbers = self.index.add(self.container(rows)).tolist()
        assert given_numbers == list(range(self.numbered, self.numbered + count))
        self.live |= dict(zip(given_numbers, rows, strict=True))
        self.numbered += count

    @rule(share=st.sampled_from([0.03, 0.1, 0.5, 1.0]))
    def remove(self, share):
        gone = [number for number in self.live if self.rng.random() < share]
        self.index.remove(self.rng.permutation(np.array(gone, dtype=int)))
        self.live = {number: row for number, row in self.live.items() if number not in gone}

    @rule()
    def fail_to_change(self):
        with pytest.raises(ValueError, match="numbered from 0"):
            self.index.remove([*self.live, self.numbered])
        rows = self.make_rows(self.rng, 2, self.age + 5)
        rows[1][0] = math.inf
        with pytest.raises(nw.InputError, match="infinity"):
            self.index.add(self.container(rows))

    @rule(by_pickle=st.booleans())
    def reload(self, by_pickle):
        if by_pickle:
            self.index = pickle.loads(pickle.dumps(self.index))
            return
        with tempfile.TemporaryDirectory() as folder:
            self.index.save(Path(folder, "index.nearwood"))
            self.index = nw.NeighborIndex.load(Path(folder, "index.nearwood"))

    def fresh(self, chosen):
        """The reference on some rows. It knows every category, and has the statistics of the first rows."""
        fresh = reference.NeighborIndex([*self.first, *self.live.values()], metric=self.metric)
        fresh.metric = Metric(self.metric, 2.0, {}, fresh.read(self.first), fresh.schema.categories)
        fresh.rows = fresh.read([self.live[number] for number in chosen])
        return fresh

    @invariant()
    def answers_as_a_fresh_index(self):
        assert self.index.rows_.tolist() == list(self.live)
        assert len(self.index) == len(self.live)
        mask = self.rng.random(self.numbered) < pick(self.rng, (0.1, 0.5, 0.9))
        among = pick(self.rng, (None, None, mask, np.flatnonzero(mask)[::-1]))
        chosen = [number for number in self.live if among is None or mask[number]]
        fresh = self.fresh(chosen)
        Q = self.make_rows(self.rng, pick(self.rng, (1, 3)), self.age + 1) + list(self.live.values())[-1:]

        def check(found, expected):
            distances, rows = expected
            assert_same(found, (distances, [[chosen[at] for at in own] for own in rows]))

        with unseen_categories_allowed():
            radius = pick(self.rng, (0.0, 0.5, 2.0))
            check(self.index.query_radius(self.container(Q), radius, among), fresh.query_radius(Q, radius))
            if chosen:
                k = min(len(chosen), pick(self.rng, (1, 3, 10, 60)))
                check(self.index.query(self.container(Q), k, among), fresh.query(Q, k))
        if 2 < len(chosen) < 40:
            places = [at for at, number in enumerate(self.live) if number in chosen]
            check(tuple(part[places] for part in self.index.query(None, 2, among)), fresh.query(None, 2))


@pytest.mark.parametrize("setup", SETUPS)
def test_any_sequence_of_changes(setup):
    options = settings(effort(0.25), stateful_step_count=14)
    run_state_machine_as_test(lambda: LivingIndex(*SETUPS[setup]), settings=options)


@pytest.mark.parametrize(
    ("metric", "kind", "width"),
    [
        ("euclidean", normal, 3),
        ("euclidean", duplicates, 32),
        ("euclidean", normal, 32),
        ("manhattan", grid, 16),
        ("inner_product", normal, 32),
        ("jaccard", bits, 70),
        ("gower", lambda rng, n, d: np.where(rng.random((n, d)) < 0.1, np.nan, bits(rng, n, d)), 12),
    ],
)
@effort(0.2)
@given(seed=seeds)
def test_every_engine_passes_over_rows_that_do_not_count(metric, kind, width, seed):
    """On tables that are large enough for the screens and the trees, against an index that is held to the reference."""
    rng = np.random.default_rng(seed)
    X, Q = np.split(kind(rng, 3040, width), [3000])
    index = nw.NeighborIndex(X[:2400], metric=metric, algorithm=pick(rng, ("brute", "kd_tree", "box_tree")))
    for rows in np.split(X[2400:], [500, 590]):
        index.add(rows)
    # The nearest rows go, so that passing over them matters.
    index.remove(np.unique(index.query(Q, 5)[1]))
    among = rng.random(len(X)) < pick(rng, (0.05, 0.6, 0.9, 1.0))
    chosen = index.rows_[among[index.rows_]]
    k = pick(rng, (1, 7, 60))
    distances, rows = nw.NeighborIndex(X[chosen], metric=metric).query(Q, k)
    assert_same(index.query(Q, k, among), (distances, chosen[rows]))
    assert_same(index.query(Q[:1], k, among), (distances[:1], chosen[rows[:1]]))
