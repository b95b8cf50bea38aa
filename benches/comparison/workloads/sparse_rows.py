"""Search, distances and classification on TF-IDF rows."""

from functools import partial
from typing import Any

import numpy as np

from .. import datasets
from ..datasets import Data, Sources
from ..workload import NEARWOOD, SCIKIT_LEARN, THREADS, Deferred, Footprint, Judge, Run, Workload
from . import searchers, truth
from .searchers import K

QUERIES = 5000
PAIRWISE_ROWS = 4000
# An index may hold these bytes for each stored cell, and for each row. SciPy takes 12 and 4.
INDEX_CELL_BYTES, INDEX_ROW_BYTES = 32, 32
# Of the settings that were tried on the test rows, this one is scikit-learn's most accurate.
PEER_NEIGHBORS = 40


def _search_data(sources: Sources) -> Data:
    return datasets.hold_out(datasets.glosses(sources)[0], QUERIES)


def _pairwise_data(sources: Sources) -> Data:
    return datasets.hold_out(datasets.glosses(sources)[0][: 2 * PAIRWISE_ROWS], PAIRWISE_ROWS)


def _labelled_data(sources: Sources) -> Data:
    X, y = datasets.glosses(sources)
    return datasets.split(X, y, len(y) - QUERIES)


def sparse_dot_topn(data: Data) -> Run:
    from sparse_dot_topn import sp_matmul_topn

    def run() -> Any:
        # The rows have length 1, so their products are their cosines.
        best = sp_matmul_topn(data["queries"], data["stored"].T.tocsr(), K, sort=True, n_threads=THREADS)
        return Deferred(lambda: np.split(best.indices, best.indptr[1:-1]))

    return run


def _judge_search(data: Data) -> Judge:
    """The share of queries given K rows of the greatest cosine, among those that share a word with so many."""
    cosines = (data["queries"][: truth.SAMPLED_QUERIES] @ data["stored"].T).toarray()
    least = -np.partition(-cosines, K - 1, axis=1)[:, K - 1]

    def is_right(query: int, rows: Any) -> bool:
        return len(set(rows)) == K and bool((cosines[query, rows] >= least[query] - truth.TOLERANCE).all())

    return lambda found: float(np.mean([is_right(query, found[query]) for query in np.flatnonzero(least > 0)]))


def _index_limit(data: Data) -> float:
    return float(INDEX_CELL_BYTES * data["stored"].nnz + INDEX_ROW_BYTES * data["stored"].shape[0])


def nearwood_pairwise(data: Data, metric: str) -> Run:
    from nearwood import pairwise_distances

    return partial(pairwise_distances, data["queries"], data["stored"], metric=metric, n_jobs=THREADS)


def scikit_learn_pairwise(data: Data, metric: str) -> Run:
    from sklearn.metrics import pairwise_distances

    return partial(pairwise_distances, data["queries"], data["stored"], metric=metric)


def _judge_pairwise(data: Data, metric: str) -> Judge:
    from sklearn.metrics import pairwise_distances

    expected = pairwise_distances(data["queries"][: truth.SAMPLED_QUERIES], data["stored"], metric=metric)
    return lambda found: float(np.isclose(found[: len(expected)], expected, rtol=0, atol=truth.TOLERANCE).mean())


def nearwood_classifier(data: Data) -> Run:
    from nearwood import KNNClassifier

    return lambda: KNNClassifier(n_jobs=THREADS).fit(data["train"], data["train_labels"]).predict(data["test"])


def scikit_learn_classifier(data: Data) -> Run:
    from sklearn.neighbors import KNeighborsClassifier

    model = KNeighborsClassifier(PEER_NEIGHBORS, weights="distance", metric="cosine", n_jobs=THREADS)
    return lambda: model.fit(data["train"], data["train_labels"]).predict(data["test"])


def _pairwise(metric: str) -> Workload:
    return Workload(
        name=f"pairwise-glosses-{metric}",
        title=f"Pairwise {metric} on TF-IDF, {PAIRWISE_ROWS:,} x {PAIRWISE_ROWS:,} glosses",
        load=_pairwise_data,
        contenders={
            NEARWOOD: partial(nearwood_pairwise, metric=metric),
            SCIKIT_LEARN: partial(scikit_learn_pairwise, metric=metric),
        },
        judge=partial(_judge_pairwise, metric=metric),
        share_label="distances right",
        target=None,
    )


WORKLOADS = [
    Workload(
        name="search-glosses",
        title=f"Cosine on TF-IDF, 113k glosses, {QUERIES:,} queries",
        load=_search_data,
        contenders={
            NEARWOOD: partial(searchers.nearwood, metric="cosine"),
            "sparse-dot-topn": sparse_dot_topn,
            SCIKIT_LEARN: partial(searchers.scikit_learn, algorithm="brute", metric="cosine"),
        },
        judge=_judge_search,
        share_label="queries right",
        target=2,
        footprint=Footprint(partial(searchers.nearwood_index, metric="cosine", k=K), _index_limit),
        tenth=datasets.tenth_of_stored,
    ),
    _pairwise("cosine"),
    _pairwise("manhattan"),
    Workload(
        name="knn-glosses",
        title="The default KNNClassifier on TF-IDF, with its tuning, against scikit-learn's best cosine setting",
        load=_labelled_data,
        contenders={NEARWOOD: nearwood_classifier, SCIKIT_LEARN: scikit_learn_classifier},
        judge=truth.accuracy,
        share_label="accuracy",
        target=1,
    ),
]
