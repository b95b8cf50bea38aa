"""What is timed: each estimator, its features and their interfaces, and the peers that can do the same."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from pkgutil import resolve_name
from typing import Any

from comparison.workload import NEARWOOD, SCIKIT_LEARN, THREADS

from . import adapters, occasional
from .inputs import ARRAY, COMMAND_LINE, DASK, IN_MEMORY, PANDAS, SCORER

# Enough to keep both threads busy, and few enough for scikit-learn to fit them many times over.
TREES = 24

# A feature, and an interface that it goes through.
Case = tuple[str, str]

INTERFACES = {
    "fit": (*IN_MEMORY, COMMAND_LINE),
    "predict": (*IN_MEMORY, SCORER, COMMAND_LINE, DASK),
    "predict_proba": (*IN_MEMORY, SCORER, COMMAND_LINE, DASK),
    "one_row": (*IN_MEMORY, SCORER),
    "explain": IN_MEMORY,
    "contributions": IN_MEMORY,
    "apply": IN_MEMORY,
    "kneighbors": IN_MEMORY,
    "transform": IN_MEMORY,
    "outlier_scores": IN_MEMORY,
    "evaluate": (*IN_MEMORY, COMMAND_LINE),
    "save": (PANDAS,),
    "load": (PANDAS, SCORER),
} | dict.fromkeys(occasional.FEATURES, (ARRAY, PANDAS))


def _cases(*features: str, through: Collection[str] | None = None) -> list[Case]:
    return [(name, way) for name in features for way in INTERFACES[name] if through is None or way in through]


@dataclass(frozen=True)
class Entry:
    """One library's estimator."""

    # As "module:class".
    estimator: str
    options: Mapping[str, Any] = field(default_factory=dict)
    # From the names of the numeric columns and of the others. None if it takes frames as they are.
    encoder: Callable[[list[str], list[str]], Any] | None = None
    # What it is asked for, as far as it has the methods. None for all of the subject's.
    cases: Collection[Case] | None = None
    adapter: Callable[[Any], Any] = lambda estimator: estimator

    def make(self) -> Any:
        return self.adapter(resolve_name(self.estimator)(**self.options))


@dataclass(frozen=True)
class Subject:
    entries: Mapping[str, Entry]
    cases: list[Case]
    # The command line's --model.
    model: str = ""
    regression: bool = False
    # Whether each answer searches the training rows.
    scans: bool = False
    # Whether its arrays keep their gaps.
    gaps: bool = False


_THREADED = {"n_jobs": THREADS}
_KEPT = {"n_estimators": TREES, "tune": False, "keep_rows": True}
_SEEDED = {"random_state": 0}
_REGRESSOR = ("fit", "predict", "one_row", "explain", "evaluate", "save", "load", "verify")
_CLASSIFIER = (*_REGRESSOR, "predict_proba", "with_decision")
_EXPORTS = ("export_text", "to_graphviz", "to_sql", "to_dict", "rules", "pruning_path", "plot_tree")
_SCORING = ("predict", "predict_proba", "one_row")
_ONEDAL = _cases("fit", *_SCORING, "kneighbors", through=(*IN_MEMORY, SCORER))


def _ours(estimator: str, **options: Any) -> dict[str, Entry]:
    return {NEARWOOD: Entry(f"nearwood:{estimator}", options | _THREADED)}


def _shap(entry: Entry) -> Entry:
    return replace(entry, cases=_cases("explain", "contributions"), adapter=adapters.Shap)


def _fastforest(kind: str, **options: Any) -> Entry:
    estimator = "FastForest" if kind == "Regressor" else "FastForestClassifier"
    # It takes no Polars frame.
    cases = _cases("fit", *_SCORING, through=(ARRAY, PANDAS, SCORER, DASK))
    return Entry(f"fastforest:{estimator}", {"seed": 0, "allow_new_missing": True, **options}, cases=cases)


def _onedal_forest(kind: str, **options: Any) -> Entry:
    return Entry(
        f"sklearnex.ensemble:RandomForest{kind}", options | _SEEDED | _THREADED, adapters.filled_codes, _ONEDAL
    )


def _knn(kind: str) -> dict[str, Entry]:
    return _ours(f"KNN{kind}", tune=False) | {
        SCIKIT_LEARN: Entry(f"sklearn.neighbors:KNeighbors{kind}", {}, adapters.one_hot),
        "onedal": Entry(f"sklearnex.neighbors:KNeighbors{kind}", _THREADED, adapters.one_hot, _ONEDAL),
    }


def _tree(kind: str) -> dict[str, Entry]:
    leaves = {"min_samples_leaf": 5}
    tree = Entry(f"sklearn.tree:DecisionTree{kind}", leaves | _SEEDED, adapters.codes)
    return _ours(f"Tree{kind}", pruning=None, **leaves) | {
        SCIKIT_LEARN: tree,
        "onedal": _onedal_forest(kind, n_estimators=1, bootstrap=False, max_features=None, **leaves),
        "onnxruntime": replace(tree, cases=_cases(*_SCORING, through=[ARRAY]), adapter=adapters.OnnxRuntime),
        "shap": _shap(tree),
    }


