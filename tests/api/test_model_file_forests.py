"""A forest's file: it holds what the documentation says, in little room, and edits to it are refused."""

import sys

import numpy as np
import pytest

import nearwood as nw
from api_support import run_python
from model_file_support import ABSENT, assert_refused, edited, loaded, saved, unpack

LEAF, AT_MOST, PRESENT, AMONG, GAPS_LEFT = range(5)
FOREST = "description/predictor/forest"
QUERIES = {"n": [1.0, 2.5, 9.0, np.nan], "c": ["a", "b", None, "a"]}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.nearwood"


def written(kind, trees, tensors):
    """A file of the columns `n` and `c` with these tensors, and with their floats as they are."""
    parts = unpack(saved(kind))
    changes = {name: ABSENT for name in parts if name.endswith(".distinct")} | {f"{FOREST}/trees": trees}
    for name, cells in tensors.items():
        is_float = name.endswith(("threshold", "weight", "value"))
        changes[name] = np.array(cells, float if is_float else np.uint8)
    return edited(saved(kind), changes)


# Two stumps and a lone leaf. The first tests `n <= 2.5` with gaps to the left, and the second `c` among "b".
SHAPES = {
    "nodes.test": [AT_MOST + GAPS_LEFT, LEAF, LEAF, AMONG, LEAF, LEAF, LEAF],
    "splits.column": [0, 1],
    "splits.threshold": [2.5],
    "splits.categories.lengths": [1],
    "splits.categories": [1],
    "leaves.weight": [1, 2, 3, 4, 5],
}
REGRESSOR = written("forest_regressor", 3, SHAPES | {"leaves.value": [3, 30, 300, 3000, 0]})
CLASSIFIER = written(
    "forest",
    3,
    SHAPES
    | {
        "leaves.classes.lengths": [1, 2, 1, 1, 1],
        "leaves.classes": [0, 1, 2, 1, 2, 0],
        "leaves.value": [1, 0.25, 0.75, 1, 1, 1],
    },
)
MEAN_SHARES = np.array([[2, 0, 1], [2, 1, 0], [1, 0.25, 1.75], [2, 0, 1]]) / 3


def test_a_regressor_answers_with_the_mean_of_the_documented_leaves(path):
    unbounded, bounded = (edited(REGRESSOR, {f"{FOREST}/bounds": bounds}) for bounds in (None, [200, 1005]))
    assert loaded(path, unbounded).predict(QUERIES).tolist() == [1001, 101, 1010, 1001]
    assert loaded(path, bounded).predict(QUERIES).tolist() == [1001, 200, 1005, 1001]
    with pytest.raises(ValueError, match="bounds"):
        loaded(path, edited(REGRESSOR, {f"{FOREST}/bounds": [2, 1]}))


def test_a_classifier_answers_by_the_documented_calibration(path):
    plain = loaded(path, edited(CLASSIFIER, {f"{FOREST}/exponents": None}))
    np.testing.assert_allclose(plain.predict_proba(QUERIES), MEAN_SHARES)
    priors = np.array([0.5, 0.3, 0.2])
    model = loaded(path, edited(CLASSIFIER, {f"{FOREST}/exponents": [1.5, 0.7], "priors": priors}))
    odds = (MEAN_SHARES / priors + 0.02) ** 1.5 * priors**0.7
    np.testing.assert_allclose(model.predict_proba(QUERIES), odds / odds.sum(axis=1, keepdims=True))


@pytest.mark.parametrize("width", [np.uint8, np.uint16, np.uint32])
def test_floats_may_be_positions_of_any_width(width, path):
    changes = {"leaves.value": np.array([1, 0, 1, 0, 0], width), "leaves.value.distinct": np.array([0.0, 3.0])}
    assert loaded(path, edited(REGRESSOR, changes)).predict(QUERIES).tolist() == [1, 2, 0, 1]


def changing(name, at, *values):
    return [{f"{name}/{at}": value} for value in values]


