"""Published accuracies, with the settings that they were published for."""

from functools import partial

from .. import datasets
from ..datasets import FASHION_TRAINING_ROWS, Data, Sources
from ..workload import NEARWOOD, Workload
from . import classification, truth


def _fashion(sources: Sources) -> Data:
    images, labels = datasets.fashion_mnist(sources)
    return {
        "train": images[:FASHION_TRAINING_ROWS],
        "train_labels": labels[:FASHION_TRAINING_ROWS],
        "test": images[FASHION_TRAINING_ROWS:],
        "test_labels": labels[FASHION_TRAINING_ROWS:],
    }


WORKLOADS = [
    # Xiao, Rasul and Vollgraf 2017, table 3.
    Workload(
        name="published-fashion",
        title="Fashion-MNIST, standardised, 5-NN, distance-weighted, Manhattan",
        load=_fashion,
        contenders={
            NEARWOOD: partial(
                classification.nearwood,
                n_neighbors=5,
                weights="distance",
                metric="manhattan",
                scale="standard",
            )
        },
        judge=truth.accuracy,
        share_label="accuracy",
        target=0.854,
    ),
    # The error rate listed in the dataset's `adult.names`.
    Workload(
        name="published-adult",
        title="Adult without unknowns, 3-NN",
        load=partial(datasets.adult, drop_unknowns=True),
        contenders={NEARWOOD: partial(classification.nearwood, n_neighbors=3)},
        judge=truth.accuracy,
        share_label="accuracy",
        target=1 - 0.2035,
    ),
]
