"""Scores as Markdown."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from comparison import report

from .measuring import Outcomes, Row, Score, mean_score, rows_and_refusals
from .tables import Peers


@dataclass(frozen=True)
class Metric:
    name: str
    format_spec: str

    def cell(self, score: Score | None) -> str:
        return format(score.value, self.format_spec) if score else "-"


@dataclass(frozen=True)
class PeerColumn:
    contestant: str
    title: str
    has_leaves: bool = False


def scores(
    title: str,
    metric: Metric,
    outcomes: Outcomes,
    peers: Peers,
    columns: Sequence[PeerColumn],
    verdicts: Sequence[str] = (),
) -> str:
    """A line for each table. The mean and the `verdicts` need all the tables."""
    rows, refusals = rows_and_refusals(outcomes)
    has_leaves = any(row.score.leaves for row in rows)
    header = ["table", "rows", "nearwood", *["leaves"] * has_leaves]
    for column in columns:
        header += [column.title, *["leaves"] * column.has_leaves]

    def cells(score: Score | None, with_leaves: bool) -> list[str]:
        leaves = f"{score.leaves:.1f}" if score and score.leaves else "-"
        return [metric.cell(score), *[leaves] * with_leaves]

    def means(chosen: list[Row]) -> list[str]:
        line = cells(mean_score(row.score for row in chosen), has_leaves)
        for column in columns:
            line += cells(mean_score(peers[row.table].get(column.contestant) for row in chosen), column.has_leaves)
        return [*line, f"{fmean(row.seconds for row in chosen):.2f} s"]

    body = [[o.table.stem, *([str(o.size), *means([o])] if isinstance(o, Row) else ["-", "refused"])] for o in outcomes]
    if not refusals:
        body.append(["mean (leaves: geometric)" if has_leaves else "mean", "-", *means(rows)])
    notes = [f"Refused {refusal.table.stem}: {refusal.reason}" for refusal in refusals] or verdicts
    return report.table(title, [*header, "time, five folds"], body) + "".join(f"\n- {note}" for note in notes) + "\n"


def summary(title: str, metric: Metric, results: Mapping[str, Outcomes]) -> str:
    body = []
    for estimator, outcomes in results.items():
        rows, refusals = rows_and_refusals(outcomes)
        mean = metric.cell(mean_score(row.score for row in rows) if rows else None)
        seconds = f"{sum(row.seconds for row in rows):.2f} s"
        refused = ", ".join(refusal.table.stem for refusal in refusals) or "none"
        body.append([f"{estimator}()", f"{len(rows)} of {len(outcomes)}", mean, seconds, refused])
    return report.table(title, ["model", "tables", f"mean {metric.name}", "total time, five folds", "refused"], body)
