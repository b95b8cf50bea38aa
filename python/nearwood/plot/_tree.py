"""A tree, from left to right, so that each leaf has a line of its own however long the names are."""

import textwrap
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, NamedTuple

from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.collections import LineCollection
from matplotlib.text import Text
from matplotlib.typing import ColorType

from nearwood._display import show_apart, show_category
from nearwood._options.checks import integer
from nearwood.estimators.tree import TreeClassifier, TreeRegressor
from nearwood.export.conditions import Condition, Visit, descend, root_visit
from nearwood.export.structure import Node, Structure, support
from nearwood.plot import _style

_MOST_LEAVES = 40
_FONT, _LINE, _GAP = 9, 11, 20  # In points, as the whole layout is.
_DARKEST = 0.6  # Black text is hard to read further along the colour map.


class _Look(NamedTuple):
    name: str
    fill: ColorType


@dataclass
class _Box:
    visit: Visit
    text: str
    x: float
    width: float
    y: float = 0
    children: list["_Box"] = field(default_factory=list)


class _Label(Text):
    """Text that is sized when it is drawn, since a layout may shrink the axes after `tree` returns."""

    extent: tuple[float, float]
    largest: float

    def draw(self, renderer: RendererBase) -> None:
        assert isinstance(self.axes, Axes)
        room = _style.size_in_points(self.axes)
        self.set_fontsize(_FONT * min(self.largest, room[0] / self.extent[0], room[1] / self.extent[1]))
        super().draw(renderer)


def tree(model: TreeClassifier | TreeRegressor, *, max_depth: int | None = None, ax: Axes | None = None) -> Axes:
    """Draw a tree, with branches that all predict the same merged, as in `rules`. A greater value is darker.

    A branch cut by `max_depth` is dashed, and says how many leaves it hides. By default the cut is at the greatest
    depth that leaves at most 40 ends.
    """
    if not isinstance(model, TreeClassifier | TreeRegressor):
        raise TypeError(f"model must be a nearwood TreeClassifier or TreeRegressor, not {type(model).__name__}")
    structure = model._structure()
    nodes = structure.merged()
    depth = _default_depth(nodes) if max_depth is None else integer("max_depth", max_depth, 1)
    boxes, leaves = _boxes(structure, nodes, depth), _leaf_counts(nodes)
    last = [box for box in boxes if not box.children]
    looks = (
        _value_looks([box.visit.node.prediction for box in last])
        if structure.is_regression
        else _class_looks(structure)
    )
    ends = [(box, _outcome(box.visit.node, looks, leaves[box.visit.at])) for box in last]
    pitch = _LINE * max(box.text.count("\n") + 1 for box in boxes) + 11
    for row, (box, _) in enumerate(ends):
        box.y = (row + 0.5) * pitch
    for box in reversed(boxes):
        if box.children:
            box.y = (box.children[0].y + box.children[1].y) / 2
    width = max(box.x + box.width + _GAP + _width(text) for box, text in ends) + 12
    height = pitch * len(ends)

    # Beyond this many inches a figure would take gigabytes, so the text shrinks.
    is_own, ax = ax is None, _style.axes(ax, min(width / 72 + 0.1, 60), min(height / 72 + 0.4, 60))
    room = _style.size_in_points(ax)
    scale = min(1, 4300 / max(width, height)) if is_own else min(1.3, room[0] / width, room[1] / height)
    links = []
    for box in boxes:
        _write(ax, box.x, box.y, box.text, scale, (width, height), facecolor="white")
        fork = box.x + box.width + _GAP / 2
        links += [[(box.x, box.y), (fork, box.y), (fork, child.y), (child.x, child.y)] for child in box.children]
    for box, text in ends:
        node, x = box.visit.node, box.x + box.width + _GAP
        links.append([(box.x, box.y), (x, box.y)])
        fill = looks[node.prediction].fill
        _write(ax, x, box.y, text, scale, (width, height), facecolor=fill, linestyle="--" if node.split else "-")
    ax.add_collection(LineCollection(links, colors="#666666", linewidths=0.9 * scale))
    ax.set(xlim=(-6, width - 6), ylim=(height, 0))
    ax.set_axis_off()
    if any(box.visit.node.split for box, _ in ends):
        ax.set_title(f"cut at depth {depth}: the whole tree has {leaves[0]:,} leaves", fontsize=10, loc="left")
    return ax


