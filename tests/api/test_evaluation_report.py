"""A report's figures, and the forms that it takes."""

import base64
import html
import json
import math
import re
import sys

import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn import metrics

import nearwood as nw
from api_support import refused

from_predictions = nw.Report.from_predictions


def test_the_confusion_matrix_of_the_heights():
    names = {"S": "Short", "M": "Medium", "T": "Tall"}
    actual, assigned = ([names[letter] for letter in column] for column in ["STMMSMSSTTMMMMM", "MMTTMMMMTTMMTMM"])
    report = from_predictions(actual, assigned, labels=["Short", "Medium", "Tall"])
    assert report.confusion_matrix.tolist() == [[0, 4, 0], [0, 5, 3], [0, 1, 2]]
    assert (report.majority_label, report.baseline) == ("Medium", 8 / 15)
    assert math.isnan(report.counts("Short").precision)
    assert json.loads(json.dumps(report.to_dict(), allow_nan=False))["classes"][0]["precision"] is None
    assert re.search(r"Short +Medium +Tall\nShort +0 +4 +0\n", str(report))


def test_two_class_counts():
    report = from_predictions([1] * 30 + [0] * 70, [1] * 20 + [0] * 10 + [1] * 45 + [0] * 25)
    counts = report.counts(1)
    assert (counts.tp, counts.fn, counts.fp, counts.tn) == (20, 10, 45, 25)
    assert (report.accuracy, counts.recall, counts.precision) == (0.45, 2 / 3, 20 / 65)
    assert report.accuracy_interval == pytest.approx(tuple(binomtest(45, 100).proportion_ci(method="wilson")))
    assert (report.roc, report.precision_recall, report.log_loss) == ({}, {}, None)


def test_boolean_labels_list_both():
    report = from_predictions([False] * 3, [False] * 3, scores=[0.1, 0.2, 0.3])
    assert report.labels == [False, True]
    assert report.confusion_matrix.tolist() == [[3, 0], [0, 0]]
    assert (report.balanced_accuracy, report.roc) == (1, {})


@pytest.mark.parametrize("weighted", [False, True])
def test_figures_are_those_of_scikit_learn(weighted):
    rng = np.random.default_rng(0)
    y, scores = rng.integers(3, size=200), rng.dirichlet(np.ones(3), size=200)
    assigned, options = scores.argmax(axis=1), {"sample_weight": rng.integers(4, size=200) / 3 if weighted else None}
    report = from_predictions(y, assigned, scores, **options)
    assert report.confusion_matrix == pytest.approx(metrics.confusion_matrix(y, assigned, **options))
    assert report.balanced_accuracy == pytest.approx(metrics.balanced_accuracy_score(y, assigned, **options))
    assert report.log_loss == pytest.approx(metrics.log_loss(y, scores, **options))
    for label in range(3):
        member = y == label, scores[:, label]
        assert report.counts(label).f1 == pytest.approx(metrics.f1_score(y == label, assigned == label, **options))
        assert report.roc[label].area == pytest.approx(metrics.roc_auc_score(*member, **options))
        assert report.precision_recall[label].area == pytest.approx(metrics.average_precision_score(*member, **options))


def test_one_column_of_scores_is_for_the_second_label():
    report = from_predictions(list("aabb"), list("aabb"), [3, 2, -1, -5], labels=["b", "a"])
    assert {label: curve.area for label, curve in report.roc.items()} == {"a": 1, "b": 1}
    assert report.log_loss is None


@pytest.mark.parametrize(
    ("arguments", "mentions"),
    [
        (([">50K.", "<=50K."], [">50K", "<=50K"]), ["'>50K.'", "'>50K'"]),
        (([0, 1], [0]), ["2 rows", "has 1"]),
        (([], []), ["no rows"]),
        (([0, None], [0, 1]), ["row 1", "missing"]),
        (([0, 1], [0, 1], np.ones((2, 3))), ["(2, 3)", "labels="]),
        (([0, 1], [0, 1], [0.5, math.nan]), ["row 1", "NaN"]),
        (([0, 2], [0, 1], None, [0, 1]), ["[2]"]),
        (([0, 1], [0, 1], None, [0, 1, 1]), ["twice"]),
    ],
)
def test_bad_predictions_are_refused(arguments, mentions):
    with refused(*mentions):
        from_predictions(*arguments)


def test_many_classes_print_their_confusions_as_a_list():
    text = str(from_predictions([*range(100), 7], [*range(100), 9]))
    assert re.search(r"\n7 +9 +1$", text)
    assert max(map(len, text.splitlines())) < 80


def test_the_page_is_self_contained_and_labels_stay_text(tmp_path):
    y = ["$\\bad{$", "<script>"] * 2
    report = from_predictions(y, y, [0.1, 0.9, 0.2, 0.8])
    report.save_html(tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text("utf-8")
    assert report._repr_html_() in page
    assert "&lt;script&gt;" in page
    assert "<script" not in page
    sources = re.findall(r'(?:src|href)="([^"]*)"', page)
    assert [base64.b64decode(source.removeprefix("data:image/png;base64,"))[:4] for source in sources] == [
        b"\x89PNG"
    ] * 5


def test_without_matplotlib_the_extra_is_named_and_the_old_page_stays(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib.figure", None)
    (path := tmp_path / "page.html").write_text("old")
    with refused("pip install matplotlib", error=ImportError):
        from_predictions([0, 1], [0, 1]).save_html(path)
    assert path.read_text() == "old"


LONG_NAMES = [f"<b>a long name of a class</b> with the number {at:02} in its middle & more" for at in range(16)]


def test_long_names_leave_the_matrix_narrow_and_whole():
    report = from_predictions([*LONG_NAMES, LONG_NAMES[0]], [*LONG_NAMES, LONG_NAMES[15]])
    text = str(report)
    header, first = text.split("by the rows' numbers)\n")[1].splitlines()[:2]
    assert header.split() == [str(number) for number in range(1, 17)]
    assert first.startswith(" 1. <b>a long name")
    assert first.split()[-16:] == ["1", *"." * 14, "1"]
    assert max(map(len, text.splitlines())) <= 120
    assert text.count("more") == 1 + 2 * 16
    matrix = report._repr_html_().split('class="matrix"')[1]
    assert re.findall(r'scope="col"[^>]*>([^<]+)', matrix) == header.split()
    assert re.findall(r'scope="row"[^>]*> ?\d+\. ([^<]+)', matrix) == list(map(html.escape, LONG_NAMES))
    assert matrix.count("background") == 17


def test_short_names_head_the_columns_of_a_large_matrix():
    assert re.search(r"assigned\)\n +100 +101 ", str(from_predictions(range(100, 130), range(100, 130))))
