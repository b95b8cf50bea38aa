"""Scoring needs only the columns that the model reads."""

import numpy as np
import pytest

import nearwood as nw
from api_support import every_table, refused

X = {"size": [1.0, 2.0, 8.0, 9.0], "same": [5.0] * 4, "empty": [None] * 4}
Y = [0, 0, 1, 1]
MODELS = [
    nw.TreeClassifier(pruning=None),
    nw.TreeRegressor(pruning=None),
    nw.ForestClassifier(4, bootstrap=False, tune=False, keep_rows=True),
    nw.ForestRegressor(4, bootstrap=False, tune=False),
    nw.KNNClassifier(1),
    nw.CentroidClassifier(),
]


@every_table
@pytest.mark.parametrize("model", MODELS, ids=repr)
@pytest.mark.parametrize("others", [{}, {"same": ["?!", "x"]}, {"same": [np.inf] * 2, "empty": [[1], [2]]}])
def test_other_columns_may_be_absent_or_hold_anything(table, model, others):
    scorer = model.fit(X, Y).scorer()
    assert scorer.predict(table({"size": [0, 10], **others})).tolist() == [0, 1]
    row = {"size": 10, **{name: cells[0] for name, cells in others.items()}}
    assert scorer.predict_one(row) == 1
    assert model.explain(row).values["size"] == 10


@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_so_too_by_position(model):
    scorer = model.fit(np.array([X["same"], X["size"]]).T, Y).scorer()
    Q = np.array([[np.inf, 0], [-np.inf, 10]] * 20)
    assert scorer.predict(Q).tolist() == [scorer.predict_one(row) for row in Q] == [0, 1] * 20


@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_a_needed_column_is_never_taken_for_a_gap(model):
    with refused("lacks column 'size'", "'szie'"):
        model.fit(X, Y).predict({"szie": [1]})


def test_records_may_lack_a_key_that_is_not_needed():
    assert MODELS[0].fit(X, Y).predict([{"size": 1, "same": 5}, {"size": 9}]).tolist() == [0, 1]


def test_refusing_gaps_holds_for_every_column():
    model = nw.TreeClassifier(missing="error", pruning=None).fit({"size": X["size"], "same": X["same"]}, Y)
    with refused("column 'same', row 0", "missing"):
        model.predict({"size": [1], "same": [None]})
    with refused("lacks column 'same'"):
        model.predict({"size": [1]})
