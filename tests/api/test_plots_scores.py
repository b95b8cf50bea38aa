"""The plots of a report's scores."""

import numpy as np
import pytest
from matplotlib.figure import Figure

import nearwood as nw
from api_support import refused
from nearwood import plot
from report_support import rare_events

# Mathtext fails on this.
BAD = r"_$\bad$"
_, LABELS, RISK = rare_events()
Y = np.where(LABELS == "bad", BAD, "good")
REPORT = nw.Report.from_predictions(Y, Y, RISK, positive=BAD)
THREE = nw.Report.from_predictions([0, 1, 2], [0, 1, 2], 0.1 + 0.7 * np.eye(3))
COSTS = {(BAD, "good"): 10}


@pytest.fixture
def ax():
    return Figure().add_subplot()


def legend(ax):
    ax.figure.draw_without_rendering()
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_the_curves_are_those_of_the_positive_class():
    left, right = Figure().subplots(1, 2)
    assert legend(plot.roc(REPORT, ax=left)) == [f"{BAD} (area {REPORT.auc:.3f})"]
    assert legend(plot.precision_recall(REPORT, ax=right)) == [
        f"{BAD} (area {REPORT.average_precision:.3f})",
        f"base rate ({np.mean(Y == BAD):.3g})",
    ]
    assert right.lines[0].get_ydata() == pytest.approx([np.mean(Y == BAD)] * 2)


def test_without_a_positive_class_each_has_its_curve(ax):
    assert legend(plot.precision_recall(THREE, ax=ax)) == [f"{at} (area 1.000)" for at in range(3)]


def test_calibration_fills_its_axes_with_the_bins(ax):
    bins = REPORT.calibration
    assert legend(plot.calibration(REPORT, ax=ax))
    assert ax.lines[0].get_xydata().tolist() == np.column_stack([bins.predicted, bins.observed]).tolist()
    assert [line[:, 1].tolist() for line in ax.collections[0].get_segments()] == bins.observed_interval.tolist()
    assert bins.predicted.max() < ax.get_xlim()[1] < 0.5
    assert ax.get_ylabel() == f"observed share of {BAD}"
    assert plot.calibration(THREE, ax=Figure().add_subplot()).get_ylabel() == "share that is right"


def test_the_cheapest_threshold_is_marked_on_the_cost(ax):
    table = REPORT.thresholds(COSTS)
    assert plot.thresholds(REPORT, COSTS, ax=ax) is ax
    cost, mark = ax.lines
    assert cost.get_xydata()[1:].tolist() == np.column_stack([table.threshold, table.cost]).tolist()
    assert cost.get_drawstyle() == "steps-pre"
    assert mark.get_xydata().tolist() == [[table.cheapest, table.cost.min()]]
    assert legend(ax)[1].startswith(f"cheapest: {table.cheapest}\n(mean cost")
    assert ax.figure.axes[1].lines[1].get_ydata()[1:].tolist() == table.recall.tolist()


def test_the_threshold_of_the_model_is_drawn(ax):
    model = nw.TreeClassifier(pruning=None, max_depth=2, decision={"threshold": 0.9, "positive": BAD})
    plot.thresholds(nw.evaluate(model, RISK[:, None], Y), ax=ax)
    assert (legend(ax)[0], legend(ax)[-1]) == ("error rate", "the model's threshold")
    assert ax.lines[-1].get_xdata()[0] == 0.9 < ax.get_xlim()[1]


def test_many_long_names_are_numbered_in_the_confusion_matrix(ax):
    names = [f"a rather long name for the class {at:02}" for at in range(16)]
    plot.confusion_matrix(nw.Report.from_predictions(names, names), ax=ax)
    assert [text.get_text() for text in ax.get_xticklabels()] == [str(number) for number in range(1, 17)]
    assert ax.get_yticklabels()[15].get_text() == f"{names[15]}  [16]"


@pytest.mark.parametrize("draw", [plot.calibration, plot.thresholds])
def test_a_report_without_probabilities_is_refused(draw):
    with refused("gives probabilities"):
        draw(nw.Report.from_predictions(Y, Y))
    with refused("classifier's report", error=TypeError):
        draw(nw.RegressionReport.from_predictions(RISK, RISK))


def test_precision_fills_its_axes_for_a_very_rare_event():
    risk = np.repeat([0.0001, 0.001, 0.004], [80_000, 15_000, 5000])
    y = np.random.default_rng(0).random(100_000) < risk
    report, (left, right) = nw.Report.from_predictions(y, y, risk), Figure().subplots(1, 2)
    best = y[95_000:].mean()
    plot.precision_recall(report, ax=left)
    assert left.lines[-1].get_ydata().max() == pytest.approx(best)
    assert best < left.get_ylim()[1] < 1.2 * best
    shares = plot.thresholds(report, {(True, False): 500}, ax=right).figure.axes[-1]
    heights = (shares.transScale + shares.transLimits).transform([[0, y.mean()], [0, best]])[:, 1]
    assert 0 < heights[0] < heights[1] - 0.2


def test_the_k_curve_shows_why_a_rare_event_gets_a_large_k(ax):
    model = nw.KNNClassifier().fit(RISK[:, None], Y)
    uniform, *_, chosen = plot.k_curve(model, ax=ax).lines
    ((k, loss),), losses = chosen.get_xydata(), dict(uniform.get_xydata().tolist())
    assert k > 20
    assert loss in model.tuning_results_["loss"]
    assert loss < 0.95 * losses[9]


@pytest.mark.parametrize("rare", ["a", "z"])
def test_the_rare_class_of_a_merged_tree_is_the_warm_one(rare, ax):
    model = nw.TreeClassifier(pruning=None).fit([[0], [1], [2]], [rare, "m", "m"])
    fills = {
        text.get_text()[0]: text.get_bbox_patch().get_facecolor()
        for text in plot.tree(model, merge=True, ax=ax).texts
        if "of" in text.get_text()
    }
    assert {label: red > blue for label, (red, _, blue, _) in fills.items()} == {rare: True, "m": False}
