"""Strategies for tables and options.

Small tables are drawn cell by cell, so that a failure shrinks to a few cells. Larger ones come
from a seed and a kind of data, each kind aimed at one way for a fast path to go wrong.
"""

import math
import sys
from dataclasses import dataclass, field

import numpy as np
from hypothesis import strategies as st

OF_SETS = ("jaccard", "dice", "yule", "rogerstanimoto", "russellrao", "sokalsneath")
EXACT = (
    *("euclidean", "sqeuclidean", "manhattan", "chebyshev", "hamming", "gower", "cosine", "mahalanobis"),
    *("correlation", "seuclidean", "canberra", "braycurtis", "nan_euclidean", "inner_product", *OF_SETS),
)
METRICS = (*EXACT, "minkowski", "haversine", "jensenshannon")
MIXED = ("euclidean", "sqeuclidean", "manhattan", "chebyshev", "hamming", "gower", "minkowski", "nan_euclidean")

# Either side of a panel (16), a leaf (32) and a tile (64).
ROWS = (1, 2, 3, 15, 16, 17, 31, 32, 33, 63, 64, 65, 97, 129, 200)
COLUMNS = (1, 2, 3, 4, 5, 7, 8, 9, 16, 17)

seeds = st.integers(0, 2**32 - 1)


def pick(rng, options):
    return options[rng.integers(len(options))]


def normal(rng, n, d):
    return rng.normal(size=(n, d))


def grid(rng, n, d):
    return rng.integers(-2, 3, (n, d)).astype(float)


def bits(rng, n, d):
    return rng.integers(0, 2, (n, d)).astype(float)


def tenths(rng, n, d):
    """Distances that tie on paper, so that rounding decides their order."""
    return rng.integers(-5, 6, (n, d)) * 0.1


def ulps_apart(rng, n, d):
    """A few rows, each with many copies that float32 cannot tell apart."""
    X = duplicates(rng, n, d)
    return X + np.spacing(X) * rng.integers(-2, 3, (n, d))


def float32_ulps_apart(rng, n, d):
    """Copies about as far apart as the error of rounding them to float32."""
    return duplicates(rng, n, d) * (1 + normal(rng, n, d) * 2.0 ** -rng.integers(20, 27))


