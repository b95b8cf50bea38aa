"""Choose a kNN classifier's options on a frame with text and gaps, then fit and predict."""

from typing import Any

from .. import datasets
from ..datasets import Data
from ..peers import without_fallback
from ..workload import NEARWOOD, SCIKIT_LEARN, THREADS, Run, Workload
from . import truth
from .classification import fit_and_predict, pipeline

GRID = {
    "kneighborsclassifier__n_neighbors": [1, 5, 11, 21, 45],
    "kneighborsclassifier__weights": ["uniform", "distance"],
}
FOLDS = 3


def nearwood(data: Data) -> Run:
    from nearwood import KNNClassifier

    return fit_and_predict(KNNClassifier(n_jobs=THREADS), data)


def scikit_learn(data: Data) -> Run:
    from sklearn.neighbors import KNeighborsClassifier

    return _grid_search(KNeighborsClassifier, data)


def onedal(data: Data) -> Run:
    from sklearnex.neighbors import KNeighborsClassifier

    return without_fallback(_grid_search(KNeighborsClassifier, data))


def _grid_search(classifier: Any, data: Data) -> Run:
    from sklearn.model_selection import GridSearchCV

    # One fit at a time, since each search takes both threads.
    return fit_and_predict(GridSearchCV(pipeline(classifier), GRID, cv=FOLDS, error_score="raise"), data)


WORKLOADS = [
    Workload(
        name="tune-adult",
        title="Adult, self-tuned, against a 10-point grid search with 3 folds",
        load=datasets.adult,
        contenders={NEARWOOD: nearwood, SCIKIT_LEARN: scikit_learn, "onedal": onedal},
        judge=truth.accuracy,
        share_label="accuracy",
        target=10,
    )
]
