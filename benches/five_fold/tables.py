"""Finds a folder's tables, and the peers' figures on them."""

import csv
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from .measuring import Figures

FIGURES = ("accuracy", "brier", "auc", "r2", "leaves")

# Each table's figures by contestant.
Peers = dict[Path, dict[str, Figures]]


def classification(folder: Path) -> Peers:
    listed = {line["table"] for line in _lines(folder / "peer_accuracy.csv")}
    tables = [table for table in _tables(folder) if not _is_regression(table) and folder.name != "rare"]
    return {table: _peer_figures(table) for table in tables if table.stem in listed or not listed}


def rare(folder: Path) -> Peers:
    return {table: _peer_figures(table) for table in _tables(folder if folder.name == "rare" else folder / "rare")}


def regression(folder: Path) -> Peers:
    tables = _tables(folder) + _tables(folder / "regression")
    return {table: _peer_figures(table) for table in tables if _is_regression(table)}


def _tables(folder: Path) -> list[Path]:
    return sorted(folder.glob("*.parquet"))


def _is_regression(table: Path) -> bool:
    return table.parent.name == "regression" or pa.types.is_floating(pq.read_schema(table).field("target").type)


def _peer_figures(table: Path) -> dict[str, Figures]:
    peers: dict[str, Figures] = {}
    for folder in (table.parent.parent, table.parent):
        for line in _lines(folder / "peer_scores.csv") + _lines(folder / "peer_accuracy.csv"):
            if line["table"] == table.stem:
                figures = {name: float(line[name]) for name in FIGURES if line.get(name)}
                peers.setdefault(line["contestant"], {}).update(figures)
    return peers


def _lines(path: Path) -> list[dict[str, str]]:
    return list(csv.DictReader(path.read_text().splitlines())) if path.is_file() else []
