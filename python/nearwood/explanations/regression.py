"""The explanation that suits a regressor."""

from collections.abc import Callable

from nearwood.explanations.base import Question, ValueExplanation
from nearwood.explanations.forest import ValueForestExplanation
from nearwood.explanations.neighbors import ValueNeighborsExplanation
from nearwood.explanations.path import ValuePathExplanation

_BY_KIND: dict[str, Callable[[Question], ValueExplanation]] = {
    "knn_regressor": ValueNeighborsExplanation.of,
    "tree_regressor": ValuePathExplanation.of,
    "forest_regressor": ValueForestExplanation.of,
}


def explain_value(question: Question) -> ValueExplanation:
    return _BY_KIND[question.model.kind](question)
