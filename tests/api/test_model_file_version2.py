"""Edits to files of version 2, whose models are tensors, are refused under a correct checksum."""

import numpy as np
import pytest

import nearwood as nw
from model_file_support import ABSENT, MODELS, assert_refused, edited, loaded, pack, saved, unpack

# Whether a file has these depends on its model.
MAY_BE_ABSENT = (
    "weights",
    "row_numbers",
    "feature_weights",
    "metric.covariance",
    "metric.inverse_covariance",
)
# Here NaN means a gap.
WITH_GAPS = ("rows", "columns.fill", "prototypes.cells")

every_model = pytest.mark.parametrize("kind", MODELS)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.nearwood"


def tensors(kind):
    return {name: part for name, part in unpack(saved(kind)).items() if isinstance(part, np.ndarray)}


def test_every_kind_of_estimator_is_edited():
    names = {name for name in nw.__all__ if name.endswith(("Classifier", "Regressor"))}
    assert {type(model).__name__ for model in MODELS.values()} == names


@every_model
def test_repacking_alone_changes_nothing(kind, path):
    parts = unpack(saved(kind))
    assert parts["metadata"] == {"nearwood": "2"}
    loaded(path, pack(parts)).save(path)
    assert path.read_bytes() == saved(kind)


@every_model
def test_every_tensor_of_another_length(kind, path):
    for name, cells in tensors(kind).items():
        for length in {0, max(len(cells) - 1, 0), len(cells) + 1} - {len(cells)}:
            assert_refused(path, edited(saved(kind), {name: np.resize(cells, length)}))


@every_model
def test_every_list_of_another_length(kind, path):
    for name, lengths in tensors(kind).items():
        for at in range(len(lengths) if name.endswith(".lengths") else 0):
            for length in (lengths[at] + 1, np.iinfo(lengths.dtype).max):
                assert_refused(path, edited(saved(kind), {f"{name}/{at}": length}))


@every_model
def test_every_tensor_of_another_type(kind, path):
    for name, cells in tensors(kind).items():
        # A forest's integers may have any width.
        other_type = np.int64 if "forest" in kind else np.uint16 if cells.dtype != np.uint16 else np.uint32
        assert_refused(path, edited(saved(kind), {name: np.ones(len(cells), other_type)}), f"it has no {name} ")


@every_model
def test_every_tensor_absent(kind, path):
    for name in tensors(kind):
        if name.removeprefix("fallback.") not in MAY_BE_ABSENT:
            assert_refused(path, edited(saved(kind), {name: ABSENT}), f"it has no {name.removesuffix('.distinct')} ")


@every_model
def test_every_number_infinite_or_nan(kind, path):
    for name, cells in tensors(kind).items():
        values = [np.inf, -np.inf] if name.removeprefix("fallback.") in WITH_GAPS else [np.inf, -np.inf, np.nan]
        for at in range(len(cells) if cells.dtype.kind == "f" else 0):
            for value in values:
                assert_refused(path, edited(saved(kind), {f"{name}/{at}": value}))


