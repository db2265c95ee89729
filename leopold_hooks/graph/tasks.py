"""Groups a plan's boxes into tasks. A task has one session, one review and one commit."""

from __future__ import annotations

import re
from bisect import bisect_right
from functools import cached_property

from leopold_hooks.graph.shapes import (
    BUNDLERS,
    TASK_HEADING,
    Bundle,
    are_mostly_numbered,
    detect,
    first_marked,
    task_headings,
)
from leopold_hooks.graph.structure import Structure
from leopold_hooks.parsing.plan.inline import masked
from leopold_hooks.parsing.plan.markers import read_markers
from leopold_hooks.parsing.plan.model import Heading, Item, Line, Plan, Span

_OPTIONAL = r"(?i)[\W_]*+optional(?![^\W_])"
_PHASE = r"(?i)[\W_]*+(?:[\d.]++\s++)?phase[\s-]*+(?:[\d:]|(?:[ivx]++|[a-z])\b)"
_TASK_IS = {
    "box": "each box is a task",
    "section": "each Task or Iteration heading with boxes is a task",
    "id": "each box with an id is a task",
    "list": "a box and those nested in it are one task",
}


class Task(Item):
    """Boxes that are worked on and ticked together. It has the number and the line of the first."""


class Tasks(Plan):
    """A plan whose `items` are its tasks. Their numbers have gaps: look one up in `by_number`."""

    def __init__(self, structure: Structure, shape: str, items: list[Item], remark: str) -> None:
        plan = structure.plan
        vars(self).update(vars(plan))
        self.plan = plan  # box by box
        self.items = items
        self.shape = shape
        other = "" if shape == "box" else " box"
        #: How the plan was read, and how to have it read otherwise.
        self.reading = f"Read as {shape}: {_TASK_IS[shape]}{remark}. Override with --shape{other}."
        self._structure = structure

    @cached_property
    def by_number(self) -> dict[int, Item]:
        return {task.index: task for task in self.items}

    @cached_property
    def task_of(self) -> dict[int, int]:
        """The number of the task, for each box that is in one."""
        return {box: task.index for task in self.items for box in task.boxes}

    @cached_property
    def groups(self) -> dict[int, tuple[int, ...]]:
        """The tasks that tick each group's box: the required ones, or all if none is required."""
        members: dict[int, list[Item]] = {}
        for task in self.items:
            if task.group:
                members.setdefault(task.group, []).append(task)
        return {
            group: tuple(task.index for task in [t for t in tasks if not t.is_optional] or tasks)
            for group, tasks in members.items()
        }

    @cached_property
    def outside(self) -> list[Item]:
        """The boxes that are left to the person."""
        inside = self.task_of.keys() | self.groups.keys()
        return [box for box in self.plan.items if box.index not in inside]

    @property
    def passed_over(self) -> list[Line]:
        """The `[-]` and `[~]` lines."""
        return self._structure.passed_over

    @cached_property
    def without_boxes(self) -> list[Line]:
        """The Task headings that are no task, since there is nothing to tick under them."""
        if self.shape != "section":
            return []
        over = self._structure.headings_over
        used = {heading for task in self.items for heading in over(task.line)}
        return [(h.line, h.text) for h in task_headings(self._structure) if h not in used]

    @cached_property
    def preamble_end(self) -> int:
        """The last line before the first task, or before its heading unless that is the title."""
        if not self.items:
            return len(self.lines)
        first = self.items[0]
        if first.is_section:
            return first.span[0] - 1
        over = self._structure.headings_over(first.line)
        if over and not _is_title(self._structure, over[0]):
            return over[0].line - 1
        return (self._lines_over(first) or [first.line])[0] - 1

    @cached_property
    def keys(self) -> list[str]:
        """What records know each of `items` by. Ticks and renumbering do not change it."""
        from leopold_hooks.parsing.plan.edit import item_keys, record_keys
        from leopold_hooks.parsing.plan.identity import wording

        if self.shape != "section":
            keys = item_keys(self.plan)
            return [keys[task.index - 1] for task in self.items]
        return record_keys(
            f"section\n{_title_words(task.text)}\n{wording(self.plan.items[task.index - 1])}"
            for task in self.items
        )

    def text_of(self, span: Span) -> str:
        return "\n".join(self.lines[span[0] - 1 : span[1]])

    def lead_in(self, task: Item) -> str:
        """The headings and the group that a task stands under, each with its opening prose.

        That is where a plan gives a phase's goal. What the preamble holds is left out.
        """
        headings = self._structure.headings_over(task.span[0])[task.is_section :]
        starts = [*(heading.line for heading in reversed(headings)), *self._lines_over(task)]
        spans = [self._structure.text_from(line) for line in starts if line > self.preamble_end]
        return "\n\n".join(map(self.text_of, spans))

    def _lines_over(self, task: Item) -> list[int]:
        """The line of the list entry that groups this task with others, if there is one."""
        if task.group:
            return [self.plan.items[task.group - 1].line]
        owner = self._structure.in_passed_over.get(task.line)
        return [owner] if owner and not task.is_section else []


def _title_words(heading: str) -> str:
    return " ".join(re.findall(r"\w+", re.sub(TASK_HEADING, "", heading, count=1)))


