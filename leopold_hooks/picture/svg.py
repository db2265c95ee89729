"""A plan as SVG: the same drawing for the page and for `graph --svg`."""

import re
from collections.abc import Callable, Set
from functools import cache
from importlib.resources import files
from itertools import pairwise
from xml.etree.ElementTree import Element, SubElement, tostring

from leopold_hooks.errors import InputError
from leopold_hooks.graph.tasks import Tasks
from leopold_hooks.parsing.text import one_line
from leopold_hooks.picture.layout import LABEL_LINE, NODE_WIDTH, TEXT_LINE, Box, lay_out
from leopold_hooks.picture.sketch import Link, Node, Sketch, sketch_of
from leopold_hooks.picture.words import heading_lines, item_lines, jump_lines, label_lines, plain

MAX_ITEMS = 20_000
_X = NODE_WIDTH // 2
_TEXT_X = _X - 24
_ARROW = 8
_NOT_IN_XML = re.compile("[\ud800-\udfff\ufffe\uffff]")


def _rounded(y: float, radius: float) -> str:
    arc, across = f"A{radius},{radius} 0 0 1", _X - radius
    return (
        f"M{-across},{-y} H{across} {arc} {_X},{radius - y} V{y - radius} {arc} {across},{y} "
        f"H{-across} {arc} {-_X},{y - radius} V{radius - y} {arc} {-across},{-y} Z"
    )


#: Each kind's outline, from half of its height.
_SHAPES: dict[str, Callable[[float], str]] = {
    "work": lambda y: _rounded(y, 8),
    "verify": lambda y: _rounded(y, 26),
    "tool": lambda y: f"M{-_X},{-y} H{_X} V{y} H{-_X} Z M{11 - _X},{-y} V{y} M{_X - 11},{-y} V{y}",
    "gate": lambda y: f"M{-_X},0 L{18 - _X},{-y} H{_X - 18} L{_X},0 L{_X - 18},{y} H{18 - _X} Z",
    "human": lambda y: f"M{-_X},{-y} H{_X} L{_X - 18},{y} H{18 - _X} Z",
    "feedback": lambda y: f"M{18 - _X},{-y} H{_X} L{_X - 18},{y} H{-_X} Z",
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


def _add_rect(parent: Element, box: Box, radius: float) -> None:
    left = box.x - box.width / 2
    _add(parent, "rect", x=left, y=box.top, width=box.width, height=box.height, rx=radius)


def _draw_heading(parent: Element, heading: str, box: Box) -> None:
    group = _add(parent, "g", class_="section")
    for row, line in enumerate(heading_lines(heading, box.width)):
        _add(group, "text", line, x=box.x - box.width / 2 + 16, y=box.top + 24 + row * TEXT_LINE)


def _draw_node(parent: Element, node: Node, box: Box, state: str) -> None:
    group = _add(
        parent,
        "g",
        class_="node",
        transform=f"translate({box.x:.0f} {box.y:.1f})",
        data_index=node.index,
        data_kind=node.kind,
        data_state=state,
    )
    top = -box.height / 2
    _add(group, "title", one_line(f"{node.index}. {plain(node.text)}", 300))
    _add(group, "path", class_="shape", d=_SHAPES[node.kind](-top))
    words = _add(group, "g", clip_path="url(#inside)")
    heading = f"{node.index} · {node.kind} {node.label}"
    _add(words, "text", one_line(heading, 30), class_="kind", x=-_TEXT_X, y=top + 19)
    _add(words, "text", state, class_="state", x=_TEXT_X, y=top + 19)
    for row, line in enumerate(item_lines(node.text)):
        _add(words, "text", line, x=-_TEXT_X, y=top + 39 + row * TEXT_LINE)


def _curve(line: list[Box], short_by: float = 0) -> str:
    """Straight past each layer, and bent only in the gaps, so that it never crosses a box."""
    steps = []
    for upper, lower in pairwise(line):
        end = lower.top - short_by if lower is line[-1] else lower.top
        middle = (upper.bottom + end) / 2
        bend = f"C{upper.x:.0f},{middle:.0f} {lower.x:.0f},{middle:.0f} {lower.x:.0f},{end:.0f}"
        steps.append(f"{upper.x:.0f},{upper.bottom:.0f} {bend}")
    return "M" + " L".join(steps)


def _add_link(parent: Element, link: Link) -> Element:
    kind = "link route" if link.conditions else "link"
    return _add(parent, "g", class_=kind, data_from=link.source, data_to=str(link.target))


def _draw_line(parent: Element, link: Link, line: list[Box]) -> None:
    group, end = _add_link(parent, link), line[-1]
    _add(group, "path", class_="line", d=_curve(line, _ARROW))
    _add(group, "path", class_="head", d=f"M{end.x:.0f},{end.top:.0f} l-4.5,{-_ARROW} h9 Z")


def _add_label_line(parent: Element, text: str, box: Box, row: int) -> None:
    _add(parent, "text", text, x=box.x, y=box.top + (row + 1) * LABEL_LINE)


def _draw_label(parent: Element, link: Link, box: Box) -> None:
    group = _add_link(parent, link)
    _add_rect(group, box, 10)
    for row, line in enumerate(label_lines(link)):
        _add_label_line(group, line, box, row)


def _draw_jumps(parent: Element, source: Box, links: list[Link], box: Box) -> None:
    """Links with no line are named under the item that they leave."""
    group = _add(parent, "g", class_="jumps")
    _add(group, "path", class_="line", d=_curve([source, box]))
    _add_rect(group, box, 4)
    for row, (link, line) in enumerate(jump_lines(links)):
        _add_label_line(_add_link(group, link) if link else group, line, box, row)


@cache
def style_sheet() -> str:
    return files("leopold_hooks.picture").joinpath("picture.css").read_text("utf-8")


def draw(sketch: Sketch, ticked: Set[int] = frozenset(), style: str = "") -> str:
    if len(sketch.nodes) > MAX_ITEMS:
        raise InputError(f"A picture holds at most {MAX_ITEMS:,} items. Split the plan.")
    layout = lay_out(sketch)
    width, height = f"{layout.width:.0f}", f"{layout.height:.0f}"
    root = Element("svg", xmlns="http://www.w3.org/2000/svg", width=width, height=height)
    root.attrib |= {"class": "plan", "viewBox": f"0 0 {width} {height}"}
    if style:
        _add(root, "style", style)
    inside = _add(root, "clipPath", id="inside")  # for a font that is wider than most
    _add(inside, "rect", x=-_TEXT_X - 2, y=-_X, width=2 * _TEXT_X + 22, height=2 * _X)
    frames, lines, labels = _add(root, "g", class_="frames"), _add(root, "g"), _add(root, "g")
    for heading, box in layout.sections:
        _add_rect(frames, box, 12)
        _draw_heading(root, heading, box)
    for link, line in layout.lines.items():
        _draw_line(lines, link, line)
    for link, box in layout.labels.items():
        _draw_label(labels, link, box)
    for source, (links, box) in layout.jumps.items():
        _draw_jumps(root, layout.items[source], links, box)
    for node in sketch.nodes:
        _draw_node(root, node, layout.items[node.index], "done" if node.index in ticked else "")
    # Pure ASCII comes through any locale and any pipe.
    return tostring(root, encoding="unicode").encode("ascii", "xmlcharrefreplace").decode()


def plan_svg(tasks: Tasks) -> str:
    """A file that stands alone, with the ticked tasks shown as done."""
    ticked = {task.index for task in tasks.items if task.done}
    return draw(sketch_of(tasks), ticked, style_sheet())
