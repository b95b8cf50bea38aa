"""Published accuracies, with the settings that they were published for."""

from functools import partial

from .. import datasets
from ..datasets import FASHION_TRAINING_ROWS, Data, Sources
from ..workload import NEARWOOD, Workload
from . import classification, growers, truth


def _fashion(sources: Sources, standardise: bool = False) -> Data:
    images, labels = datasets.fashion_mnist(sources)
    if standardise:
        datasets.standardise(images, FASHION_TRAINING_ROWS)
    return datasets.split(images, labels, FASHION_TRAINING_ROWS)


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
    # The same two sources.
    Workload(
        name="published-tree-fashion",
        title="Fashion-MNIST, standardised, entropy tree of depth 10, unpruned",
        load=partial(_fashion, standardise=True),
        contenders={NEARWOOD: partial(growers.nearwood, criterion="entropy", max_depth=10, min_leaf=1)},
        judge=truth.accuracy,
        share_label="accuracy",
        target=0.798,
    ),
    *(
        Workload(
            name=f"published-tree-adult-{peer.lower()}",
            title=f"Adult without unknowns, default tree, against {peer}",
            load=partial(datasets.adult, drop_unknowns=True),
            contenders={NEARWOOD: growers.nearwood_with},
            judge=truth.accuracy,
            share_label="accuracy",
            target=1 - error,
        )
        for peer, error in {"C4.5": 0.1554, "C4.5-auto": 0.1446}.items()
    ),
]
