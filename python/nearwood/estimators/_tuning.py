"""The core's report of a tuned fit, in the names of the estimator's parameters."""

from itertools import product
from typing import Any

from nearwood._records import Learning, TuningScores
from nearwood.estimators._learning import LEARNED


def distance_params(
    metric: str, scale: str | None, learning: Learning | None, *, vdm: bool, informed: bool
) -> dict[str, Any]:
    """`learning` is None unless the distance is learned."""
    params = {
        "metric": metric,
        "scale": scale,
        "categorical_distance": "vdm" if vdm else "overlap",
        "feature_weights": "mutual_info" if informed else None,
    }
    if learning is None:
        return params
    is_learned = {
        "scale": learning.views_numbers,
        "categorical_distance": learning.views_categories,
        "feature_weights": True,
    }
    return params | {name: LEARNED for name in is_learned if is_learned[name]}


def tuning_results(
    scores: list[TuningScores], given: dict[str, Any], learning: Learning | None, *, is_regression: bool
) -> dict[str, list[Any]]:
    """Return one list a column, with a row for each candidate, vote and k. The `given` options were not tuned."""
    results: dict[str, list[Any]] = {}
    for candidate in scores:
        votes, ks = zip(*product(candidate.weightings, candidate.ks), strict=True)
        distance = distance_params(
            candidate.metric,
            candidate.scale,
            learning if candidate.learned else None,
            vdm=candidate.vdm,
            informed=candidate.informed,
        )
        constant = {"stage": candidate.stage, **distance, **given}
        columns = {name: [value] * len(ks) for name, value in constant.items()} | {"n_neighbors": ks, "weights": votes}
        columns |= _value_scores(candidate) if is_regression else _class_scores(candidate)
        for name, values in columns.items():
            results.setdefault(name, []).extend(values)
    return results


def _class_scores(candidate: TuningScores) -> dict[str, list[float]]:
    return {
        "loss": candidate.loss,
        "error": candidate.error_rate,
        "brier": candidate.squared_error,
        "balanced_brier": candidate.balanced_brier,
    }


def _value_scores(candidate: TuningScores) -> dict[str, list[float]]:
    return {"loss": candidate.squared_error, "r2": [1 - loss for loss in candidate.squared_error]}
