"""The answers that nearwood must give, in plain Python that is written to be read.

Nothing here uses NumPy, Rust or the rest of nearwood, and nothing is fast. A table is a list of
rows of plain cells: numbers, text, booleans, times, and None or NaN for a gap. Columns are known by
position, and a `Heading` gives one a name or a categorical dtype. Warnings, and checks that only
refuse a likely mistake, are left to the real library.
"""

from .automatic_pruning import prune_auto
from .bootstrap import ForestTable
from .cells import Time
from .class_checks import check_splits
from .column_types import Heading
from .decision import class_by_costs, class_by_threshold, expected_costs
from .forest import Forest
from .forest_checks import check_forest
from .forest_fit import grow_forest
from .forest_recipe import Recipe, Setting
from .growth import grow, grow_regression
from .imputer import KNNImputer
from .knn import KNNClassifier, KNNRegressor
from .learned import Learnt, Term
from .least_squares import LeastSquaresClassifier
from .nearest_neighbors import NearestNeighbors
from .outliers import outlier_scores
from .prototypes import CentroidClassifier, MedoidClassifier
from .pruning import cost_complexity_path, prune_cost_complexity, prune_pessimistic
from .rote import RoteClassifier
from .search import NeighborIndex, pairwise_distances
from .shapley import contributions
from .shrinkage import shrink
from .sparse_rows import SparseRow, SparseSchema
from .tree import RegressionTree, Tree
from .value_checks import check_regression_splits

__all__ = [
    "CentroidClassifier",
    "Forest",
    "ForestTable",
    "Heading",
    "KNNClassifier",
    "KNNImputer",
    "KNNRegressor",
    "Learnt",
    "LeastSquaresClassifier",
    "MedoidClassifier",
    "NearestNeighbors",
    "NeighborIndex",
    "Recipe",
    "RegressionTree",
    "RoteClassifier",
    "Setting",
    "SparseRow",
    "SparseSchema",
    "Term",
    "Time",
    "Tree",
    "check_forest",
    "check_regression_splits",
    "check_splits",
    "class_by_costs",
    "class_by_threshold",
    "contributions",
    "cost_complexity_path",
    "expected_costs",
    "grow",
    "grow_forest",
    "grow_regression",
    "outlier_scores",
    "pairwise_distances",
    "prune_auto",
    "prune_cost_complexity",
    "prune_pessimistic",
    "shrink",
]
