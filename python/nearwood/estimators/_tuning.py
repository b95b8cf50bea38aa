"""The core's report of a tuned fit, in the names of `KNNClassifier`'s parameters."""

from itertools import product
from typing import Any

from nearwood._records import TuningScores


def distance_params(metric: str, scale: str | None, *, vdm: bool, informed: bool) -> dict[str, Any]:
    return {
        "metric": metric,
        "scale": scale,
        "categorical_distance": "vdm" if vdm else "overlap",
        "feature_weights": "mutual_info" if informed else None,
    }


def tuning_results(scores: list[TuningScores], given: dict[str, Any]) -> dict[str, list[Any]]:
    """Return one list a column, with a row for each candidate, vote and k. The `given` options were not tuned."""
    results: dict[str, list[Any]] = {}
    for candidate in scores:
        votes, ks = zip(*product(candidate.weightings, candidate.ks), strict=True)
        distance = distance_params(candidate.metric, candidate.scale, vdm=candidate.vdm, informed=candidate.informed)
        constant = {"stage": candidate.stage, **distance, **given}
        columns = {name: [value] * len(ks) for name, value in constant.items()} | {
            "n_neighbors": ks,
            "weights": votes,
            "loss": [brier + error for brier, error in zip(candidate.squared_error, candidate.error_rate, strict=True)],
            "error": candidate.error_rate,
            "brier": candidate.squared_error,
        }
        for name, values in columns.items():
            results.setdefault(name, []).extend(values)
    return results
