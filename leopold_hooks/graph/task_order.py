"""Which tasks wait for which, in a plan that says so by its layout."""

from __future__ import annotations

import re
from bisect import bisect_right

from leopold_hooks.graph.structure import Structure
from leopold_hooks.parsing.plan.inline import masked
from leopold_hooks.parsing.plan.model import Item

_PHASE = r"(?i)[\W_]*+(?:[\d.]++\s++)?phase[\s-]*+(?:[\d:]|(?:[ivx]++|[a-z])\b)"


def _company(structure: Structure, task: Item) -> object:
    """What a task has in common with the neighbours that it may run beside."""
    text = masked(task.text)
    if "[P]" not in text and "(P)" not in text:
        return task
    over = structure.headings_over(task.span[0])[task.is_section :]
    return over[:1], task.group


def _chain(tasks: list[Item], stages: list[object]) -> None:
    """Neighbours of one stage run together, after the stage before. They share one tuple."""
    before: tuple[int, ...] = ()
    current: list[int] = []
    for position, task in enumerate(tasks):
        if position and stages[position] != stages[position - 1]:
            before, current = tuple(current), []
        task.after = before
        current.append(task.index)


def put_in_file_order(structure: Structure, tasks: list[Item]) -> None:
    _chain(tasks, [_company(structure, task) for task in tasks])


def put_in_phases(structure: Structure, tasks: list[Item]) -> None:
    starts = [heading.line for heading in structure.headings if re.match(_PHASE, heading.text)]
    _chain(tasks, [bisect_right(starts, task.line) for task in tasks])
