"""After any sequence of `partial_fit`, saving and failing, a model answers as the reference does."""

import math
import pickle
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test
from scipy import sparse

import nearwood as nw
from nearwood import _core, reference
from nearwood.reference.learned import TOLERANCE
from nearwood.reference.vote import SOFT_VOTES
from nearwood.verification.knn import learnt_of
from property_checks import ALGORITHMS, assert_same, effort, unseen_categories_allowed
from property_tables import grid, normal, pick, seeds, tenths

# Later ones sort before, between and after the first ones.
WORDS = ["m", "f", "t", "a", "z", "M", "h", "b", "x", "c", "n"]
LABELS = ["k", "p", "d", "w", "m", "a", "z"]
SPARSE_WIDTH = 7


def mixed(rng, n, age):
    """The last three columns are constant at first."""
    words = WORDS[: 3 + age]

    def row():
        flag = bool(age and rng.random() < 0.3)
        late = [pick(rng, WORDS[: max(1, age)]), 5.0 + rng.integers(max(1, age - 1)), flag]
        return [float(rng.integers(4)), pick(rng, words), pick(rng, words), rng.normal(), *late]

    return [row() for _ in range(n)]


def gappy(rng, n, age):
    whole, *others = mixed(rng, n, age)
    return [whole] + [[None if rng.random() < 0.25 else cell for cell in row] for row in others]


def numbers(rng, n, _):
    return pick(rng, (normal, grid, tenths))(rng, n, 3).tolist()


def mostly_zeros(rng, n, age):
    """Later rows have entries in columns where the first had none, or lack one that all the first had."""
    is_stored = (rng.random((n, SPARSE_WIDTH)) < 0.4) & (np.arange(SPARSE_WIDTH) < 4 + age)
    cells = np.where(rng.random((n, SPARSE_WIDTH)) < 0.05, np.nan, pick(rng, (normal, grid))(rng, n, SPARSE_WIDTH))
    rows = np.where(is_stored, cells, 0.0)
    if rng.random() < 0.4:
        rows[:, 0] = age == 0
    return rows.tolist()


class Setup(NamedTuple):
    make_rows: object
    container: object
    choices: dict


PLAIN = {"tune": [False], "n_neighbors": [1, 3, 6], "weights": ["uniform", "distance", "inverse_square"]}
SETUPS = {
    "mixed": Setup(
        gappy,
        list,
        PLAIN
        | {
            "metric": ["euclidean", "manhattan"],
            "scale": [None, "standard", "rank", "robust"],
            "categorical_distance": ["overlap", "vdm"],
            "missing": ["impute", "ignore"],
        },
    ),
    "gower": Setup(gappy, list, PLAIN | {"metric": ["gower", "hamming"], "missing": ["impute", "ignore"]}),
    "numbers": Setup(numbers, np.array, PLAIN | {"metric": ["cosine", "mahalanobis", "seuclidean", "chebyshev"]}),
    "sparse": Setup(
        mostly_zeros,
        sparse.csr_array,
        PLAIN | {"metric": ["euclidean", "manhattan", "cosine", "jaccard"], "scale": [None, "standard", "robust"]},
    ),
    "tuned": Setup(gappy, list, {"missing": ["impute", "ignore"]}),
    "tuned sparse": Setup(mostly_zeros, sparse.coo_array, {}),
    "learned": Setup(
        gappy,
        list,
        {"n_neighbors": [3, 6], "weights": ["corrected", "corrected", "soft"], "feature_weights": ["learned"]},
    ),
}


def reference_with_choices_of(model):
    """What tuning chose and learnt is given. The statistics are the reference's own."""
    core = model._fitted()
    options = _core.knn_options(core)
    chosen = {
        "weights": options.weighting,
        "metric": options.preparation.metric.name,
        "scale": options.preparation.scale,
        "categorical_distance": "vdm" if options.preparation.vdm else "overlap",
        "feature_weights": options.preparation.weights,
        "learnt": learnt_of(options),
        "missing": model.missing,
        "schema": reference.SparseSchema(SPARSE_WIDTH) if core.schema.is_sparse else None,
    }
    if isinstance(model, nw.KNNRegressor):
        return reference.KNNRegressor(options.n_neighbors, **chosen)
    return reference.KNNClassifier(
        options.n_neighbors, smoothing=options.smoothing, class_weight=model.class_weight, **chosen
    )


