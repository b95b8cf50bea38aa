"""What `plot.contributions` draws for a row and for a table."""

import io

import numpy as np
import pandas as pd
import polars as pl
import pytest
from matplotlib.figure import Figure

import nearwood as nw
from nearwood import plot
from tree_support import cart, mixed_table, mixed_values

pytestmark = pytest.mark.filterwarnings("error")

X, LABELS = mixed_table(400)
VALUES = mixed_values(400)[1]
ROW = {"size": 1.25, "count": None, "colour": "red"}
CLASSIFIER = cart(max_depth=5).fit(X, LABELS)
REGRESSOR = nw.TreeRegressor(pruning=None, max_depth=5).fit(X, VALUES)
BINARY = cart(max_depth=5).fit(X, np.where(LABELS == "low", "few", "many"))


def drawn(model, table, **options):
    ax = plot.contributions(model, table, ax=Figure(layout="constrained").add_subplot(), **options)
    ax.figure.savefig(io.BytesIO(), format="png", dpi=30)
    return ax


def lines_of(ax):
    return [label.get_text() for label in ax.get_yticklabels()]


def test_a_row_s_bars_lead_from_the_baseline_to_its_prediction():
    baseline, [values] = REGRESSOR.contributions([ROW])
    ax, order = drawn(REGRESSOR, ROW), np.argsort(-np.abs(values))
    cells = np.array(["size = 1.25", "count = missing", "colour = 'red'"])
    assert lines_of(ax) == ["baseline", *cells[order], "this row"]
    assert [bar.get_width() for bar in ax.patches] == pytest.approx(values[order])
    stops = [bar.get_x() for bar in ax.patches] + [REGRESSOR.predict([ROW])[0]]
    assert stops == pytest.approx(np.cumsum([baseline, *values[order]]))


def test_the_ends_are_written_without_rounding_errors():
    model = cart().fit(X, LABELS)
    assert model.predict_proba([ROW])[0, 1] == 0
    ends = [text.get_text() for text in drawn(model, ROW, label="low").texts[-2:]]
    assert ends == [f"{np.mean(LABELS == 'low'):.3g}", "0"]


def test_the_columns_beyond_top_share_a_bar():
    ax = drawn(REGRESSOR, ROW, top=1)
    assert lines_of(ax)[2:] == ["2 other columns", "this row"]
    assert ax.patches[1].get_x() + ax.patches[1].get_width() == pytest.approx(REGRESSOR.predict([ROW])[0])


@pytest.mark.parametrize(
    "row",
    [
        list(ROW.values()),
        np.array(list(ROW.values()), dtype=object),
        pd.Series(ROW),
        [ROW],
        [list(ROW.values())],
        {name: [cell] for name, cell in ROW.items()},
        pl.DataFrame([ROW]),
    ],
)
def test_a_row_may_come_in_any_form(row):
    assert lines_of(drawn(REGRESSOR, row)) == lines_of(drawn(REGRESSOR, ROW))


def test_a_row_shows_its_own_class_unless_a_threshold_or_the_label_names_another():
    strict = CLASSIFIER.with_decision(threshold=0.9, positive="mid")
    assert CLASSIFIER.predict([ROW]) == ["high"]
    assert drawn(CLASSIFIER, ROW).get_xlabel() == "P(high)"
    assert drawn(strict, ROW).get_xlabel() == "P(mid)"
    ax = drawn(strict, ROW, label="low")
    assert (ax.get_xlabel(), ax.get_title()) == ("P(low)", "decision: mid from P(mid) >= 90%\npredicted: high")
    assert sorted(bar.get_width() for bar in ax.patches) == pytest.approx(
        sorted(strict.contributions([ROW])[1][0, :, 1])
    )


def test_a_table_has_a_point_for_each_row_and_column():
    ax, values = drawn(REGRESSOR, X), REGRESSOR.contributions(X)[1]
    order = np.argsort(-np.abs(values).mean(axis=0))
    assert lines_of(ax) == X.columns[order].tolist()
    for line, (points, column) in enumerate(zip(ax.collections, order, strict=True)):
        assert points.get_offsets()[:, 0].tolist() == values[:, column].tolist()
        assert np.abs(points.get_offsets()[:, 1] - line).max() < 0.5


