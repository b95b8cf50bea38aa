"""The lines of a least-squares classifier."""

from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from nearwood._display import features_of
from nearwood._input.alignment import check_alignment
from nearwood._input.plain import plain_labels
from nearwood.estimators.least_squares import LeastSquaresClassifier
from nearwood.plot import _columns, _data, _style
from nearwood.plot._points import class_handles, scatter
from nearwood.plot._regions import decision_regions


def regression(model: LeastSquaresClassifier, X: Any, y: Any, *, ax: Axes | None = None) -> Axes:
    """Draw the division line or the membership functions of a model of one or two number columns, over its rows."""
    schema = _data.fitted(model, LeastSquaresClassifier)._fitted().schema
    features = [feature for feature in features_of(schema) if feature.is_read]
    titles, divided = [feature.title for feature in features], model.divide_on_
    if len(titles) not in (1, 2):
        raise ValueError(f"the model must have one or two columns, not {len(titles)}: see decision_regions")
    if divided is None and len(titles) == 2 and len(model.classes_) != 2:
        return decision_regions(model, X, y, ax=ax)
    check_alignment(X, y, "y")
    points = _columns.points_of(X, schema, [feature.position for feature in features])
    classes, codes = _data.class_codes(y, len(points), plain_labels(model.classes_))

    names = _style.distinct(classes)
    ax = _style.axes_with_legend(ax, [*names, f"membership of {names[-1]}"])
    lines: dict[str, Artist]
    if len(titles) == 2:
        order = [1, 0] if divided == features[0].position else [0, 1]
        lines = _plane(ax, model, points[:, order], codes, [titles[at] for at in order], names)
    elif divided is None:
        lines = _memberships(ax, model, points[:, 0], codes, titles[0], names)
        _style.name_axes(ax, titles[0], "membership")
    else:
        scatter(ax, np.column_stack([points[:, 0], codes]), codes)
        cut = model.intercept_[0]
        lines = {f"division at {cut:.4g}": ax.axvline(cut, color="black")}
        ax.set_yticks(range(len(names)), names, **_style.LITERAL)
        ax.margins(y=0.5)
        _style.name_axes(ax, titles[0], "class")
    _style.legend(ax, [*class_handles(len(classes)), *lines.values()], [*names, *lines])
    return ax


def _slopes(model: LeastSquaresClassifier, titles: list[str]) -> _data.Floats:
    """Return each function's slopes along these columns. A column that was left out has a coefficient too."""
    names = model.coef_names_
    return model.coef_[:, [names.index(title) for title in titles if title in names]]


def _plane(
    ax: Axes,
    model: LeastSquaresClassifier,
    points: _data.Floats,
    codes: _data.Codes,
    titles: list[str],
    names: list[str],
) -> dict[str, Artist]:
    scatter(ax, points, codes)
    across, up = np.array(_data.limits(points[:, 0])), np.array(_data.limits(points[:, 1]))
    slopes, intercept = _slopes(model, titles)[0], model.intercept_[0]
    ax.set(xlim=across, ylim=up)
    _style.name_axes(ax, *titles)
    if model.divide_on_ is not None:
        return {"division line": ax.plot(across, intercept + slopes[0] * across, color="black")[0]}
    # The function is linear, so its corners give its level lines exactly.
    heights = intercept + slopes[0] * across + slopes[1] * up[:, None]
    levels = [level for level in (0, 0.25, 0.5, 0.75, 1) if heights.min() < level < heights.max()]
    if not levels:
        return {}
    widths = [1.8 if level == 0.5 else 0.5 for level in levels]
    contours = ax.contour(across, up, heights, levels=levels, colors="black", linewidths=widths)
    box = {"facecolor": "white", "edgecolor": "none", "pad": 1}
    for level, path in zip(levels, contours.get_paths(), strict=True):
        start, end = np.asarray(path.vertices)[[0, -1]]
        # Near an end of its line a label is least likely to cover rows.
        x, y = start + 0.06 * (end - start)
        ax.text(x, y, f"{level:g}", ha="center", va="center", fontsize=9, bbox=box)
    return {f"membership of {names[1]}": contours.legend_elements()[0][0]}


def _memberships(
    ax: Axes, model: LeastSquaresClassifier, values: _data.Floats, codes: _data.Codes, title: str, names: list[str]
) -> dict[str, Artist]:
    is_binary = len(model.classes_) == 2
    # With more classes every row is drawn at 1, its membership of its own class.
    scatter(ax, np.column_stack([values, codes == 1 if is_binary else np.ones(len(values))]), codes)
    across = np.linspace(*_data.limits(values), 9)
    heights = model.intercept_[:, None] + _slopes(model, [title]) * across
    if not is_binary:
        for at, line in enumerate(heights):
            ax.plot(across, line, color=_style.colour(at), marker=_style.marker(at), markersize=4, fillstyle="none")
        return {}
    return {
        f"membership of {names[1]}": ax.plot(across, heights[0], color="black")[0],
        "threshold 0.5": ax.axhline(0.5, color="grey", linestyle=":"),
    }
