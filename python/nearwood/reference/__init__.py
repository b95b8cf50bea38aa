"""The answers that nearwood must give, in plain Python that is written to be read.

Nothing here uses NumPy, Rust or the rest of nearwood, and nothing is fast. A table is a list of
rows of plain cells: numbers, text, booleans, and None or NaN for a gap. Columns are known by
position. Warnings, and checks that only refuse a likely mistake, are left to the real library.
"""

from .knn import KNNClassifier
from .search import NeighborIndex, pairwise_distances

__all__ = ["KNNClassifier", "NeighborIndex", "pairwise_distances"]
