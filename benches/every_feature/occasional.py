"""The features that a program calls now and then: exports, checks, additions and plots.

Each takes a fitted model and its data. Only scikit-learn is a peer here, and only on arrays.
"""

import io
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from comparison.datasets import Data

Call = Callable[[Any, Data], Any]

FEW_ROWS = 16
# In standard deviations, since the arrays' columns are standardised.
RADIUS = 1.5
DRAWN_DEPTH = 4
PLANE = (0, 1)
ALL_LEVELS = 1000


@dataclass(frozen=True)
class Feature:
    ours: Call
    peer: Call | None = None
    # They load so slowly that the call would pass for a long one, which is not repeated.
    modules: tuple[str, ...] = ()
    changes_model: bool = False


def _method(name: str, **options: Any) -> Call:
    return lambda model, _: getattr(model, name)(**options)


def _of_sklearn_tree(name: str, **options: Any) -> Call:
    def call(model: Any, _: Data) -> Any:
        import sklearn.tree

        return getattr(sklearn.tree, name)(model, **options)

    return call


def _skl2onnx(model: Any, data: Data) -> Any:
    from skl2onnx import to_onnx

    return to_onnx(model, data["train"][:1].astype(np.float32))


def _pruning_path(model: Any, data: Data) -> Any:
    return model.cost_complexity_pruning_path(data["train"], data["train_labels"])


def _radius_neighbors(model: Any, data: Data) -> Any:
    return model.radius_neighbors(data["test"], RADIUS)


def _partial_fit(model: Any, data: Data) -> Any:
    return model.partial_fit(data["test"][:FEW_ROWS], data["test_labels"][:FEW_ROWS])


def _refit(model: Any, data: Data) -> Any:
    X, y = (np.concatenate([data[f"train{part}"], data[f"test{part}"][:FEW_ROWS]]) for part in ("", "_labels"))
    return model.fit(X, y)


def _add_and_remove(model: Any, data: Data) -> None:
    model.index.remove(model.index.add(data["test"][:FEW_ROWS]))


def _with_decision(model: Any, data: Data) -> Any:
    return model.with_decision(costs={tuple(model.classes_[:2]): 5}).predict(data["test"])


def _verify(model: Any, data: Data) -> Any:
    from nearwood import verify

    return verify(model, data["test"][:FEW_ROWS], verbose=False)


def _compare(model: Any, data: Data) -> Any:
    from nearwood import compare

    return compare({"first": model, "second": model}, data["train"], data["train_labels"], cv=2)


def _page(model: Any, data: Data) -> Any:
    """The page of a test set's report, which holds each plot of a report."""
    from tempfile import TemporaryDirectory

    from nearwood import evaluate

    with TemporaryDirectory() as folder:
        evaluate(model, data["test"], data["test_labels"], cv=None).save_html(f"{folder}/report.html")


def _rendered(draw: Callable[[Any], Any]) -> None:
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure

    figure = FigureCanvasAgg(Figure()).figure
    draw(figure.add_subplot())
    figure.savefig(io.BytesIO(), format="png")


def _plot(name: str, arguments: Callable[[Any, Data], tuple[Any, ...]], **options: Any) -> Feature:
    def call(model: Any, data: Data) -> None:
        from nearwood import plot

        _rendered(lambda ax: getattr(plot, name)(*arguments(model, data), ax=ax, **options))

    return Feature(call)


def _sklearn_plot_tree(model: Any, _: Data) -> None:
    from sklearn.tree import plot_tree

    _rendered(lambda ax: plot_tree(model, max_depth=DRAWN_DEPTH, filled=True, ax=ax))


def _alone(model: Any, _: Data) -> tuple[Any, ...]:
    return (model,)


def _with_rows(model: Any, data: Data) -> tuple[Any, ...]:
    return model, data["train"], data["train_labels"]


FEATURES = {
    "export_text": Feature(_method("export_text"), _of_sklearn_tree("export_text", max_depth=ALL_LEVELS)),
    "to_graphviz": Feature(_method("to_graphviz"), _of_sklearn_tree("export_graphviz", filled=True)),
    "to_onnx": Feature(_method("to_onnx"), _skl2onnx, modules=("nearwood.export.onnx.model", "skl2onnx")),
    "to_sql": Feature(_method("to_sql", dialect="postgresql")),
    "to_dict": Feature(_method("to_dict")),
    "rules": Feature(_method("rules")),
    "pruning_path": Feature(_pruning_path, _pruning_path),
    "radius_neighbors": Feature(_radius_neighbors, _radius_neighbors),
    "partial_fit": Feature(_partial_fit, _refit, changes_model=True),
    "add_and_remove": Feature(_add_and_remove, changes_model=True),
    "with_decision": Feature(_with_decision),
    "verify": Feature(_verify),
    "compare": Feature(_compare),
    "save_html": Feature(_page),
    "plot_tree": replace(_plot("tree", _alone, max_depth=DRAWN_DEPTH), peer=_sklearn_plot_tree),
    "plot_importances": _plot("importances", _alone),
    "plot_k_curve": _plot("k_curve", _alone),
    "plot_contributions": _plot("contributions", lambda model, data: (model, data["test"][:FEW_ROWS])),
    "plot_regions": _plot("decision_regions", _with_rows, columns=PLANE),
    "plot_neighbors": _plot(
        "neighbors", lambda model, data: (*_with_rows(model, data), data["test"][:1]), columns=PLANE
    ),
    "plot_voronoi": _plot("voronoi", lambda model, data: _with_rows(model, data)[1:], columns=PLANE),
}
