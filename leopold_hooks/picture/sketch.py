"""All that a plan's picture depends on. Equal sketches give equal pictures."""

import re
from collections import defaultdict
from dataclasses import dataclass
from itertools import takewhile

from leopold_hooks.graph.structure import Structure
from leopold_hooks.graph.tasks import Tasks
from leopold_hooks.parsing.plan.markers import BULLET
from leopold_hooks.parsing.plan.model import Item, Line

_ENDS_PARAGRAPH = re.compile(rf"\s*(?:$|{BULLET}|```|~~~|[>|#])")


@dataclass(frozen=True)
class Node:
    index: int
    kind: str
    label: str
    text: str
    section: str  # empty if nothing divides the plan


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


def wrapped_lines(item: Item) -> list[str]:
    """The first lines of the item's details, as far as they go on with its sentence."""
    said = [item.text]
    if item.prose and item.prose[0][0] == item.line + 1 and not item.traits.is_command:
        for line in item.details.split("\n"):
            if said[-1].endswith((".", "!", "?")) or _ENDS_PARAGRAPH.match(line):
                break
            said.append(line.strip())
    return said[1:]


def sentence(item: Item) -> str:
    return " ".join([item.text, *wrapped_lines(item)]).strip()


def _paths(tasks: Tasks) -> dict[int, list[Line]]:
    """The headings and the group that each task stands under, the outermost first."""
    structure, paths = Structure(tasks.plan), {}
    for task in tasks.items:
        over = structure.headings_over(task.span[0])[task.is_section :]
        paths[task.index] = [(heading.line, heading.text) for heading in reversed(over)]
        if task.group:
            group = tasks.plan.items[task.group - 1]
            paths[task.index].append((group.line, sentence(group)))
    levels = zip(*paths.values(), strict=False)
    shared = len([*takewhile(lambda lines: len(set(lines)) == 1, levels)])  # such as the title
    return {index: path[shared:] for index, path in paths.items()}


def _node(task: Item, path: list[Line]) -> Node:
    section = " › ".join(text for _, text in path[-2:])
    label = "optional" if task.is_optional else task.label
    return Node(task.index, task.kind, label, sentence(task) or task.command, section)


def sketch_of(tasks: Tasks) -> Sketch:
    paths = _paths(tasks)
    conditions: dict[tuple[int, int], list[str]] = defaultdict(list)
    for task in tasks.items:
        # In the file's own order, it goes without saying that one section follows another.
        if tasks.shape == "box" or (task.after and paths[task.after[-1]] == paths[task.index]):
            for earlier in task.after:
                conditions.setdefault((earlier, task.index), [])
        for route in task.routes:
            conditions[task.index, route.target].append(route.when)
    return Sketch(
        tuple(_node(task, paths[task.index]) for task in tasks.items),
        tuple(Link(*ends, tuple(whens)) for ends, whens in sorted(conditions.items())),
    )
