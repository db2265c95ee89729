"""All that a plan's picture depends on. Equal sketches give equal pictures."""

from collections import defaultdict
from dataclasses import dataclass

from leopold_hooks.graph.edges import loops, predecessors, running_order
from leopold_hooks.parsing.plan.model import Plan


@dataclass(frozen=True)
class Node:
    index: int
    kind: str
    label: str
    text: str
    depth: int  # the longest way from an item that waits for nothing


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


def _depths(plan: Plan) -> dict[int, int]:
    sources = predecessors(plan)
    depths: dict[int, int] = {}
    for item in plan.items if loops(sources) else running_order(plan):
        above = (depths[source] for source in sources[item.index] if source in depths)
        depths[item.index] = max(above, default=-1) + 1
    return depths


def sketch_of(plan: Plan) -> Sketch:
    conditions: dict[tuple[int, int], list[str]] = defaultdict(list)
    for item in plan.items:
        for earlier in item.after:
            conditions.setdefault((earlier, item.index), [])
        for route in item.routes:
            conditions[item.index, route.target].append(route.when)
    depths = _depths(plan)
    return Sketch(
        tuple(
            Node(item.index, item.kind, item.label, item.text or item.command, depths[item.index])
            for item in plan.items
        ),
        tuple(Link(*ends, tuple(whens)) for ends, whens in sorted(conditions.items())),
    )
