"""Checking a `NearestNeighbors`. Its statistics show in the distances: the reference fits its own."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np

from nearwood import _core
from nearwood._display import Feature, features_of
from nearwood.reference.column_types import booleans_are_numbers
from nearwood.reference.nearest_neighbors import NearestNeighbors
from nearwood.reference.schema import Row
from nearwood.reference.search import Neighbor
from nearwood.verification.neighbors import Precision
from nearwood.verification.queries import read_queries
from nearwood.verification.refit import read_alike
from nearwood.verification.report import Mismatch, Verification
from nearwood.verification.stored import compare_cells, decode_rows
from nearwood.verification.tables import sheet_of
from nearwood.verification.training import read_training


@dataclass(frozen=True)
class _Subject:
    model: _core.Index
    features: list[Feature]
    params: Mapping[str, Any]


def verify_nearest_neighbors(estimator: Any, X: Any, training_table: Any | None) -> Verification:
    """The tables are collected."""
    index = estimator._model
    subject = _Subject(index, features_of(index.schema), estimator.get_params(deep=False))
    stored = decode_rows(index.stored(), subject.features)
    of_fit = [] if training_table is None else list(_check_fit(subject, stored, training_table))
    reference, precision = _refitted(subject, stored), Precision(index.metric.name)
    k, radius = min(estimator.n_neighbors or 1, len(stored)), float(estimator.radius or 0)
    nearest, around = _paired(*estimator.kneighbors(X, k)), _paired(*estimator.radius_neighbors(X, radius))
    _, rows, refusals = read_queries(subject, reference.used_columns(), X)
    if refusals or len(rows) != len(nearest):
        refusals = refusals or [Mismatch(None, "rows of X", len(rows), len(nearest))]
        return Verification(len(nearest), of_fit + refusals)
    mismatches: list[Mismatch] = []
    for at, row in enumerate(rows):
        [candidates] = reference.candidates([row])
        mismatches += precision.compare(at, precision.maybe_nearest(candidates, k), nearest[at])
        mismatches += _check_radius(at, precision, candidates, radius, around[at])
    if (estimator.n_neighbors or len(stored)) < len(stored):
        mismatches += _check_graph(estimator, X)
    return Verification(len(rows), of_fit + mismatches)


def _paired(distances: Any, numbers: Any) -> list[list[Neighbor]]:
    return [list(zip(d.tolist(), n.tolist(), strict=True)) for d, n in zip(distances, numbers, strict=True)]


def _refitted(subject: _Subject, stored: Sequence[Row]) -> NearestNeighbors:
    metric, given = subject.model.metric, subject.params["metric_params"] or {}
    params = {key: _numbers(given[key], subject) for key in ("w", "V", "VI") if given.get(key) is not None}
    reference = NearestNeighbors(metric=metric.name, p=metric.p, metric_params=params, scale=subject.params["scale"])
    read_alike(reference, subject)
    return reference.fit(stored)


def _numbers(given: Any, subject: _Subject) -> Any:
    """Return a parameter of the metric as lists. Weights may be given by name, with 1 for the other columns."""
    if not hasattr(given, "keys") or np.ndim(given) == 2:
        return np.asarray(given, dtype=np.float64).tolist()
    by_name, schema = {str(name): float(weight) for name, weight in given.items()}, subject.model.schema
    return [by_name.get(name, 1.0) for name in schema.names or map(str, range(schema.width))]


def _check_fit(subject: _Subject, stored: Sequence[Row], table: Any) -> Iterator[Mismatch]:
    sheet, are_numbers = sheet_of(table), booleans_are_numbers(subject.model.metric.name)
    rows, mismatches = read_training(subject, sheet, range(sheet.rows), booleans_are_numbers=are_numbers)
    yield from mismatches or compare_cells(rows, stored)


def _check_radius(
    row: int, precision: Precision, candidates: Sequence[Neighbor], radius: float, found: Sequence[Neighbor]
) -> Iterator[Mismatch]:
    least, most = precision.surely_within(candidates, radius), precision.maybe_within(candidates, radius)
    if not len(least) <= len(found) <= len(most):
        yield Mismatch(row, "number of rows within the radius", len(least), len(found))
        return
    for mismatch in precision.compare(row, most, found):
        yield replace(mismatch, what=f"{mismatch.what} within the radius")


def _check_graph(estimator: Any, X: Any) -> Iterator[Mismatch]:
    """`transform` must hold what `kneighbors` finds. With distances, it has one neighbour more."""
    graph, has_distances = estimator.transform(X).tocsr(), estimator.mode == "distance"
    distances, numbers = estimator.kneighbors(X, estimator.n_neighbors + has_distances)
    lists = _paired(distances if has_distances else np.ones_like(distances), numbers)
    for at, (expected, (start, end)) in enumerate(zip(lists, pairwise(graph.indptr), strict=True)):
        [found] = _paired([graph.data[start:end]], [graph.indices[start:end]])
        if sorted(found) != sorted(expected):
            yield Mismatch(at, "transform", expected, found)