def _default_depth(nodes: list[Node]) -> int:
    level, ends = [nodes[0]], 1
    for depth in range(_MOST_LEAVES):
        splits = [node.split for node in level if node.split]
        ends += len(splits)
        if ends > _MOST_LEAVES:
            return depth
        level = [nodes[child] for split in splits for child in (split.left, split.right)]
    return _MOST_LEAVES


def _leaf_counts(nodes: list[Node]) -> list[int]:
    counts = [1] * len(nodes)
    for at in reversed(range(len(nodes))):
        if split := nodes[at].split:
            counts[at] = counts[split.left] + counts[split.right]
    return counts


def _boxes(structure: Structure, nodes: list[Node], depth: int) -> list[_Box]:
    """Return the nodes down to `depth` in preorder, each to the right of its parent."""
    titles = _style.distinct([feature.title for feature in structure.features])
    boxes, pending = [], [_Box(root_visit(nodes[0]), "all rows", 0, _width("all rows"))]
    while pending:
        boxes.append(box := pending.pop())
        if (split := box.visit.node.split) and box.visit.depth < depth:
            for child in (split.left, split.right):
                visit = descend(structure, box.visit, split, child, nodes[child])
                text = _condition(visit.conditions[split.feature.position], titles[split.feature.position])
                box.children.append(_Box(visit, text, box.x + box.width + _GAP, _width(text)))
            pending += reversed(box.children)
    return boxes


def _condition(condition: Condition, title: str) -> str:
    """Return a condition in a few short lines. Long names and lists are cut, and thresholds never."""
    text, is_list = str(condition), condition.feature.is_category and bool(condition.codes)
    if is_list:
        values = [show_category(category) for category in condition.categories]
        listed = [_style.short(value, 24) for value in values[:4]]
        while len(listed) > 1 and len(", ".join(listed)) > 50:
            listed.pop()
        more = f" and {len(values) - len(listed):,} more" if len(listed) < len(values) else ""
        text = text.replace(f"{{{', '.join(values)}}}", f"{{{', '.join(listed)}{more}}}", 1)
    if title != condition.feature.title:
        text = text.replace(str(condition.feature), title, 1)
    names = [title, *(str(level) for level in condition.feature.categories if condition.feature.is_ordered)]
    # No-break spaces keep a comparison with its number.
    for sign, shown in [(" <= ", " ≤\xa0"), (" > ", " >\xa0"), (" < ", "\xa0< "), (" or missing", " or\xa0missing")]:
        text = text.replace(sign, shown) if not is_list and not any(sign in name for name in names) else text
    lines = textwrap.wrap(
        text, max(30 if is_list else 18, len(text) // 3 + 4), break_long_words=False, break_on_hyphens=False
    )
    return "\n".join(lines).replace("\xa0", " ")


def _class_looks(structure: Structure) -> dict[Any, _Look]:
    names = _style.distinct(structure.classes)
    return {label: _Look(names[at], _style.tint(at)) for at, label in enumerate(structure.classes)}


def _value_looks(values: list[float]) -> dict[Any, _Look]:
    # Fractions neither overflow nor underflow.
    low, high = Fraction(min(values)), Fraction(max(values))
    return {
        value: _Look(text, colormaps["Blues"](_DARKEST * float((Fraction(value) - low) / (high - low or 1))))
        for value, text in show_apart(values).items()
    }


def _outcome(node: Node, looks: dict[Any, _Look], leaves: int) -> str:
    text = looks[node.prediction].name + support(node)
    return f"{text} … {leaves:,} leaves" if node.split else text


def _width(text: str) -> float:
    # Hinting makes drawn text a little wider than its outline.
    return 1.05 * _style.text_width(text, _FONT)


def _write(ax: Axes, x: float, y: float, text: str, scale: float, extent: tuple[float, float], **box: object) -> None:
    frame = {"boxstyle": "round,pad=0.3", "edgecolor": "#666666", "linewidth": 0.7 * scale, **box}
    label = _Label(
        x, y, text, clip_on=False, va="center", color="black", fontsize=_FONT * scale, bbox=frame, **_style.LITERAL
    )
    label.extent, label.largest = extent, scale
    label.set_in_layout(False)
    ax.add_artist(label)
