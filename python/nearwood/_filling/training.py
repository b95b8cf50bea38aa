"""The examples that an imputer keeps of its training table."""

from typing import Any

from nearwood import _core
from nearwood._display import Feature, features_of
from nearwood._filling.containers import Container
from nearwood._filling.examples import storable
from nearwood._filling.fill import FittedColumn


def examples_of(imputer: _core.Imputer, table: Container) -> list[list[Any]]:
    """Return some cells of each column: its most precise number or time, or the categories that the schema respells."""
    examples: list[list[Any]] = []
    for feature in features_of(imputer.schema):
        try:
            examples.append(storable(_examples(imputer, feature, table)))
        except TypeError:  # The core reads some of Arrow's types, such as intervals, that are no cells as objects.
            examples.append([])
    return examples


def _examples(imputer: _core.Imputer, feature: Feature, table: Container) -> list[Any]:
    if not feature.is_read:
        return []
    fitted, column = FittedColumn(imputer, feature, []), table.column(feature.position)
    typical = column.example()
    if not fitted.is_chosen:
        return [fitted.finest(column.cells()) if typical is None else typical]
    if isinstance(typical, int | float):
        return []
    cells = sorted(fitted.by_code(column.cells()).items())
    return [cell for code, cell in cells if (type(cell), cell) != (type(own := fitted.categories[code]), own)]


def fitted_columns(imputer: _core.Imputer, examples: list[list[Any]]) -> list[FittedColumn]:
    """Raise a `ValueError` or `TypeError` for examples that no fit would have kept, as those of a damaged file."""
    columns = [FittedColumn(imputer, *pair) for pair in zip(features_of(imputer.schema), examples, strict=True)]
    for column in columns:
        # It refuses what is no list of cells.
        imputer.encode_cells(column.feature.position, column.examples)
    return columns
