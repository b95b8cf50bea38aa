"""The explanation that suits a regressor."""

from nearwood.explanations.base import Question, ValueExplanation
from nearwood.explanations.neighbors import ValueNeighborsExplanation
from nearwood.explanations.path import ValuePathExplanation


def explain_value(question: Question) -> ValueExplanation:
    kind = ValuePathExplanation if question.model.kind == "tree_regressor" else ValueNeighborsExplanation
    return kind.of(question)
