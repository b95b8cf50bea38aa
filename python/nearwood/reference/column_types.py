"""The type of each column, from its name and its cells."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from .cells import LARGE_INTEGER, Given, Value, distinct, present, type_of
from .content_order import cell_key
from .ids import is_id, is_id_name, is_whole
from .marks import Marks
from .schema import Field, GivenTable, Schema, check_width
from .spelling import as_spelt


class Heading(NamedTuple):
    """What a container knows of a column besides its cells. Only an ordered dtype has `levels`."""

    name: str | None = None
    is_categorical: bool = False
    levels: Sequence[Given] | None = None


def booleans_are_numbers(metric: str) -> bool:
    return metric not in ("hamming", "gower")


@dataclass(frozen=True)
class TypeRules:
    """The options of a fit, with columns by position, and what its kind of model makes of some kinds of cell."""

    categorical_features: Collection[int] | None = None
    ignore_features: Collection[int] | str | None = None
    missing_values: Collection[Given] | None = None
    booleans_are_numbers: bool = False
    large_integers_are_categories: bool = False
    keys_are_categories: bool = False

    def schema(self, table: GivenTable, headings: Sequence[Heading] | None = None) -> Schema:
        if not table or not table[0]:
            raise ValueError("the table is empty")
        headings = headings or [Heading()] * len(table[0])
        check_width(table, len(headings))
        fields = [self.field(j, heading, [row[j] for row in table]) for j, heading in enumerate(headings)]
        return Schema(fields, self.missing_values or ())

    def field(self, j: int, heading: Heading, cells: Sequence[Given]) -> Field:
        if not isinstance(self.ignore_features, str) and j in (self.ignore_features or ()):
            return Field("ignored")
        marks = Marks(self.missing_values or ())
        is_declared = j in (self.categorical_features or ())
        is_category = is_declared or heading.is_categorical
        values = present(map(marks.read, cells))
        if not is_category:
            values = present(as_spelt(values))
        if heading.levels is not None and not is_declared and values:
            return Field("ordered", distinct(present(map(marks.read, heading.levels))))
        if self.ignore_features == "auto" and not is_category and values and is_id(heading.name, values):
            return Field("id")
        if not values:
            return Field("empty")
        kind = "category" if is_category or self.are_keys(heading.name, values) else self.kind_of(values)
        return Field(kind, sorted(distinct(values), key=cell_key) if kind == "category" else ())

    def are_keys(self, name: str | None, values: Sequence[Value]) -> bool:
        return self.keys_are_categories and name is not None and is_id_name(name) and all(map(is_whole, values))

    def kind_of(self, values: Sequence[Value]) -> str:
        types = set(map(type_of, values))
        if types == {"boolean"}:
            return "boolean" if self.booleans_are_numbers else "category"
        if types <= {"number", "boolean"}:
            is_rounded = any(isinstance(value, int) and abs(value) >= LARGE_INTEGER for value in values)
            return "category" if is_rounded and self.large_integers_are_categories else "number"
        return "time" if types == {"time"} else "category"
