"""How much each column matters to a model."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from sklearn.utils.validation import check_is_fitted

from nearwood._options.checks import integer
from nearwood.plot._style import LITERAL, axes, colour, distinct


def importances(model: Any, *, top: int = 30, ax: Axes | None = None) -> Axes:
    """Draw the `top` largest of a model's `feature_importances_`, or of a kNN model's `feature_weights_`."""
    top = integer("top", top, 1)
    if not hasattr(model, "fit"):
        raise TypeError(f"model must be a fitted estimator, not {type(model).__name__}")
    check_is_fitted(model)
    if hasattr(model, "feature_importances_"):
        values, title = np.asarray(model.feature_importances_), "importance"
    elif not hasattr(model, "feature_weights_"):
        raise TypeError(f"{type(model).__name__} has neither feature_importances_ nor feature_weights_")
    elif model.feature_weights_ is None:
        raise ValueError("this model weighs all columns alike: fit it with feature_weights='mutual_info' or 'learned'")
    else:
        values, title = np.asarray(model.feature_weights_), "weight in the distance"
    names = getattr(model, "feature_names_in_", [f"x{at}" for at in range(len(values))])
    order = np.argsort(-values, kind="stable")[:top]

    ax = axes(ax, 7, 1.1 + 0.26 * len(order))
    bars = ax.barh(range(len(order)), values[order], color=colour(0))
    ax.bar_label(bars, fmt="%.3g", padding=3, fontsize=8)
    ax.set_yticks(range(len(order)), distinct([names[at] for at in order]), **LITERAL)
    ax.set_ylim(len(order) - 0.4, -0.6)
    ax.margins(x=0.14)
    ax.set_xlabel(title if len(order) == len(values) else f"{title} (the largest {top} of {len(values):,} columns)")
    return ax
