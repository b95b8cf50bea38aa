"""Classification by a decision tree."""

import math
from collections.abc import Mapping
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.utils import Bunch

from nearwood import _core
from nearwood._input.labels import encode_labels
from nearwood._input.plain import plain_labels
from nearwood._options.checks import integer, is_auto, jobs, number, one_of
from nearwood._records import Growth, Training, TreeRequest
from nearwood.estimators._base import Classifier
from nearwood.explanations.base import Question
from nearwood.explanations.path import PathExplanation
from nearwood.export import from_dict, printing, to_dict
from nearwood.export.rules import Rule, rules
from nearwood.export.sql import to_sql
from nearwood.export.structure import Structure


class TreeClassifier(Classifier):
    """A binary decision tree on a table as it is: thresholds, sets of categories and gaps. It prunes itself.

    `TreeClassifier(criterion="gini", pruning=None, min_samples_leaf=1)` is plain CART.

    Parameters
    ----------
    criterion : {"auto", "gini", "entropy", "gain_ratio"}
        `"auto"` is gain ratio, with each split charged for the bits that it takes to describe.
    pruning : {"auto", "pessimistic", "cost_complexity"} or None
        `"auto"` is pessimistic and stricter on noisy data, or cost-complexity where `ccp_alpha` is given.
    ccp_alpha : float, optional
        The alpha for cost-complexity pruning; cross-validated by default.
    max_depth, max_leaf_nodes, min_samples_leaf, min_samples_split, min_impurity_decrease
        As in scikit-learn.
    categorical_features, missing, class_weight, n_jobs, verbose
        As for `KNNClassifier`. A tree never imputes: each split learns where gaps go.

    Attributes
    ----------
    classes_ : ndarray
    best_params_ : dict
        The criterion, pruning, alpha and leaf size in use.
    feature_importances_ : ndarray
        Each column's share of the fall in impurity.
    ignored_features_ : list
        The columns left out as ids.
    """

    _kind = "tree"

    def __init__(
        self,
        *,
        criterion: str = "auto",
        pruning: str | None = "auto",
        ccp_alpha: float | None = None,
        max_depth: int | None = None,
        max_leaf_nodes: int | None = None,
        min_samples_leaf: float | Literal["auto"] = "auto",
        min_samples_split: float = 2,
        min_impurity_decrease: float = 0.0,
        categorical_features: Any = None,
        missing: str = "impute",
        class_weight: Any = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.criterion = criterion
        self.pruning = pruning
        self.ccp_alpha = ccp_alpha
        self.max_depth = max_depth
        self.max_leaf_nodes = max_leaf_nodes
        self.min_samples_leaf = min_samples_leaf
        self.min_samples_split = min_samples_split
        self.min_impurity_decrease = min_impurity_decrease
        self.categorical_features = categorical_features
        self.missing = missing
        self.class_weight = class_weight
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _fit_model(self, training: Training) -> tuple[_core.Model, dict[str, Any]]:
        rows = training.table.rows if training.sample_weight is None else int(np.count_nonzero(training.sample_weight))
        leaf_rows = 1 if is_auto(self.min_samples_leaf) else self.min_samples_leaf
        criterion = one_of("criterion", self.criterion, ["auto", "gini", "entropy", "gain_ratio", "log_loss"])
        criterion = criterion.replace("log_loss", "entropy")
        growth = Growth(
            None if self.max_depth is None else integer("max_depth", self.max_depth, 1),
            None if self.max_leaf_nodes is None else integer("max_leaf_nodes", self.max_leaf_nodes, 2),
            _row_count("min_samples_leaf", leaf_rows, 1, rows),
            _row_count("min_samples_split", self.min_samples_split, 2, rows),
            _finite("min_impurity_decrease", self.min_impurity_decrease),
        )
        pruning = one_of("pruning", self.pruning, ["auto", "pessimistic", "cost_complexity", None])
        alpha = None if self.ccp_alpha is None else _finite("ccp_alpha", self.ccp_alpha)
        if pruning == "auto" and alpha is not None:
            pruning = "cost_complexity"
        if alpha and pruning != "cost_complexity":
            raise ValueError(f"ccp_alpha is for cost-complexity pruning, but pruning is {pruning!r}")
        model, alpha = _core.fit_tree_classifier(training, TreeRequest(criterion, growth, pruning, alpha))
        in_use = {"criterion": criterion, "min_samples_leaf": growth.min_samples_leaf}
        return model, {"best_params_": in_use | {"pruning": pruning, "ccp_alpha": alpha}}

    @classmethod
    def from_dict(cls, description: Mapping[str, Any]) -> Self:
        """Return a fitted tree from what `to_dict` gives, or from one written by hand in that form."""
        classes, _ = encode_labels(from_dict.labels_of(description))
        model = from_dict.from_dict(description, plain_labels(classes))
        tree = cls(missing=description.get("missing", "impute"))
        tree._adopt(model, classes, {}, has_text_names=model.schema.names is not None)
        return tree

    def apply(self, X: Any) -> NDArray[np.int64]:
        """Return each row's leaf, as its position among the nodes of `to_dict`."""
        return self._tree().apply(self._read(X), jobs(self.n_jobs))

    def get_depth(self) -> int:
        """Return the greatest number of splits on the way to a leaf."""
        return self._tree().depth()

    def get_n_leaves(self) -> int:
        """Return the number of leaves."""
        return self._tree().leaf_count()

    @property
    def feature_importances_(self) -> NDArray[np.float64]:
        return np.array(self._tree().importances())

    def cost_complexity_pruning_path(self, X: Any, y: Any, sample_weight: Any = None) -> Bunch:
        """Return the `ccp_alphas` at which this data's full tree shrinks, and its `impurities` from then on."""
        path = clone(self).set_params(pruning=None, ccp_alpha=None).fit(X, y, sample_weight)._tree().pruning_path()
        alphas, impurities = np.array(path).T
        return Bunch(ccp_alphas=alphas, impurities=impurities)

    def rules(self) -> list[Rule]:
        """Return one rule a leaf, with the conditions on each column merged. Every row matches exactly one."""
        return rules(self._structure())

    def export_text(self) -> str:
        """Return the tree as indented text."""
        return printing.export_text(self._structure())

    def to_graphviz(self) -> str:
        """Return the tree as DOT source."""
        return printing.to_graphviz(self._structure())

    def to_sql(self, table: str | None = None) -> str:
        """Return one SQL expression that gives each row's label. `table` qualifies the columns' names."""
        return to_sql(self._structure(), table)

    def to_dict(self) -> dict[str, Any]:
        """Return the tree as plain data, with its nodes in a flat list."""
        return to_dict.to_dict(self._structure())

    def _explain(self, question: Question) -> PathExplanation:
        return PathExplanation.of(question, Structure(question.model, question.classes, question.features))

    def _tree(self) -> _core.Tree:
        return _core.Tree(self._fitted())

    def _structure(self) -> Structure:
        return Structure(self._fitted(), plain_labels(self.classes_))


def _finite(name: str, value: object) -> float:
    return min(number(name, value), 1e300)


def _row_count(name: str, value: object, least: int, rows: int) -> int:
    """Return a number of rows, which may be given as a fraction of all."""
    if isinstance(value, float | np.floating) and (0 < value < 1 or (value == 1 and least > 1)):
        return max(least, math.ceil(value * rows))
    return integer(name, value, least)
