"""The values for one column's gaps, in whichever type that column takes."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nearwood import _core
from nearwood._display import Category, Feature
from nearwood._errors import InputError, column_title
from nearwood._filling.examples import CHOSEN_KINDS, by_code, cells_like, finest, is_plain_number
from nearwood._filling.times import in_unit


class FittedColumn:
    """A column of the training table, with the examples that were kept of it."""

    def __init__(self, imputer: _core.Imputer, feature: Feature, examples: list[Any]) -> None:
        self.imputer, self.feature, self.examples = imputer, feature, examples
        self.is_chosen = feature.kind in CHOSEN_KINDS
        self.categories: Sequence[Category] = [False, True] if feature.kind == "boolean" else feature.categories

    def by_code(self, cells: list[Any]) -> dict[int, Any]:
        return by_code(self.imputer, self.feature.position, cells)

    def finest(self, cells: list[Any]) -> Any:
        return finest(self.imputer, self.feature.position, cells)

    @cached_property
    def spellings(self) -> dict[int, Any]:
        """The categories that training wrote otherwise than the schema does, by their codes."""
        return self.by_code(self.examples)

    def category_cell(self, code: int) -> Any:
        """Return a category as training wrote it."""
        cell = self.spellings.get(code, self.categories[code])
        return cells_like(np.array(cell), None, are_times=True)[0] if isinstance(cell, tuple) else cell


@dataclass(frozen=True)
class Fill:
    """`values` are encoded, and go into `rows`, which ascend."""

    column: FittedColumn
    rows: NDArray[np.int64]
    values: NDArray[np.float64]

    def cells(self, own: list[Any]) -> list[Any]:
        """Return the values as objects. `own` are cells of the column that they are for, with or without its gaps."""
        if self.column.is_chosen:
            return self._categories(own, are_declared=False)
        trained = next(iter(self.column.examples), None)
        has_text = isinstance(trained, str) and self.column.finest([c for c in own if isinstance(c, str)]) is not None
        found = trained if has_text else self.column.finest(own)
        if isinstance(found, str) and not self._are_times() and (trained is None or is_plain_number(trained)):
            return list(map(str, self._like(trained)))
        return self._like(trained if _training_decides(trained, found) else found)

    def texts(self, own: list[Any]) -> list[str]:
        """Return the values for a column that holds nothing but text."""
        return [_as_text(cell) for cell in self.cells(own)]

    def decimals(self, places: int) -> list[Decimal] | None:
        """Return None if the values are no numbers."""
        numbers = self.array(np.dtype(np.float64))
        return None if numbers is None else cells_like(numbers, Decimal(1).scaleb(-places), are_times=False)

    def array(self, dtype: np.dtype[Any]) -> NDArray[Any] | None:
        """Return the values in a dtype of numbers, booleans or times, or None if they are of another sort."""
        numbers = self._numbers(dtype)
        if numbers is None:
            return None
        try:
            return in_unit(numbers.astype(np.float64), dtype) if dtype.kind in "Mm" else _narrowed(numbers, dtype)
        except (OverflowError, FloatingPointError):
            raise self.refusal(f"its type, {dtype}, cannot hold the values for its gaps. Use a wider type") from None

    def with_categories(self, declared: list[Any]) -> tuple[list[Any], list[int]]:
        """Return a dtype's categories with any that the values add, and the position of each value among those."""
        cells = self._categories(declared, are_declared=True) if self.column.is_chosen else self.cells(declared)
        categories, known = list(declared), set(declared)
        added = sorted({cell for cell in cells if cell not in known}, key=repr)
        if self.column.feature.kind == "ordered":
            for cell in added:
                *levels, level = self.column.imputer.encode_cells(self.column.feature.position, [*categories, cell])
                categories.insert(next((at for at, other in enumerate(levels) if other > level), len(levels)), cell)
        else:
            categories += added
        positions = {category: at for at, category in enumerate(categories)}
        return categories, [positions[cell] for cell in cells]

    def sources(self, length: int) -> NDArray[np.int64]:
        """Return where each cell of the filled column is, in the given column followed by the values."""
        sources = np.arange(length, dtype=np.int64)
        sources[self.rows] = length + np.arange(len(self.rows))
        return sources

    def refusal(self, cause: str) -> InputError:
        key = self.column.feature.key
        return InputError(f"{column_title(key)} cannot be filled: {cause}", kind="type", column=key)

    def _categories(self, own: list[Any], *, are_declared: bool) -> list[Any]:
        """Return the categories as training wrote them, unless `own` has them in another type, or in its dtype."""
        codes, known, cells = self.values.astype(np.int64).tolist(), self.column.by_code(own), {}
        for code in set(codes):
            trained = self.column.category_cell(code)
            found = known.get(code, trained)
            cells[code] = trained if not are_declared and _form(trained) == _form(found) else found
        return [cells[code] for code in codes]

    def _are_times(self) -> bool:
        return self.column.feature.kind == "time"

    def _like(self, example: Any) -> list[Any]:
        try:
            return cells_like(self.values, example, are_times=self._are_times())
        except OverflowError:
            raise self.refusal(f"the values for its gaps are beyond the range of a {type(example).__name__}") from None

    def _numbers(self, dtype: np.dtype[Any]) -> NDArray[Any] | None:
        """Return the values, or the numbers that their categories stand for, unless the dtype is of another sort."""
        wants_times = dtype.kind == "M"
        if not self.column.is_chosen:
            return self.values if self._are_times() == wants_times else None
        codes, places = np.unique(self.values.astype(np.int64), return_inverse=True)
        # Some readers turn `yes` and `no` into booleans.
        flags = self.column.by_code([False, True]) if dtype.kind == "b" else {}
        categories = [flags.get(code, self.column.categories[code]) for code in codes.tolist()]
        spelt = [_core.spelt_value(category) if isinstance(category, str) else category for category in categories]
        if not all(isinstance(value, tuple if wants_times else int | float) for value in spelt):
            return None
        # As objects, since a float would round a long integer into another category.
        numbers = np.array([value[0] if isinstance(value, tuple) else value for value in spelt], dtype=object)
        return None if dtype.kind in "iub" and any(number % 1 for number in numbers) else numbers[places]


def _training_decides(trained: Any, found: Any) -> bool:
    """Tell whether values are written like the training column's example, or like the one `found` where they go.

    Training decides unless the two differ in type, so that the other rows of a table do not change a value.
    """
    if trained is None or found is None:
        return found is None
    if is_plain_number(trained) and is_plain_number(found):
        return isinstance(trained, float)
    return _form(trained) == _form(found)


def _form(cell: Any) -> tuple[Any, ...]:
    return type(cell), getattr(cell, "tzinfo", None), getattr(cell, "dtype", None)


def _as_text(cell: Any) -> str:
    if isinstance(cell, dt.date):
        return cell.isoformat()
    return cell.decode() if isinstance(cell, bytes) else str(cell)


def _narrowed(numbers: NDArray[Any], dtype: np.dtype[Any]) -> NDArray[Any]:
    if dtype.kind == "f":
        with np.errstate(over="raise"):
            return numbers.astype(np.float64, copy=False).astype(dtype, copy=False)
    whole = numbers if numbers.dtype == object else np.rint(numbers)
    least, most = (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    if int(whole.min()) < least or int(whole.max()) > most:
        raise OverflowError
    return whole.astype(dtype)
