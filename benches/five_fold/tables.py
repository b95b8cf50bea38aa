"""Finds a folder's tables, and the peers' scores on them."""

import csv
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from .measuring import Score

# Each table's scores by contestant.
Peers = dict[Path, dict[str, Score]]


def classification(folder: Path) -> Peers:
    path = folder / "peer_accuracy.csv"
    if not path.is_file():
        return {table: {} for table in sorted(folder.glob("*.parquet")) if not _is_regression(table)}
    peers: Peers = {}
    for line in _lines(path):
        score = Score(float(line["accuracy"]), float(line["leaves"]) if line["leaves"] else None)
        peers.setdefault(folder / f"{line['table']}.parquet", {})[line["contestant"]] = score
    return peers


def regression(folder: Path) -> Peers:
    tables = sorted([*folder.glob("*.parquet"), *folder.glob("regression/*.parquet")])
    return {table: _peer_r2(table) for table in tables if _is_regression(table)}


def _is_regression(table: Path) -> bool:
    return table.parent.name == "regression" or pa.types.is_floating(pq.read_schema(table).field("target").type)


def _peer_r2(table: Path) -> dict[str, Score]:
    for folder in (table.parent, table.parent.parent):
        if (path := folder / "peer_scores.csv").is_file():
            lines = (line for line in _lines(path) if line["table"] == table.stem and line.get("r2"))
            return {line["contestant"]: Score(float(line["r2"])) for line in lines}
    return {}


def _lines(path: Path) -> list[dict[str, str]]:
    return list(csv.DictReader(path.read_text().splitlines()))
