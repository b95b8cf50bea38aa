"""Training tables for trees, and comparisons of trees."""

import math
from dataclasses import dataclass, field, replace

import numpy as np
from hypothesis import strategies as st

import nearwood as nw
from nearwood import _core, reference
from nearwood.reference.observations import observations
from nearwood.reference.tree import counts, is_leaf
from nearwood.reference.vote import class_weights, row_weights
from property_tables import KINDS, VALUES, any_float, pick, random_values, seeds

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
        tree = model.to_dict()
        if model.best_params_["pruning"] == "auto":
            observed = iter(self.counted(tree)[2])
            options["observations"] = [next(observed) if weight > 0 else 0 for weight in self.weights]
        return reference.check_splits(tree, self.X, self.y, self.weights, fully_grown=fully_grown, **options)

    def counted(self, tree):
        """The rows that weigh something, their labels, and their observations under automatic pruning."""
        shape, kept = reference.Tree(tree), [at for at, weight in enumerate(self.weights) if weight > 0]
        X, y, weights = ([part[at] for at in kept] for part in (self.X, self.y, self.weights))
        by_class = class_weights(self.y, self.sample_weight or [1.0] * len(self.y), self.class_weight)
        return X, y, observations(shape.read(X), y, weights, shape.schema.categories, by_class)

    def shuffled(self):
        order = self.rng.permutation(len(self.y))
        X, y, weights = (part and [part[i] for i in order] for part in (self.X, self.y, self.sample_weight))
        return replace(self, X=X, y=y, sample_weight=weights)

    def queries(self):
        """The training rows, and new mixtures of their cells with gaps and unseen categories."""
        columns = [[*cells, None, "new" if isinstance(cells[0], str) else None] for cells in zip(*self.X, strict=True)]
        return self.X + [[pick(self.rng, cells) for cells in columns] for _ in range(30)]


class Unpruned(nw.TreeRegressor):
    """Users get the automatic criterion only with automatic pruning, which hides part of what it grew."""

    def _fit_model(self, training):
        return _core.fit_tree_regressor(
            training, self._request(training, self.criterion, ["auto"])._replace(pruning=None), None
        )[0], {}


class ValueTraining(Training):
    def fit(self, **options):
        return nw.TreeRegressor(**options).fit(self.X, self.y, self.sample_weight)

    def grown(self, criterion="squared_error", **limits):
        """The library's unpruned tree."""
        return Unpruned(criterion=criterion, **limits).fit(self.X, self.y, self.sample_weight).to_dict()

    def naive(self, **options):
        return reference.grow_regression(self.X, self.y, self.sample_weight, **options)

    def problems(self, tree, **rules):
        return reference.check_regression_splits(tree, self.X, self.y, self.sample_weight, **rules)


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


ROW_WEIGHTS = {
    "none": lambda rng, n: None,
    "whole": lambda rng, n: rng.integers(0, 4, n),
    "tenths": lambda rng, n: rng.integers(1, 4, n) * 0.1,
    "any": lambda rng, n: rng.lognormal(0, pick(rng, (0.5, 2)), n) * pick(rng, (1, 1, 1e-200, 1e200)),
}


def random_value_training(rng, n, d, *, mixed=True, kinds=VALUES, weights=("none", *ROW_WEIGHTS)):
    """Values follow two of the columns, with no noise, some, or little else."""
    columns, signals = zip(*(random_column(rng, n, mixed) for _ in range(d)), strict=True)
    noise = pick(rng, (0, 0.2, 1, 10) if "whole" in kinds else (0.2, 1, 10))
    scores = (2 * (pick(rng, signals) + pick(rng, signals) - 1) + noise * rng.normal(size=n)) / max(noise, 1)
    sample_weight = ROW_WEIGHTS[pick(rng, weights)](rng, n)
    if sample_weight is not None:
        # The first row gives each column its type, so it keeps a weight.
        sample_weight = [float(sample_weight[0] or 1), *map(float, sample_weight[1:])]
    X = [list(row) for row in zip(*columns, strict=True)]
    return ValueTraining(X, random_values(rng, scores, kinds), sample_weight, rng=rng)


@st.composite
def value_trainings(draw, rows=ROWS, **sort):
    rng = np.random.default_rng(draw(seeds))
    return random_value_training(rng, pick(rng, rows), pick(rng, (1, 2, 4)), **sort)


@st.composite
def small_trainings(draw):
    """A few rows of any finite floats at all, which shrink well."""
    d = draw(st.integers(1, 2))
    row = st.lists(any_float | st.just(math.nan), min_size=d, max_size=d)
    X = draw(st.lists(row, min_size=2, max_size=8))
    y = draw(st.lists(st.integers(0, 2), min_size=len(X), max_size=len(X)))
    return Training(X, y, rng=np.random.default_rng(0))


def rival_columns(seed, n=120, *, regression=False):
    """Columns of every sort that tell about as much, so that prices and credit decide. Weights keep gains apart."""
    rng = np.random.default_rng(seed)
    signals = rng.normal(size=(6, n))
    y = signals.sum(axis=0) + rng.normal(size=n)
    columns = [
        signals[0].tolist(),
        np.exp(4 * signals[1]).tolist(),  # its narrow gaps reach the highest price
        signals[2].round().tolist(),
        [f"c{code}" for code in np.digitize(signals[3], [-1, -0.3, 0.3, 1])],
        [None if signal > 0.3 else rng.normal() for signal in signals[4]],
        (signals[5] > 0).astype(float).tolist(),
    ]
    X = [list(row) for row in zip(*columns, strict=True)]
    kind, y = (ValueTraining, y) if regression else (Training, y > 0)
    return kind(X, y.tolist(), rng.uniform(0.5, 1.5, n).tolist(), rng=rng)


def wide_range_table(n, classes):
    """Columns on either side of the 256 distinct values that a histogram holds, with gaps in every other one."""
    rng = np.random.default_rng(n + classes)
    X = np.column_stack(
        [
            rng.permutation(n) % 256 * 1e-300,
            rng.permutation(n) % 256 + 1.7e9,
            rng.permutation(n) % 257 - 128.0,
            rng.normal(size=n),
            1 + rng.integers(5, size=n) * 2.0**-52,
        ]
    )
    signal = X.argsort(axis=0, kind="stable").argsort(axis=0).mean(axis=1) / n
    y = np.where(rng.random(n) < 0.2, rng.integers(classes, size=n), (signal * classes).astype(int))
    X[:, 1::2][rng.random((n, 2)) < 0.05] = np.nan
    return Training(X.tolist(), y.tolist(), rng=rng)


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


def by_path(tree_dict, keys=("value", "mean", "deviation", "weight", "rows")):
    """A regression tree's nodes by the turns that lead to them: their numbers, and their splits if they have any."""
    tree, paths, nodes = reference.RegressionTree(tree_dict), {0: ""}, {}
    for i, n in enumerate(tree.nodes):
        split = None
        if not is_leaf(n):
            paths |= {n["left"]: paths[i] + "L", n["right"]: paths[i] + "R"}
            split = tree.position(n), n.get("threshold"), set(n.get("categories", ())), n["missing"]
        nodes[paths[i]] = [n[key] for key in keys], split
    return nodes
