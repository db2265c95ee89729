"""Groups a plan's boxes into tasks. A task has one session, one review and one commit."""

from __future__ import annotations

import re
from bisect import bisect_right
from functools import cached_property

from leopold_hooks.graph.shapes import (
    BUNDLERS,
    Bundle,
    are_mostly_numbered,
    by_list,
    detect,
    first_marked,
)
from leopold_hooks.graph.structure import TASK_HEADING, Structure
from leopold_hooks.graph.task_order import put_in_file_order, put_in_phases
from leopold_hooks.parsing.plan.markers import BULLET, read_markers
from leopold_hooks.parsing.plan.model import Heading, Item, Line, Plan, Span

_LOOSE_MARKER = rf"(?i)\s*+(?:{BULLET})?@(?:scenario|allow)"
_TASKS_ARE = {
    "box": "each box is a task",
    "section": "one task per Task heading",
    "id": "one task per box with an id",
    "list": "one task per outer box",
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
        self.is_in_file_order = False
        #: How the plan was read, and how to have it read otherwise.
        self.reading = f"Read as {shape}: {_TASKS_ARE[shape]}{remark}"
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

    def covers(self, line: int) -> bool:
        """Whether the line is part of a task's text."""
        position = bisect_right(self.items, line, key=lambda task: task.span[0])
        return bool(position) and line <= self.items[position - 1].span[1]

    @property
    def passed_over(self) -> list[Line]:
        """The `[-]` and `[~]` lines."""
        return self._structure.passed_over

    @cached_property
    def without_boxes(self) -> list[Line]:
        """The headings that tell work but are no task, since there is nothing to tick."""
        structure, headings = self._structure, list[Heading]()
        if self.shape == "section":
            headings = structure.task_headings or structure.id_headings
        elif self.shape == "list" and not self.is_in_file_order:
            headings = structure.id_headings
        if not headings:
            return []
        over = structure.headings_over
        used = {heading for task in self.items for heading in over(task.line)}
        sections = {over(task.span[0])[0] for task in self.items if task.is_section}
        return [
            (heading.line, heading.text)
            for heading in headings
            if heading not in used and sections.isdisjoint(over(heading.line))
        ]

    @cached_property
    def preamble_end(self) -> int:
        """The last line before the first task, or before its heading unless that is the title."""
        if not self.items:
            return len(self.lines)
        first = self.items[0]
        if first.is_section:
            return first.span[0] - 1
        over = self._structure.headings_over(first.line)
        if over and not self._structure.is_title(over[0]):
            return over[0].line - 1
        return (self._lines_over(first) or [first.line])[0] - 1

    @cached_property
    def keys(self) -> list[str]:
        """What records know each of `items` by. Ticks and renumbering do not change it."""
        from leopold_hooks.parsing.plan.edit import item_keys, record_keys
        from leopold_hooks.parsing.plan.identity import wording

        boxes, own_keys = self.plan.items, item_keys(self.plan)
        sections = [task for task in self.items if task.is_section]
        identities = [
            f"section\n{_title_words(t.text)}\n{wording(boxes[t.index - 1])}" for t in sections
        ]
        keys = dict(zip(sections, record_keys(identities), strict=True))
        return [keys.get(task) or own_keys[task.index - 1] for task in self.items]

    @property
    def is_box_by_box(self) -> bool:
        """Whether it runs as it would in shape `box`, which a plain checklist does too."""
        is_plain = not any(task.after or task.is_optional for task in self.items)
        is_flat = self.shape == "list" and is_plain and len(self.items) == len(self.plan.items)
        return self.shape == "box" or is_flat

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


def _task(structure: Structure, bundle: Bundle, sections: set[Heading]) -> Task:
    first, boxes, heading = bundle.boxes[0], bundle.boxes, bundle.heading
    task = Task(first.index, first.line, True, first.text, first.heading, first.parent)
    task.boxes = tuple([box.index for box in boxes])
    last = max([box.below[-1][0] if box.below else box.line for box in boxes])
    if heading:
        task.is_section, task.text = True, heading.text
        task.heading = heading.parent.text if heading.parent else ""
        task.span = heading.line, max(structure.section_from(heading, sections)[1], last)
    else:
        task.details, task.prose, task.below = first.details, first.prose, first.below
        task.span = structure.text_from(first.line, last)
    if bundle.group:
        task.group = bundle.group.index
    if optional := structure.optional:
        task.is_optional = task.group in optional or optional.issuperset(task.boxes)
        if not task.is_optional:
            task.optional_boxes = tuple(index for index in task.boxes if index in optional)
    task.done = all(box.done for box in boxes if task.is_optional or box.index not in optional)
    return task


def _loose_markers(structure: Structure, span: Span) -> list[Item]:
    """An item that stands for the lines of the span that belong to no box, if they hold markers."""
    lines = structure.loose_in(span)
    marked = {number for number, text in lines if "@" in text and re.match(_LOOSE_MARKER, text)}
    if not marked:
        return []
    holder = Item(0, 0, False, "", "", 0)
    # Prose that only mentions a marker must not grant anything.
    holder.below = [(number, text) for number, text in lines if "@" not in text or number in marked]
    read_markers(holder, set())
    return [holder]


def _gather_markers(structure: Structure, tasks: Tasks) -> None:
    """A group's `@allow` holds for each of its tasks, and its `@scenario` once the last is done."""
    boxes = tasks.plan.items
    for task in tasks.items:
        marked = [*_loose_markers(structure, task.span), *(boxes[box - 1] for box in task.boxes)]
        task.scenarios = tuple(case for each in marked for case in each.scenarios)
        task.allows = tuple(command for each in marked for command in each.allows)
        if task.group:
            task.allows += boxes[task.group - 1].allows
            if task.index == tasks.groups[task.group][-1]:
                task.scenarios += boxes[task.group - 1].scenarios


def _add_written_order(tasks: Tasks) -> None:
    """An `(after:)` names boxes, and waits for the tasks that tick them."""
    boxes = tasks.plan.items
    for task in tasks.items:
        named = [
            earlier
            for box in filter(None, (task.group, *task.boxes))
            for number in boxes[box - 1].after
            for earlier in tasks.groups.get(number) or (tasks.task_of.get(number, 0),)
        ]
        if named:
            task.after = task.earlier_ones([*task.after, *named])


def _box_by_box(structure: Structure, remark: str) -> Tasks:
    """The plan's own items. Their spans grow by the prose and code that are not indented."""
    plan = structure.plan
    for box in plan.items if plan.loose or plan.code_lines else ():
        box.span = structure.text_from(*box.span)
    return Tasks(structure, "box", plan.items, remark)


def group_tasks(plan: Plan, shape: str = "") -> Tasks:
    """The plan's tasks in this shape, or in the first one that fits."""
    structure = Structure(plan)
    if marked := first_marked(structure, is_overridden=shape in BUNDLERS):
        return _box_by_box(structure, f", as long as item {marked.index} has its marker.")
    if shape == "box":
        return _box_by_box(structure, ". Override: --shape auto")
    own = [box for box in plan.items if not structure.is_promoted(box)]
    promoted = by_list(structure, [box for box in plan.items if structure.is_promoted(box)])
    shape, bundles = (shape, BUNDLERS[shape](structure, own)) if shape else detect(structure, own)
    sections = {bundle.heading for bundle in bundles if bundle.heading}
    items: list[Item] = [_task(structure, bundle, sections) for bundle in bundles + promoted]
    items.sort(key=lambda task: task.index)
    is_in_file_order = shape != "list" or are_mostly_numbered(structure, bundles)
    if is_in_file_order:
        put_in_file_order(structure, items)
        order = ", in order"
    else:
        put_in_phases(structure, items)
        order = ", phase by phase" if items and items[-1].after else ""
    tasks = Tasks(structure, shape, items, f"{order}. Override: --shape box")
    tasks.is_in_file_order = is_in_file_order
    if any(box.after for box in plan.items):
        _add_written_order(tasks)
    if any("@" in line for line in plan.lines):
        _gather_markers(structure, tasks)
    return tasks
