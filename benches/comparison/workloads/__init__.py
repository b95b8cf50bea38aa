"""One module for each family of workloads. A new family lists its `WORKLOADS` here."""

from . import (
    classification,
    command_line,
    family,
    forests,
    frames,
    further_metrics,
    graph,
    growing,
    imputing,
    pairwise,
    published,
    radius_graph,
    regression,
    scoring,
    search,
    sparse_rows,
    trees,
    tuning,
)

TIMED = [
    *search.WORKLOADS,
    *graph.WORKLOADS,
    *radius_graph.WORKLOADS,
    *sparse_rows.WORKLOADS,
    *growing.WORKLOADS,
    *classification.WORKLOADS,
    *tuning.WORKLOADS,
    *regression.WORKLOADS,
    *imputing.WORKLOADS,
    *family.WORKLOADS,
    *pairwise.WORKLOADS,
    *further_metrics.WORKLOADS,
    *trees.WORKLOADS,
    *forests.WORKLOADS,
    *scoring.WORKLOADS,
    *frames.WORKLOADS,
    *command_line.WORKLOADS,
]
PUBLISHED = published.WORKLOADS
