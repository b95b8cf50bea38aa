"""Pictures of models and their reports. Each function takes `ax=` and returns the axes."""

try:
    import matplotlib  # noqa: F401
except ImportError as error:
    raise ImportError("nearwood.plot needs matplotlib: pip install matplotlib") from error

from nearwood.plot._calibration import calibration
from nearwood.plot._confusion import confusion_matrix
from nearwood.plot._contributions import contributions
from nearwood.plot._curves import precision_recall, roc
from nearwood.plot._importances import importances
from nearwood.plot._k_curve import k_curve
from nearwood.plot._neighbors import neighbors
from nearwood.plot._regions import decision_regions
from nearwood.plot._regression import regression
from nearwood.plot._residuals import residuals
from nearwood.plot._thresholds import thresholds
from nearwood.plot._tree import tree
from nearwood.plot._voronoi import voronoi

__all__ = [
    "calibration",
    "confusion_matrix",
    "contributions",
    "decision_regions",
    "importances",
    "k_curve",
    "neighbors",
    "precision_recall",
    "regression",
    "residuals",
    "roc",
    "thresholds",
    "tree",
    "voronoi",
]
