"""Figures as Markdown."""

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

from comparison import report

from .measuring import Figures, Outcomes, Row, means, rows_and_refusals
from .tables import Peers

_TITLES_AND_FORMATS = {
    "accuracy": ("accuracy", ".2%"),
    "brier": ("Brier", ".4f"),
    "auc": ("AUC", ".4f"),
    "r2": ("R²", ".4f"),
    "leaves": ("leaves", ".1f"),
}


class PeerColumn(NamedTuple):
    contestant: str
    figure: str


def _title(figure: str) -> str:
    return _TITLES_AND_FORMATS[figure][0]


def _cell(figures: Figures, figure: str) -> str:
    return format(figures[figure], _TITLES_AND_FORMATS[figure][1]) if figure in figures else "-"


def peer_columns(peers: Peers, figure: str) -> list[PeerColumn]:
    """One for each peer that has this figure."""
    names = {name for by_peer in peers.values() for name, figures in by_peer.items() if figure in figures}
    return [PeerColumn(name, figure) for name in sorted(names)]


def scores(
    title: str, outcomes: Outcomes, peers: Peers, columns: Sequence[PeerColumn], remarks: Sequence[str] = ()
) -> str:
    """A line for each table. The mean and the `remarks` need all the tables."""
    rows, refusals = rows_and_refusals(outcomes)
    ours = [figure for figure in _TITLES_AND_FORMATS if any(figure in row.figures for row in rows)]
    header = ["table", "rows", *map(_title, ours), *(f"{name}: {_title(figure)}" for name, figure in columns)]

    def cells(chosen: list[Row]) -> list[str]:
        line = [_cell(means([row.figures for row in chosen]), figure) for figure in ours]
        line += [_cell(means([peers[row.table].get(name, {}) for row in chosen]), figure) for name, figure in columns]
        return [*line, f"{fmean(row.seconds for row in chosen):.2f} s"]

    body = [[o.table.stem, *([str(o.size), *cells([o])] if isinstance(o, Row) else ["-", "refused"])] for o in outcomes]
    if not refusals:
        body.append(["mean (leaves: geometric)" if "leaves" in ours else "mean", "-", *cells(rows)])
    notes = [f"Refused {refusal.table.stem}: {refusal.reason}" for refusal in refusals] or remarks
    return report.table(title, [*header, "time, five folds"], body) + "".join(f"\n- {note}" for note in notes) + "\n"


def summary(title: str, figures: Sequence[str], results: Mapping[str, Outcomes]) -> str:
    body = []
    for estimator, outcomes in results.items():
        rows, refusals = rows_and_refusals(outcomes)
        mean = [_cell(means([row.figures for row in rows]), figure) for figure in figures]
        seconds = f"{sum(row.seconds for row in rows):.2f} s"
        refused = ", ".join(refusal.table.stem for refusal in refusals) or "none"
        body.append([f"{estimator}()", f"{len(rows)} of {len(outcomes)}", *mean, seconds, refused])
    header = ["model", "tables", *(f"mean {_title(figure)}" for figure in figures), "total time, five folds", "refused"]
    return report.table(title, header, body)