def test_a_point_s_colour_tells_of_its_cell():
    ax = drawn(REGRESSOR, X)
    legend = ax.get_legend()
    keys = {text.get_text(): line.get_color() for text, line in zip(legend.texts, legend.legend_handles, strict=True)}
    colours = ax.collections[lines_of(ax).index("size")].get_facecolors()
    assert tuple(colours[X["size"].idxmax()]) == keys["high value"]
    assert tuple(colours[X["size"].idxmin()]) == keys["low value"]
    assert list(keys)[3:] == ["a category", "missing"]
    lowest, highest = (text.get_text() for text in ax.texts)
    assert lowest in ("'green'", "'blue'", "'pink'")
    assert highest in ("'red'", "'grey'")


def test_a_table_shows_the_rarer_of_two_classes():
    assert drawn(BINARY, X).get_xlabel() == "contribution to P(few)"
    assert drawn(BINARY, X, label="many").get_xlabel() == "contribution to P(many)"


def test_more_classes_get_their_mean_sizes():
    ax, sizes = drawn(CLASSIFIER, X, top=2), np.abs(CLASSIFIER.contributions(X)[1]).mean(axis=0)
    shown = [X.columns.get_loc(name) for name in lines_of(ax)]
    assert [bar.get_width() for bar in ax.patches] == pytest.approx(sizes[shown].T.ravel())
    assert [text.get_text() for text in ax.get_legend().texts] == ["high", "low", "mid"]
    assert "the largest 2 of 3 columns" in ax.get_xlabel()


def test_classes_too_many_for_the_colours_are_one_bar():
    model = cart(max_depth=5).fit(X, np.arange(len(X)) % 12)
    widths = [bar.get_width() for bar in drawn(model, X).patches]
    assert widths == pytest.approx(sorted(np.abs(model.contributions(X)[1]).mean(axis=0).sum(axis=1), reverse=True))


@pytest.mark.parametrize(("offset", "scale", "name"), [(1.7e9, 1, "prediction - 17"), (0, 1e200, "units of 1e200")])
def test_extreme_targets_are_drawn_in_named_units(offset, scale, name):
    model = nw.TreeRegressor(pruning=None, max_depth=5).fit(X, offset + scale * VALUES)
    assert name in drawn(model, ROW).get_xlabel()
    assert 1 < drawn(model, X).get_xlim()[1] < 10


def test_one_leaf_has_nothing_to_add():
    model = nw.TreeRegressor().fit(X, np.zeros(len(X)))
    assert lines_of(drawn(model, ROW)) == ["baseline", "this row"]
    assert not drawn(model, X).collections[0].get_offsets()[:, 0].any()


def test_names_are_not_read_as_mathtext():
    table = pd.DataFrame({r"$\bad{$": [r"$\a$", r"$\b$", r"$\c$"] * 5})
    model = cart().fit(table, [r"$\x$", r"$\y$", r"$\z$"] * 5)
    assert lines_of(drawn(model, table[:1]))[1] == r"$\bad{$ = '$\\a$'"
    assert lines_of(drawn(model, table)) == lines_of(drawn(model, table, label=r"$\x$")) == [r"$\bad{$"]


@pytest.mark.parametrize(
    ("model", "table", "options", "error", "message"),
    [
        (nw.KNNClassifier(), X, {}, TypeError, "tree or forest, not KNNClassifier"),
        (nw.TreeClassifier(), X, {}, ValueError, "not fitted"),
        (REGRESSOR, X, {"label": "low"}, ValueError, "regressor"),
        (CLASSIFIER, X, {"label": "none"}, ValueError, "label names 'none'"),
        (CLASSIFIER, X, {"top": 0}, ValueError, "top"),
        (CLASSIFIER, X[:0], {}, ValueError, "no rows"),
        (CLASSIFIER, {"size": 1}, {}, nw.InputError, "colour"),
    ],
)
def test_mistakes_are_named(model, table, options, error, message):
    with pytest.raises(error, match=message):
        drawn(model, table, **options)
