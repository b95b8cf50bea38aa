"""Judging any classifier or regressor, and showing the result to someone else."""

from nearwood.evaluation.calibration import Calibration
from nearwood.evaluation.comparison import Comparison, compare
from nearwood.evaluation.counts import Counts
from nearwood.evaluation.curves import Curve
from nearwood.evaluation.regression_report import Figures, RegressionReport
from nearwood.evaluation.report import Report
from nearwood.evaluation.run import evaluate
from nearwood.evaluation.thresholds import Thresholds
from nearwood.evaluation.uncertainty import Gap

__all__ = [
    "Calibration",
    "Comparison",
    "Counts",
    "Curve",
    "Figures",
    "Gap",
    "RegressionReport",
    "Report",
    "Thresholds",
    "compare",
    "evaluate",
]
