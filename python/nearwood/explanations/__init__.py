"""Why a classifier gave one row its class, or a regressor its value."""

from nearwood.explanations.base import Explanation, ValueExplanation
from nearwood.explanations.decision import ByCosts, ByThreshold
from nearwood.explanations.forest import ForestExplanation, ValueForestExplanation
from nearwood.explanations.linear import LinearExplanation
from nearwood.explanations.neighbors import NeighborsExplanation, PrototypeExplanation, ValueNeighborsExplanation
from nearwood.explanations.path import PathExplanation, ValuePathExplanation
from nearwood.explanations.rote import RoteExplanation

__all__ = [
    "ByCosts",
    "ByThreshold",
    "Explanation",
    "ForestExplanation",
    "LinearExplanation",
    "NeighborsExplanation",
    "PathExplanation",
    "PrototypeExplanation",
    "RoteExplanation",
    "ValueExplanation",
    "ValueForestExplanation",
    "ValueNeighborsExplanation",
    "ValuePathExplanation",
]
