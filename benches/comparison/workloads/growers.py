"""Each library's fastest exact single tree. A run grows it; the held-out rows are scored untimed."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..datasets import Data
from ..peers import without_fallback
from ..workload import THREADS, Deferred, Run

Predict = Callable[[Any], Any]
# From a numeric matrix and integer labels or float targets to a fitted tree's `predict`.
Fit = Callable[[Any, Any], Predict]

# XGBoost's exact method and YDF want a limit. No tree here comes near this one.
UNLIMITED_DEPTH = 1000
# The criterion that asks for a regression tree.
SQUARED_ERROR = "squared_error"


def nearwood(data: Data, criterion: str, max_depth: int | None, min_leaf: int) -> Run:
    options = {"criterion": criterion, "max_depth": max_depth, "min_samples_leaf": min_leaf}
    return nearwood_with(data, regression=criterion == SQUARED_ERROR, pruning=None, **options)


def nearwood_with(data: Data, regression: bool = False, **options: Any) -> Run:
    import nearwood as nw

    estimator = nw.TreeRegressor if regression else nw.TreeClassifier

    def run() -> Deferred:
        tree = estimator(n_jobs=THREADS, **options).fit(data["train"], data["train_labels"])
        return Deferred(lambda: tree.predict(data["test"]))

    return run


def scikit_learn(data: Data, criterion: str, max_depth: int | None, min_leaf: int) -> Run:
    from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

    estimator = DecisionTreeRegressor if criterion == SQUARED_ERROR else DecisionTreeClassifier
    # It has no threads.
    tree = estimator(criterion=criterion, max_depth=max_depth, min_samples_leaf=min_leaf, random_state=0)
    return _peer_run(lambda X, y: tree.fit(X, y).predict, data)


def onedal(data: Data, criterion: str, max_depth: int | None, min_leaf: int) -> Run:
    """A forest of one tree. It classifies by Gini only, so that stands in for entropy."""
    from sklearnex.ensemble import RandomForestClassifier, RandomForestRegressor

    estimator = RandomForestRegressor if criterion == SQUARED_ERROR else RandomForestClassifier

    def fit(X: Any, y: Any) -> Predict:
        # A bin for each value makes its splits exact.
        exact = {"max_bins": len(X), "min_bin_size": 1, "bootstrap": False, "max_features": None}
        forest = estimator(1, max_depth=max_depth, min_samples_leaf=min_leaf, n_jobs=THREADS, random_state=0, **exact)
        return forest.fit(X, y).predict

    return without_fallback(_peer_run(fit, data))


def xgboost(data: Data, criterion: str, max_depth: int | None, min_leaf: int) -> Run:
    """One unregularised round of squared error, which on labels 0 and 1 splits as Gini does."""
    import xgboost as xgb

    if criterion not in ("gini", SQUARED_ERROR):
        raise ValueError(f"XGBoost cannot grow a tree by {criterion}")
    options = {
        "tree_method": "exact",
        "objective": "reg:squarederror",
        "base_score": 0.5,
        "eta": 1,
        "lambda": 0,
        # Under squared error each row weighs 1.
        "min_child_weight": min_leaf,
        "max_depth": max_depth or UNLIMITED_DEPTH,
        "nthread": THREADS,
    }

    def fit(X: Any, y: Any) -> Predict:
        booster = xgb.train(options, xgb.DMatrix(X, y, nthread=THREADS), num_boost_round=1)
        if criterion == SQUARED_ERROR:
            return booster.inplace_predict
        return lambda Q: (booster.inplace_predict(Q) > 0.5).astype(int)

    return _peer_run(fit, data)


def ydf(data: Data, criterion: str, max_depth: int | None, min_leaf: int) -> Run:
    """CART without its pruning. It classifies by entropy only, so that stands in for Gini."""
    import ydf

    ydf.verbose(0)
    regression = criterion == SQUARED_ERROR

    def columns(X: Any) -> Data:
        return {f"x{j}": column for j, column in enumerate(X.T)}

    def fit(X: Any, y: Any) -> Predict:
        learner = ydf.CartLearner(
            label="label",
            task=ydf.Task.REGRESSION if regression else ydf.Task.CLASSIFICATION,
            # It counts the root as a level.
            max_depth=(max_depth or UNLIMITED_DEPTH) + 1,
            min_examples=min_leaf,
            validation_ratio=0.0,
            sorting_strategy="PRESORT",
            num_threads=THREADS,
        )
        model = learner.train(columns(X) | {"label": y if regression else y.astype(np.int32)})
        if regression:
            return lambda Q: model.predict(columns(Q))
        return lambda Q: model.predict_class(columns(Q)).astype(int)

    return _peer_run(fit, data)


def _peer_run(fit: Fit, data: Data) -> Run:
    train, labels, test = data["train"], data["train_labels"], data["test"]

    def from_array() -> Deferred:
        predict = fit(train, labels)
        return Deferred(lambda: predict(test))

    if isinstance(train, np.ndarray):
        return from_array

    from sklearn.compose import make_column_selector, make_column_transformer
    from sklearn.preprocessing import OrdinalEncoder

    ordinal = OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1)
    encoder = make_column_transformer((ordinal, make_column_selector(dtype_exclude="number")), remainder="passthrough")

    def from_frame() -> Deferred:
        codes, classes = labels.factorize(sort=True)
        predict = fit(encoder.fit_transform(train).astype(np.float32), codes)
        return Deferred(lambda: classes.to_numpy()[predict(encoder.transform(test).astype(np.float32))])

    return from_frame
