"""Tables of plain text, set for a terminal or as HTML. All escaping happens here."""

import math
import unicodedata
from dataclasses import dataclass
from html import escape
from typing import NamedTuple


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


def figure(value: float | None) -> str:
    return "-" if value is None or math.isnan(value) else f"{value:.3f}"


def seconds(value: float | None) -> str:
    return "-" if value is None else f"{value:.3f} s"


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
