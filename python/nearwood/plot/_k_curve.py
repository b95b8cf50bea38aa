"""Tuning's loss or R² against k."""

from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, NullLocator

from nearwood.estimators.knn import KNNClassifier, KNNRegressor
from nearwood.plot._data import fitted
from nearwood.plot._style import axes_with_legend, colour, legend, marker

_OPTIONS = ("metric", "scale", "categorical_distance", "feature_weights")


def k_curve(model: KNNClassifier | KNNRegressor, *, ax: Axes | None = None) -> Axes:
    """Draw the loss or R² that tuning found for each k and vote under the chosen distance, and ring the choice.

    A classifier's loss is the error rate plus two Brier scores. Accuracy alone is flat where one class is rare.
    """
    results, best = fitted(model, KNNClassifier, KNNRegressor).tuning_results_, model.best_params_
    is_regressor = isinstance(model, KNNRegressor)
    if len(set(results.get("n_neighbors", []))) < 2:
        raise ValueError("k was not tuned: that needs n_neighbors='auto', tune=True and at least 30 rows")
    rows = [dict(zip(results, values, strict=True)) for values in zip(*results.values(), strict=True)]
    rows = [row for row in rows if all(row[name] == "given" or row[name] == best[name] for name in _OPTIONS)]
    # The last stage that scored the distance saw the most rows.
    rows = [row for row in rows if row["stage"] == rows[-1]["stage"]]
    curves: dict[str, dict[int, float]] = {}
    for row in rows:
        curves.setdefault(row["weights"], {})[row["n_neighbors"]] = row["r2" if is_regressor else "loss"]

    k, vote = best["n_neighbors"], best["weights"]
    names = [*curves, f"chosen: k = {k}"]
    ax = axes_with_legend(ax, names)
    lines = []
    for at, curve in enumerate(curves.values()):
        lines += ax.plot(list(curve), list(curve.values()), color=colour(at), marker=marker(at), markersize=4)
    lines += ax.plot([k], [curves[vote][k]], "o", color="black", fillstyle="none", markersize=13, markeredgewidth=1.5)
    # The values of k that are tried grow geometrically.
    ax.set_xscale("log")
    ax.xaxis.set(major_locator=LogLocator(subs=(1, 3)), major_formatter="{x:g}", minor_locator=NullLocator())
    ax.set(xlabel="k", ylabel="leave-one-out R²" if is_regressor else "leave-one-out loss")
    legend(ax, lines, names)
    return ax