EITHER = [
    ("unknown test", changing("nodes.test", 1, LEAF + GAPS_LEFT, 8, 255)),
    ("no column", changing("splits.column", 0, 2, 255)),
    ("does not suit", [*changing("splits.column", 0, 1), *changing("splits.column", 1, 0)]),
    ("does not suit", changing("splits.categories", 0, 2, 63, 255)),
    ("does not suit", [{"nodes.test/0": PRESENT + GAPS_LEFT, "splits.threshold": np.zeros(0)}]),
    (
        "does not suit",
        [{"splits.categories": np.uint8(codes), "splits.categories.lengths/0": 2} for codes in ([1, 0], [1, 1])],
    ),
    ("last tree is incomplete", [{"nodes.test": lambda tests: np.roll(tests, 1)[[0, 2, 3, 5, 1, 4, 6]]}]),
    ("trees, not", [{f"{FOREST}/trees": count} for count in (0, 2, 4, 2**60)]),
    ("invalid weight", changing("leaves.weight", 0, 0, -1, 1e300)),
    ("not finite", [*changing("splits.threshold", 0, np.nan, np.inf), *changing("leaves.value", 1, np.nan)]),
    ("importances", changing("importances", 0, -0.1, 1.1)),
    (
        "distinct values",
        [{"leaves.weight": np.uint8([0, 0, 0, 0, last]), "leaves.weight.distinct": np.ones(2)} for last in (0, 2)],
    ),
]
OF_CLASSES = [
    ("invalid class shares", changing("leaves.value", 1, 0.5, 0)),
    ("invalid class shares", [{"leaves.value/1": -0.5, "leaves.value/2": 1.5}]),
    ("invalid class shares", [*changing("leaves.classes", 0, 3), *changing("leaves.classes", 2, 0, 1)]),
    ("invalid class shares", [{"leaves.classes.lengths": np.uint8([0, 3, 1, 1, 1])}]),
    ("invalid exponent", [{f"{FOREST}/exponents": pair} for pair in ([-1, 1], [1e300, 1], [1, -1e300])]),
    ("invalid exponent or prior", [*changing("priors", 0, -0.1, 1.1), {"priors": np.zeros(3)}]),
    ("class", changing("classes", 0, 3)),
    ("it has no", [{"description/class_count": 2, "priors": np.full(2, 0.5), "leaves.value": ABSENT}]),
    ("leaves.value", [{"description/class_count": 2}]),
]
OF_VALUES = [
    ("one prior a class", [{f"{FOREST}/exponents": [1, 1], "priors": np.ones(1)}]),
    ("it has no rows", [{f"{FOREST}/keeps_rows": True}]),
    ("invalid class shares", [{"description/class_count": count} for count in (1, 2)]),
]


@pytest.mark.parametrize(
    ("content", "cause", "edits"),
    [
        pytest.param(content, cause, edits, id=cause)
        for content, cases in [(CLASSIFIER, EITHER + OF_CLASSES), (REGRESSOR, EITHER + OF_VALUES)]
        for cause, edits in cases
    ],
)
def test_wrong_content_under_a_right_checksum(content, cause, edits, path):
    for changes in edits:
        assert_refused(path, edited(content, changes), f"file is damaged: .*{cause}")


def test_a_forest_without_trees(path):
    assert_refused(path, written("forest_regressor", 0, dict.fromkeys([*SHAPES, "leaves.value"], ())), "needs a tree")


@pytest.mark.parametrize("kind", ["forest", "forest_regressor"])
def test_any_changed_integer_is_refused_or_leaves_a_sound_model(kind, path):
    survivors = 0
    for name, cells in unpack(saved(kind)).items():
        for at in range(len(cells) if isinstance(cells, np.ndarray) and cells.dtype == np.uint8 else 0):
            for value in {0, 1, 3, 6, 255} - {cells[at]}:
                try:
                    model = loaded(path, edited(saved(kind), {f"{name}/{at}": value}))
                except ValueError:
                    continue
                survivors += 1
                assert nw.verify(model, QUERIES).ok
                assert np.isfinite(model.contributions(QUERIES)[1]).all()
    assert survivors


def test_a_node_takes_a_few_bytes(path):
    X = np.random.default_rng(0).integers(50, size=(2000, 4))
    nw.ForestClassifier(20, tune=False).fit(X, X.sum(axis=1) % 2).save(path)
    assert path.stat().st_size < 4 * len(unpack(path.read_bytes())["nodes.test"])


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak from /proc")
@pytest.mark.parametrize("is_chain", [False, True], ids=["lone leaves", "one chain"])
def test_memory_is_in_proportion_to_the_file(is_chain, path):
    leaves = 300_000
    splits = leaves - 1 if is_chain else 0
    tensors = dict.fromkeys(SHAPES, ()) | {"nodes.test": [PRESENT] * splits + [LEAF] * leaves}
    content = written("forest_regressor", leaves - splits, tensors | {"splits.column": [0] * splits})
    ones = {f"leaves.{name}": np.zeros(leaves, np.uint8) for name in ("weight", "value")}
    path.write_bytes(edited(content, ones | {f"{name}.distinct": np.ones(1) for name in ones}))
    grown_kib = run_python(f"""
        from pathlib import Path
        import nearwood as nw

        def peak():
            return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])

        load, before = nw.Scorer.load, peak()
        assert load({str(path)!r}).predict_one({{"n": 1.0, "c": "a"}}) == 1
        print(peak() - before)
    """)
    # These files are the densest there are: a node takes under three bytes.
    assert int(grown_kib) * 1024 < 64 * path.stat().st_size
