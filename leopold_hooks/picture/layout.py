"""Asks fast-sugiyama where each connected group of items goes, and sets the groups in columns."""

import math
from collections import defaultdict
from dataclasses import dataclass
from itertools import pairwise

from fast_sugiyama import from_edges

from leopold_hooks.graph.edges import loops
from leopold_hooks.picture.sketch import Link, Sketch

Point = tuple[float, float]
#: The vertices of each line: an item by its number, a bend by a negative one.
Ways = dict[Link, list[int]]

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
_MOST_STEPS_TO_UNTANGLE = 1000  # the library's last pass over crossings is quadratic


@dataclass(frozen=True)
class Layout:
    """Points are centres. A link with no line is too long, runs backwards or leads nowhere."""

    width: float
    height: float
    places: dict[int, Point]
    lines: dict[Link, list[Point]]


def _ways(sketch: Sketch) -> Ways:
    """Lines to one item share their bends, so that many routes to a rollback make one trunk."""
    depths = {node.index: node.depth for node in sketch.nodes}
    rows = {
        link: range(depths[link.source] + 1, depths.get(link.target, 0)) for link in sketch.links
    }
    bends: dict[tuple[int, int], int] = {}
    ways: Ways = {}
    for link, passed in sorted(rows.items(), key=lambda pair: len(pair[1])):
        if len(passed) > _LONGEST_LINE or (passed and len(bends) > _MOST_BENDS):
            break
        if passed.start <= passed.stop:
            shared = (bends.setdefault((link.target, row), -1 - len(bends)) for row in passed)
            ways[link] = [link.source, *shared, link.target]
    return ways


def _groups(count: int, ways: Ways) -> dict[int, Ways]:
    """Each connected group, by its first item. A lone item is a group too."""
    neighbours = [[index] for index in range(count + 1)]
    for link in ways:
        neighbours[link.source].append(link.target)
        neighbours[link.target].append(link.source)
    first = {index: group[0] for group in loops(neighbours) for index in group}
    groups: dict[int, Ways] = {index: {} for index in first.values()}
    for link, way in ways.items():
        groups[first[link.source]][link] = way
    return groups


def _width(vertex: int) -> int:
    return _COLUMN if vertex > 0 else _LANE


def _spaced(points: dict[int, Point]) -> dict[int, Point]:
    """The library takes vertices for dots, so now and then two boxes would overlap."""
    rows: dict[float, list[int]] = defaultdict(list)
    for vertex in sorted(points, key=lambda vertex: (points[vertex], vertex)):
        rows[points[vertex][1]].append(vertex)
    for y, row in rows.items():
        for left, right in pairwise(row):
            nearest = points[left][0] + (_width(left) + _width(right)) / 2
            points[right] = (max(points[right][0], nearest), y)
    return points


def _narrowed(points: dict[int, Point]) -> dict[int, Point]:
    """The library gives a line a whole column. A strip that holds no box shrinks to a lane."""
    marks = [(x, 0) for x, _ in points.values()]
    for x in (x for vertex, (x, _) in points.items() if vertex > 0):
        marks += [(x - _COLUMN / 2, 1), (x + _COLUMN / 2, -1)]
    marks.sort()
    moved, boxes = {marks[0][0]: 0.0}, 0
    for (x, change), (next_x, _) in pairwise(marks):
        boxes += change
        moved[next_x] = moved[x] + (next_x - x if boxes else min(next_x - x, _LANE))
    return {vertex: (moved[x], y) for vertex, (x, y) in points.items()}


def _points(ways: Ways) -> dict[int, Point]:
    steps = sorted({step for way in ways.values() for step in pairwise(way)})
    [(positions, _, top, _)] = from_edges(
        steps,
        vertex_spacing=_COLUMN,
        ranking_type="up",
        transpose=len(steps) <= _MOST_STEPS_TO_UNTANGLE,
        check_layout=False,
    )
    row = NODE_HEIGHT + ROW_GAP
    return {
        int(vertex): (round(x), (top - y) / _COLUMN * row + NODE_HEIGHT / 2)
        for vertex, (x, y) in positions
    }


def _lay_out_group(first: int, ways: Ways) -> Layout:
    points = _narrowed(_spaced(_points(ways) if ways else {first: (0, NODE_HEIGHT / 2)}))
    return Layout(
        max(x + _width(vertex) / 2 for vertex, (x, _) in points.items()),
        max(y for _, y in points.values()) + NODE_HEIGHT / 2,
        {vertex: point for vertex, point in points.items() if vertex > 0},
        {link: [points[vertex] for vertex in way] for link, way in ways.items()},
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
    groups = _groups(len(sketch.nodes), _ways(sketch))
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
