"""The model inside pipelines and searches."""

from collections.abc import Mapping
from typing import Any

from sklearn.pipeline import Pipeline


def last_step(model: Any) -> Any:
    return last_step(model.steps[-1][1]) if isinstance(model, Pipeline) else model


def innermost(model: Any, parameter: str) -> Any:
    """Return the model that is fitted last, or None if a search varies it or this parameter of it."""
    path, varied = "", set()
    while True:
        if isinstance(model, Pipeline):
            name, model = model.steps[-1]
        elif (searched := _searched(model)) is not None:
            varied |= {f"{path}estimator__{key}__" for key in searched}
            name, model = "estimator", model.estimator
        else:
            return None if f"{path}{parameter}__".startswith(tuple(varied)) else model
        path += f"{name}__"


def _searched(model: Any) -> list[str] | None:
    """Return the names of the parameters that a search varies, or None for any other model."""
    own = getattr(model, "__dict__", {})  # A frozen search passes its attributes on, but searches no more.
    if (grids := own.get("param_grid", own.get("param_distributions"))) is None or "estimator" not in own:
        return None
    return [key for grid in ([grids] if isinstance(grids, Mapping) else grids) for key in grid]
