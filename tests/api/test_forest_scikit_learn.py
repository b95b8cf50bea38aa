"""Forests as scikit-learn estimators."""

from sklearn.utils.estimator_checks import parametrize_with_checks

import nearwood as nw
from api_support import weights_are_no_repeats

MODELS = [nw.ForestClassifier(8), nw.ForestRegressor(8), nw.ForestClassifier(8, tune=False, keep_rows=True)]


def expected_failures(forest):
    if isinstance(forest, nw.ForestRegressor):
        # scikit-learn's own forests fail it too.
        return weights_are_no_repeats("a bootstrap draws rows")
    if not forest.tune:
        # scikit-learn's own forest passes only because the check sets its `min_weight_fraction_leaf`.
        return {"check_class_weight_classifiers": "full trees end in pure leaves, which no weight can outvote"}
    return {}


@parametrize_with_checks(MODELS, expected_failed_checks=expected_failures)
def test_estimator_checks(estimator, check):
    check(estimator)
