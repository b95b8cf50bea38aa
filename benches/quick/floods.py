"""Data on which a low-precision bound or a box lets many rows through. The last `queries` rows are the queries."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from comparison import datasets

from .timing import Matrix

Shape = tuple[int, int]
Kind = Callable[[Generator, Shape, int], Matrix]


def normal(rng: Generator, shape: Shape, queries: int) -> Matrix:
    """The easy case, for comparison."""
    return rng.normal(size=shape)


def outliers(rng: Generator, shape: Shape, queries: int) -> Matrix:
    return rng.normal(size=shape) * np.where(rng.random(shape) < 0.002, 1e6, 1)


def unequal_scales(rng: Generator, shape: Shape, queries: int) -> Matrix:
    return rng.normal(size=shape) * 10.0 ** rng.uniform(-6, 6, shape[1])


def tight_clusters(rng: Generator, shape: Shape, queries: int) -> Matrix:
    centres = rng.normal(size=(4, shape[1]))
    return centres[rng.integers(4, size=shape[0])] + rng.normal(size=shape) * 1e-7


def ties(rng: Generator, shape: Shape, queries: int) -> Matrix:
    """Three ones a row at most, so that distinct rows share a handful of distances."""
    cells = np.zeros(shape)
    np.put_along_axis(cells, rng.integers(shape[1], size=(shape[0], 3)), 1, axis=1)
    return cells


def equidistant(rng: Generator, shape: Shape, queries: int) -> Matrix:
    """Corners of a cube, seen from next to its centre: no bound can drop any."""
    cells = rng.choice([-1.0, 1.0], shape)
    cells[-queries:] *= 1e-9
    return cells


def far_queries(rng: Generator, shape: Shape, queries: int) -> Matrix:
    cells = rng.normal(size=shape)
    cells[-queries:] *= 1e6
    return cells


def log_normal(rng: Generator, shape: Shape, queries: int) -> Matrix:
    return rng.lognormal(sigma=2, size=shape)


def unix_seconds(rng: Generator, shape: Shape, queries: int) -> Matrix:
    """A year of timestamps beside columns of unit scale."""
    cells = rng.normal(size=shape)
    cells[:, 0] = 1.7e9 + rng.integers(365 * 86_400, size=shape[0])
    return cells


def manifold(rng: Generator, shape: Shape, queries: int) -> Matrix:
    """The easy case for pruning, which the next ones spoil."""
    return datasets.manifold(*shape, np.float64)


def manifold_copies(rng: Generator, shape: Shape, queries: int) -> Matrix:
    """Half the rows are copies of just three, which no split can part."""
    cells = manifold(rng, shape, queries)
    copies = rng.random(shape[0]) < 0.5
    cells[copies] = cells[rng.integers(3, size=copies.sum())]
    return cells


def manifold_ties(rng: Generator, shape: Shape, queries: int) -> Matrix:
    """Rounded to -1, 0 and 1, so that many rows lie at just the last neighbour's distance."""
    return np.round(manifold(rng, shape, queries))


def manifold_outliers(rng: Generator, shape: Shape, queries: int) -> Matrix:
    """A few rows far off the surface, which take over the variance and stretch their boxes."""
    cells = manifold(rng, shape, queries)
    far = rng.random(shape[0]) < 0.002
    cells[far] = rng.normal(size=(far.sum(), shape[1])) * 1e6
    return cells


def manifold_offset(rng: Generator, shape: Shape, queries: int) -> Matrix:
    """So far from the origin that float32 cannot tell the rows apart."""
    return manifold(rng, shape, queries) + 1e9


KINDS: dict[str, Kind] = {
    kind.__name__: kind
    for kind in (
        normal,
        outliers,
        unequal_scales,
        tight_clusters,
        ties,
        equidistant,
        far_queries,
        log_normal,
        unix_seconds,
        manifold,
        manifold_copies,
        manifold_ties,
        manifold_outliers,
        manifold_offset,
    )
}
