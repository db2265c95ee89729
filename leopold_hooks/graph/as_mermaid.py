"""A plan as a fenced Mermaid flowchart."""

from __future__ import annotations

import re
from itertools import groupby

from leopold_hooks.graph.finding import clipped
from leopold_hooks.parsing.plan.model import Item, Plan

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

_SHAPES = {
    "work": ("[", "]"),
    "tool": ("[[", "]]"),
    "verify": ("([", "])"),
    "gate": ("{{", "}}"),
    "feedback": ("(", ")"),
    "human": ("{", "}"),
}
# Even inside quotes Mermaid reads HTML, Markdown, maths, icons, directives, its own stand-ins
# for entities (ﬂ and ¶) and `direction TB`.
_ACTIVE = re.compile(r"""["#$%&()*:;<>\[\\\]^`{|}~ﬂ¶_](?!(?<=[^\W_]_)[^\W_])""")


def _entity(found: re.Match[str]) -> str:
    return f"#{ord(found[0])};"


def _quoted(text: str) -> str:
    escaped = _ACTIVE.sub(_entity, text or "?").replace("direction ", "direction#32;")
    return f'"{escaped}"'


def _node(item: Item) -> str:
    opening, closing = _SHAPES[item.kind]
    text = f"{item.label} · {item.text}" if item.label else item.text or item.command
    label = _quoted(f"{item.index} · {clipped(text)}")
    return f"    n{item.index}{opening}{label}{closing}{':::done' if item.done else ''}"


def _waits(items: list[Item]) -> Iterator[str]:
    """Where many wait for the same many, as behind a phase, the arrows meet in one point."""
    for after, run in groupby(items, lambda item: item.after):
        waiting = list(run)
        if len(after) > 1 and len(waiting) > 1 and waiting[1].after is after:
            point = f"p{waiting[0].index}"
            yield f'    {point}((" "))'
            yield from (f"    n{earlier} --- {point}" for earlier in after)
            yield from (f"    {point} --> n{item.index}" for item in waiting)
        else:
            yield from [
                f"    n{earlier} --> n{item.index}" for item in waiting for earlier in after
            ]


def as_mermaid(plan: Plan) -> str:
    items = plan.items
    routes = [(item.index, route) for item in items for route in item.routes]
    labels = {when: _quoted(clipped(when)) for when in {route.when for _, route in routes}}
    missing = sorted({route.target for _, route in routes if not 0 < route.target <= len(items)})
    lines = [
        "```mermaid",
        "graph TD",
        *map(_node, items),
        *[f'    n{target}>"{target or "?"} · no such item"]' for target in missing],
        *_waits(items),
        *[f"    n{index} -.->|{labels[route.when]}| n{route.target}" for index, route in routes],
    ]
    if any(item.done for item in items):
        lines.append("    classDef done opacity:0.5")
    return "\n".join([*lines, "```"])
