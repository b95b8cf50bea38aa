"""The answers that nearwood must give, in plain Python that is written to be read.

Nothing here uses NumPy, Rust or the rest of nearwood, and nothing is fast. A table is a list of
rows of plain cells: numbers, text, booleans, and None or NaN for a gap. Columns are known by
position. Warnings, and checks that only refuse a likely mistake, are left to the real library.
"""

from .growth import grow
from .knn import KNNClassifier
from .least_squares import LeastSquaresClassifier
from .outliers import outlier_scores
from .prototypes import CentroidClassifier, MedoidClassifier
from .pruning import cost_complexity_path, prune_auto, prune_cost_complexity, prune_pessimistic
from .rote import RoteClassifier
from .search import NeighborIndex, pairwise_distances
from .tree import Tree
from .tree_checks import check_splits

__all__ = [
    "CentroidClassifier",
    "KNNClassifier",
    "LeastSquaresClassifier",
    "MedoidClassifier",
    "NeighborIndex",
    "RoteClassifier",
    "Tree",
    "check_splits",
    "cost_complexity_path",
    "grow",
    "outlier_scores",
    "pairwise_distances",
    "prune_auto",
    "prune_cost_complexity",
    "prune_pessimistic",
]
