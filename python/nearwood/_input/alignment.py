"""Noticing pandas objects whose rows were sorted or shuffled apart."""

from contextlib import suppress
from typing import Any

from nearwood._input.pandas_frames import is_pandas
from nearwood._warnings import warn


def check_alignment(table: Any, other: Any, name: str, table_name: str = "X") -> None:
    """Warn if both have the same index in different orders. Rows are matched by position, as in scikit-learn."""
    if not all(is_pandas(rows, "DataFrame", "Series") for rows in (table, other)):
        return
    first, second = table.index, other.index
    if len(first) != len(second) or first.equals(second):
        return
    is_reordered = False
    with suppress(TypeError):  # Labels of mixed types have no order.
        is_reordered = first.sort_values().equals(second.sort_values())
    if is_reordered:
        warn(
            f"{table_name} and {name} have the same index in different orders, but rows are matched by position. If "
            f"one was sorted or shuffled alone, reorder the other with .loc; if they do match, reset both indexes"
        )


def check_alignments(X: Any, y: Any, sample_weight: Any, groups: Any = None) -> None:
    check_alignment(X, y, "y")
    check_alignment(X, sample_weight, "sample_weight")
    check_alignment(X, groups, "groups")
