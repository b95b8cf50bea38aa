"""Draw nearwood's speed-ups from the JSON that `compare.py --json` writes."""

import argparse
import json
import textwrap
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullLocator

from comparison.workload import KD_TREE, NEARWOOD, NO_GAPS, PLAIN, SCIKIT_LEARN, THREADS

# Workloads by the first word of their names. Scoring is on another scale, and in tuning the peers do other work.
FAMILIES = {
    "search": "Search",
    "graph": "Graph",
    "classify": "kNN",
    "knn": "kNN",
    "pairwise": "Pairwise distances",
    "tree": "Tree",
}
NAMES = {
    "onedal": "oneDAL",
    "faiss": "FAISS",
    "faiss-panorama": "FAISS Panorama",
    "faiss-ivf-panorama": "FAISS IVF Panorama",
    "kmknn": "kMkNN",
    "pynndescent": "pynndescent (approximate)",
    "scipy": "SciPy",
    "simsimd": "SimSIMD",
    "xgboost": "XGBoost",
    "ydf": "YDF",
    KD_TREE: "its own kd-tree",
    NO_GAPS: "itself without gaps",
}
# From Okabe and Ito's palette; they differ in lightness too.
BLUE, ORANGE, INK = "#0072B2", "#E69F00", "#333333"
BAR = 0.36
# Beyond the longest bar, as a share of the span of all the bars.
LABEL_ROOM = 0.4


@dataclass(frozen=True)
class SpeedUp:
    label: str
    peer: str
    over_peer: float
    over_scikit_learn: float | None


def speed_ups(results: list[dict[str, Any]]) -> list[SpeedUp]:
    """One for each workload on which nearwood and a peer both ran."""
    found = []
    for result in results:
        family = FAMILIES.get(result["name"].partition("-")[0])
        seconds = {name: min(outcome["runs"]) for name, outcome in result["outcomes"].items() if "runs" in outcome}
        ours = seconds.pop(NEARWOOD, None)
        seconds.pop(PLAIN, None)
        if family and ours and seconds:
            ratios = {name: theirs / ours for name, theirs in seconds.items()}
            peer = min(ratios, key=ratios.__getitem__)
            label = textwrap.fill(f"{family}: {result['title']}".replace(" x ", " × "), 40)
            found.append(SpeedUp(label, NAMES.get(peer, peer), ratios[peer], ratios.get(SCIKIT_LEARN)))
    return found


def draw(rows: list[SpeedUp], hardware: str) -> Figure:
    figure = Figure(figsize=(9, 1.5 + 0.55 * len(rows)), dpi=150, layout="constrained")
    axes = figure.subplots()
    over_peer = [(i - BAR / 2, row.over_peer, f" {row.peer}") for i, row in enumerate(rows)]
    over_scikit_learn = [(i + BAR / 2, r.over_scikit_learn, "") for i, r in enumerate(rows) if r.over_scikit_learn]
    for name, colour, series in (("the fastest peer", BLUE, over_peer), (SCIKIT_LEARN, ORANGE, over_scikit_learn)):
        if series:
            places, ratios, _ = zip(*series, strict=True)
            bars = axes.barh(places, [ratio - 1 for ratio in ratios], BAR, left=1, color=colour, label=f"over {name}")
            axes.bar_label(bars, [f"{ratio:.1f}×{note}" for _, ratio, note in series], padding=3, size=8, color=INK)

    axes.axvline(1, color=INK, linewidth=0.8, linestyle="--", label="equal speed")
    axes.set_yticks(range(len(rows)), [row.label for row in rows], size=9)
    axes.set_ylim(len(rows) - 0.4, -0.6)
    # The leads span orders of magnitude. Bars start at equal speed, so a loss points left.
    axes.set_xscale("log")
    least, most = min(1, *(row.over_peer for row in rows)), axes.dataLim.xmax
    room = max(most / least, 2) ** LABEL_ROOM
    axes.set_xlim(least / room if least < 1 else 1, most * room)
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 3)))
    axes.xaxis.set_minor_locator(NullLocator())
    axes.xaxis.set_major_formatter("{x:g}×")
    axes.tick_params(axis="y", length=0)
    axes.spines[["top", "right", "left"]].set_visible(False)
    axes.set_xlabel(f"{hardware}, {THREADS} threads each, building included unless warm", size=9, color=INK)
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=3, frameon=False, fontsize=9, borderaxespad=0)
    figure.suptitle("nearwood's speed-up (longer is better)", weight="bold")
    return figure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("json", type=Path, metavar="JSON")
    parser.add_argument("out", type=Path, metavar="OUT.png")
    arguments = parser.parse_args()
    record = json.loads(arguments.json.read_text())
    rows = speed_ups(record["results"])
    if not rows:
        parser.error(f"{arguments.json} has no workload with times for both nearwood and a peer")
    host = record["machine"]
    draw(rows, f"{host['cpu']} ({host['instruction_set']})").savefig(arguments.out)


if __name__ == "__main__":
    main()
