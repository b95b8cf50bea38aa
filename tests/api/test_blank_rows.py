"""`NearestNeighbors` keeps a nearly blank record from being everyone's neighbour."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import nearwood as nw
from api_support import every_algorithm

NAN = np.nan
ROWS, COLUMNS, BLANK_ROWS = 400, 30, 3
# The medians are 1, 2 and 4. The last row is nearly blank, and the one before it is not.
SMALL = np.array([[0, 0, 0], [2, 4, 8], [1, 2, NAN], [NAN, NAN, 4]])
FILLED = np.array([[0, 0, 0], [2, 4, 8], [1, 2, 4], [1, 2, 4]])


def records(blank_share, *, is_mixed):
    """Independent columns, among which the middle is nearer to a row than most other rows are."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(ROWS, COLUMNS))).add_prefix("x")
    if is_mixed:
        frame["x0"] = rng.choice(["north", "south"], ROWS)
    gaps = np.zeros(frame.shape, dtype=bool)
    gaps[:BLANK_ROWS, COLUMNS - round(blank_share * COLUMNS) :] = True
    return frame.mask(gaps)


def share_with_a_blank_neighbour(model, table):
    return (model.fit(table).kneighbors(return_distance=False)[BLANK_ROWS:] < BLANK_ROWS).any(axis=1).mean()


def distances(model, queries):
    return model.kneighbors_graph(queries, model.n_samples_fit_, "distance").toarray()


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
@pytest.mark.parametrize("is_mixed", [False, True])
@pytest.mark.parametrize("blank_share", [1, 0.9, 0.6])
def test_a_nearly_blank_record_is_few_rows_neighbour(blank_share, is_mixed, metric):
    table = records(blank_share, is_mixed=is_mixed)
    an_ordinary_rows_share = BLANK_ROWS * 5 / ROWS
    assert share_with_a_blank_neighbour(nw.NearestNeighbors(metric=metric), table) <= an_ordinary_rows_share


def test_columns_that_few_rows_fill_do_not_hide_it():
    rng = np.random.default_rng(1)
    rare = pd.DataFrame(rng.normal(size=(ROWS, 2 * COLUMNS))).mask(rng.random((ROWS, 2 * COLUMNS)) < 0.97)
    table = records(0.9, is_mixed=False).join(rare.add_prefix("rare"))
    assert share_with_a_blank_neighbour(nw.NearestNeighbors(), table) <= BLANK_ROWS * 5 / ROWS


def test_it_is_most_rows_neighbour_when_only_filled_and_under_gower():
    table = records(0.9, is_mixed=False)
    assert share_with_a_blank_neighbour(nw.NearestNeighbors(), table.fillna(table.median())) > 0.5
    assert share_with_a_blank_neighbour(nw.NearestNeighbors(metric="gower", missing="ignore"), table) > 0.5


@every_algorithm
@pytest.mark.parametrize(("metric", "power", "root"), [("euclidean", 2, 2), ("sqeuclidean", 2, 1), ("manhattan", 1, 1)])
def test_it_moves_out_by_the_rows_mean_sum_from_the_middle(algorithm, metric, power, root):
    sums = (np.abs(FILLED[:, None] - FILLED) ** power).sum(axis=2)
    is_blank = np.array([False, False, False, True])
    expected = (sums + (is_blank[:, None] != is_blank) * sums[3].mean()) ** (1 / root)
    model = nw.NearestNeighbors(metric=metric, algorithm=algorithm).fit(SMALL)
    assert_allclose(distances(model, SMALL), expected)
    assert_array_equal(distances(pickle.loads(pickle.dumps(model)), SMALL), distances(model, SMALL))


def test_other_rows_distances_are_those_of_the_filled_table():
    table = records(0.5, is_mixed=False)
    assert_array_equal(*(nw.NearestNeighbors().fit(own).kneighbors() for own in (table, table.fillna(table.median()))))


def test_a_blank_query_is_only_filled_where_no_fitted_row_is_blank():
    assert distances(nw.NearestNeighbors().fit(SMALL[:3]), [[NAN] * 3])[0, 2] == 0


def test_columns_that_are_left_out_do_not_count():
    # One is empty, one weighs 0 and one is ignored. With them, most of the third row would be gaps.
    wider = np.column_stack([SMALL[:3], [NAN] * 3, [1, NAN, NAN], [1, NAN, NAN]])
    model = nw.NearestNeighbors(metric_params={"w": [1, 1, 1, 1, 0, 1]}, ignore_features=[5]).fit(wider)
    assert_array_equal(distances(model, wider), nw.pairwise_distances(FILLED[:3]))


def test_blank_rows_among_equal_ones_stay_at_distance_0():
    assert not nw.NearestNeighbors(2).fit([[1, 1], [1, 1], [NAN, NAN]]).kneighbors()[0].any()
