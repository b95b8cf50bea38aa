"""One self-contained HTML page, with its plots embedded."""

import base64
import io
import os
from html import escape
from typing import TYPE_CHECKING, NamedTuple

from nearwood._saving.atomic import write_atomically

if TYPE_CHECKING:
    from nearwood.evaluation.regression_report import RegressionReport
    from nearwood.evaluation.report import Report

_STYLE = (
    "body{font:15px/1.4 system-ui,sans-serif;margin:2em;color:#222;background:#fff}"
    "table{border-collapse:collapse;margin:0 0 1.5em;font-variant-numeric:tabular-nums}"
    "th,td{padding:.25em .7em;border-bottom:1px solid #ddd}img{max-width:100%;vertical-align:top}"
    "p{margin:.5em 0}p,h3{max-width:60em;overflow-wrap:anywhere}tbody th{font-weight:normal}"
    ".matrix td,.matrix thead th{padding:.25em .45em;min-width:1.2em}"
    # The names and the header stay in sight while a large table scrolls.
    "th{background:#fff}th:first-child{position:sticky;left:0}thead{position:sticky;top:0;z-index:1}"
    "@media(max-width:700px){body{margin:.7em;font-size:12px}th,td{padding:.25em .45em}"
    "div:has(>.matrix){max-height:85vh}}"
)


class Drawing(NamedTuple):
    """`function` is a name in `nearwood.plot`, which cannot be imported without matplotlib."""

    name: str
    function: str
    inches: float


def with_plots(report: "Report | RegressionReport") -> str:
    """Return a report's tables and pictures."""
    try:
        from matplotlib.figure import Figure  # Unlike pyplot, it needs no display and keeps no global state.
    except ImportError as error:
        raise ImportError("save_html draws its plots with matplotlib: pip install matplotlib") from error
    from nearwood import plot

    images = []
    for name, function, inches in report._drawings():
        figure, png = Figure(figsize=(inches, 0.85 * inches)), io.BytesIO()
        getattr(plot, function)(report, ax=figure.subplots())
        figure.savefig(png, format="png", dpi=100, bbox_inches="tight", metadata={"Software": None})
        images.append(f'<img alt="{name}" src="data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}">')
    return f"{report._repr_html_()}<div>{''.join(images)}</div>"


def save_page(path: str | os.PathLike[str], title: str, body: str) -> None:
    page = (
        '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width,initial-scale=1">'
        f"<title>{escape(title)}</title><style>{_STYLE}</style></head><body>{body}</body></html>\n"
    )
    write_atomically(path, page.encode())
