"""A plan as SVG: the same drawing for the page and for `graph --svg`."""

import re
import textwrap
from collections.abc import Set
from importlib.resources import files
from itertools import groupby, pairwise
from xml.etree.ElementTree import Element, SubElement, tostring

from rich.cells import cell_len

from leopold_hooks.errors import InputError
from leopold_hooks.parsing.plan.model import Plan
from leopold_hooks.parsing.text import one_line
from leopold_hooks.picture.layout import NODE_HEIGHT, NODE_WIDTH, ROW_GAP, Point, lay_out
from leopold_hooks.picture.sketch import Link, Node, Sketch, sketch_of

MAX_ITEMS = 20_000
_X, _Y = NODE_WIDTH // 2, NODE_HEIGHT // 2
_TEXT_X = _X - 26
_ARROW = 9
_LINE_CELLS = 29
_CONDITION_WIDTH = 20
_JUMPS_SHOWN = 2
_LABEL_CELL = 6.7  # the advance of the labels' monospace font
_NOT_IN_XML = re.compile("[\ud800-\udfff\ufffe\uffff]")


def _rounded(radius: int) -> str:
    arc, across = f"A{radius},{radius} 0 0 1", _X - radius
    return (
        f"M{-across},{-_Y} H{across} {arc} {_X},{radius - _Y} V{_Y - radius} {arc} {across},{_Y} "
        f"H{-across} {arc} {-_X},{_Y - radius} V{radius - _Y} {arc} {-across},{-_Y} Z"
    )


_SHAPES = {
    "work": _rounded(8),
    "verify": _rounded(_Y),
    "tool": f"M{-_X},{-_Y} H{_X} V{_Y} H{-_X} Z M{11 - _X},{-_Y} V{_Y} M{_X - 11},{-_Y} V{_Y}",
    "gate": f"M{-_X},0 L{20 - _X},{-_Y} H{_X - 20} L{_X},0 L{_X - 20},{_Y} H{20 - _X} Z",
    "human": f"M{-_X},{-_Y} H{_X} L{_X - 20},{_Y} H{20 - _X} Z",
    "feedback": f"M{20 - _X},{-_Y} H{_X} L{_X - 20},{_Y} H{-_X} Z",
}


def _add(parent: Element, tag: str, text: str = "", **attributes: float | str) -> Element:
    """The one way in which anything enters the picture. `data_to` stands for `data-to`."""
    written = {
        name.rstrip("_").replace("_", "-"): value if isinstance(value, str) else f"{value:.0f}"
        for name, value in attributes.items()
    }
    element = SubElement(parent, tag, written)
    element.text = _NOT_IN_XML.sub("\ufffd", text)
    return element


def _two_lines(text: str) -> list[str]:
    text = one_line(text, 3 * _LINE_CELLS)
    # Wide characters take two cells each.
    width = _LINE_CELLS * len(text) // max(cell_len(text), len(text), 1)
    lines = textwrap.wrap(text, width or 1)
    return lines if len(lines) <= 2 else [lines[0], one_line(" ".join(lines[1:]) + " …", width)]


def _draw_node(parent: Element, node: Node, place: Point, state: str) -> None:
    group = _add(
        parent,
        "g",
        class_="node",
        transform=f"translate({place[0]:.0f} {place[1]:.0f})",
        data_index=node.index,
        data_kind=node.kind,
        data_state=state,
    )
    _add(group, "title", one_line(f"{node.index}. {node.text}", 300))
    _add(group, "path", class_="shape", d=_SHAPES[node.kind])
    words = _add(group, "g", clip_path="url(#inside)")
    heading = f"{node.index} · {node.kind} {node.label}"
    _add(words, "text", one_line(heading, 23), class_="kind", x=-_TEXT_X, y=-15)
    _add(words, "text", state, class_="state", x=_TEXT_X, y=-15)
    lines = _two_lines(node.text.replace("`", ""))
    for row, line in enumerate(lines):
        _add(words, "text", line, x=-_TEXT_X, y=17 * row + (4 if len(lines) > 1 else 10))


