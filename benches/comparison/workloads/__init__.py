"""One module for each family of workloads. A new family lists its `WORKLOADS` here."""

from . import classification, pairwise, published, scoring, search, trees

TIMED = [*search.WORKLOADS, *classification.WORKLOADS, *pairwise.WORKLOADS, *trees.WORKLOADS, *scoring.WORKLOADS]
PUBLISHED = published.WORKLOADS
