"""The `fit` of the estimators that take groups of rows."""

from typing import Any, ClassVar, Self

from nearwood.estimators._estimator import Estimator


class GroupedEstimator(Estimator):
    # Else scikit-learn's metadata routing would refuse the groups that it is given for a splitter.
    __metadata_request__fit: ClassVar[dict[str, bool]] = {"groups": True}

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Learn from a table and its target. A fit that fails or is interrupted leaves the model as it was.

        A `sample_weight` multiplies a row's vote, and 0 removes the row. `groups` names each row's subject, such as a
        patient or a customer: in tuning and out of bag, the rows of a group tell nothing of each other.
        """
        return self._read_and_learn(X, y, sample_weight, groups)
