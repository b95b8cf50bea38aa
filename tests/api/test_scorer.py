"""A scorer gives what its estimator gives, however the row arrives."""

import pickle
from collections import OrderedDict, defaultdict, namedtuple
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.exceptions import NotFittedError

import nearwood as nw
from api_support import NAMED_TABLES, STREAMS, every_table, records, refused, run_python

RNG = np.random.default_rng(0)
ROWS = 60
COLUMNS = {
    "age": RNG.integers(18, 80, ROWS).tolist(),
    "income": [None if row % 7 == 0 else value for row, value in enumerate(RNG.normal(size=ROWS).tolist())],
    "job": [["nurse", "clerk", "judge", None][code] for code in RNG.integers(4, size=ROWS)],
    "owner": (RNG.random(ROWS) < 0.5).tolist(),
    "since": [datetime(2020, 1, 1) + timedelta(days=days) for days in RNG.integers(900, size=ROWS).tolist()],
}
RECORDS = records(COLUMNS)
# Random labels make an unpruned tree read every column.
LABELS = RNG.choice(["low", "mid", "high"], ROWS)
MATRIX = RNG.integers(100, size=(ROWS, 4))
Row = namedtuple("Row", COLUMNS)

MODELS = {
    "tree": lambda **options: nw.TreeClassifier(criterion="gini", pruning=None, min_samples_leaf=1, **options),
    # Its probabilities change with any change in a cell.
    "knn": lambda **options: nw.KNNClassifier(7, weights="distance", tune=False, **options),
    "tuned-knn": nw.KNNClassifier,
    "vdm-knn": lambda **options: nw.KNNClassifier(7, categorical_distance="vdm", tune=False, **options),
    "forest": lambda **options: nw.ForestClassifier(8, tune=False, calibrate=True, **options),
    "centroid": nw.CentroidClassifier,
    "medoid": nw.MedoidClassifier,
    "rote": nw.RoteClassifier,
    "rote-with-fallback": lambda **options: nw.RoteClassifier(nw.CentroidClassifier(), **options),
    "least-squares": nw.LeastSquaresClassifier,
}


@pytest.fixture(scope="module", params=MODELS.values(), ids=MODELS)
def make(request):
    return request.param


@pytest.fixture(scope="module")
def model(make):
    return make().fit(COLUMNS, LABELS)


@pytest.fixture(scope="module")
def numeric_model(make):
    return make().fit(MATRIX + 0.25, LABELS)


def assert_scores_as(model, rows, table):
    scorer = model.scorer()
    assert [scorer.predict_one(row) for row in rows] == model.predict(table).tolist()
    assert_array_equal([scorer.predict_proba_one(row) for row in rows], model.predict_proba(table))


ROW_FORMS = {
    "dict": dict,
    "reordered": lambda record: dict(reversed(record.items())),
    "extra-key": lambda record: {"note": ["not", "read"]} | record,
    "dict-subclass": OrderedDict,
    "list": lambda record: list(record.values()),
    "tuple": lambda record: tuple(record.values()),
    "named-tuple": lambda record: Row(**record),
    "object-array": lambda record: np.array(list(record.values()), dtype=object),
}


@pytest.mark.parametrize("form", ROW_FORMS.values(), ids=ROW_FORMS)
def test_a_row_in_any_form(model, form):
    assert_scores_as(model, [form(record) for record in RECORDS], COLUMNS)


def test_division_scores_as_its_estimator():
    assert_scores_as(nw.LeastSquaresClassifier("division").fit(COLUMNS, LABELS == "low"), RECORDS, COLUMNS)


def test_a_named_tuple_is_matched_by_name(model):
    backwards = namedtuple("Backwards", reversed(COLUMNS))
    rows = [backwards(**record) for record in RECORDS]
    assert_scores_as(model, rows, rows)


@pytest.mark.parametrize("dtype", [*"?bBhHiIqQefdgO", ">f8", ">f4", ">i4", "U3"])
def test_an_array_of_any_dtype(numeric_model, dtype):
    table = MATRIX.astype(dtype)
    assert_scores_as(numeric_model, table, table)


LAYOUTS = {
    "column-major": np.asfortranarray,
    "every-other": lambda X: X.repeat(2, axis=1)[:, ::2],
    "backwards": lambda X: X[:, ::-1],
    "broadcast": lambda X: np.broadcast_to(X[:, :1], X.shape),
    "unaligned": lambda X: np.frombuffer(b"\0" + X.tobytes(), X.dtype, offset=1).reshape(X.shape),
    "masked": lambda X: np.ma.masked_greater(X, 70),
    "nan": lambda X: np.where(X > 70, np.nan, X),
}


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
def test_an_array_in_any_layout(numeric_model, layout, dtype):
    table = layout(MATRIX.astype(dtype))
    assert_scores_as(numeric_model, table, table)


