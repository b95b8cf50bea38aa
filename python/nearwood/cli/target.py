"""A column as a classifier's labels, a regressor's values or the rows' groups."""

from typing import Any
from unicodedata import normalize

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from nearwood import _core
from nearwood._display import Feature
from nearwood._errors import InputError, column_title
from nearwood._input.containers import read_table
from nearwood._input.labels import label_array, warn_of_a_quantity
from nearwood._input.spelling import Spelling, Spelt
from nearwood._warnings import warn
from nearwood.cli.advice import has_figures, not_a_number, text_of
from nearwood.cli.as_text import as_text, is_period
from nearwood.cli.labels import ClassNames
from nearwood.cli.messages import REGRESSOR_OPTIONS, listing, quoted
from nearwood.cli.source import Source

_INT64 = np.iinfo(np.int64)


def _encoded(table: pa.Table, kind: str, spelling: Spelling) -> NDArray[np.float64]:
    schema = _core.Schema([Feature(0, table.column_names[0], kind, [])], "error")
    return schema.encode(read_table(Spelt(table, spelling)))[0][:, 0]


class Target:
    """One column of a file, which may have no gaps. `noun` is what messages call a cell."""

    def __init__(self, source: Source, table: pa.Table, noun: str) -> None:
        self._source, self._table, self._noun = source, table.replace_schema_metadata(), noun
        self._name, self._cells = table.column_names[0], table[0]
        try:
            _encoded(self._table, "empty", source.spelling)
        except InputError as error:
            if error.row is None:
                raise
            raise self._error(error.row, self._gap(error.row) if error.kind == "missing" else error.cause) from None

    def _gap(self, row: int) -> str:
        cause, one_row = f"the {self._noun} is missing", self._table.slice(row, 1)
        try:
            _encoded(one_row, "empty", self._source.spelling._replace(gaps=()))
        except InputError:
            return cause
        cell = as_text(one_row.field(0), one_row[0].combine_chunks())[0].as_py()
        return f"{cause}, since --na makes {quoted(cell)} a gap in every column"

    def _error(self, row: int, cause: str) -> ValueError:
        return ValueError(f"column {self._name!r}, {self._source.place(row)}: {cause}")

    def values(self) -> NDArray[np.float64]:
        try:
            return _encoded(self._table, "number", self._source.spelling)
        except InputError as error:
            if error.row is None:
                raise
            cause = self._not_a_value(text_of(self._cells[error.row])) if error.kind != "infinite" else error.cause
            raise self._error(error.row, cause) from None

    def _not_a_value(self, text: str | None) -> str:
        if text is None:
            return f"a regressor needs numbers, not {str(self._cells.type)!r}"
        if has_figures(text):
            return not_a_number(text, self._source.spelling)
        # The advice for other columns, to declare a gap, would only lead to the next error.
        return (
            f"{quoted(text)} is not a finite number, which a regressor needs:"
            " remove the row, or choose a classifier with --model"
        )

    def groups(self) -> NDArray[np.intp]:
        """Return a number for each row's group."""
        labels, codes = self._distinct()
        if not self._source.is_typed:
            labels = self._merged(labels)
        numbers: dict[Any, int] = {}
        return np.array([numbers.setdefault(label, len(numbers)) for label in labels])[codes]

    def labels(self) -> NDArray[Any] | pa.Array:
        distinct, codes = self._distinct()
        if not self._source.is_typed:
            labels = self._from_text(distinct)
        elif isinstance(distinct[0], str):
            labels = np.array(distinct, dtype=object)
        else:
            labels = label_array(self._cells.take(np.unique(codes, return_index=True)[1]))
        classes = np.unique(labels)
        warn_of_a_quantity(classes, len(codes), column_title(self._name), excuses_codes=False)
        if not isinstance(classes[0], str):
            return labels[codes]
        self._warn_of_lookalikes(classes.tolist())
        return pa.DictionaryArray.from_arrays(codes, labels)

    def _warn_of_lookalikes(self, classes: list[str]) -> None:
        seen: dict[str, str] = {}
        for label in classes:
            if (twin := seen.setdefault(normalize("NFKC", label).casefold().rstrip("."), label)) != label:
                warn(f"column {self._name!r}: {quoted(twin)} and {quoted(label)} look alike, but are two classes")
                return

    def _from_text(self, labels: list[str]) -> NDArray[Any]:
        values = self._spelt(labels)
        are_numbers = all(type(value) in (int, float) for value in values)
        if are_numbers and all(value % 1 == 0 and _INT64.min <= value <= _INT64.max for value in values):
            are_floats = all(type(value) is float for value in values)
            return np.array(values if are_floats else [int(value) for value in values])
        if are_numbers and any(value % 1 for value in values):
            warn(
                f"column {self._name!r} has fractions, and each is taken for a class;"
                f" for numbers, use {REGRESSOR_OPTIONS}"
            )
        if None in values:
            mark = quoted(labels[values.index(None)])
            warn(f"column {self._name!r}: {mark} is taken for a class; if it marks a gap, remove those rows")
        return np.array(self._merged(labels), dtype=object)

    def labels_among(self, classes: NDArray[Any]) -> NDArray[Any]:
        """Return the labels as a fitted model has them, however the file spells them."""
        labels, codes = self._distinct()
        names = ClassNames(classes, self._source.spelling)
        are_text = isinstance(names.labels[0], str)
        named = []
        for code, label in enumerate(labels):
            meaning = names.meaning(label)
            if (known := names.find(label)) is not None:
                named.append(known)
            elif are_text or (classes.dtype.kind in "iuf" and type(meaning) in (int, float)):
                named.append(str(label) if are_text else meaning)
            else:
                cause = f"{quoted(label)} is unlike the model's classes, {listing(names.labels)}"
                raise self._error(int(np.argmax(codes == code)), cause)
        return np.array(named, dtype=object if are_text else None)[codes]

    def _distinct(self) -> tuple[list[Any], NDArray[np.int32]]:
        """Return the distinct cells, and each row's position among them."""
        field, cells = self._table.field(0), self._cells
        if is_period(field) or isinstance(field.type, pa.BaseExtensionType):
            cells = pa.chunked_array([as_text(field, chunk) for chunk in cells.chunks])
        elif pa.types.is_dictionary(field.type):
            cells = cells.cast(field.type.value_type)
        coded = pc.dictionary_encode(cells).combine_chunks()
        labels = [_core.clean_text(cell) if isinstance(cell, str) else cell for cell in coded.dictionary.to_pylist()]
        return labels, coded.indices.to_numpy()

    def _spelt(self, texts: list[str]) -> list[Any]:
        """Return what the texts spell, and None for a gap mark among words. Among other values that is an error."""
        values = [_core.spelt_value(text, self._source.spelling) for text in texts]
        if None in values and any(value is not None for value in values) and str not in map(type, values):
            code = values.index(None)
            row = int(np.argmax(self._distinct()[1] == code))
            raise self._error(row, f"the {self._noun} is missing ({quoted(texts[code])})")
        return values

    def _merged(self, texts: list[str]) -> list[str]:
        """Where all are numbers, all booleans or all times, give each value one of its spellings."""
        values = self._spelt(texts)
        if {float if type(value) is int else type(value) for value in values} not in ({float}, {bool}, {tuple}):
            return texts
        # The shortest, and then lower case, so that the order of the rows does not matter.
        ranked = sorted(zip(values, texts, strict=True), key=lambda pair: (-len(pair[1]), pair[1]))
        return list(map(dict(ranked).__getitem__, values))