TREES, NEIGHBORS = ["tree", "tree_regressor"], ["knn", "knn_regressor"]
PROTOTYPES = ["centroid", "medoid"]
KNN, COLUMNS = "description/predictor/knn", "description/schema/columns"
STATISTICS, UNSUITED = "a column's statistics are invalid", "does not suit"
# The kinds of model, a place, the values to try there, and a pattern for the cause.
LEARNED = ["knn_learned", "knn_regressor_learned"]
EDITS = [
    (TREES, "splits.right/0", [5, 2**32 - 1], "does not exist"),
    (TREES, "splits.right/0", [0, 1], "reached twice"),
    (TREES, "splits.right/1", [0, 1, 2, 3], "reached twice"),
    (TREES, "splits.right/0", [3], "cannot be reached"),
    (TREES, "nodes.test", [np.uint8([1, 0, 0, 0, 3])], "cannot be reached"),
    (TREES, "nodes.test/0", [0, 2, 3, 4], "values, not"),
    (TREES, "splits.column/0", [2, 2**32 - 1], "splits on no column"),
    (TREES, "splits.column/0", [1], UNSUITED),
    (TREES, "splits.column/1", [0], UNSUITED),
    (TREES, "splits.categories/0", [2, 2**32 - 1], UNSUITED),
    (TREES, f"{COLUMNS}/0/kind", ["id", "empty"], UNSUITED),
    (TREES, "description/predictor/tree/criterion", ["unheard of"], "unheard of"),
    (["tree"], "description/predictor/tree/criterion", ["squared_error"], "squared_error"),
    (["tree_regressor"], "description/predictor/tree/criterion", ["gini"], "gini"),
    (["tree"], "nodes.classes/3", [3], "invalid class counts"),
    (["tree"], "nodes.classes/1", [0], "invalid class counts"),
    (["tree"], "nodes.class_weights/3", [0, -1], "invalid class counts"),
    (["tree"], "nodes.classes.lengths", [np.uint32([3, 0, 3, 1, 1])], "no class counts"),
    (["tree_regressor"], "nodes.weight/1", [0, -1], "node 1 has an invalid"),
    (["tree_regressor"], "nodes.deviation/1", [-1], "node 1 has an invalid"),
    (["rote_tree"], "fallback.splits.right/1", [0], "reached twice"),
    (["rote_tree"], "fallback.nodes.classes/3", [3], "invalid class counts"),
    (["rote_knn"], "fallback.classes/0", [3], "class"),
    (["rote_knn"], "fallback.rows/1", [2], "'c'"),
    (["rote"], "description/predictor/rote/fallback", [{"tree": {"criterion": "gini"}}], "it has no fallback.nodes"),
    ([*NEIGHBORS, "rote"], "rows/1", [2, -1, 0.5, 1e30], "'c'"),
    ([*NEIGHBORS, "rote"], "weights/0", [0, -1], "weigh"),
    ([*NEIGHBORS, "rote"], "row_numbers", [np.uint32([1, 1, 2, 3, 4, 5, 6, 7]), np.uint32([0])], "row numbers"),
    (["knn", "rote"], "classes/0", [3], "class"),
    (NEIGHBORS, f"{KNN}/n_neighbors", [0, 9, 2**62], "n_neighbors"),
    (NEIGHBORS, f"{KNN}/smoothing", [-1], "smoothing"),
    *[(NEIGHBORS, f"{KNN}/{key}", ["unheard of"], "unheard of") for key in ("weighting", "algorithm", "scale")],
    (NEIGHBORS, f"{KNN}/metric/name", ["unheard of"], "unheard of"),
    (NEIGHBORS, f"{KNN}/metric/name", ["cosine"], "metric 'cosine'"),
    (NEIGHBORS, f"{KNN}/metric", [{"name": "minkowski", "p": 0}], r"\bp\b"),
    ([*NEIGHBORS, *PROTOTYPES], "columns.source/0", [1, 2, 2**32 - 1], STATISTICS),
    ([*NEIGHBORS, *PROTOTYPES], "columns.is_category/0", [1], STATISTICS),
    ([*NEIGHBORS, *PROTOTYPES], "columns.is_category/1", [0], STATISTICS),
    ([*NEIGHBORS, *PROTOTYPES], "columns.fill/1", [0, 2, -3], STATISTICS),
    *[
        ([*NEIGHBORS, *PROTOTYPES], place, [0, -1], STATISTICS)
        for place in ("columns.weight/0", "columns.range/0", "columns.numbers/1")
    ],
    ([*NEIGHBORS, *PROTOTYPES], "columns.weight/0", [1e308], STATISTICS),
    ([*NEIGHBORS, *PROTOTYPES], "columns.scaler/0", [2, 4], "scaler is invalid"),
    ([*NEIGHBORS, *PROTOTYPES], "columns.scaler/0", [1, 3], STATISTICS),
    (["knn_rank"], "columns.numbers/0", [1, 9], STATISTICS),
    (["knn_rank"], "columns.positions/0", [1, 9], STATISTICS),
    (["knn_rank"], "feature_weights/0", [-1], "the weight of"),
    (["knn_vdm"], "columns.numbers.lengths", [np.uint32([2, 3, 5, 4])], STATISTICS),
    (["knn_vdm", "knn_regressor_vdm"], f"{COLUMNS}/1/categories", [lambda known: [*known, {"text": "c"}]], STATISTICS),
    (LEARNED, "trend.spreads/0", [0, -1], "trend"),
    (LEARNED, "trend.slopes/0", [1e308], "trend"),
    (LEARNED, "trend.sharpness/0", [0, -1, 1e9], "trend"),
    (LEARNED, "trend.columns.source/0", [1, 2], STATISTICS),
    (NEIGHBORS, f"{KNN}/weighting", ["corrected"], "it has no trend"),
    (["knn_mahalanobis"], "learnt_inverse_covariance", [np.ones(1), np.eye(3).ravel()], "needs a 2 x 2 matrix"),
    (["knn_mahalanobis"], "learnt_inverse_covariance/0", [0, -1], "definite"),
    (PROTOTYPES, "prototypes.class/2", [0, 1, 3], "prototypes are invalid"),
    (PROTOTYPES, "prototypes.class_weight/0", [0, -1], "prototypes are invalid"),
    (["centroid"], "prototypes.cells/1", [0, 1e30], "prototypes are invalid"),
    (["centroid"], "prototypes.codes/1", [0, 2, 2**40], "prototypes are invalid"),
    (["centroid"], "prototypes.codes/0", [-1, -3], "prototypes are invalid"),
    (["centroid"], "prototypes.codes.lengths", [np.uint32([2, 0, 0, 1, 0, 1])], "prototypes are invalid"),
    (["centroid"], "prototypes.shares/0", [-0.1, 2], "prototypes are invalid"),
    (["medoid"], "prototypes.cells/1", [2, -1, 0.5, 1e30], "'c'"),
    (["least_squares"], "effects.lengths", [np.uint32([8, 6])], "functions are invalid"),
    (["least_squares"], "effects.lengths", [np.uint32([1, 13])], "no centre and fill"),
    (["least_squares_division"], "sides.winner/0", [1, 2], "functions are invalid"),
    (["least_squares_division"], "sides.shares/1", [-1, 0.1], "functions are invalid"),
    (NEIGHBORS, f"{COLUMNS}/1/name", ["n"], "distinct names"),
    (NEIGHBORS, f"{COLUMNS}/1/categories", [[], [{"text": "a"}]], "not a valid cell"),
    (NEIGHBORS, f"{COLUMNS}/1/categories/0/text", ["b", "c"], "not distinct and in order"),
    (NEIGHBORS, f"{COLUMNS}/1/kind", ["number"], "has no categories"),
    (NEIGHBORS, f"{COLUMNS}/0/kind", ["unheard of"], "not a type of column"),
    (NEIGHBORS, "description/schema/missing", ["unheard of"], "unheard of"),
    (MODELS, COLUMNS, [[]], "column"),
    (MODELS, "description/class_count", [0, 1, 4, 2**40], ""),
    (MODELS, "description/predictor", [{"thicket": {}}], "thicket"),
]