def duplicates(rng, n, d):
    distinct = max(2, n // pick(rng, (3, 20)))
    return normal(rng, distinct, d)[rng.integers(distinct, size=n)]


def offset(rng, n, d):
    return normal(rng, n, d) + rng.choice([0, 1e3, 1.7e9, -1e12], d)


def clusters(rng, n, d):
    """Tight clusters far apart, which no single centre brings near the origin."""
    centres = normal(rng, 3, d) * pick(rng, (1e2, 1e4, 1e7))
    return centres[rng.integers(3, size=n)] + normal(rng, n, d)


def uneven_columns(rng, n, d):
    return normal(rng, n, d) * 10.0 ** rng.integers(-8, 9, d)


def outliers(rng, n, d):
    X = normal(rng, n, d)
    X[rng.integers(n, size=3)] *= pick(rng, (1e4, 1e9, 1e25, 1e45))
    return X


def sparse(rng, n, d):
    """Zero rows, and zeros of both signs."""
    return normal(rng, n, d) * (rng.random((n, d)) < 0.4)


def beyond_float32(rng, n, d):
    """Values, or squares, at and past either end of the float32 range."""
    return normal(rng, n, d) * pick(rng, (1e-60, 1e-42, 1e-22, 1e19, 1e38, 1e60))


def tiny(rng, n, d):
    """Squares that are subnormal or vanish, and values that are subnormal themselves."""
    return normal(rng, n, d) * pick(rng, (1e-155, 1e-161, 1e-200, 1e-310, 2e-323))


def huge(rng, n, d):
    """Squares, sums or differences that overflow for some pairs of rows."""
    return rng.uniform(-1, 1, (n, d)) * pick(rng, (1e150, 6e153, 2e154, 1e200, 4e307, 1.7e308))


def huge_outliers(rng, n, d):
    """Rows whose distances overflow, which is no error while nobody asks for them."""
    X = normal(rng, n, d)
    X[rng.integers(n, size=2)] *= pick(rng, (1e160, 1e300))
    return X


ORDINARY = (
    normal,
    grid,
    bits,
    tenths,
    ulps_apart,
    float32_ulps_apart,
    duplicates,
    offset,
    clusters,
    uneven_columns,
    outliers,
    sparse,
)
EXTREME = (beyond_float32, tiny, huge, huge_outliers)
KINDS = ORDINARY + EXTREME


ORDINARY_VALUES = {
    "plain": lambda rng, z: z,
    "whole": lambda rng, z: (2 * z).round(),
    "two values": lambda rng, z: (z > 0) * 1.0,
    "tenths": lambda rng, z: (3 * z).round() * 0.1,
    "offset": lambda rng, z: 1.7e9 + 0.001 * z,
    "whole with an offset": lambda rng, z: (2 * z).round() - 1e15,
    "ulps apart": lambda rng, z: 1 + z.round() * 2.0**-52,
    "outlier": lambda rng, z: np.where(np.arange(len(z)) == rng.integers(len(z)), pick(rng, (1e12, -1e100)), z),
    "constant": lambda rng, z: np.full(len(z), pick(rng, (0.1, 0.0, -0.0, -1e30))),
}
EXTREME_VALUES = {
    "huge": lambda rng, z: z * 1e200,
    "tiny": lambda rng, z: z * 1e-300,
    "both ends": lambda rng, z: np.tanh(z * pick(rng, (1, 100))) * pick(rng, (1.7e308, sys.float_info.max)),
    "huge outlier": lambda rng, z: np.where(np.arange(len(z)) == rng.integers(len(z)), 1e200, z),
}
VALUES = ORDINARY_VALUES | EXTREME_VALUES
"""Each makes a regressor's target from scores of about the size of 1."""


def random_values(rng, scores, kinds=VALUES):
    kind = pick(rng, list(kinds))
    return VALUES[kind](rng, np.asarray(scores, dtype=float)).tolist()


def globe(rng, n):
    """Latitudes and longitudes: anywhere, in one town, on a grid, across the date line, or at two antipodes."""
    anywhere = rng.uniform(-1, 1, (n, 2)) * [math.pi / 2, math.pi]
    town = anywhere[0] * 0.9 + normal(rng, n, 2) * 1e-6
    lattice = rng.integers(-4, 5, (n, 2)) * [math.pi / 8, math.pi / 4]
    date_line = normal(rng, n, 2) * 0.01 + [0, math.pi] * rng.choice([-1, 1], (n, 1))
    antipodes = np.where(rng.random((n, 1)) < 0.5, town, town * [-1, 1] + [0, math.pi])
    return pick(rng, (anywhere, town, lattice, date_line, antipodes))


def split(rng, table, n):
    """The first `n` rows to store, and the rest as queries: some stored, some far away."""
    X, Q = table[:n].copy(), table[n:].copy()
    Q[rng.integers(len(Q))] = X[rng.integers(n)]
    if rng.random() < 0.3 and np.abs(Q).max() < 1e100:
        Q[rng.integers(len(Q))] *= pick(rng, (1e3, 1e8, 1e20, 1e40))
    return X, Q


def metric_options(rng, metric, d):
    options = {"metric": metric}
    if metric == "minkowski":
        options["p"] = pick(rng, (0.5, 1.5, 3, 7.25, 80))
    if metric == "mahalanobis":
        root = normal(rng, d, d)
        definite = root @ root.T + np.eye(d)
        semi_definite = np.outer(*[rng.integers(-3, 4, d).astype(float)] * 2)
        matrices = ({}, {"V": definite}, {"VI": definite}, {"VI": semi_definite})
        options["metric_params"] = pick(rng, matrices)
    elif metric == "seuclidean":
        options["metric_params"] = pick(rng, ({}, {"V": rng.choice([1e-6, 0.1, 1, 3, 1e6], d)}))
    elif metric not in ("haversine", "jensenshannon") and rng.random() < 0.5:
        options["metric_params"] = {"w": rng.choice([0, 1e-6, 0.1, 0.5, 1, 1, 3, 1e6], d)}
    return options


def with_gaps(rng, rows, rate):
    gaps = (None, math.nan)
    return [[pick(rng, gaps) if rng.random() < rate else cell for cell in row] for row in rows]


@dataclass
class Case:
    """Stored rows, queries and a metric, with a generator for whatever else a test needs."""

    X: object
    Q: object
    options: dict
    rng: np.random.Generator = field(repr=False)

    def some_k(self, most):
        return min(most, pick(self.rng, (1, 2, 3, 5, 16, 17, 33, most)))


def numeric_case(rng, metric, kind, n, d, queries):
    if metric == "haversine":
        X, Q = np.split(globe(rng, n + queries), [n])
    else:
        X, Q = split(rng, kind(rng, n + queries, d), n)
    if metric == "jensenshannon":
        X, Q = np.abs(X), np.abs(Q)
    return Case(X, Q, metric_options(rng, metric, X.shape[1]), rng)


@st.composite
def numeric_cases(draw, metric, kinds=KINDS, rows=ROWS):
    rng = np.random.default_rng(draw(seeds))
    kind, n = draw(st.sampled_from(kinds)), draw(st.sampled_from(rows))
    return numeric_case(rng, metric, kind, n, pick(rng, COLUMNS), pick(rng, (1, 2, 5, 7)))


@st.composite
def mixed_cases(draw, metric, gaps, rows=ROWS):
    """Lists of rows with numbers, text and booleans. Queries have unseen categories too."""
    rng = np.random.default_rng(draw(seeds))
    n, queries, d = (draw(st.sampled_from(rows)), pick(rng, (1, 4, 7)), pick(rng, (1, 2, 3, 6)))
    columns = []
    for _ in range(d):
        sort = pick(rng, ("number", "number", "number", "text", "text", "boolean", "constant"))
        if sort == "number":
            column = pick(rng, ORDINARY)(rng, n + queries, 1)[:, 0].tolist()
        elif sort == "boolean":
            column = (rng.random(n + queries) < 0.5).tolist()
        elif sort == "constant":
            same, other = pick(rng, ((2.5, 7.0), ("a", "b")))
            column = [same] * n + [pick(rng, (same, other)) for _ in range(queries)]
        else:
            known = ["a", "b", " b ", "cé", *"defghijklm"][: pick(rng, (2, 4, 14))]
            column = [pick(rng, known) for _ in range(n)]
            column += [pick(rng, [*known, "A", " CÉ", "unseen"]) for _ in range(queries)]
        columns.append(column)
    table = [list(row) for row in zip(*columns, strict=True)]
    if gaps:
        # A whole first row, so that every column has a type.
        table[1:] = with_gaps(rng, table[1:], pick(rng, (0.05, 0.3, 0.7)))
    return Case(table[:n], table[n:], metric_options(rng, metric, d), rng)


EDGES = (0.0, -0.0, 1.0, 1 + 2**-52, 5e-324, 1e-162, 2.0**-400, 2.0**400, 1e154, sys.float_info.max)
any_float = st.one_of(
    st.integers(-3, 3).map(float),
    st.floats(-10, 10),
    st.sampled_from(EDGES),
    st.floats(allow_nan=False, allow_infinity=False),
)


@st.composite
def small_cases(draw, metric):
    """A few rows of any finite floats at all."""
    d = draw(st.integers(1, 3))
    row = st.lists(any_float.map(abs) if metric == "jensenshannon" else any_float, min_size=d, max_size=d)
    X = draw(st.lists(row, min_size=1, max_size=5))
    Q = draw(st.lists(row, min_size=1, max_size=2))
    rng = np.random.default_rng(draw(seeds))
    return Case(np.array(X), np.array(Q), metric_options(rng, metric, d), rng)


def cases(metric, *, gaps=False, rows=ROWS):
    """Every sort of table that the metric takes."""
    sorts = [numeric_cases(metric, rows=rows)]
    if metric != "haversine":
        sorts.append(small_cases(metric))
    if metric in MIXED:
        sorts.append(mixed_cases(metric, False, rows))
    if metric in MIXED and (gaps or metric in ("gower", "nan_euclidean")):
        sorts.append(mixed_cases(metric, True, rows))
    return st.one_of(sorts)
