"""A saved classifier, fitted again."""

import os
from typing import Any

from nearwood._saved import Saved, reading_damaged
from nearwood.classifiers._base import Classifier
from nearwood.classifiers.knn import KNNClassifier
from nearwood.classifiers.tree import TreeClassifier

CLASSIFIERS: dict[str, type[Classifier]] = {kind._kind: kind for kind in (KNNClassifier, TreeClassifier)}


def load(path: str | os.PathLike[str]) -> Any:
    """Return the fitted classifier that `save` wrote. The file runs no code.

    Raises
    ------
    ValueError
        If the file is damaged, is not a model, or is too new.
    """
    saved = Saved.load(path)
    with reading_damaged():
        classifier = CLASSIFIERS[saved.kind](**saved.params)
        if strays := saved.attributes.keys() - set(classifier._saved_attributes):
            raise ValueError(f"unknown attribute {min(strays)!r}")
        classifier._adopt(saved.model, saved.classes, saved.attributes, has_text_names=saved.has_text_names)
    return classifier
