"""The centroid, medoid and least-squares classifiers, beside their nearest kin in scikit-learn."""

from collections.abc import Callable
from functools import partial
from typing import Any

from .. import datasets
from ..datasets import Data, Sources
from ..workload import NEARWOOD, SCIKIT_LEARN, THREADS, Deferred, Run, Workload
from . import truth

ROWS, COLUMNS, CLASSES = 200_000, 32, 10

Maker = Callable[[], Any]


def nearwood(estimator: str) -> Any:
    import nearwood as nw

    return getattr(nw, estimator)(n_jobs=THREADS)


def nearest_centroid() -> Any:
    from sklearn.neighbors import NearestCentroid

    return NearestCentroid()


def ridge() -> Any:
    from sklearn.linear_model import RidgeClassifier

    return RidgeClassifier()


def predicting(make: Maker, data: Data) -> Run:
    model = make().fit(data["train"], data["train_labels"])
    return partial(model.predict, data["test"])


def fitting(make: Maker, data: Data) -> Run:
    model = make()

    def run() -> Deferred:
        model.fit(data["train"], data["train_labels"])
        return Deferred(partial(model.predict, data["test"]))

    return run


def _load(_: Sources) -> Data:
    return datasets.split(*datasets.labelled_blobs(2 * ROWS, COLUMNS, CLASSES), ROWS)


def _workload(name: str, estimator: str, peer: Maker, work: Callable[[Maker, Data], Run]) -> Workload:
    return Workload(
        name=f"family-{name}",
        title=f"{estimator}, {work.__name__}, blobs {ROWS // 1000}k x {COLUMNS} in {CLASSES} classes",
        load=_load,
        contenders={NEARWOOD: partial(work, partial(nearwood, estimator)), SCIKIT_LEARN: partial(work, peer)},
        judge=truth.accuracy,
        share_label="accuracy",
        target=1,
    )


WORKLOADS = [
    _workload("centroid", "CentroidClassifier", nearest_centroid, predicting),
    _workload("medoid", "MedoidClassifier", nearest_centroid, predicting),
    _workload("least-squares", "LeastSquaresClassifier", ridge, predicting),
    _workload("least-squares-fit", "LeastSquaresClassifier", ridge, fitting),
]