@pytest.mark.parametrize(
    ("kind", "place", "values", "cause"),
    [pytest.param(kind, *edit, id=f"{kind}-{edit[0]}") for kinds, *edit in EDITS for kind in kinds],
)
def test_a_value_out_of_range(kind, place, values, cause, path):
    for value in values:
        assert_refused(path, edited(saved(kind), {place: value}), f"file is damaged: .*{cause}")


@pytest.mark.parametrize("kind", TREES)
@pytest.mark.parametrize("test", [4, 255])
def test_an_unknown_test(kind, test, path):
    changes = {"nodes.test/0": test, "splits.threshold": np.zeros(0)}
    assert_refused(path, edited(saved(kind), changes), "node 0 has an unknown test")


@pytest.mark.parametrize("kind", TREES)
def test_a_tree_without_nodes(kind, path):
    assert_refused(path, edited(saved(kind), {name: cells[:0] for name, cells in tensors(kind).items()}), "one node")


@pytest.mark.parametrize("pair", [TREES, TREES[::-1], NEIGHBORS, NEIGHBORS[::-1]], ids=" as ".join)
def test_the_tensors_of_one_task_under_the_description_of_the_other(pair, path):
    content, other = saved(pair[0]), unpack(saved(pair[1]))
    assert_refused(path, edited(content, {name: other[name] for name in ("description", "estimator")}), "it has no ")
    assert_refused(path, edited(content, {"estimator": other["estimator"]}), "distinct labels")
    assert_refused(path, edited(content, {"estimator/kind": other["estimator"]["kind"]}), "is described as")


@pytest.mark.parametrize("kind", [*PROTOTYPES, "least_squares", "rote", "rote_knn"])
def test_a_classifier_that_has_no_regressor_cannot_pass_for_one(kind, path):
    changes = {"description/class_count": None, "estimator/classes": None}
    assert_refused(path, edited(saved(kind), changes | {"values": np.ones(8), "fallback.values": np.ones(8)}))


@pytest.mark.parametrize(
    ("kind", "place", "value"),
    [
        ("least_squares_division", "sides.winner", np.uint32([0, 1])),
        ("least_squares_division", "sides.winner", ABSENT),
        ("centroid", "columns.fill/0", np.nan),
        ("knn_mahalanobis", "learnt_inverse_covariance", ABSENT),
        ("medoid_mahalanobis", "metric.inverse_covariance", ABSENT),
        ("knn_given_mahalanobis", "metric.covariance", np.zeros(0)),
    ],
)
def test_a_part_that_the_rest_of_the_model_needs(kind, place, value, path):
    assert_refused(path, edited(saved(kind), {place: value}))


def test_a_rote_inside_a_rote(path):
    inner = {f"fallback.{name}": cells for name, cells in tensors("rote").items()}
    changes = inner | {"description/predictor/rote/fallback": {"rote": {"fallback": None}}}
    assert_refused(path, edited(saved("rote"), changes), "its fallback is a rote model")
