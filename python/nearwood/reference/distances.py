"""The distance between two rows, under every metric.

Sums are written as loops, because `sum()` compensates for rounding from Python 3.12 on.
"""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from .covariance import Matrix, check_not_collinear, covariance, invert
from .rounding import are_equal, is_constant
from .scaling import span, unit
from .schema import Row, Table, column, numbers

MINKOWSKI_FAMILY = ("euclidean", "sqeuclidean", "manhattan", "chebyshev", "minkowski")
NUMBERS_ONLY = ("jaccard", "cosine", "mahalanobis", "haversine")
NO_GAPS = ("cosine", "mahalanobis", "haversine")
ALIASES = {
    "euclidean": ("l2", "euclid", "eu", "e"),
    "sqeuclidean": ("sqeuclid", "sqe"),
    "manhattan": ("l1", "cityblock", "cblock", "cb", "c"),
    "chebyshev": ("infinity", "chebychev", "cheby", "cheb", "ch"),
    "minkowski": ("p", "pnorm", "mi", "m"),
    "hamming": ("matching", "hamm", "ha", "h"),
    "gower": (),
    "jaccard": ("jacc", "ja", "j"),
    "cosine": ("cos",),
    "mahalanobis": ("mahal", "mah"),
    "haversine": (),
}

OVERFLOW = math.nan
"""Stands for a distance that overflows, since infinity means that two rows share no column."""

ANGLE_LIMITS = (1.5707963705062866, 6.2831854820251465)
"""For latitudes π / 2, and for longitudes 2π, as float32 rounds them up."""

Params = Mapping[str, Any]


def resolve(metric: str, p: float | None) -> tuple[str, float]:
    """The proper name of a metric, and its `p`."""
    names = [name for name, aliases in ALIASES.items() if metric in (name, *aliases)]
    if not names:
        raise ValueError(f"unknown metric {metric!r}")
    if names[0] not in ("euclidean", "minkowski"):
        return names[0], 2.0
    p = 2.0 if p is None else p
    if not p > 0:
        raise ValueError("p must be positive")
    return {1: "manhattan", 2: "euclidean", math.inf: "chebyshev"}.get(p, "minkowski"), p


def total(terms: Iterable[float]) -> float:
    """The sum from 0.0, in order, rounded at each step."""
    result = 0.0
    for term in terms:
        result += term
    return result


def normalise(row: Sequence[float], weights: Sequence[float]) -> list[float] | None:
    """The weighted row at length 1, or None for a zero row."""
    u = unit(row)
    xs = [x * u * math.sqrt(w) for x, w in zip(row, weights, strict=True)]
    u = unit(xs)
    norm = math.sqrt(total((x * u) * (x * u) for x in xs))
    return None if norm == 0 else [x * u / norm for x in xs]


def jaccard(a: Sequence[float], b: Sequence[float], weights: Sequence[float]) -> float:
    cells = list(zip(a, b, weights, strict=True))
    just_one = total(w for x, y, w in cells if (x != 0) != (y != 0))
    either = total(w for x, y, w in cells if x != 0 or y != 0)
    return just_one / either if either > 0 else 0.0


def cosine(a: Sequence[float], b: Sequence[float], weights: Sequence[float]) -> float:
    xs, ys = normalise(a, weights), normalise(b, weights)
    if xs is None or ys is None:
        return 1.0
    return total((x - y) * (x - y) for x, y in zip(xs, ys, strict=True)) / 2


def mahalanobis(a: Sequence[float], b: Sequence[float], VI: Matrix) -> float:
    d = [x - y for x, y in zip(a, b, strict=True)]
    indices = range(len(d))
    square = total(d[i] * total(VI[i][j] * d[j] for j in indices) for i in indices)
    return math.sqrt(max(0.0, square)) if math.isfinite(square) else OVERFLOW


def haversine(a: Sequence[float], b: Sequence[float]) -> float:
    d_lat, d_lon = a[0] - b[0], a[1] - b[1]
    if math.isinf(d_lat) or math.isinf(d_lon):
        return OVERFLOW
    cosines = math.cos(a[0]) * math.cos(b[0])
    h = math.sin(d_lat / 2) ** 2 + cosines * math.sin(d_lon / 2) ** 2
    if h <= 0.5:
        return 2 * math.asin(math.sqrt(max(h, 0.0)))
    # The arcsine loses digits near 1, so measure to the opposite point instead.
    g = math.sin(a[0] / 2 + b[0] / 2) ** 2 + cosines * math.cos(d_lon / 2) ** 2
    return math.pi - 2 * math.asin(math.sqrt(max(g, 0.0)))


def are_radians(rows: Table) -> bool:
    return all(abs(x) <= limit for j, limit in enumerate(ANGLE_LIMITS) for x in numbers(column(rows, j)))


