"""Helpers shared by the forest tests."""

import numpy as np
import pytest

import nearwood as nw

FORESTS = [nw.ForestClassifier, nw.ForestRegressor]
both_forests = pytest.mark.parametrize("kind", FORESTS, ids=["classes", "values"])


def outputs(model, X):
    """A classifier's probabilities, or a regressor's values."""
    return model.predict(X) if getattr(model, "classes_", None) is None else model.predict_proba(X)


def target_for(kind, values):
    """The numbers themselves for a regressor, and for a classifier whether each is above 0."""
    return values if kind is nw.ForestRegressor else np.asarray(values) > 0


def slopes(kind, n_rows, seed=0, noise=0.5):
    """Five number columns, of which the first two make the target."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, 5))
    return X, target_for(kind, X[:, 0] + 0.7 * X[:, 1] + rng.normal(0, noise, n_rows))
