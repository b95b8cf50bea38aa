"""A saved classifier, fitted again."""

import os
from typing import Any

from nearwood import _core
from nearwood._saving.contents import Saved, reading_damaged
from nearwood.estimators._base import Classifier
from nearwood.estimators.knn import KNNClassifier
from nearwood.estimators.least_squares import LeastSquaresClassifier
from nearwood.estimators.prototypes import CentroidClassifier, MedoidClassifier
from nearwood.estimators.rote import RoteClassifier
from nearwood.estimators.tree import TreeClassifier

CLASSIFIERS: dict[str, type[Classifier]] = {
    kind._kind: kind
    for kind in (
        KNNClassifier,
        TreeClassifier,
        CentroidClassifier,
        MedoidClassifier,
        RoteClassifier,
        LeastSquaresClassifier,
    )
}


def load(path: str | os.PathLike[str]) -> Any:
    """Return the fitted classifier that `save` wrote. The file runs no code.

    Raises
    ------
    ValueError
        If the file is damaged, is not a model, or is too new.
    """
    saved = Saved.load(path)
    with reading_damaged():
        return _restore(saved)


def _restore(saved: Saved) -> Classifier:
    params, attributes = dict(saved.params), dict(saved.attributes)
    if saved.kind == "rote":
        if given := params["fallback"]:
            params["fallback"] = CLASSIFIERS[given["kind"]](**given["params"])
        fitted, model = attributes["fallback_"], _core.rote_fallback(saved.model)
        if (fitted is None) != (model is None) or (model is not None and fitted["kind"] != model.kind):
            raise ValueError("the fallback is not the one described")
        attributes["fallback_"] = model and _restore(saved._replace(model=model, **fitted))
    classifier = CLASSIFIERS[saved.kind](**params)
    if strays := attributes.keys() - set(classifier._saved_attributes):
        raise ValueError(f"unknown attribute {min(strays)!r}")
    classifier._adopt(saved.model, saved.classes, attributes, has_text_names=saved.has_text_names)
    return classifier
