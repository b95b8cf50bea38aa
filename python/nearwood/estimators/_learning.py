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
    cause = next((f"{name}={value!r}" for name, value in named.items() if value in (LEARNED, "corrected")), None)
    if named.get("feature_weights") not in ("auto", LEARNED):
        obstacle = "feature_weights must be 'learned' or 'auto'"
    elif metric.core.name not in _METRICS:
        obstacle = f"metric must be 'manhattan', 'euclidean' or 'auto', not {metric.name!r}"
    elif metric.weights is not None:
        obstacle = "metric_params must have no 'w'"
    else:
        obstacle = None
    if cause and obstacle:
        raise ValueError(f"{cause} learns the distance, so {obstacle}")
    if obstacle or not (cause or tunes):
        return None
    return Learning(
        is_required=cause is not None,
        metric=Metric(_METRICS[0]) if is_metric_open else metric.core,
        views_numbers=named.get("scale") in ("auto", LEARNED),
        views_categories=named.get("categorical_distance") in ("auto", LEARNED),
    )