class GrowingModel(RuleBasedStateMachine):
    def __init__(self, kind, setup):
        super().__init__()
        self.kind, self.is_regressor = kind, kind is nw.KNNRegressor
        self.make_rows, self.container, self.choices = setup

    def targets(self, rows):
        """They follow the first column, so that there is something to learn. Later values are of other magnitudes."""
        scores = np.nan_to_num(np.array([row[0] for row in rows], dtype=float)) + self.rng.normal(0, 0.5, len(rows))
        if self.is_regressor:
            return (scores * pick(self.rng, (1, 1, 1e-3, 50.0**self.age))).tolist()
        return [LABELS[int(score > 0.8) if self.rng.random() < 0.6 else self.any_class()] for score in scores]

    def any_class(self):
        return self.rng.integers(min(2 + self.age, len(LABELS)))

    def further(self):
        """The arguments that name classes which no row need have."""
        return {} if self.is_regressor or self.rng.random() < 0.8 else {"classes": [pick(self.rng, LABELS)]}

    @initialize(seed=seeds, count=st.sampled_from([12, 45]))
    def fit(self, seed, count):
        self.rng, self.age = (rng := np.random.default_rng(seed)), 0
        options = {name: pick(rng, values) for name, values in self.choices.items()}
        if not self.is_regressor:
            options["class_weight"] = pick(rng, (None, None, dict(zip(LABELS, [2, 0.5, 3, 0, 1, 1, 7], strict=True))))
            options["smoothing"] = pick(rng, ("auto", 0, 2))
        self.rows = rows = self.make_rows(rng, count, 0)
        self.y, further = self.targets(rows), self.further()
        self.weights = [1.0] * 9 + rng.choice(pick(rng, ([1.0], [0.0, 0.3, 2.0])), count - 9).tolist()
        self.model = self.kind(algorithm=pick(rng, ALGORITHMS), **options)
        self.model.partial_fit(self.container(rows), self.y, sample_weight=self.weights, **further)
        self.expected = reference_with_choices_of(self.model)
        self.expected.partial_fit(rows, self.y, sample_weight=self.weights, **further)

    @rule(count=st.sampled_from([1, 1, 2, 5, 20]), copies=st.booleans())
    def add(self, count, copies):
        self.age += 1
        rows = self.make_rows(self.rng, count, self.age)
        if copies:
            rows[-1] = pick(self.rng, self.rows)
        y, further = self.targets(rows), self.further()
        weights = pick(self.rng, (None, self.rng.choice([0.0, 0.1, 1.0, 1e3], count).tolist()))
        self.model.partial_fit(self.container(rows), y, sample_weight=weights, **further)
        self.expected.partial_fit(rows, y, sample_weight=weights, **further)
        self.rows, self.y, self.weights = self.rows + rows, self.y + y, self.weights + (weights or [1.0] * count)

    @rule()
    def fail_to_add(self):
        rows = self.make_rows(self.rng, 2, self.age + 5)
        y = [1e9, 1e9] if self.is_regressor else ["a", "z"]
        rows[1][0] = math.inf
        with pytest.raises(nw.InputError, match="infinity"):
            self.model.partial_fit(self.container(rows), y)

    @rule(by_pickle=st.booleans())
    def reload(self, by_pickle):
        if by_pickle:
            self.model = pickle.loads(pickle.dumps(self.model))
            return
        with tempfile.TemporaryDirectory() as folder:
            self.model.save(Path(folder, "model.nearwood"))
            self.model = nw.load(Path(folder, "model.nearwood"))

    @rule()
    def verify(self):
        train = (self.container(self.rows), self.y, self.weights)
        assert nw.verify(self.model, self.container(self.rows[-2:]), train=train).mismatches == []

    @invariant()
    def answers_as_the_reference(self):
        model, expected = self.model, self.expected
        Q = self.make_rows(self.rng, 3, self.age + 1) + self.rows[-2:]
        k = min(pick(self.rng, (1, 4, 30)), len(expected.rows_))
        method = "predict" if self.is_regressor else "predict_proba"
        with unseen_categories_allowed():
            assert_same(model.kneighbors(self.container(Q), k), expected.kneighbors(Q, k))
            answers = getattr(model, method)(self.container(Q))
        if expected.weights_ in SOFT_VOTES:
            unit = max(map(abs, expected.values_)) if self.is_regressor else 1
            np.testing.assert_allclose(answers, getattr(expected, method)(Q), rtol=0, atol=TOLERANCE * unit)
        else:
            assert_same(answers, getattr(expected, method)(Q))
        if not self.is_regressor:
            assert model.classes_.tolist() == expected.classes_
        if len(expected.rows_) < 20:
            assert_same(model.kneighbors(None, 2), expected.kneighbors(None, 2))


@pytest.mark.parametrize("kind", [nw.KNNClassifier, nw.KNNRegressor])
@pytest.mark.parametrize("setup", SETUPS)
@pytest.mark.filterwarnings("ignore:.*letter case")
def test_any_sequence_of_changes(kind, setup):
    options = settings(effort(0.3), stateful_step_count=12)
    run_state_machine_as_test(lambda: GrowingModel(kind, SETUPS[setup]), settings=options)
