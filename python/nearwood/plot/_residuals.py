"""A regressor's errors against its predictions."""

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, LogNorm, to_hex
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from nearwood._residuals import Floats
from nearwood.evaluation import RegressionReport, Report
from nearwood.plot import _data, _style
from nearwood.plot._points import class_handles, scatter
from nearwood.plot._scales import in_plain_units, readable

# Beyond this many, points hide each other, and an SVG file grows large.
_MOST_POINTS = 2000
_CELLS_ACROSS = 60
# The means of fewer rows than this would draw noise as a trend.
_FEWEST_IN_BIN = 25
# Two means always make a slope, and more than twenty a zigzag.
_FEWEST_BINS, _MOST_BINS = 3, 20


def residuals(report: RegressionReport, *, ax: Axes | None = None) -> Axes:
    """Draw each tested row's error against its prediction, with a line through the mean errors.

    A line that leaves 0 shows a bias, and a fan shows errors that grow with the value.
    """
    if isinstance(report, Report):
        raise TypeError("residuals needs a regressor's report, but this is a classifier's: see confusion_matrix")
    if not isinstance(report, RegressionReport):
        raise TypeError(f"report must be what nearwood.evaluate returns, not {type(report).__name__}")
    if not np.isfinite(errors := report.residuals).all():
        raise ValueError("a residual is too large for a float")
    across, across_name = readable(report.predicted, "predicted")
    up, up_name = in_plain_units(errors, "residual: actual - predicted")
    bounds = (*_data.limits(across), *_data.limits(np.append(up, 0)))

    ax = _style.axes_with_legend(ax, ["1 to 10,000 rows a cell"])
    shown = _rows(ax, across, up, bounds)
    shown["no error"] = ax.axhline(0, color="black", linewidth=0.8, zorder=4)
    if len(means := _binned_means(across, up, report.weights)) >= _FEWEST_BINS:
        (shown["mean residual"],) = ax.plot(*means.T, "s-", color=_style.colour(5), markersize=3, zorder=5)
    ax.set(xlim=bounds[:2], ylim=bounds[2:])
    ax.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    _style.name_axes(ax, across_name, up_name)
    _style.legend(ax, list(shown.values()), list(shown))
    return ax


def _rows(ax: Axes, across: Floats, up: Floats, bounds: tuple[float, float, float, float]) -> dict[str, Artist]:
    """Draw points, or cells that are shaded by their counts, and return the legend's entries."""
    if len(across) <= _MOST_POINTS:
        scatter(ax, np.column_stack([across, up]), np.zeros(len(across), dtype=np.intp))
        return {"row": class_handles(1)[0]}
    # The palest shade is far from white, so that a lone outlier shows.
    shades = LinearSegmentedColormap.from_list("rows", [to_hex(_style.tint(0)), _style.colour(0), "#001c2c"])
    cells = ax.hexbin(across, up, gridsize=_CELLS_ACROSS, extent=bounds, mincnt=1, cmap=shades, linewidths=0.2)
    most = max(2, int(np.max(np.asarray(cells.get_array()))))
    cells.set_norm(norm := LogNorm(1, most))
    counts = [10**power for power in range(len(str(most)))]
    return {f"{count:,} row{'s' * (count > 1)} a cell": Patch(color=shades(norm(count))) for count in counts}


def _binned_means(across: Floats, up: Floats, weights: Floats | None) -> Floats:
    """Return the mean point of each bin of about equally many predictions. Equal predictions share a bin."""
    count = min(_MOST_BINS, max(1, len(across) // _FEWEST_IN_BIN))
    edges = np.sort(across)[np.arange(1, count) * len(across) // count]
    bins = np.searchsorted(edges, across, side="right")
    shares = np.ones(len(across)) if weights is None else weights / weights.max()
    totals = np.bincount(bins, shares)
    sums = np.column_stack([np.bincount(bins, shares * values) for values in (across, up)])
    return np.asarray(sums[totals > 0] / totals[totals > 0, None])
