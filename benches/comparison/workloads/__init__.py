"""One module for each family of workloads. A new family lists its `WORKLOADS` here."""

from . import classification, pairwise, published, search

TIMED = [*search.WORKLOADS, *classification.WORKLOADS, *pairwise.WORKLOADS]
PUBLISHED = published.WORKLOADS