def _is_title(structure: Structure, heading: Heading) -> bool:
    """Whether it is the first heading, and has the whole plan under it."""
    last = structure.headings_over(len(structure.plan.lines))
    return heading.level == 1 and heading is structure.headings[0] and heading is last[-1]


def _optional_boxes(structure: Structure) -> set[int]:
    """Those marked `[ ]*` or under an Optional heading, and all that are nested in them."""
    headings = {
        heading
        for heading in structure.headings
        if re.match(_OPTIONAL, heading.text) and not _is_title(structure, heading)
    }
    optional: set[int] = set()
    for box in structure.plan.items:
        is_under = headings and not headings.isdisjoint(structure.headings_over(box.line))
        if is_under or box.parent in optional or structure.is_starred(box):
            optional.add(box.index)
    return optional


def _loose_markers(structure: Structure, span: Span) -> list[Item]:
    """An item that stands for the lines of the span that belong to no box, if they hold markers."""
    lines = structure.loose_in(span)
    if not any("@" in text for _, text in lines):
        return []
    holder = Item(0, 0, False, "", "", 0)
    holder.below = lines
    read_markers(holder, set())
    return [holder]


def _task(structure: Structure, bundle: Bundle, span: Span, optional: set[int]) -> Task:
    first, boxes, group = bundle.boxes[0], bundle.boxes, bundle.group
    task = Task(first.index, first.line, False, first.text, first.heading, first.parent)
    task.span, task.boxes = span, tuple(box.index for box in boxes)
    if bundle.heading:
        task.is_section, task.text = True, bundle.heading.text
        task.heading = bundle.heading.parent.text if bundle.heading.parent else ""
    else:
        task.details, task.prose, task.below = first.details, first.prose, first.below
    task.group = group.index if group else 0
    task.is_optional = task.group in optional or optional.issuperset(task.boxes)
    if not task.is_optional:
        task.optional_boxes = tuple(index for index in task.boxes if index in optional)
    task.done = all(box.done for box in boxes if task.is_optional or box.index not in optional)
    marked = [*_loose_markers(structure, span), *boxes]
    task.scenarios = tuple(case for each in marked for case in each.scenarios)
    task.allows = tuple(command for each in marked for command in each.allows)
    return task


def _tasks(structure: Structure, bundles: list[Bundle]) -> list[Task]:
    optional = _optional_boxes(structure)
    sections = {bundle.heading for bundle in bundles if bundle.heading}
    tasks = []
    for bundle in bundles:
        last = max(box.span[1] for box in bundle.boxes)
        if bundle.heading:
            start, end = structure.section_from(bundle.heading, sections)
            span = start, max(end, last)
        else:
            span = structure.text_from(bundle.boxes[0].line, last)
        tasks.append(_task(structure, bundle, span, optional))
    return tasks


def _pass_on_markers(tasks: Tasks) -> None:
    """A group's `@allow` holds for each of its tasks, and its `@scenario` once the last is done."""
    for task in tasks.items:
        if task.group:
            group = tasks.plan.items[task.group - 1]
            task.allows += group.allows
            if task.index == tasks.groups[task.group][-1]:
                task.scenarios += group.scenarios


def _company(structure: Structure, task: Task) -> object:
    """What a task has in common with the neighbours that it may run beside."""
    if not re.search(r"\[P\]|\(P\)", masked(task.text)):
        return task
    over = structure.headings_over(task.span[0])[task.is_section :]
    return over[:1], task.group


def _phases(structure: Structure, tasks: list[Task]) -> list[object]:
    starts = [heading.line for heading in structure.headings if re.match(_PHASE, heading.text)]
    return [bisect_right(starts, task.line) for task in tasks]


def _chain(tasks: list[Task], stages: list[object]) -> None:
    """Neighbours of one stage run together, after the stage before. They share one tuple."""
    before: tuple[int, ...] = ()
    current: list[int] = []
    for position, task in enumerate(tasks):
        if position and stages[position] != stages[position - 1]:
            before, current = tuple(current), []
        task.after = before
        current.append(task.index)


def _box_by_box(structure: Structure, remark: str) -> Tasks:
    plan = structure.plan
    return Tasks(structure, "box", plan.items, remark)


def group_tasks(plan: Plan, shape: str = "") -> Tasks:
    """The plan's tasks in this shape, or in the first one that fits."""
    structure = Structure(plan)
    if shape == "box":
        return _box_by_box(structure, "")
    if not shape and (marked := first_marked(plan)):
        return _box_by_box(structure, f", as item {marked.index} has a marker")
    shape, bundles = (shape, BUNDLERS[shape](structure)) if shape else detect(structure)
    items = _tasks(structure, bundles)
    if shape != "list" or are_mostly_numbered(plan, bundles):
        stages, remark = [_company(structure, task) for task in items], ", in file order"
    else:
        stages = _phases(structure, items)
        remark = ", phase by phase" if stages and stages[0] != stages[-1] else ""
    _chain(items, stages)
    tasks = Tasks(structure, shape, [*items], remark)
    _pass_on_markers(tasks)
    return tasks
