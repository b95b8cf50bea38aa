"""A tree as indented text, and as a graph."""

import textwrap

from nearwood.export.outline import Outline
from nearwood.export.structure import Structure

_DEEPEST_INDENT = 20
_LABEL_WIDTH, _CAPTION_WIDTH = 60, 80


def export_text(tree: Structure, *, merge: bool) -> str:
    outline, lines = Outline(tree, merge=merge), []
    for visit in outline.visits:
        node, level = visit.node, visit.depth - 1
        outcome = [] if node.split else [outline.verdicts.text(node)]
        if visit.last is None:
            lines += outcome
        else:
            indent = "|   " * min(level, _DEEPEST_INDENT - 1) + (
                f"[{visit.depth}] " if visit.depth >= _DEEPEST_INDENT else ""
            )
            lines.append(indent + ": ".join([f"{visit.last}{visit.last.sign}", *outcome]))
    return "\n".join([*outline.above, *lines, *outline.below]) + "\n"


def to_graphviz(tree: Structure, *, merge: bool) -> str:
    outline = Outline(tree, merge=merge)
    lines = ["digraph tree {", '    node [shape=box, fontname="sans-serif"];', '    edge [fontname="sans-serif"];']
    if notes := outline.above + outline.below:
        lines.append(f'    graph [fontname="sans-serif", label={_quoted(*notes, width=_CAPTION_WIDTH)}];')
    for visit in outline.visits:
        node = visit.node
        if node.split:
            lines.append(f"    {node.at} [label={_quoted(str(node.split.feature))}];")
        else:
            fill = outline.verdicts.fill(node)
            style = "style=rounded" if fill is None else f'style="rounded,filled", fillcolor="{fill}"'
            lines.append(f"    {node.at} [label={_quoted(outline.verdicts.text(node))}, {style}];")
        if visit.last is not None:
            lines.append(f"    {visit.parent} -> {node.at} [label={_quoted(f'{visit.last}{visit.last.sign}')}];")
    return "\n".join([*lines, "}"]) + "\n"


def _quoted(*texts: str, width: int = _LABEL_WIDTH) -> str:
    """Return a DOT string, with each text on its own lines. Graphviz reads backslashes and entities even in quotes."""
    wrapper = textwrap.TextWrapper(width, break_long_words=False, break_on_hyphens=False)
    lines = (line for text in texts for line in wrapper.wrap(text))
    escaped = (line.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;") for line in lines)
    return '"' + "\\n".join(escaped) + '"'
