"""Which options ask for a learned distance, and which rule one out."""

from nearwood._options.metrics import ResolvedMetric
from nearwood._records import Learning, Metric

LEARNED = "learned"
_METRICS = ("manhattan", "euclidean")


def learning_for(
    options: dict[str, object], metric: ResolvedMetric, *, is_metric_open: bool, tunes: bool
) -> Learning | None:
    """Return None where no distance may be learnt.

    `options` are `feature_weights`, `weights`, `scale` and `categorical_distance`.
    """
    named = {name: value for name, value in options.items() if isinstance(value, str)}
    causes = [f"{name}={value!r}" for name, value in named.items() if value in (LEARNED, "corrected")]
    obstacles = []
    if named.get("feature_weights") not in ("auto", LEARNED):
        obstacles.append("feature_weights must be 'learned' or 'auto'")
    if metric.core.name not in _METRICS:
        obstacles.append(f"metric must be 'manhattan', 'euclidean' or 'auto', not {metric.name!r}")
    if metric.weights is not None:
        obstacles.append("metric_params must have no 'w'")
    if causes and obstacles:
        *others, last = causes
        need, them = (f"{', '.join(others)} and {last} need", "them all") if others else (f"{last} needs", "it")
        raise ValueError(f"{need} a learned distance, so {', and '.join(obstacles)}. Or else set {them} to 'auto'")
    if obstacles or not (causes or tunes):
        return None
    return Learning(
        is_required=bool(causes),
        metric=Metric(_METRICS[0]) if is_metric_open else metric.core,
        views_numbers=named.get("scale") in ("auto", LEARNED),
        views_categories=named.get("categorical_distance") in ("auto", LEARNED),
    )
