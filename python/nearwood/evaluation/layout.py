"""Tables of plain text, set for a terminal or as HTML, and values for JSON. All escaping happens here."""

import math
import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from html import escape
from typing import Any, NamedTuple


class Grid(NamedTuple):
    """The first cell of a row names it. Without a header, the rows are names with their values."""

    caption: str
    header: list[str]
    rows: list[list[str]]


@dataclass(frozen=True)
class Sheet:
    title: str
    grids: list[Grid]
    notes: list[str]

    def text(self) -> str:
        notes = "\n".join(f"Note: {note}" for note in self.notes)
        return "\n\n".join(filter(None, [self.title, *map(_grid_text, self.grids), notes]))

    def html(self) -> str:
        grids = "".join(map(_grid_html, self.grids))
        notes = "".join(f"<p>Note: {escape(note)}</p>" for note in self.notes)
        # The classes keep a notebook from reading "$10-$20" as mathematics.
        return f'<div class="tex2jax_ignore mathjax_ignore"><h3>{escape(self.title)}</h3>{grids}{notes}</div>'


class Shown(ABC):
    """A result that prints as text, and shows as tables in a notebook."""

    @abstractmethod
    def _sheet(self) -> Sheet: ...

    def __repr__(self) -> str:
        return self._sheet().text()

    def _repr_html_(self) -> str:
        return self._sheet().html()


class Ranking(NamedTuple):
    """How a comparison shows one kind of report: its columns, a report's cells, the baseline's row, and a gap."""

    header: list[str]
    cells: Callable[[Any], list[str]]
    baseline: Callable[[Any], list[str]]
    gap: Callable[[float], str]


def figure(value: float | None) -> str:
    return "-" if value is None or math.isnan(value) else f"{value:.3f}"


def amount(value: float) -> str:
    """Return a figure in the target's unit, with four digits or more."""
    if math.isnan(value):
        return "-"
    return f"{value:,.0f}" if value == 0 or 1e3 <= round(value, 1) < 1e9 else f"{value:#.4g}"


def span(ends: tuple[float, float], show: Callable[[float], str] = figure) -> str:
    return "-" if all(map(math.isnan, ends)) else " to ".join(map(show, ends))


def seconds(value: float | None) -> str:
    return "-" if value is None else f"{value:.3f} s"


def timings(fit: float | None, predict: float | None) -> list[list[str]]:
    times = {"time to fit": fit, "time to predict": predict}
    return [[name, seconds(time)] for name, time in times.items() if time is not None]


def as_json(value: Any) -> Any:
    """Return a number or a label as JSON can hold it."""
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return value if value is None or isinstance(value, str | int | float) else str(value)


def _width(text: str) -> int:
    return sum(0 if unicodedata.combining(c) else 2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in text)


def _grid_text(grid: Grid) -> str:
    rows = [grid.header, *grid.rows] if grid.header else grid.rows
    widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]

    def pad(at: int, cell: str) -> str:
        space = " " * (widths[at] - _width(cell))
        return space + cell if at and grid.header else cell + space

    lines = ["  ".join(pad(at, cell) for at, cell in enumerate(row)).rstrip() for row in rows]
    return "\n".join([grid.caption, *lines] if grid.caption else lines)


def _grid_html(grid: Grid) -> str:
    side = "right" if grid.header else "left"
    caption = f"<p>{escape(grid.caption)}</p>" if grid.caption else ""
    header = "".join(f'<th scope="col" style="text-align:right">{escape(cell)}</th>' for cell in grid.header)
    rows = "".join(
        f'<tr><th scope="row" style="text-align:left">{escape(name)}</th>'
        + "".join(f'<td style="text-align:{side}">{escape(cell)}</td>' for cell in cells)
        + "</tr>"
        for name, *cells in grid.rows
    )
    return f"{caption}<table>{header and f'<thead><tr>{header}</tr></thead>'}<tbody>{rows}</tbody></table>"
