"""Forests as scikit-learn estimators."""

from sklearn.utils.estimator_checks import parametrize_with_checks

import nearwood as nw

MODELS = [nw.ForestClassifier(8), nw.ForestRegressor(8), nw.ForestClassifier(8, tune=False, keep_rows=True)]


def expected_failures(forest):
    if isinstance(forest, nw.ForestRegressor):
        # scikit-learn's own forests fail it too.
        return {"check_sample_weight_equivalence_on_dense_data": "a bootstrap draws rows, so a weight is not a repeat"}
    if not forest.tune:
        # scikit-learn's own forest passes only because the check sets its `min_weight_fraction_leaf`.
        return {"check_class_weight_classifiers": "full trees end in pure leaves, which no weight can outvote"}
    return {}


@parametrize_with_checks(MODELS, expected_failed_checks=expected_failures)
def test_estimator_checks(estimator, check):
    check(estimator)