def _forest(kind: str) -> dict[str, Entry]:
    shape = {"n_estimators": TREES, "max_features": "sqrt", "min_samples_leaf": 1}
    forest = Entry(f"sklearn.ensemble:RandomForest{kind}", shape | _SEEDED | _THREADED, adapters.codes)
    return _ours(f"Forest{kind}", tune=False, **shape) | {
        SCIKIT_LEARN: forest,
        "onedal": _onedal_forest(kind, **shape),
        "fastforest": _fastforest(kind, n_trees=TREES),
        "shap": _shap(forest),
    }


def _supervised(kind: str) -> dict[str, Subject]:
    """The plain settings do the same work as the peers. The defaults tune themselves, and are what most people run."""
    regression = kind == "Regressor"
    suffix, features = ("-regressor", _REGRESSOR) if regression else ("", _CLASSIFIER)
    of_trees = _cases(*features, "contributions", "apply", "to_onnx", "plot_contributions", "plot_importances")
    of_neighbors = _cases(*features, "kneighbors", "partial_fit")
    if not regression:
        of_neighbors += _cases("plot_regions", "plot_neighbors", "plot_voronoi", through=[ARRAY])
    in_brief = _cases("fit", "predict", "one_row", through=(PANDAS, SCORER))
    knn, tree = _knn(kind), _tree(kind)
    subjects = {
        "knn": Subject(knn, of_neighbors, f"knn{suffix}", scans=True),
        "tree": Subject(tree, of_trees + _cases(*_EXPORTS, "compare", "save_html"), f"tree{suffix}"),
        "forest": Subject(_forest(kind), of_trees, f"forest{suffix}"),
        "similar-cases": Subject(_ours(f"Forest{kind}", **_KEPT), _cases("kneighbors"), scans=True),
        "default-knn": Subject(knn | _ours(f"KNN{kind}"), [*in_brief, ("plot_k_curve", PANDAS)], scans=True),
        "default-tree": Subject({SCIKIT_LEARN: tree[SCIKIT_LEARN]} | _ours(f"Tree{kind}"), in_brief),
        "default-forest": Subject({"fastforest": _fastforest(kind)} | _ours(f"Forest{kind}"), in_brief),
    }
    return {f"{name}-{kind.lower()}": replace(subject, regression=regression) for name, subject in subjects.items()}


_CENTROID = Entry("sklearn.neighbors:NearestCentroid", {}, adapters.one_hot)
_RIDGE = Entry("sklearn.linear_model:RidgeClassifier", {}, adapters.one_hot)
_SEARCH = {"n_neighbors": adapters.K}

SUBJECTS = {
    **_supervised("Classifier"),
    **_supervised("Regressor"),
    "centroid": Subject(_ours("CentroidClassifier") | {SCIKIT_LEARN: _CENTROID}, _cases(*_CLASSIFIER), "centroid"),
    # No peer finds medoids, but scoring with them is the same work as with centroids.
    "medoid": Subject(
        _ours("MedoidClassifier") | {SCIKIT_LEARN: replace(_CENTROID, cases=_cases(*_SCORING))},
        _cases(*_CLASSIFIER),
        "medoid",
    ),
    "rote": Subject(_ours("RoteClassifier"), _cases(*_CLASSIFIER), "rote"),
    "least-squares": Subject(
        _ours("LeastSquaresClassifier") | {SCIKIT_LEARN: _RIDGE}, _cases(*_CLASSIFIER), "least-squares"
    ),
    "nearest-neighbors": Subject(
        _ours("NearestNeighbors", **_SEARCH)
        | {
            SCIKIT_LEARN: Entry("sklearn.neighbors:KNeighborsTransformer", _SEARCH, adapters.one_hot),
            "onedal": Entry("sklearnex.neighbors:NearestNeighbors", _SEARCH | _THREADED, adapters.one_hot, _ONEDAL),
        },
        _cases("fit", "kneighbors", "transform", "outlier_scores", "save", "load", "verify", through=IN_MEMORY),
        scans=True,
    ),
    "imputer": Subject(
        _ours("KNNImputer") | {SCIKIT_LEARN: Entry("sklearn.impute:KNNImputer", {}, adapters.codes)},
        _cases("fit", "transform", "save", "load", "verify", through=IN_MEMORY),
        scans=True,
        gaps=True,
    ),
    "index": Subject(
        {
            NEARWOOD: Entry(f"{adapters.__name__}:NearwoodIndex"),
            SCIKIT_LEARN: Entry("sklearn.neighbors:NearestNeighbors", _SEARCH),
            "faiss": Entry(f"{adapters.__name__}:FaissIndex", cases=_cases("fit", "kneighbors")),
        },
        [
            *_cases("fit", "kneighbors", "radius_neighbors", "add_and_remove", through=[ARRAY]),
            ("kneighbors", DASK),
            ("save", ARRAY),
            ("load", ARRAY),
        ],
        scans=True,
    ),
}
