"""Metric names and parameters, as SciPy and scikit-learn spell them."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

from nearwood._input.containers import Table, as_record
from nearwood._options.checks import finite_array, number, one_of
from nearwood._records import Metric

_ALIASES = {
    "euclidean": ["l2", "euclid", "eu", "e"],
    "sqeuclidean": ["sqeuclid", "sqe"],
    "manhattan": ["l1", "cityblock", "cblock", "cb", "c"],
    "chebyshev": ["infinity", "chebychev", "cheby", "cheb", "ch"],
    "minkowski": ["p", "pnorm", "mi", "m"],
    "cosine": ["cos"],
    "hamming": ["matching", "hamm", "ha", "h"],
    "jaccard": ["jacc", "ja", "j"],
    "mahalanobis": ["mahal", "mah"],
    "haversine": [],
    "gower": [],
    "correlation": ["co"],
    "seuclidean": ["se", "s"],
    "canberra": [],
    "braycurtis": [],
    "jensenshannon": ["js"],
    "dice": [],
    "yule": [],
    "rogerstanimoto": [],
    "russellrao": [],
    "sokalsneath": [],
    "nan_euclidean": [],
    "inner_product": [],
}
_NAMES = {alias: name for name, aliases in _ALIASES.items() for alias in [name, *aliases]}
_PARAMETERS = {
    "minkowski": ["p", "w"],
    "mahalanobis": ["V", "VI"],
    "haversine": [],
    "seuclidean": ["V"],
    "jensenshannon": [],
}
SCALES = ("standard", "range", "robust", "rank")
_NAMED_POWERS = {1.0: "manhattan", 2.0: "euclidean", math.inf: "chebyshev"}
MINKOWSKI_FAMILY = {"euclidean", "sqeuclidean", "manhattan", "chebyshev", "minkowski", "nan_euclidean"}


class ResolvedMetric(NamedTuple):
    """A metric by the main name of what the user asked for, and as the core takes it."""

    name: str
    core: Metric
    weights: list[float] | None


def _main_name(metric: object) -> str | None:
    return _NAMES.get(metric.lower()) if isinstance(metric, str) else None


def resolve(metric: Any, p: object, metric_params: object, table: Table) -> ResolvedMetric:
    name = _main_name(metric)
    if name is None:
        known = ", ".join(map(repr, _ALIASES))
        if callable(metric):
            raise ValueError(f"a callable is not taken as a metric: metric must be one of {known}")
        raise ValueError(f"metric must be one of {known}, not {metric!r}")
    if not isinstance(metric_params, Mapping | None):
        raise ValueError(f"metric_params must be a dict, not {metric_params!r}")
    params = {key: value for key, value in (metric_params or {}).items() if value is not None}
    if unknown := [key for key in params if key not in _PARAMETERS.get(name, ["w"])]:
        raise ValueError(f"metric {name!r} takes no {unknown[0]!r} in metric_params")
    weights = column_weights("metric_params['w']", params["w"], table) if "w" in params else None
    if name == "minkowski":
        power = number("p", params.get("p", 2 if p is None else p))
        core = Metric(_NAMED_POWERS[power]) if power in _NAMED_POWERS else Metric(name, power)
        return ResolvedMetric(name, core, weights)
    if name == "mahalanobis":
        return ResolvedMetric(name, _mahalanobis(params), None)
    if "V" in params:
        return ResolvedMetric(name, Metric(name, variances=_variances(params["V"], table)), None)
    return ResolvedMetric(name, Metric(name), weights)


def resolve_default(metric: object, p: object, metric_params: object, table: Table) -> ResolvedMetric:
    """Resolve a `metric` that defaults to Euclidean, so that `p` alone means Minkowski."""
    is_default = isinstance(metric, str) and metric == "euclidean"
    return resolve("minkowski" if is_default and p is not None else metric, p, metric_params, table)


def scale_in_use(scale: str | None, metric: ResolvedMetric) -> str | None:
    if one_of("scale", scale, ["auto", *SCALES, None]) != "auto":
        return scale
    return "standard" if metric.name in MINKOWSKI_FAMILY else None


def missing_in_use(missing: str, metric: object) -> str:
    """`"nan_euclidean"` is there to measure across gaps, so they are not filled for it."""
    is_across_gaps = _main_name(metric) == "nan_euclidean"
    return "ignore" if is_across_gaps and isinstance(missing, str) and missing == "impute" else missing


def column_weights(option: str, weights: Any, table: Table) -> list[float]:
    """Return one weight a column, from a sequence or from weights by name with 1 for the rest."""
    named = as_record(weights)
    if isinstance(named, Mapping):
        by_name = {str(name): weight for name, weight in named.items()}
        names = table.names or [str(at) for at in range(table.width)]
        if strays := by_name.keys() - set(names):
            raise ValueError(f"{option} names column {min(strays)!r}, which the table does not have")
        weights = [by_name.get(name, 1) for name in names]
    listed: list[float] = finite_array(option, weights, 1).tolist()
    if len(listed) != table.width:
        raise ValueError(f"{option} has {len(listed)} weights for {table.width} columns")
    return listed


def _variances(variances: Any, table: Table) -> list[float]:
    listed: list[float] = finite_array("metric_params['V']", variances, 1).tolist()
    if len(listed) != table.width:
        raise ValueError(f"metric_params['V'] has {len(listed)} variances for {table.width} columns")
    return listed


def _mahalanobis(params: dict[str, Any]) -> Metric:
    def matrix(key: str) -> Any:
        return finite_array(f"metric_params[{key!r}]", params[key], 2).tolist()

    if "VI" in params:
        return Metric("mahalanobis", inverse_covariance=matrix("VI"))
    return Metric("mahalanobis", covariance=matrix("V") if "V" in params else None)
