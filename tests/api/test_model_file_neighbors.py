"""The files of sparse and grown nearest-neighbour models, and those of indexes."""

import numpy as np
import pytest
from scipy import sparse

import nearwood as nw
from model_file_support import ABSENT, assert_refused, edited, loaded, saved, unpack

X = {"n": [0.0, 1, 2, None, 4], "c": ["m", "t", "m", None, "t"]}
ROWS = sparse.csr_array([[1.0, 0, 2, 0], [0, 0, 0, 0], [0, 3, 4, 0]])
GROWTH, SCHEMA = "description/predictor/knn/growth", "description/schema"


def grown(kind=nw.KNNClassifier):
    model = kind(2, tune=False, weights="corrected").fit(X, [1, 3, 1, 3, 3])
    return model.partial_fit({"n": [5, 6, 7], "c": ["a", "z", "m"]}, [0, 2, 1], sample_weight=[1, 1, 0])


def index_with_removals():
    index = nw.NeighborIndex(X, metric="gower")
    index.remove([1, 4])
    return index


MAKERS = {
    "grown": grown,
    "grown regressor": lambda: grown(nw.KNNRegressor),
    "sparse": lambda: nw.KNNClassifier(1, tune=False).fit(ROWS, [0, 1, 1]),
    "sparse cosine": lambda: nw.KNNClassifier(1, tune=False, metric="cosine", scale="range").fit(ROWS, [0, 1, 1]),
    "sparse index": lambda: nw.NeighborIndex(ROWS),
    "index": index_with_removals,
    "nearest": lambda: nw.NearestNeighbors(2).fit(X),
    "imputer": lambda: nw.KNNImputer().fit(X),
}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.nearwood"


def file_of(model, path):
    model.save(path)
    return path.read_bytes()


@pytest.mark.parametrize("name", MAKERS)
def test_saving_again_gives_the_same_bytes(name, path):
    content = file_of(MAKERS[name](), path)
    assert file_of(nw.load(path), path) == content


def test_the_documented_fields(path):
    parts = unpack(file_of(grown(), path))
    assert parts["description"]["predictor"]["knn"]["growth"] == {
        "fitted_rows": 5,
        "fitted_classes": [1, 3],
        "next_number": 8,
    }
    assert parts["description"]["schema"]["columns"][1]["categories"] == [{"text": text} for text in "amtz"]
    parts = unpack(file_of(MAKERS["sparse index"](), path))
    assert parts["description"]["schema"]["sparse_width"] == 4
    assert [parts[f"rows{name}"].tolist() for name in ("", ".columns", ".columns.lengths")] == [
        [1, 2, 3, 4],
        [0, 2, 1, 2],
        [2, 0, 2],
    ]
    parts = unpack(file_of(index_with_removals(), path))
    assert (parts["description"]["next_number"], parts["row_numbers"].tolist()) == (5, [0, 2, 3])


