"""Training tables for trees, and comparisons of trees."""

import math
from dataclasses import dataclass, field

import numpy as np
from hypothesis import strategies as st

import nearwood as nw
from nearwood import reference
from nearwood.reference.tree import counts, is_leaf
from nearwood.reference.vote import row_weights
from property_tables import KINDS, any_float, pick, seeds

CRITERIA = ("gini", "entropy", "gain_ratio", "auto")
PRUNINGS = (None, "pessimistic", "cost_complexity", "auto")
CART = {"criterion": "gini", "pruning": None, "min_samples_leaf": 1}

# Either side of the node size (24) from which blocks of thresholds are skipped.
ROWS = (2, 3, 7, 16, 24, 25, 26, 49, 90)


@dataclass
class Training:
    X: list
    y: list
    sample_weight: list | None = None
    class_weight: object = None
    rng: np.random.Generator = field(default=None, repr=False)

    @property
    def weights(self):
        return row_weights(self.y, self.sample_weight, self.class_weight)

    def fit(self, X=None, **options):
        model = nw.TreeClassifier(**{**CART, "class_weight": self.class_weight, **options})
        return model.fit(self.X if X is None else X, self.y, sample_weight=self.sample_weight)

    def problems(self, model, *, fully_grown=False):
        options = {name: model.best_params_[name] for name in ("criterion", "min_samples_leaf")}
        return reference.check_splits(model.to_dict(), self.X, self.y, self.weights, fully_grown=fully_grown, **options)

    def shuffled(self):
        order = self.rng.permutation(len(self.y))
        parts = [part and [part[i] for i in order] for part in (self.X, self.y, self.sample_weight)]
        return Training(*parts, self.class_weight, self.rng)

    def queries(self):
        """The training rows, and new mixtures of their cells with gaps and unseen categories."""
        columns = [[*cells, None, "new" if isinstance(cells[0], str) else None] for cells in zip(*self.X, strict=True)]
        return self.X + [[pick(self.rng, cells) for cells in columns] for _ in range(30)]


def random_column(rng, n, mixed):
    if mixed and rng.random() < 0.5:
        codes = rng.integers(pick(rng, (2, 3, 5, 7, 14)), size=n)
        cells = [f"c{code}" for code in codes]
    else:
        codes = pick(rng, KINDS)(rng, n, 1)[:, 0]
        cells = codes.tolist()
    gaps = rng.random(n) < pick(rng, (0, 0, 0.1, 0.5))
    gaps[0] = False  # so that the column has a type
    ranks = np.unique(codes, return_inverse=True)[1]
    signal = np.where(gaps, rng.random(), ranks / (ranks.max() + 1))
    return [None if gap else cell for cell, gap in zip(cells, gaps, strict=True)], signal


def random_training(rng, n, d, classes, *, mixed, weighted):
    """Labels follow two of the columns, with some noise or nothing but noise."""
    columns, signals = zip(*(random_column(rng, n, mixed) for _ in range(d)), strict=True)
    y = ((pick(rng, signals) + pick(rng, signals)) / 2 * classes).astype(int)
    y = np.where(rng.random(n) < pick(rng, (0.05, 0.3, 1)), rng.integers(classes, size=n), y)
    case = Training([list(row) for row in zip(*columns, strict=True)], y.tolist(), rng=rng)
    if weighted:
        weights = pick(rng, (rng.integers(0, 4, n), rng.random(n), rng.integers(1, 4, n) * 0.1, rng.lognormal(0, 6, n)))
        case.sample_weight = pick(rng, (None, *[[1.0, *map(float, weights[1:])]] * 3))
        case.class_weight = pick(rng, (None, "balanced", {case.y[0]: 2.7}))
    return case


@st.composite
def trainings(draw, *, mixed=True, weighted=True):
    rng = np.random.default_rng(draw(seeds))
    n, d, classes = pick(rng, ROWS), pick(rng, (1, 2, 4)), pick(rng, (2, 2, 2, 3, 5, 40))
    return random_training(rng, n, d, classes, mixed=mixed, weighted=weighted and rng.random() < 0.5)


@st.composite
def small_trainings(draw):
    """A few rows of any finite floats at all, which shrink well."""
    d = draw(st.integers(1, 2))
    row = st.lists(any_float | st.just(math.nan), min_size=d, max_size=d)
    X = draw(st.lists(row, min_size=2, max_size=8))
    y = draw(st.lists(st.integers(0, 2), min_size=len(X), max_size=len(X)))
    return Training(X, y, rng=np.random.default_rng(0))


def outline(tree_dict):
    """All that a tree says, without the choices that the format leaves open."""
    tree = reference.Tree(tree_dict)
    return [
        (counts(n), n["rows"], tree.label(i))
        if is_leaf(n)
        else (
            counts(n),
            tree.position(n),
            n.get("threshold"),
            set(n.get("categories", ())),
            n.get("missing", "right"),
            n["left"],
            n["right"],
        )
        for i, n in enumerate(tree.nodes)
    ]
