"""Asks fast-sugiyama where each connected group of items goes, and sets the groups in columns."""

import math
from collections import defaultdict
from dataclasses import dataclass
from itertools import accumulate, pairwise

from fast_sugiyama import from_edges

from leopold_hooks.graph.edges import loops
from leopold_hooks.watch.sketch import Link, Sketch

Point = tuple[float, float]

NODE_WIDTH, NODE_HEIGHT = 256, 68
ROW_GAP = 52
_COLUMN = NODE_WIDTH + 36
_LANE = 24  # the width that a line takes where it passes a row
_GROUP_GAP = 24
_MARGIN = 32
_SHORTEST_COLUMN = 900
# A line costs one vertex for each row that it passes, and nobody can follow a very long one.
_LONGEST_LINE = 24
_MOST_BENDS = 20_000
_MOST_LINKS_TO_UNTANGLE = 1000  # the library's last pass over crossings is quadratic


@dataclass(frozen=True)
class Layout:
    """Points are centres. A link with no line is too long, runs backwards or leads nowhere."""

    width: float
    height: float
    places: dict[int, Point]
    lines: dict[Link, list[Point]]


def _drawable(sketch: Sketch) -> list[Link]:
    depths = {node.index: node.depth for node in sketch.nodes}
    bends = {link: depths.get(link.target, 0) - depths[link.source] - 1 for link in sketch.links}
    short = sorted(
        (link for link in bends if 0 <= bends[link] < _LONGEST_LINE), key=bends.__getitem__
    )
    totals = accumulate(bends[link] for link in short)
    return [link for link, total in zip(short, totals, strict=True) if total <= _MOST_BENDS]


def _groups(count: int, links: list[Link]) -> dict[int, list[Link]]:
    """The links of each connected group, by its first item. A lone item is a group too."""
    neighbours = [[index] for index in range(count + 1)]
    for link in links:
        neighbours[link.source].append(link.target)
        neighbours[link.target].append(link.source)
    first = {index: group[0] for group in loops(neighbours) for index in group}
    groups: dict[int, list[Link]] = {index: [] for index in first.values()}
    for link in links:
        groups[first[link.source]].append(link)
    return groups


def _width(vertex: int) -> int:
    return _COLUMN if vertex < 0 else _LANE


def _spaced(points: dict[int, Point]) -> dict[int, Point]:
    """The library takes vertices for dots, so now and then two boxes would overlap."""
    rows: dict[float, list[int]] = defaultdict(list)
    for vertex in sorted(points, key=lambda vertex: (points[vertex], vertex)):
        rows[points[vertex][1]].append(vertex)
    for y, row in rows.items():
        for left, right in pairwise(row):
            nearest = points[left][0] + (_width(left) + _width(right)) / 2
            points[right] = (max(points[right][0], nearest), y)
    left_edge = min(x - _width(vertex) / 2 for vertex, (x, _) in points.items())
    return {vertex: (x - left_edge, y) for vertex, (x, y) in points.items()}


def _lay_out_group(first: int, links: list[Link]) -> Layout:
    if not links:
        return Layout(_COLUMN, NODE_HEIGHT, {first: (_COLUMN / 2, NODE_HEIGHT / 2)}, {})
    # Items go in as negative numbers, since the library numbers its bends from zero.
    by_ends = {(-link.source, -link.target): link for link in links}
    [(positions, _, top, segments)] = from_edges(
        list(by_ends),
        vertex_spacing=_COLUMN,
        dummy_vertices=True,
        ranking_type="up",
        transpose=len(links) <= _MOST_LINKS_TO_UNTANGLE,
        check_layout=False,
    )
    row = NODE_HEIGHT + ROW_GAP
    points = _spaced(
        {
            int(vertex): (x, (top - y) / _COLUMN * row + NODE_HEIGHT / 2)
            for vertex, (x, y) in positions
        }
    )
    steps = [(int(upper), int(lower)) for upper, lower in segments or ()]
    below, lines = dict(steps), {}
    for upper, lower in sorted(step for step in steps if step[0] < 0):
        way = [upper, lower]
        while way[-1] >= 0:
            way.append(below[way[-1]])
        lines[by_ends[upper, way[-1]]] = [points[vertex] for vertex in way]
    return Layout(
        max(x + _width(vertex) / 2 for vertex, (x, _) in points.items()),
        max(y for _, y in points.values()) + NODE_HEIGHT / 2,
        {-vertex: point for vertex, point in points.items() if vertex < 0},
        lines,
    )


def _columns(groups: list[Layout]) -> list[list[Layout]]:
    """In reading order, and together about as high as wide."""
    area = sum(group.width * (group.height + _GROUP_GAP) for group in groups)
    limit = max(_SHORTEST_COLUMN, math.sqrt(area))
    columns: list[list[Layout]] = []
    height = math.inf
    for group in groups:
        if height + group.height > limit:
            columns.append([])
            height = 0
        columns[-1].append(group)
        height += group.height + _GROUP_GAP
    return columns


def lay_out(sketch: Sketch) -> Layout:
    groups = _groups(len(sketch.nodes), _drawable(sketch))
    places: dict[int, Point] = {}
    lines: dict[Link, list[Point]] = {}
    left = bottom = float(_MARGIN)
    for column in _columns([_lay_out_group(*group) for group in groups.items()]):
        width, top = max(group.width for group in column), float(_MARGIN)
        for group in column:
            inset = left + (width - group.width) / 2
            places |= {index: (x + inset, y + top) for index, (x, y) in group.places.items()}
            for link, line in group.lines.items():
                lines[link] = [(x + inset, y + top) for x, y in line]
            bottom = max(bottom, top + group.height)
            top += group.height + _GROUP_GAP
        left += width
    return Layout(left + _MARGIN, bottom + _MARGIN, places, lines)