SPARSE_DAMAGE = [
    *({f"{SCHEMA}/sparse_width": width} for width in (ABSENT, 0, 2, -1, 2**32, 2**64, "4")),
    {f"{SCHEMA}/missing": "ignore"},
    *({name: ABSENT} for name in ("rows", "rows.columns", "rows.columns.lengths")),
    {"rows": lambda cells: cells[:-1]},
    {"rows": lambda cells: cells.astype(np.float32)},
    {"rows/0": 0},
    {"rows/0": np.inf},
    {"rows.columns/0": 2},
    {"rows.columns/0": 3},
    {"rows.columns/3": 4},
    {"rows.columns.lengths/0": 1},
    {"rows.columns.lengths/1": 2**32 - 1},
    {"rows.columns.lengths": lambda lengths: lengths[:0]},
    {"columns.source/0": 5},
    {"columns.weight/0": -1},
    {"columns.is_category/0": 1},
]
DAMAGE = {
    "grown": [
        {GROWTH: ABSENT},
        {GROWTH: []},
        *({f"{GROWTH}/fitted_rows": rows} for rows in (ABSENT, 0, 6, 8, 2**63, -1)),
        *(
            {f"{GROWTH}/fitted_classes": own}
            for own in ([], [1], [3, 1], [1, 1], [1, 4], [0, 1], [0, 1, 3], [1, 2**16])
        ),
        *({f"{GROWTH}/next_number": number} for number in (ABSENT, 0, 6, 2**32, 2**64 - 1)),
    ],
    "grown regressor": [{f"{GROWTH}/fitted_classes": [0]}, {f"{GROWTH}/fitted_rows": 8}],
    "sparse": [
        *SPARSE_DAMAGE,
        {"description/predictor/knn/metric/name": "chebyshev"},
        {"description/predictor/knn/weighting": "corrected"},
        {"description/predictor/knn/learned": True},
        {"feature_weights": np.ones(3)},
        {"columns.source/0": 1},
    ],
    "sparse cosine": [{"columns.numbers/0": 1}],
    "sparse index": [*SPARSE_DAMAGE, {"description/metric/name": "gower"}],
    "index": [
        *({"description/next_number": number} for number in (ABSENT, 0, 3, 2**32, 2**64 - 1, -1)),
        {"description/next_number": 0, "row_numbers": lambda numbers: numbers[:0]},
        {"row_numbers": lambda numbers: numbers[:-1]},
        {"row_numbers": lambda numbers: numbers[:0]},
        {"row_numbers/1": 0},
        {"row_numbers/2": 5},
        {"rows/1": 7},
        {"description/algorithm": "other"},
        {f"{SCHEMA}/sparse_width": 2},
        {"estimator/kind": "knn"},
    ],
    "nearest": [
        {"columns.scaler/0": 6},
        *({"columns.numbers/4": count} for count in (0, 1.5, 3, np.nan)),
        {"columns.weight/2": 0},
        {"columns.is_category/2": 1},
        {"description/next_number": 9},
        {"description/next_number": 2**31, "row_numbers": np.arange(5, dtype=np.uint32) * 2},
        {"estimator/params/other": 1},
    ],
    "imputer": [
        {
            f"{SCHEMA}/sparse_width": 2,
            f"{SCHEMA}/missing": "impute",
            "rows": np.ones(1),
            "rows.columns": np.zeros(1, np.uint32),
            "rows.columns.lengths": np.ones(1, np.uint32),
        }
    ],
}
CASES = [(name, changes) for name, own in DAMAGE.items() for changes in own]


@pytest.mark.parametrize(("name", "changes"), CASES, ids=[f"{name} {next(iter(own))}" for name, own in CASES])
def test_a_damaged_file_is_refused(name, changes, path):
    assert_refused(path, edited(file_of(MAKERS[name](), path), changes), loaders=[nw.load])


@pytest.mark.parametrize("kind", ["knn", "tree", "forest", "centroid", "rote_knn", "least_squares"])
def test_dense_rows_cannot_pass_for_sparse_ones(kind, path):
    assert_refused(path, edited(saved(kind), {f"{SCHEMA}/sparse_width": 2**32 - 1}))


def test_a_claimed_width_or_number_costs_no_memory(path):
    model = loaded(path, edited(file_of(MAKERS["sparse"](), path), {f"{SCHEMA}/sparse_width": 2**32 - 1}))
    with pytest.raises(nw.InputError, match="has 4 features"):
        model.predict(ROWS.toarray())
    with pytest.raises(nw.InputError, match="has 4 features"):
        model.scorer().predict_one([0, 0, 0, 1])
    index = loaded(path, edited(file_of(index_with_removals(), path), {"description/next_number": 2**31 - 2}))
    assert index.add({"n": 9.0, "c": "m"}).tolist() == [2**31 - 2]
    assert index.query({"n": 9.0, "c": "m"}, among=[0, 2**31 - 2])[1].tolist() == [2**31 - 2]
