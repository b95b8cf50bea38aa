"""Standardise an array, fit a 5-NN regressor on it, and predict."""

from functools import partial
from typing import Any

from .. import datasets
from ..datasets import Data, Sources
from ..peers import import_faiss, without_fallback
from ..workload import NEARWOOD, SCIKIT_LEARN, THREADS, Run, Workload
from . import truth
from .classification import K, fit_and_predict


def nearwood(data: Data) -> Run:
    from nearwood import KNNRegressor

    return fit_and_predict(KNNRegressor(tune=False, n_jobs=THREADS), data)


def scikit_learn(data: Data) -> Run:
    from sklearn.neighbors import KNeighborsRegressor

    return _standardised_run(KNeighborsRegressor, data)


def onedal(data: Data) -> Run:
    from sklearnex.neighbors import KNeighborsRegressor

    return without_fallback(_standardised_run(KNeighborsRegressor, data))


def faiss(data: Data) -> Run:
    faiss = import_faiss()
    from sklearn.preprocessing import StandardScaler

    def run() -> Any:
        scaler = StandardScaler()
        stored = scaler.fit_transform(data["train"])
        _, rows = faiss.knn(scaler.transform(data["test"]), stored, K)
        return data["train_labels"][rows].mean(axis=1)

    return run


def _standardised_run(regressor: Any, data: Data) -> Run:
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    return fit_and_predict(make_pipeline(StandardScaler(), regressor(K, algorithm="brute", n_jobs=THREADS)), data)


def _blobs(_: Sources, rows: int, columns: int, queries: int) -> Data:
    return datasets.split(*datasets.scored_blobs(rows + queries, columns), rows)


WORKLOADS = [
    Workload(
        name="knn-regression-blobs",
        title="untuned 5-NN regression, blobs 200k x 16, fit and predict 10k",
        load=partial(_blobs, rows=200_000, columns=16, queries=10_000),
        contenders={NEARWOOD: nearwood, SCIKIT_LEARN: scikit_learn, "onedal": onedal, "faiss": faiss},
        judge=partial(truth.neighbour_means, k=K),
        share_label="predictions right",
        target=1,
        tenth=datasets.tenth_of_training,
    )
]
