"""A tree as indented text, and as a graph."""

import textwrap

from nearwood.export.conditions import walk
from nearwood.export.structure import Structure

_DEEPEST_INDENT = 20


def export_text(tree: Structure) -> str:
    lines = []
    for visit in walk(tree):
        node, level = visit.node, visit.depth - 1
        outcome = [] if node.split else [tree.verdict(node)]
        if visit.last is None:
            lines += outcome
        else:
            indent = "|   " * min(level, _DEEPEST_INDENT - 1) + (
                f"[{visit.depth}] " if visit.depth >= _DEEPEST_INDENT else ""
            )
            lines.append(indent + ": ".join([str(visit.last), *outcome]))
    return "\n".join(lines) + "\n"


def to_graphviz(tree: Structure) -> str:
    lines = ["digraph tree {", '    node [shape=box, fontname="sans-serif"];', '    edge [fontname="sans-serif"];']
    for visit in walk(tree):
        node = visit.node
        if node.split:
            lines.append(f"    {visit.at} [label={_quoted(str(node.split.feature))}];")
        else:
            lines.append(f"    {visit.at} [label={_quoted(tree.verdict(node))}, style=rounded];")
        if visit.last is not None:
            lines.append(f"    {visit.parent} -> {visit.at} [label={_quoted(str(visit.last))}];")
    return "\n".join([*lines, "}"]) + "\n"


def _quoted(text: str) -> str:
    """Return a DOT string. Graphviz reads backslashes and HTML entities even inside quotes."""
    lines = textwrap.wrap(text, 60, break_long_words=False, break_on_hyphens=False)
    escaped = (line.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;") for line in lines)
    return '"' + "\\n".join(escaped) + '"'