class Metric:
    """A metric, with whatever it learns from the stored rows. A legacy model may hold any angles.

    `unscaled` holds the rows as they were before a linear scaling.
    """

    def __init__(
        self,
        name: str,
        p: float,
        params: Params,
        rows: Table,
        categorical: Collection[int],
        *,
        is_legacy: bool = False,
        unscaled: Table | None = None,
    ) -> None:
        width = len(rows[0])
        if categorical and name in NUMBERS_ONLY:
            raise ValueError(f"{name} takes no categories")
        if "w" in params and name in ("mahalanobis", "haversine"):
            raise ValueError(f"{name} takes no weights")
        if name == "haversine" and width != 2:
            raise ValueError("haversine takes two columns")
        weights = [float(w) for w in params.get("w", [1.0] * width)]
        if len(weights) != width or not all(0 <= w < math.inf for w in weights):
            raise ValueError("each column needs a finite weight of 0 or more")

        self.name, self.p, self.categorical = name, p, categorical
        self.weights = {j: w for j, w in enumerate(weights) if w > 0}
        self.total_weight = total(self.weights.values())
        self.checks_angles = name == "haversine" and (not is_legacy or are_radians(rows))
        self.check(rows)
        is_flat = are_equal if is_legacy else is_constant
        self.ranges: dict[int, float] = {}
        self.VI: Matrix = []
        if name == "gower":
            numeric = {j: numbers(column(rows, j)) for j in self.weights if j not in categorical}
            self.ranges = {j: 0.0 if is_flat(values) else span(values) for j, values in numeric.items()}
        elif name == "mahalanobis" and "VI" in params:
            self.VI = params["VI"]
        elif name == "mahalanobis" and "V" in params:
            self.VI = invert(params["V"])
        elif name == "mahalanobis":
            columns = [numbers(column(rows, j)) for j in range(width)]
            if any(map(is_flat, columns)):
                raise ValueError("a constant column makes the covariance singular")
            self.VI = invert(covariance(columns))
            if not is_legacy:
                check_not_collinear([numbers(column(unscaled or rows, j)) for j in range(width)])

    def check(self, rows: Table) -> None:
        if self.checks_angles and not are_radians(rows):
            raise ValueError("latitudes are radians within ±π/2, and longitudes within ±2π")

    def distance(self, a: Row, b: Row) -> float:
        """A finite distance, infinity where the rows share no column, or OVERFLOW."""
        if not self.weights:
            return 0.0
        shared = [j for j in self.weights if a[j] is not None and b[j] is not None]
        if not shared:
            return math.inf
        try:
            if self.name in NUMBERS_ONLY:
                result = self.between_numbers(a, b, shared)
            else:
                result = self.between_mixed(a, b, shared)
        except OverflowError:  # a power raises where the other operations give infinity
            return OVERFLOW
        return result if math.isfinite(result) else OVERFLOW

    def between_numbers(self, a: Row, b: Row, shared: Sequence[int]) -> float:
        xs, ys = numbers([a[j] for j in shared]), numbers([b[j] for j in shared])
        weights = [self.weights[j] for j in shared]
        if self.name == "cosine":
            return cosine(xs, ys, weights)
        if self.name == "mahalanobis":
            return mahalanobis(xs, ys, self.VI)
        if self.name == "haversine":
            return haversine(xs, ys)
        return jaccard(xs, ys, weights)

    def between_mixed(self, a: Row, b: Row, shared: Sequence[int]) -> float:
        w = self.weights
        S = total(w[j] for j in shared)
        # Equal cells add nothing under any of these metrics.
        d = {j: self.difference(a, b, j) for j in shared if a[j] != b[j]}
        if self.name == "hamming":
            return total(w[j] for j in d) / S
        if self.name == "gower":
            ranges = {j: self.ranges.get(j, 1.0) for j in d}
            return total(w[j] * (d[j] / ranges[j]) for j in d if ranges[j] > 0) / S

        m = max(d.values(), default=0.0)
        if self.name == "chebyshev" or m == 0:
            return m
        # Unequal categories would differ by 1 in two one-hot columns.
        w = {j: w[j] * 2 if j in self.categorical else w[j] for j in d}
        rescale = self.total_weight / S
        if self.name == "manhattan":
            return total(w[j] * d[j] for j in d) * rescale
        if self.name == "minkowski":
            powers = total(w[j] * math.pow(d[j] / m, self.p) for j in d) * rescale
            return m * math.pow(powers, 1 / self.p)
        squares = total(w[j] * (d[j] * d[j]) for j in d) * rescale
        return squares if self.name == "sqeuclidean" else math.sqrt(squares)

    def difference(self, a: Row, b: Row, j: int) -> float:
        """How far apart two unequal cells are."""
        if j in self.categorical:
            return 1.0
        x, y = a[j], b[j]
        assert isinstance(x, float)
        assert isinstance(y, float)
        return abs(x - y)