SPELLINGS = [
    *[("age", kind) for kind in (np.int8, np.uint64, np.float16, np.float32, np.float64, float, Decimal, str)],
    ("job", lambda job: job and np.str_(job)),
    ("job", lambda job: job and f" {job.upper()} "),
    *[("owner", kind) for kind in (np.bool_, int, float, lambda owner: str(owner).lower())],
    *[("since", kind) for kind in (datetime.date, datetime.isoformat, pd.Timestamp)],
    ("since", lambda since: np.datetime64(since, "D")),
    ("since", lambda since: np.datetime64(since, "ns")),
    ("since", lambda since: since.replace(tzinfo=UTC).astimezone(timezone(timedelta(hours=11)))),
]


@pytest.mark.parametrize(("name", "spell"), SPELLINGS)
def test_a_cell_in_any_spelling(model, name, spell):
    assert_scores_as(model, [record | {name: spell(record[name])} for record in RECORDS], COLUMNS)


@pytest.mark.parametrize("gap", [None, np.nan, np.float32("nan"), pd.NA, pd.NaT, np.datetime64("NaT", "s"), "", " "])
def test_every_kind_of_gap(model, gap):
    def with_gaps(cell):
        return [record | {name: cell} for record in RECORDS[:10] for name in COLUMNS]

    assert_scores_as(model, with_gaps(gap), with_gaps(None))


def test_a_gap_is_refused_on_request(make):
    scorer = make(missing="error").fit({"age": COLUMNS["age"]}, LABELS).scorer()
    with refused("age"):
        scorer.predict_one({"age": None})


WITHOUT_JOB = {name: cell for name, cell in RECORDS[1].items() if name != "job"}


@pytest.mark.parametrize("method", ["predict_one", "predict_proba_one"])
@pytest.mark.parametrize(
    ("row", "mention", "error"),
    [
        (WITHOUT_JOB, "job", ValueError),
        (WITHOUT_JOB | {"jbo": "nurse"}, "job", ValueError),
        (defaultdict(lambda: None, WITHOUT_JOB), "job", ValueError),
        (RECORDS[1] | {"age": "old"}, "age", ValueError),
        (RECORDS[1] | {"age": np.inf}, "age", ValueError),
        (RECORDS[1] | {"age": date(2020, 1, 1)}, "age", ValueError),
        (RECORDS[1] | {"since": 12}, "since", ValueError),
        (RECORDS[1] | {"job": ["nurse"]}, "job", TypeError),
        (list(RECORDS[1].values())[:-1], "5", ValueError),
        ([*RECORDS[1].values(), 0], "5", ValueError),
    ],
)
def test_a_bad_row_is_refused_by_name(model, method, row, mention, error):
    with refused(mention, error=error):
        getattr(model.scorer(), method)(row)


@pytest.mark.parametrize(
    "row",
    [None, 3, "1234", b"1234", np.zeros(3), np.zeros((2, 4)), np.zeros((2, 2)), np.full(4, np.inf), np.zeros(4, "D")],
    ids=repr,
)
def test_what_is_no_row_is_refused(numeric_model, row):
    with pytest.raises((TypeError, ValueError)):
        numeric_model.scorer().predict_one(row)


def test_an_id_column_need_not_be_there(make):
    model = make().fit({"id": [f"customer {row}" for row in range(ROWS)]} | COLUMNS, LABELS)
    assert model.ignored_features_ == ["id"]
    assert_scores_as(model, RECORDS, COLUMNS)


def test_an_unseen_category_scores_as_in_a_table(model):
    rows = [record | {"job": "pilot"} for record in RECORDS]
    with pytest.warns(nw.UnseenCategoryWarning, match="pilot"):
        assert_scores_as(model, rows, rows)


@pytest.mark.parametrize(
    ("cell", "leaf"), [(-999, "gap"), (-999.0, "gap"), (-998, "low"), (-(2**70), "low"), (2**63 - 1, "high")]
)
def test_a_record_s_number_may_mark_a_gap(cell, leaf):
    frame = pd.DataFrame({"x": [1.5, 2.5, -999]})
    tree = nw.TreeClassifier(pruning=None, missing_values=[-999]).fit(frame, ["low", "high", "gap"])
    assert tree.scorer().predict_one({"x": cell}) == leaf


@pytest.mark.parametrize("classes", [("no", "yes"), (-3, 7), (1.0, 2.0), (False, True)], ids=repr)
def test_a_label_is_a_plain_python_value(make, classes):
    scorer = make().fit([[0], [1]] * 10, np.array(classes * 10)).scorer()
    labels = scorer.predict_one([0]), scorer.predict_one([1])
    assert labels == classes
    assert {type(label) for label in labels} == {type(classes[0])}


@every_table
def test_a_table_scores_as_with_the_estimator(model, table):
    scorer, X = model.scorer(), table(COLUMNS)
    assert_array_equal(scorer.classes_, model.classes_, strict=True)
    assert_array_equal(scorer.predict(X), model.predict(X), strict=True)
    assert_array_equal(scorer.predict_proba(X), model.predict_proba(X), strict=True)


