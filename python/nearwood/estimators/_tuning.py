"""The core's report of a tuned fit, in the names of `KNNClassifier`'s parameters."""

from itertools import product
from typing import Any


def distance_params(distance: dict[str, Any]) -> dict[str, Any]:
    return {
        "metric": distance["metric"],
        "scale": distance["scale"],
        "categorical_distance": "vdm" if distance["vdm"] else "overlap",
        "feature_weights": "mutual_info" if distance["informed"] else None,
    }


def tuning_results(scores: list[dict[str, Any]], given: dict[str, Any]) -> dict[str, list[Any]]:
    """Return one list a column, with a row for each candidate, vote and k. The `given` options were not tuned."""
    results: dict[str, list[Any]] = {}
    for candidate in scores:
        votes, ks = zip(*product(candidate["weightings"], candidate["ks"]), strict=True)
        constant = {"stage": candidate["stage"], **distance_params(candidate), **given}
        columns = {name: [value] * len(ks) for name, value in constant.items()} | {
            "n_neighbors": ks,
            "weights": votes,
            "loss": [brier + error for brier, error in zip(candidate["brier"], candidate["error"], strict=True)],
            "error": candidate["error"],
            "brier": candidate["brier"],
        }
        for name, values in columns.items():
            results.setdefault(name, []).extend(values)
    return results
