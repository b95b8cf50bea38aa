"""How a table is held, batched and shared among threads never changes an answer."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nearwood as nw
from nearwood import reference
from nearwood.reference.cells import clean
from property_checks import assert_answers, assert_same, effort
from property_tables import METRICS, ORDINARY, mixed_cases, normal, numeric_case, pick, seeds

DTYPES = ("f2", "f4", "f8", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "?")


def unaligned(X):
    moved = np.zeros(X.nbytes + 1, np.uint8)[1:].view(X.dtype).reshape(X.shape)
    moved[...] = X
    return moved


def read_only(X):
    X = X.copy()
    X.flags.writeable = False
    return X


LAYOUTS = (
    np.ascontiguousarray,
    np.asfortranarray,
    lambda X: np.repeat(np.repeat(X, 2, axis=0), 3, axis=1)[::2, ::3],
    lambda X: X[::-1, ::-1].copy()[::-1, ::-1],
    lambda X: X.astype(X.dtype.newbyteorder()),
    lambda X: X.astype(object),
    lambda X: X.tolist(),
    unaligned,
    read_only,
)


def random_array(rng, dtype, shape):
    dtype = np.dtype(dtype)
    if dtype.kind == "b":
        return rng.random(shape) < 0.5
    if dtype.kind == "f":
        return (rng.normal(size=shape) + pick(rng, (0, 1000))).astype(dtype)
    limits = np.iinfo(dtype)
    return rng.integers(limits.min, limits.max, shape, dtype, endpoint=True)


@pytest.mark.parametrize("dtype", DTYPES)
@effort(0.5)
@given(seed=seeds, layout=st.sampled_from(LAYOUTS))
def test_every_dtype_and_layout_is_widened_exactly(dtype, seed, layout):
    rng = np.random.default_rng(seed)
    n, d = pick(rng, (3, 17, 70)), pick(rng, (1, 3, 9))
    X = random_array(rng, dtype, (n, d))
    Q = random_array(rng, dtype if dtype == "?" else pick(rng, (dtype, "f8", "f4")), (4, d))
    metric = pick(rng, ("euclidean", "manhattan", "cosine", "gower"))
    expected = (
        reference.pairwise_distances(X.tolist(), Q.tolist(), metric=metric),
        reference.NeighborIndex(X.tolist(), metric=metric).query(Q.tolist(), 3),
    )
    X, Q = layout(X), pick(rng, LAYOUTS)(Q)

    def ours():
        index = nw.NeighborIndex(X, metric=metric)
        return nw.pairwise_distances(X, Q, metric=metric), index.query(Q, 3)

    assert_answers(ours, expected)


def is_text(values):
    return any(isinstance(value, str) for value in values)


def pandas_categorical(columns):
    return pd.DataFrame({n: pd.Categorical(v) if is_text(v) else v for n, v in columns.items()})


def polars_categorical(columns):
    return pl.DataFrame(columns).with_columns(pl.col(pl.String).cast(pl.Categorical))


def arrow_dictionary(columns):
    arrays = {name: pa.array(values) for name, values in columns.items()}
    return pa.table({n: a.dictionary_encode() if is_text(columns[n]) else a for n, a in arrays.items()})


def arrow_chunks(columns):
    table = pa.table(columns)
    return pa.concat_tables([table.slice(0, 1), table.slice(1)])


def records(columns):
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


FRAMES = (
    dict,
    records,
    pd.DataFrame,
    lambda columns: pd.DataFrame(columns, dtype=object),
    lambda columns: pd.DataFrame({name: pd.array(values) for name, values in columns.items()}),
    pandas_categorical,
    pl.DataFrame,
    polars_categorical,
    pa.table,
    arrow_dictionary,
    arrow_chunks,
)


def named_columns(rows, order):
    # Typed columns take None for a gap, but not NaN among text.
    gapped = [[None if clean(cell) is None else cell for cell in row] for row in rows]
    return {f"column {j}": [row[j] for row in gapped] for j in order}


@effort(5)
@given(
    case=mixed_cases("euclidean", True, (5, 17, 40)),
    fit_frame=st.sampled_from(FRAMES),
    query_frame=st.sampled_from(FRAMES),
    missing=st.sampled_from(["impute", "ignore"]),
)
def test_every_frame_library_gives_the_reference_answer(case, fit_frame, query_frame, missing):
    d = len(case.X[0])
    y = case.rng.integers(3, size=len(case.X)).tolist()
    model = reference.KNNClassifier(3, weights="distance", missing=missing).fit(case.X, y)
    expected = (
        model.predict_proba(case.Q),
        model.kneighbors(case.Q),
        reference.pairwise_distances(case.X, case.Q, metric="gower"),
    )
    X = fit_frame(named_columns(case.X, range(d)))
    Q = query_frame(named_columns(case.Q, case.rng.permutation(d)))

    def ours():
        fitted = nw.KNNClassifier(3, tune=False, weights="distance", missing=missing).fit(X, y)
        gower = nw.pairwise_distances(X, Q, metric="gower")
        return fitted.predict_proba(Q), fitted.kneighbors(Q), gower

    assert_answers(ours, expected)


@pytest.mark.parametrize("metric", METRICS)
@effort(0.2)
@given(seed=seeds, kind=st.sampled_from(ORDINARY))
def test_batch_size_threads_and_algorithm_do_not_matter(metric, seed, kind):
    rng = np.random.default_rng(seed)
    kind = normal if metric == "mahalanobis" else kind  # its covariance needs full rank
    n, d, queries = (pick(rng, (300, 1025, 2100)), pick(rng, (3, 6, 17)), pick(rng, (25, 67, 130)))
    case = numeric_case(rng, metric, kind, n, d, queries)
    y, k = rng.integers(3, size=n), pick(rng, (1, 5, 16))

    def answers(batch, n_jobs, algorithm):
        options = {**case.options, "n_jobs": n_jobs}
        index = nw.NeighborIndex(case.X, algorithm=algorithm, **options)
        vote = "soft" if metric == "inner_product" else "distance"
        model = nw.KNNClassifier(k, tune=False, weights=vote, algorithm=algorithm, **options)
        model.fit(case.X, y)
        parts = [
            (*index.query(Q, k), model.predict_proba(Q), nw.pairwise_distances(case.X[:70], Q, **options).T)
            for Q in np.split(case.Q, range(batch, queries, batch))
        ]
        return tuple(np.vstack(part) for part in zip(*parts, strict=True))

    expected = answers(queries, 1, "brute")
    assert_same(answers(queries, 3, "brute"), expected)
    assert_same(answers(pick(rng, (1, 7)), 2, "brute"), expected)
    assert_same(answers(pick(rng, (9, queries)), 2, pick(rng, ("auto", "kd_tree", "box_tree"))), expected)


@pytest.mark.parametrize("metric", METRICS)
@effort(0.25)
@given(seed=seeds, kind=st.sampled_from(ORDINARY))
def test_the_order_of_the_stored_rows_only_renumbers_them(metric, seed, kind):
    rng = np.random.default_rng(seed)
    kind = normal if metric == "mahalanobis" else kind
    case = numeric_case(rng, metric, kind, pick(rng, (33, 320)), pick(rng, (2, 6)), queries=9)
    order = rng.permutation(len(case.X))
    distances, _ = nw.NeighborIndex(case.X, **case.options).query(case.Q, 7)
    shuffled, rows = nw.NeighborIndex(case.X[order], **case.options).query(case.Q, 7)

    assert_same(shuffled, distances)
    every = nw.pairwise_distances(case.X, case.Q, **case.options).T
    assert_same(np.take_along_axis(every, order[rows], axis=1), distances)
