"""Exact nearest neighbours and decision trees for real tables."""

from importlib import import_module
from typing import TYPE_CHECKING

from nearwood._config import show_config
from nearwood._core import VERSION
from nearwood._warnings import UnseenCategoryWarning
from nearwood.distance import pairwise_distances
from nearwood.index import NeighborIndex
from nearwood.scorer import Scorer

if TYPE_CHECKING:
    from nearwood import reference
    from nearwood.classifiers._loading import load
    from nearwood.classifiers.knn import KNNClassifier
    from nearwood.classifiers.tree import TreeClassifier
    from nearwood.verification import verify

__version__ = VERSION
__all__ = [
    "KNNClassifier",
    "NeighborIndex",
    "Scorer",
    "TreeClassifier",
    "UnseenCategoryWarning",
    "load",
    "pairwise_distances",
    "reference",
    "show_config",
    "verify",
]

# These load on first use: scikit-learn alone takes longer to import than most searches take to run.
_LAZY_MODULES = {"reference"}
_LAZY_NAMES = {
    "KNNClassifier": "nearwood.classifiers.knn",
    "TreeClassifier": "nearwood.classifiers.tree",
    "load": "nearwood.classifiers._loading",
    "verify": "nearwood.verification",
}


def __getattr__(name: str) -> object:
    if name in _LAZY_MODULES:
        return import_module(f"nearwood.{name}")
    if name in _LAZY_NAMES:
        return getattr(import_module(_LAZY_NAMES[name]), name)
    raise AttributeError(f"module 'nearwood' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
