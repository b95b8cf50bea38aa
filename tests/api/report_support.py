"""A table of rare events, for the tests of reports."""

import numpy as np
from scipy.special import expit
from sklearn.linear_model import LogisticRegression


def rare_events(rows=2000, seed=0):
    """Return two columns, labels of which about 6% are "bad", and each row's true risk."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 2))
    risk = expit(0.8 * X[:, 0] - 3)
    return X, np.where(rng.random(rows) < risk, "bad", "good"), risk


def logistic():
    # The default solver of scikit-learn 1.6 gets a warning from later SciPys.
    return LogisticRegression(solver="newton-cholesky")