def test_a_loaded_or_unpickled_scorer_scores_alike(model, tmp_path):
    model.save(path := tmp_path / "model.nearwood")
    for scorer in nw.Scorer.load(path), nw.Scorer.load(str(path), n_jobs=1), pickle.loads(pickle.dumps(model.scorer())):
        assert [scorer.predict_one(record) for record in RECORDS] == model.predict(COLUMNS).tolist()
        assert_array_equal(scorer.predict_proba(COLUMNS), model.predict_proba(COLUMNS))


def test_a_scorer_outlasts_a_refit(make):
    model = make().fit([[0], [1]] * 10, ["a", "b"] * 10)
    scorer = model.scorer()
    model.fit([[0], [1]] * 10, ["y", "x"] * 10)
    assert scorer.predict_one([0]) == "a"


def test_a_scorer_needs_a_fitted_model(make):
    with pytest.raises(NotFittedError):
        make().scorer()


def test_scoring_imports_no_heavy_library(model, tmp_path):
    model.save(path := tmp_path / "model.nearwood")
    printed = run_python(f"""
        import datetime, pickle, sys
        import nearwood as nw

        scorer = pickle.loads(pickle.dumps(nw.Scorer.load({str(path)!r})))
        record = {RECORDS[1]!r}
        scorer.predict_proba_one(record), scorer.predict_proba([record])
        heavy = {{"sklearn", "scipy", "pandas", "polars", "pyarrow"}}
        print(scorer.predict_one(record), *scorer.predict([record]), *heavy.intersection(sys.modules))
    """)
    assert printed.split() == [model.predict(COLUMNS)[1]] * 2


DECISIONS = {
    "threshold": {"threshold": 0.0, "positive": "mid"},
    "costs": {"costs": {("high", "low"): 40.0, ("low", "low"): 7.0, ("mid", "high"): 3.0}},
}
every_decision = pytest.mark.parametrize("decision", DECISIONS.values(), ids=DECISIONS)


@every_decision
def test_a_scorer_takes_a_decision_as_its_classifier_does(model, decision, tmp_path):
    plain, strict = model.scorer(), model.with_decision(**decision)
    expected = strict.predict(COLUMNS).tolist()
    strict.save(tmp_path / "strict.nearwood")
    given = plain.with_decision(**decision)

    for scorer in (
        given,
        pickle.loads(pickle.dumps(given)),
        strict.scorer(),
        nw.Scorer.load(tmp_path / "strict.nearwood"),
    ):
        assert scorer.decision == decision
        assert scorer.predict(COLUMNS).tolist() == expected
        for form in (dict, OrderedDict, lambda record: Row(**record), lambda record: list(record.values()), pd.Series):
            assert [scorer.predict_one(form(record)) for record in RECORDS] == expected
        assert_array_equal(scorer.predict_proba(COLUMNS), plain.predict_proba(COLUMNS))
        assert_array_equal(scorer.predict_proba_one(RECORDS[0]), plain.predict_proba_one(RECORDS[0]))
    assert plain.decision is given.with_decision().decision is None
    assert given.with_decision().predict(COLUMNS).tolist() == plain.predict(COLUMNS).tolist() != expected


@pytest.mark.parametrize("table", (NAMED_TABLES | STREAMS).values(), ids=NAMED_TABLES | STREAMS)
def test_a_decision_holds_in_every_container(model, table):
    decision = DECISIONS["costs"]
    expected = model.with_decision(**decision).predict(COLUMNS)
    assert_array_equal(model.scorer().with_decision(**decision).predict(table(COLUMNS)), expected)


@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.int64])
def test_a_decision_holds_for_arrays(numeric_model, dtype):
    decision = DECISIONS["costs"]
    expected = numeric_model.with_decision(**decision).predict(MATRIX).tolist()
    scorer = numeric_model.scorer().with_decision(**decision)
    assert [scorer.predict_one(row) for row in MATRIX.astype(dtype)] == expected
    assert scorer.predict(MATRIX.astype(dtype)).tolist() == expected


def test_a_decision_keeps_the_threads_and_imports_no_heavy_library(tmp_path):
    nw.KNNClassifier(4, tune=False).fit([[0], [1], [2], [3]], [0, 0, 0, 1]).save(path := tmp_path / "model.nearwood")
    printed = run_python(f"""
        import sys
        import nearwood as nw

        scorer = nw.Scorer.load({str(path)!r}, n_jobs=1).with_decision(threshold=0.25)
        print(scorer.predict_one([0]), scorer.n_jobs, scorer.decision, *{{"sklearn", "pandas"}} & sys.modules.keys())
    """)
    assert printed == "1 1 {'threshold': 0.25, 'positive': 1}"


def test_a_scorer_refuses_a_wrong_decision():
    scorer, regressor = nw.RoteClassifier().fit(MATRIX, LABELS).scorer(), nw.TreeRegressor().fit(MATRIX, MATRIX[:, 0])
    with refused("'Low'", "not among the classes"):
        scorer.with_decision(threshold=0.1, positive="Low")
    with refused("from 0 to 1"):
        scorer.with_decision(threshold=10, positive="low")
    with refused("regressor"):
        regressor.scorer().with_decision(threshold=0.1)
    with pytest.raises(AttributeError):
        scorer.decision = DECISIONS["threshold"]
    assert regressor.scorer().decision is None