def _curve(line: list[Point]) -> str:
    """Straight past each row, and bent only in the gaps, so that it never crosses a box."""
    steps = []
    for (x, y), (next_x, next_y) in pairwise(line):
        start, end = y + _Y, next_y - _Y - _ARROW
        middle = (start + end) / 2
        bend = f"C{x:.0f},{middle:.0f} {next_x:.0f},{middle:.0f} {next_x:.0f},{end:.0f}"
        steps.append(f"{x:.0f},{start:.0f} {bend}")
    return "M" + " L".join(steps)


def _condition(link: Link) -> str:
    return one_line(", ".join(link.conditions), _CONDITION_WIDTH)


def _add_link(parent: Element, tag: str, link: Link, text: str = "") -> Element:
    kind = "link route" if link.conditions else "link"
    return _add(parent, tag, text, class_=kind, data_from=link.source, data_to=str(link.target))


def _draw_line(parent: Element, link: Link, line: list[Point]) -> None:
    group = _add_link(parent, "g", link)
    x, y = line[-1]
    _add(group, "path", class_="line", d=_curve(line))
    _add(group, "path", class_="head", d=f"M{x:.0f},{y - _Y:.0f} l-5,{-_ARROW} h10 Z")


def _draw_label(parent: Element, link: Link, line: list[Point]) -> None:
    group, text = _add_link(parent, "g", link), _condition(link)
    x, y = (line[0][0] + line[1][0]) / 2, line[0][1] + _Y + (ROW_GAP - _ARROW) / 2
    width = cell_len(text) * _LABEL_CELL + 14
    _add(group, "title", one_line(", ".join(link.conditions), 300))
    _add(group, "rect", x=x - width / 2, y=y - 9, width=width, height=18, rx=9)
    _add(group, "text", text, x=x, y=y + 4)


def _draw_jumps(parent: Element, links: list[Link], place: Point) -> None:
    """Links with no line are named under the item that they leave."""
    row = _add(parent, "text", class_="jumps", x=place[0] + _X, y=place[1] + _Y + 12)
    for link in links[:_JUMPS_SHOWN]:
        _add_link(row, "tspan", link, one_line(f"{_condition(link)} → {link.target or '?'}", 30))
        row[-1].tail = " "
    if hidden := links[_JUMPS_SHOWN:]:
        row[-1].tail = f" +{len(hidden)}"


def draw(sketch: Sketch, ticked: Set[int] = frozenset(), style: str = "") -> str:
    if len(sketch.nodes) > MAX_ITEMS:
        raise InputError(f"A picture holds at most {MAX_ITEMS:,} items. Split the plan.")
    layout = lay_out(sketch)
    width, height = f"{layout.width:.0f}", f"{layout.height:.0f}"
    root = Element("svg", xmlns="http://www.w3.org/2000/svg", width=width, height=height)
    root.attrib |= {"class": "plan", "viewBox": f"0 0 {width} {height}"}
    if style:
        _add(root, "style", style)
    inside = _add(root, "clipPath", id="inside")
    _add(inside, "rect", x=-_TEXT_X - 2, y=-_Y, width=2 * _TEXT_X + 14, height=NODE_HEIGHT)
    lines, labels = _add(root, "g"), _add(root, "g")
    for link, line in layout.lines.items():
        _draw_line(lines, link, line)
        if link.conditions:
            _draw_label(labels, link, line)
    jumps = (link for link in sketch.links if link not in layout.lines)
    for source, links in groupby(jumps, lambda link: link.source):
        _draw_jumps(root, list(links), layout.places[source])
    for node in sketch.nodes:
        _draw_node(root, node, layout.places[node.index], "done" if node.index in ticked else "")
    # Pure ASCII comes through any locale and any pipe.
    return tostring(root, encoding="unicode").encode("ascii", "xmlcharrefreplace").decode()


def plan_svg(plan: Plan) -> str:
    """A file that stands alone, with the ticked items shown as done."""
    style = files("leopold_hooks.watch").joinpath("static/picture.css").read_text("utf-8")
    return draw(sketch_of(plan), {item.index for item in plan.items if item.done}, style)
