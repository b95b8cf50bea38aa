"""Plots of predictions follow a threshold or costs, and say so."""

import numpy as np
import pytest
from matplotlib.figure import Figure

import nearwood as nw
from nearwood import plot

# Mathtext fails on the first. Of the three nearest rows, one is rare where x is below 2.5, and none beyond.
RARE, COMMON = r"$\rare$", "usual"
X, Y = {"x": [1.0, 2.0, 3.0, 4.0, 5.0], "y": [0.0] * 5}, [RARE, *[COMMON] * 4]
MODEL = nw.KNNClassifier(3, tune=False).fit(X, Y)
every_decision = pytest.mark.parametrize(
    ("decision", "words"),
    [({"threshold": 0.3, "positive": RARE}, f"P({RARE}) >= 30%"), ({"costs": {(RARE, COMMON): 5}}, "expected cost")],
    ids=["threshold", "costs"],
)


def drawn(draw, *arguments):
    ax = draw(*arguments, ax=Figure().add_subplot())
    ax.figure.draw_without_rendering()
    return ax


@every_decision
def test_regions(decision, words):
    plain = drawn(plot.decision_regions, MODEL, X, Y)
    for model in (MODEL.with_decision(**decision), MODEL.scorer().with_decision(**decision)):
        ax = drawn(plot.decision_regions, model, X, Y)
        is_changed = (ax.images[0].get_array() != plain.images[0].get_array()).any(axis=2)
        edges = np.linspace(*ax.get_xlim(), is_changed.shape[1] + 1)
        assert (is_changed == ((edges[:-1] + edges[1:]) / 2 < 2.5)).all()
        assert words in ax.get_title()
    assert plain.get_title() == ""


@every_decision
def test_neighbors(decision, words):
    plain, ax = (drawn(plot.neighbors, model, X, Y, [2.0, 0.0]) for model in (MODEL, MODEL.with_decision(**decision)))
    assert [own.get_legend().get_texts()[-1].get_text() for own in (plain, ax)] == [
        f"query: {COMMON}",
        f"query: {RARE}",
    ]
    assert words in ax.get_title()
    assert ax.get_title().endswith(plain.get_title())


def test_a_rare_class_is_drawn_over_a_common_one():
    rare, common = drawn(plot.decision_regions, MODEL, X, Y).collections
    assert len(rare.get_offsets()) == 1
    assert rare.get_zorder() > common.get_zorder()
