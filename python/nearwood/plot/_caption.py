"""The small print above a plot of a model's predictions."""

import textwrap
from typing import Any

from matplotlib.axes import Axes

from nearwood._display import show_decision
from nearwood._input.plain import plain_labels
from nearwood.estimators._estimator import Estimator
from nearwood.plot import _style
from nearwood.scorer import Scorer

# Characters that fit above the default axes.
_LINE_WIDTH = 70


def state_decision(ax: Axes, model: Any) -> None:
    """Add a line for a threshold or costs, without which the labels would pass for the most probable classes."""
    if isinstance(model, Estimator | Scorer) and (decision := model._model.decision) is not None:
        names = _style.distinct(plain_labels(model.classes_))
        lines = textwrap.wrap(f"decision: {show_decision(decision, names)}", _LINE_WIDTH)
        ax.set_title("\n".join(filter(None, [*lines, ax.get_title()])), fontsize=9, **_style.LITERAL)
