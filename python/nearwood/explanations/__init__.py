"""Why a classifier gave one row its class."""

from nearwood.explanations.base import Explanation
from nearwood.explanations.linear import LinearExplanation
from nearwood.explanations.neighbors import NeighborsExplanation, PrototypeExplanation
from nearwood.explanations.path import PathExplanation
from nearwood.explanations.rote import RoteExplanation

__all__ = [
    "Explanation",
    "LinearExplanation",
    "NeighborsExplanation",
    "PathExplanation",
    "PrototypeExplanation",
    "RoteExplanation",
]
