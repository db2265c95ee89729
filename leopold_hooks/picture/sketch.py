"""All that a plan's picture depends on. Equal sketches give equal pictures."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from textwrap import dedent

from leopold_hooks.parsing.plan.markers import BULLET
from leopold_hooks.parsing.plan.model import Item

_ENDS_PARAGRAPH = re.compile(rf"\s*(?:$|{BULLET}|```|~~~|[>|#])")


@dataclass(frozen=True)
class Node:
    index: int
    kind: str
    label: str
    text: str
    section: str  # its heading, or nothing if the headings do not divide the plan


@dataclass(frozen=True)
class Link:
    """All edges from one item to another. With no condition, it is a plain `(after:)`."""

    source: int
    target: int  # may name no item, in a plan that is invalid
    conditions: tuple[str, ...]


@dataclass(frozen=True)
class Sketch:
    nodes: tuple[Node, ...]
    links: tuple[Link, ...]


def unwrapped(item: Item) -> tuple[str, str]:
    """The item's text with the lines onto which its sentence is wrapped, and its other details."""
    said, details = [item.text], item.details.split("\n")
    if item.prose and item.prose[0][0] == item.line + 1 and not item.traits.is_command:
        for line in details:
            if said[-1].endswith((".", "!", "?")) or _ENDS_PARAGRAPH.match(line):
                break
            said.append(line.strip())
    return " ".join(said).strip(), dedent("\n".join(details[len(said) - 1 :])).strip("\n")


def sketch_of(items: Sequence[Item]) -> Sketch:
    conditions: dict[tuple[int, int], list[str]] = defaultdict(list)
    for item in items:
        for earlier in item.after:
            conditions.setdefault((earlier, item.index), [])
        for route in item.routes:
            conditions[item.index, route.target].append(route.when)
    is_divided = len({item.heading for item in items}) > 1
    return Sketch(
        tuple(
            Node(
                item.index,
                item.kind,
                item.label,
                unwrapped(item)[0] or item.command,
                item.heading if is_divided else "",
            )
            for item in items
        ),
        tuple(Link(*ends, tuple(whens)) for ends, whens in sorted(conditions.items())),
    )
