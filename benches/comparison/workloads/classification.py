"""Fit a 5-NN classifier on a frame with text and gaps, and predict."""

from typing import Any

import numpy as np

from .. import datasets
from ..datasets import Data
from ..peers import import_faiss, without_fallback
from ..workload import NEARWOOD, SCIKIT_LEARN, THREADS, Run, Workload
from . import truth

K = 5


def nearwood(data: Data, **options: Any) -> Run:
    from nearwood import KNNClassifier

    return fit_and_predict(KNNClassifier(tune=False, n_jobs=THREADS, **options), data)


def scikit_learn(data: Data) -> Run:
    from sklearn.neighbors import KNeighborsClassifier

    return fit_and_predict(pipeline(KNeighborsClassifier), data)


def onedal(data: Data) -> Run:
    from sklearnex.neighbors import KNeighborsClassifier

    return without_fallback(fit_and_predict(pipeline(KNeighborsClassifier), data))


def faiss(data: Data) -> Run:
    faiss = import_faiss()
    encoder = one_hot_encoder()

    def run() -> Any:
        stored = encoder.fit_transform(data["train"])
        _, rows = faiss.knn(encoder.transform(data["test"]), stored, K)
        codes, classes = data["train_labels"].factorize(sort=True)
        votes = (codes[rows][:, :, None] == np.arange(len(classes))).sum(axis=1)
        return classes.to_numpy()[votes.argmax(axis=1)]

    return run


def one_hot_encoder() -> Any:
    """The preprocessing that gives nearwood's plain distances."""
    from sklearn.compose import make_column_selector, make_column_transformer
    from sklearn.impute import SimpleImputer
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OneHotEncoder, StandardScaler

    numbers = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
    # A gap becomes a category of its own. Sparse output would be slower, and oneDAL refuses it.
    categories = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    return make_column_transformer(
        (numbers, make_column_selector(dtype_include="number")),
        (categories, make_column_selector(dtype_exclude="number")),
    )


def pipeline(classifier: Any) -> Any:
    from sklearn.pipeline import make_pipeline

    return make_pipeline(one_hot_encoder(), classifier(K, algorithm="brute", n_jobs=THREADS))


def fit_and_predict(model: Any, data: Data) -> Run:
    return lambda: model.fit(data["train"], data["train_labels"]).predict(data["test"])


WORKLOADS = [
    Workload(
        name="classify-adult",
        title="Adult from the frame, untuned 5-NN, fit and predict",
        load=datasets.adult,
        contenders={
            NEARWOOD: nearwood,
            SCIKIT_LEARN: scikit_learn,
            "onedal": onedal,
            "faiss": faiss,
        },
        judge=truth.accuracy,
        share_label="accuracy",
        target=4,
    )
]
