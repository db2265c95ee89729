"""Where everything in a picture goes.

Items stand in rows, section below section. Under a row from which routes leave lies a layer for
their labels, so a label has a place of its own, as an item has. Layers that lines hold together
form a part, and the parts fill columns in the plan's order.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter
from itertools import groupby, pairwise

from rich.cells import cell_len

from leopold_hooks.picture.layers import Vertex, arrange, join
from leopold_hooks.picture.sketch import Link, Node, Sketch
from leopold_hooks.picture.words import heading_lines, item_lines, jump_lines, label_lines

NODE_WIDTH = 320
TEXT_LINE, LABEL_LINE = 17, 14
_NODE_PADDING = 36  # of an item's height, what is not its text
_LABEL_CELL = 6.7  # the advance of the labels' monospace font
_NODE_SPACE, _LABEL_SPACE, _LANE = 28, 10, 24
_CLOSE_GAP, _LINE_GAP, _WIDEST_GAP = 10, 26, 140
_SECTION_GAP, _MARGIN = 16, 24
_SHORTEST_COLUMN = 1000
_HEAVY = 1000  # an item outweighs a bend, and an `(after:)` a route: the main way runs straight
# A line costs one vertex for each layer that it passes, and nobody can follow a very long one.
_LONGEST_LINE = 24
_MOST_BENDS = 20_000


@dataclass(frozen=True)
class Box:
    """`x` and `y` are its centre."""

    x: float
    y: float
    width: float
    height: float

    @property
    def top(self) -> float:
        return self.y - self.height / 2

    @property
    def bottom(self) -> float:
        return self.y + self.height / 2


@dataclass
class Layout:
    width: float = 0
    height: float = 0
    items: dict[int, Box] = field(default_factory=dict)
    #: The boxes that each line passes, from item to item.
    lines: dict[Link, list[Box]] = field(default_factory=dict)
    labels: dict[Link, Box] = field(default_factory=dict)
    #: By source, the links that are too long, run backwards or lead nowhere, and their one label.
    jumps: dict[int, tuple[list[Link], Box]] = field(default_factory=dict)
    sections: list[tuple[str, Box]] = field(default_factory=list)


@dataclass
class _Layer:
    section: str
    opens_section: bool = False
    vertices: list[Vertex] = field(default_factory=list)


_Part = list[_Layer]


def _groups(nodes: Sequence[Node], links: Sequence[Link]) -> dict[int, int]:
    """For each item, the first of those that it is connected with."""
    neighbours = defaultdict(list)
    for link in links:
        neighbours[link.source].append(link.target)
        neighbours[link.target].append(link.source)
    first: dict[int, int] = {}
    for node in nodes:
        reached = [node.index]
        for index in reached:
            if index not in first:
                first[index] = node.index
                reached += neighbours[index]
    return first


def _rows_of(group: list[Node], sources: dict[int, list[int]]) -> list[list[Node]]:
    """Each item is one row below the lowest of those that lead to it."""
    nodes = {node.index: node for node in group}
    above = {index: [each for each in sources[index] if each in nodes] for index in nodes}
    try:
        order = list(TopologicalSorter(above).static_order())
    except CycleError:
        order = list(nodes)
    depths: dict[int, int] = {}
    for index in order:
        depths[index] = max((depths.get(source, -1) for source in above[index]), default=-1) + 1
    rows: list[list[Node]] = [[] for _ in range(max(depths.values()) + 1)]
    for node in group:
        rows[depths[node.index]].append(node)
    return rows


def _rows(sketch: Sketch) -> Iterator[list[Node]]:
    """Within a section, one connected group follows another."""
    known = {node.index for node in sketch.nodes}
    links = [link for link in sketch.links if link.target in known]
    first, sources = _groups(sketch.nodes, links), defaultdict(list)
    for link in links:
        sources[link.target].append(link.source)
    for _, section in groupby(sketch.nodes, lambda node: node.section):
        groups = defaultdict(list)
        for node in section:
            groups[first[node.index]].append(node)
        for group in groups.values():
            yield from _rows_of(group, sources)


def _with_lines(links: Iterable[Link], row_of: dict[int, int]) -> set[Link]:
    """The links that are drawn as lines: those that run downwards, the shortest first."""
    rows = {link: range(row_of[link.source] + 1, row_of.get(link.target, 0)) for link in links}
    drawn: set[Link] = set()
    bends: set[tuple[int, int]] = set()
    for link, passed in sorted(rows.items(), key=lambda pair: len(pair[1])):
        if len(passed) > _LONGEST_LINE or (passed and len(bends) > _MOST_BENDS):
            break
        if passed.start <= passed.stop:
            drawn.add(link)
            bends.update((link.target, row) for row in passed)
    return drawn


class _Graph:
    """The sketch as layers of vertices, in which each step of a line goes down by one layer."""

    def __init__(self, sketch: Sketch) -> None:
        self.layers: list[_Layer] = []
        self.items: dict[int, Vertex] = {}
        self.ways: dict[Link, list[Vertex]] = {}
        self.jumps: dict[int, tuple[list[Link], Vertex]] = {}
        self._layer_of: dict[int, int] = {}
        self._bends: dict[tuple[int, int], Vertex] = {}
        rows = list(_rows(sketch))
        row_of = {node.index: number for number, row in enumerate(rows) for node in row}
        drawn = _with_lines(sketch.links, row_of)
        labelled = {row_of[k.source] for k in sketch.links if k.conditions or k not in drawn}
        for number, row in enumerate(rows):
            self._add_row(row)
            if number in labelled:
                self.layers.append(_Layer(row[0].section))
        for link in sorted(drawn, key=lambda k: (bool(k.conditions), k.target, k.source)):
            self._add_line(link)
        for source, links in groupby(sketch.links, lambda link: link.source):
            if jumps := [link for link in links if link not in drawn]:
                label = self._add_label(source, [line for _, line in jump_lines(jumps)])
                join(self.items[source], label, 1)
                self.jumps[source] = (jumps, label)

    def _add_row(self, row: list[Node]) -> None:
        section = row[0].section
        layer = _Layer(section, not self.layers or self.layers[-1].section != section)
        lines = max(1, *(len(item_lines(node.text)) for node in row))
        for node in row:
            vertex = Vertex(NODE_WIDTH + _NODE_SPACE, _NODE_PADDING + lines * TEXT_LINE, _HEAVY)
            self.items[node.index], self._layer_of[node.index] = vertex, len(self.layers)
            layer.vertices.append(vertex)
        self.layers.append(layer)

    def _add_label(self, source: int, lines: list[str]) -> Vertex:
        width = max(map(cell_len, lines), default=0) * _LABEL_CELL + 16
        label = Vertex(width + _LABEL_SPACE, len(lines) * LABEL_LINE + 6)
        self.layers[self._layer_of[source] + 1].vertices.append(label)
        return label

    def _bend(self, target: int, layer: int) -> Vertex:
        """Lines to one item share their bends, so that many routes to a rollback make one trunk."""
        if (target, layer) not in self._bends:
            self._bends[target, layer] = Vertex(_LANE)
            self.layers[layer].vertices.append(self._bends[target, layer])
        return self._bends[target, layer]

    def _add_line(self, link: Link) -> None:
        way = [self.items[link.source]]
        if link.conditions:
            way.append(self._add_label(link.source, label_lines(link)))
        passed = range(self._layer_of[link.source] + len(way), self._layer_of[link.target])
        way += [*(self._bend(link.target, layer) for layer in passed), self.items[link.target]]
        for upper, lower in pairwise(way):
            join(upper, lower, 1 if link.conditions else _HEAVY)
        self.ways[link] = way


def _parts(layers: list[_Layer]) -> list[_Part]:
    """Each with its vertices arranged, and its items centred on 0."""
    parts: list[_Part] = []
    for layer in layers:
        if not any(vertex.above for vertex in layer.vertices):
            parts.append([])
        parts[-1].append(layer)
    for part in parts:
        arrange([layer.vertices for layer in part])
        vertices = [vertex for layer in part for vertex in layer.vertices]
        items = [vertex.x for vertex in vertices if vertex.weight == _HEAVY]
        middle = (min(items) + max(items)) / 2
        for vertex in vertices:
            vertex.x = round(vertex.x - middle)
    return parts


def _span(layers: Iterable[_Layer]) -> tuple[float, float]:
    ends = [(v.x - v.room / 2, v.x + v.room / 2) for layer in layers for v in layer.vertices]
    return min(left for left, _ in ends), max(right for _, right in ends)


def _height(layer: _Layer) -> float:
    return max(vertex.height for vertex in layer.vertices)


def _gap_above(layer: _Layer) -> float:
    """Lines that go far to the side get more height to do it in."""
    sideways = [abs(each.x - upper.x) for each in layer.vertices for upper, _ in each.above]
    return min(_LINE_GAP + max(sideways) // 12, _WIDEST_GAP) if sideways else _CLOSE_GAP


def _columns(parts: list[_Part]) -> list[list[_Layer]]:
    """In reading order, and together about as high as wide. A section is never split."""
    blocks: list[list[_Layer]] = []
    for part in parts:
        if part[0].opens_section or not part[0].section:
            blocks.append([])
        blocks[-1] += part
    heights = [sum(_gap_above(layer) + _height(layer) for layer in block) for block in blocks]
    widths = [right - left for left, right in map(_span, blocks)]
    area = sum(width * height for width, height in zip(widths, heights, strict=True))
    limit = max(_SHORTEST_COLUMN, math.sqrt(area))
    columns: list[list[_Layer]] = []
    filled = math.inf
    for block, height in zip(blocks, heights, strict=True):
        if filled + height > limit:
            columns.append([])
            filled = 0
        columns[-1] += block
        filled += height
    return columns


def _stack(layers: list[_Layer], top: float) -> float:
    """Move the layers to their places, one below the other. Returns where they end."""
    for layer in layers:
        gap, height = _gap_above(layer), _height(layer)
        for vertex in layer.vertices:
            vertex.y, vertex.layer_height = top + gap + height / 2, height
        top += gap + height
    return top


def _set_column(layout: Layout, column: list[_Layer]) -> None:
    """Add a column at the right of what is there."""
    left, right = _span(column)
    width, top = right - left, float(_MARGIN)
    for section, layers in groupby(column, lambda layer: layer.section):
        heading = len(heading_lines(section, width)) * TEXT_LINE + 10 if section else 0
        bottom = _stack(list(layers), top + heading) + _NODE_SPACE / 2
        if section:
            frame = Box(layout.width + width / 2, (top + bottom) / 2, width, bottom - top)
            layout.sections.append((section, frame))
        top = bottom + _SECTION_GAP
    for layer in column:
        for vertex in layer.vertices:
            vertex.x += layout.width - left
    layout.width += width + _SECTION_GAP
    layout.height = max(layout.height, top)


def _box(vertex: Vertex, space: float) -> Box:
    return Box(vertex.x, vertex.y, vertex.room - space, vertex.height)


def lay_out(sketch: Sketch) -> Layout:
    graph, layout = _Graph(sketch), Layout(_MARGIN, _MARGIN)
    for column in _columns(_parts(graph.layers)):
        _set_column(layout, column)
    layout.width += _MARGIN - _SECTION_GAP
    layout.height += _MARGIN - _SECTION_GAP
    layout.items = {index: _box(vertex, _NODE_SPACE) for index, vertex in graph.items.items()}
    for link, way in graph.ways.items():
        # A line turns only between layers, so it passes a low label as if it were the highest.
        passed = [Box(vertex.x, vertex.y, 0, vertex.layer_height) for vertex in way[1:-1]]
        layout.lines[link] = [layout.items[link.source], *passed, layout.items[link.target]]
        if link.conditions:
            layout.labels[link] = _box(way[1], _LABEL_SPACE)
    for source, (links, label) in graph.jumps.items():
        layout.jumps[source] = (links, _box(label, _LABEL_SPACE))
    return layout
