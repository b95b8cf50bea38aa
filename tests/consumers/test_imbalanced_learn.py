"""`NearestNeighbors` inside imbalanced-learn's samplers, which must draw the rows that they draw by themselves."""

import numpy as np
import pandas as pd
import pytest
from imblearn import over_sampling, under_sampling
from imblearn.pipeline import make_pipeline
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn import neighbors
from sklearn.datasets import make_classification
from sklearn.model_selection import cross_val_score

import nearwood as nw

X, Y = make_classification(400, n_features=6, weights=[0.85], class_sep=0.8, random_state=0)

# Each takes a class of neighbour search. A row is its own nearest, so most need one more than their own default.
SAMPLERS = {
    "SMOTE": lambda search: over_sampling.SMOTE(k_neighbors=search(n_neighbors=6), random_state=0),
    "ADASYN": lambda search: over_sampling.ADASYN(n_neighbors=search(n_neighbors=6), random_state=0),
    "BorderlineSMOTE": lambda search: over_sampling.BorderlineSMOTE(
        k_neighbors=search(n_neighbors=6), m_neighbors=search(n_neighbors=11), random_state=0
    ),
    "SVMSMOTE": lambda search: over_sampling.SVMSMOTE(
        k_neighbors=search(n_neighbors=6), m_neighbors=search(n_neighbors=11), random_state=0
    ),
    "EditedNearestNeighbours": lambda search: under_sampling.EditedNearestNeighbours(n_neighbors=search(n_neighbors=4)),
    "RepeatedEditedNearestNeighbours": lambda search: under_sampling.RepeatedEditedNearestNeighbours(
        n_neighbors=search(n_neighbors=4)
    ),
    "NearMiss-1": lambda search: under_sampling.NearMiss(n_neighbors=search(n_neighbors=3)),
    "NearMiss-2": lambda search: under_sampling.NearMiss(version=2, n_neighbors=search(n_neighbors=3)),
    "NearMiss-3": lambda search: under_sampling.NearMiss(
        version=3, n_neighbors=search(n_neighbors=3), n_neighbors_ver3=search(n_neighbors=5)
    ),
}


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_matrix], ids=["dense", "sparse"])
@pytest.mark.parametrize("sampler", SAMPLERS.values(), ids=SAMPLERS)
def test_a_sampler_gives_the_same_rows(sampler, container):
    (ours, our_labels), (theirs, their_labels) = (
        sampler(library.NearestNeighbors).fit_resample(container(X), Y) for library in (nw, neighbors)
    )
    assert len(our_labels) != len(Y)
    assert_array_equal(our_labels, their_labels)
    assert_array_equal(sparse.csr_array(ours).toarray(), sparse.csr_array(theirs).toarray())


def test_smotenc_gives_the_same_frame():
    frame = pd.DataFrame(X).add_prefix("x").assign(region=np.where(X[:, 0] > 0, "north", "south"))
    ours, theirs = (
        over_sampling.SMOTENC(["region"], k_neighbors=k, random_state=0).fit_resample(frame, Y)[0]
        for k in (nw.NearestNeighbors(6), 5)
    )
    assert len(ours) > len(frame)
    pd.testing.assert_frame_equal(ours, theirs)


def test_smote_with_a_scale_does_not_depend_on_units():
    units = 2.0 ** np.arange(0, 18, 3)
    smote = over_sampling.SMOTE(k_neighbors=nw.NearestNeighbors(6, scale="standard"), random_state=0)
    assert_array_equal(smote.fit_resample(X * units, Y)[0], smote.fit_resample(X, Y)[0] * units)


def test_smote_in_a_pipeline():
    def scores(k):
        pipeline = make_pipeline(over_sampling.SMOTE(k_neighbors=k, random_state=0), nw.KNNClassifier(tune=False))
        return cross_val_score(pipeline, X, Y, cv=3, scoring="recall", error_score="raise")

    assert_array_equal(scores(nw.NearestNeighbors(6)), scores(5))
