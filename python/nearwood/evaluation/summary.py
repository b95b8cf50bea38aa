"""What a classifier's report says, as tables and as plain data."""

from typing import TYPE_CHECKING, Any

import numpy as np

from nearwood._display import show_label, show_weight
from nearwood.evaluation.curves import Curve
from nearwood.evaluation.layout import Grid, Ranking, Sheet, as_json, figure, span, timings

if TYPE_CHECKING:
    from nearwood.evaluation.report import Report

_WIDEST_MATRIX = 30
_CONFUSIONS_LISTED = 20


def sheet(report: "Report") -> Sheet:
    matrix = _matrix if len(report.labels) <= _WIDEST_MATRIX else _confusions
    return Sheet(report.title, [_overall(report), _classes(report), matrix(report)], report.notes)


def _cells(report: "Report") -> list[str]:
    others = [report.balanced_accuracy, report.log_loss]
    return [figure(report.accuracy), span(report.accuracy_interval), *map(figure, others)]


def _baseline(report: "Report") -> list[str]:
    return ["majority baseline", f"{figure(report.baseline)} (always {show_label(report.majority_label)})"]


RANKING = Ranking(["accuracy", "95% interval", "balanced", "log loss"], _cells, _baseline, figure)


def _overall(report: "Report") -> Grid:
    rows = [
        ["accuracy", f"{figure(report.accuracy)} (95% interval {span(report.accuracy_interval)})"],
        _baseline(report),
        ["balanced accuracy", figure(report.balanced_accuracy)],
    ]
    if len(folds := report.fold_accuracies) > 1:
        rows.append(["accuracy of a fold", f"{figure(min(folds))} to {figure(max(folds))}"])
    if report.log_loss is not None:
        rows.append(["log loss", figure(report.log_loss)])
    return Grid("", [], rows + timings(report.fit_seconds, report.predict_seconds))


def _classes(report: "Report") -> Grid:
    areas = {"ROC area": report.roc, "PR area": report.precision_recall} if report.roc else {}
    rows = [
        [
            show_label(label),
            *(show_weight(float(count)) for count in counts),
            *map(figure, [counts.precision, counts.recall, counts.f1]),
            *(figure(curves[label].area if label in curves else None) for curves in areas.values()),
        ]
        for label, counts in zip(report.labels, map(report.counts, report.labels), strict=True)
    ]
    return Grid("", ["class", "TP", "FP", "FN", "TN", "precision", "recall", "F1", *areas], rows)


def _matrix(report: "Report") -> Grid:
    names = [show_label(label) for label in report.labels]
    rows = [
        [name, *(show_weight(float(cell)) for cell in row)]
        for name, row in zip(names, report.confusion_matrix, strict=True)
    ]
    return Grid("Confusion matrix (rows actual, columns assigned)", ["", *names], rows)


def _confusions(report: "Report") -> Grid:
    matrix, labels = report.confusion_matrix, report.labels
    cells = sorted(
        (cell for cell in zip(*np.nonzero(matrix), strict=True) if cell[0] != cell[1]), key=lambda cell: -matrix[cell]
    )
    rows = [
        [show_label(labels[actual]), show_label(labels[assigned]), show_weight(float(matrix[actual, assigned]))]
        for actual, assigned in cells[:_CONFUSIONS_LISTED]
    ]
    return Grid("Commonest confusions (all are in confusion_matrix)", ["actual", "assigned", "count"], rows)


def as_dict(report: "Report") -> dict[str, Any]:
    def curve(found: Curve | None) -> dict[str, Any] | None:
        return None if found is None else {"x": found.x.tolist(), "y": found.y.tolist(), "area": found.area}

    def one_class(label: Any) -> dict[str, Any]:
        counts = report.counts(label)
        return {
            "label": as_json(label),
            **{name: as_json(getattr(counts, name)) for name in [*counts._fields, "precision", "recall", "f1"]},
            "roc": curve(report.roc.get(label)),
            "precision_recall": curve(report.precision_recall.get(label)),
        }

    plain = ["title", "rows", "accuracy", "baseline", "majority_label", "balanced_accuracy", "log_loss"]
    return {
        **{name: as_json(getattr(report, name)) for name in [*plain, "fit_seconds", "predict_seconds"]},
        "accuracy_interval": list(report.accuracy_interval),
        "fold_accuracies": list(report.fold_accuracies),
        "labels": [as_json(label) for label in report.labels],
        "confusion_matrix": report.confusion_matrix.tolist(),
        "classes": [one_class(label) for label in report.labels],
        "notes": list(report.notes),
    }
