"""What a regressor's report says, as tables and as plain data."""

from typing import TYPE_CHECKING, Any

from nearwood.evaluation.layout import Grid, Ranking, Sheet, amount, as_json, figure, span, timings

if TYPE_CHECKING:
    from nearwood.evaluation.regression_report import RegressionReport

# R² has no lower bound, and below this its decimals say nothing.
_LOWEST_PLAIN_R2 = -1000


def sheet(report: "RegressionReport") -> Sheet:
    baseline = report.baseline
    figures = [
        ["R²", _r2(report.r2), span(report.r2_interval, _r2), _r2(baseline.r2)],
        ["RMSE", amount(report.rmse), span(report.rmse_interval, amount), amount(baseline.rmse)],
        ["MAE", amount(report.mae), span(report.mae_interval, amount), amount(baseline.mae)],
    ]
    grids = [Grid("", ["", "model", "95% interval", "mean baseline"], figures)]
    rows = timings(report.fit_seconds, report.predict_seconds)
    if len(folds := report.fold_rmses) > 1:
        rows.insert(0, ["RMSE of a fold", span((min(folds), max(folds)), amount)])
    return Sheet(report.title, [*grids, Grid("", [], rows)] if rows else grids, report.notes)


def _r2(value: float) -> str:
    return f"{value:.3g}" if value < _LOWEST_PLAIN_R2 else figure(round(value, 3) + 0.0)  # Never "-0.000".


def _cells(report: "RegressionReport") -> list[str]:
    return [amount(report.rmse), span(report.rmse_interval, amount), amount(report.mae), _r2(report.r2)]


def _baseline(report: "RegressionReport") -> list[str]:
    r2, rmse, mae = report.baseline
    return ["mean baseline", f"RMSE {amount(rmse)}, MAE {amount(mae)}, R² {_r2(r2)}"]


def ranking(reports: "list[RegressionReport]") -> Ranking:
    return Ranking(["RMSE", "95% interval", "MAE", "R²"], list(map(_cells, reports)), [_baseline(reports[0])], amount)


def as_dict(report: "RegressionReport") -> dict[str, Any]:
    plain = ["title", "rows", "r2", "rmse", "mae", "fit_seconds", "predict_seconds"]
    listed = ["r2_interval", "rmse_interval", "mae_interval", "fold_rmses", "notes"]
    return {
        **{name: as_json(getattr(report, name)) for name in plain},
        "baseline": {name: as_json(value) for name, value in report.baseline._asdict().items()},
        **{name: [as_json(value) for value in getattr(report, name)] for name in listed},
        **{name: getattr(report, name).tolist() for name in ["row_numbers", "actual", "predicted"]},
        "weights": None if report.weights is None else report.weights.tolist(),
    }
