"""The confusion matrix as a table that stays readable with many classes and long names."""

import numpy as np

from nearwood._display import show_weight
from nearwood.evaluation.counts import Confusion
from nearwood.evaluation.layout import Grid, text_columns

_MOST_CLASSES = 30
_CONFUSIONS_LISTED = 20
# Names head the columns while they leave the table this narrow, in characters.
_WIDEST_HEADER = 80
# Among more classes the zeros would hide the few errors.
_MOST_CLASSES_WITH_ZEROS = 10


def confusion_grid(confusion: Confusion, names: list[str]) -> Grid:
    return (_matrix if len(names) <= _MOST_CLASSES else _commonest)(confusion, names)


def _matrix(confusion: Confusion, names: list[str]) -> Grid:
    matrix = confusion.matrix()
    zero = "0" if len(names) <= _MOST_CLASSES_WITH_ZEROS else "."
    cells = [[show_weight(float(cell)) if cell else zero for cell in row] for row in matrix]
    widths = list(map(text_columns, names))
    caption, header = "Confusion matrix (rows actual, columns assigned)", names
    # Names as short as a count gain nothing from numbers, and may be numbers themselves.
    if max(widths) + sum(width + 2 for width in widths) > _WIDEST_HEADER and max(widths) > len("999"):
        caption = "Confusion matrix (rows actual, columns assigned, by the rows' numbers)"
        header = [str(number) for number in range(1, len(names) + 1)]
        names = [f"{number:>{len(header[-1])}}. {name}" for number, name in zip(header, names, strict=True)]
    totals = matrix.sum(axis=1, keepdims=True)
    shades = matrix / np.where(totals, totals, 1)
    return Grid(caption, ["", *header], [[name, *row] for name, row in zip(names, cells, strict=True)], shades.tolist())


def _commonest(confusion: Confusion, names: list[str]) -> Grid:
    _, actual, assigned, amounts = confusion
    errors = np.flatnonzero(actual != assigned)
    listed = errors[np.argsort(-amounts[errors], kind="stable")[:_CONFUSIONS_LISTED]]
    rows = [[names[actual[at]], names[assigned[at]], show_weight(float(amounts[at]))] for at in listed]
    return Grid("Commonest confusions (all are in confusion_matrix)", ["actual", "assigned", "count"], rows)
