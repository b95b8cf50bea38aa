"""`nearwood fit --groups`."""

import numpy as np
import pandas as pd
import pytest

import nearwood as nw
from cli_support import files

# Four near-copies of each of 60 patients, whose outcomes are coin flips.
RANDOM = np.random.default_rng(0)
PATIENTS = np.repeat(np.arange(60), 4)
X = pd.DataFrame(
    (RANDOM.normal(size=(60, 2))[PATIENTS] + RANDOM.normal(size=(240, 2)) / 1000).round(5), columns=["a", "b"]
)
Y = RANDOM.integers(2, size=60)[PATIENTS]
CONTENT = X.assign(y=Y, patient=[f"p{number}" for number in PATIENTS]).to_csv(index=False)
FIT = "fit in.csv --target y -o m.nearwood"


def answers(model):
    return getattr(model, "predict_proba", model.predict)(X + 0.01).tolist()


@pytest.mark.parametrize(
    ("options", "model"),
    [
        ("--model knn", nw.KNNClassifier()),
        ("--model knn-regressor", nw.KNNRegressor()),
        ("--model rote --param fallback=knn", nw.RoteClassifier(nw.KNNClassifier())),
        ("--model forest --param n_estimators=8", nw.ForestClassifier(8)),
        ("--model forest-regressor --param n_estimators=8", nw.ForestRegressor(8)),
    ],
    ids=["knn", "regressor", "rote", "forest", "forest-regressor"],
)
def test_groups_reach_the_tuning_and_are_not_learnt(run, options, model):
    run(f"{FIT} {options} --groups patient", CONTENT)
    fitted = nw.load("m.nearwood")

    assert fitted.feature_names_in_.tolist() == ["a", "b"]
    assert answers(fitted) == answers(model.fit(X, Y, groups=PATIENTS)) != answers(model.fit(X, Y))


@pytest.mark.parametrize(
    ("options", "content", "status", "message"),
    [
        ("--model tree --groups patient", CONTENT, 2, "tree takes no --groups, so it may learn"),
        ("--groups ward", CONTENT, 1, "no column 'ward'"),
        ("--groups patient", CONTENT.replace("p0", "", 1), 1, "column 'patient', line 2: the group is missing"),
    ],
    ids=["tree", "absent", "gap"],
)
def test_wrong_groups_are_refused(run, options, content, status, message):
    assert message in run(f"{FIT} {options}", content, status).err
    assert files() == ["in.csv"]
