"""A plan's file as it is on disk now: its tasks, their keys, and their ticks."""

import os
import re
import shlex
from bisect import bisect_left
from collections.abc import Callable, Iterable

from leopold_hooks.errors import InputError
from leopold_hooks.graph.finding import listed
from leopold_hooks.graph.outcomes import routed_keys
from leopold_hooks.graph.tasks import group_tasks
from leopold_hooks.parsing.plan.edit import set_done
from leopold_hooks.parsing.plan.identity import wording
from leopold_hooks.parsing.plan.model import Item
from leopold_hooks.parsing.plan.read import parse_plan
from leopold_hooks.parsing.settings import Settings
from leopold_hooks.plan_shape import shape_for
from leopold_hooks.store.plan_file import overwrite_mark, read_plan_text
from leopold_hooks.store.project import Project
from leopold_hooks.store.run_folder import DEFAULT_PLAN, RunFolder, plan_name


class Checklist:
    """`items` are the plan's tasks, and `plan` has the single boxes."""

    def __init__(self, project: Project, path: str, settings: Settings) -> None:
        self.project = project
        self.path = path
        self.folder = RunFolder(project, plan_name(project, path))
        self.settings = settings
        self.is_elsewhere = False  # the person's shell is in another checkout
        self._parse(read_plan_text(path))

    def refresh(self) -> bool:
        """Follow an edit to the plan. Returns whether there was one."""
        text = read_plan_text(self.path)
        if text == self.text:
            return False
        self._parse(text)
        return True

    def _parse(self, text: str) -> None:
        self.text = text
        self.plan = parse_plan(text)
        self.given_shape = shape_for(self.project, self.path, self.plan, self.settings.shape)
        self.tasks = group_tasks(self.plan, self.given_shape)
        self.items = self.tasks.items
        if self.settings.optional:
            for item in self.items:
                item.done = all(box.done for box in self._boxes_of(item))
        self.by_key = dict(zip(self.tasks.keys, self.items, strict=True))
        self.keys = {item.index: key for key, item in self.by_key.items()}
        self.routed_keys = routed_keys(self.plan)

    def command(self, *words: object) -> str:
        """A command line of ours that names this plan, ready to paste."""
        start = self.project.root if self.is_elsewhere else os.curdir
        is_default = self.folder.plan == DEFAULT_PLAN
        plan = [] if is_default else ["--plan", os.path.relpath(self.path, start)]
        line = shlex.join(["leopold", *map(str, words), *plan])
        return f"cd {shlex.quote(start)} && {line}" if self.is_elsewhere else line

    def item(self, index: int) -> Item:
        """The task that a person named, by the number of any of its boxes."""
        if index in self.tasks.task_of:
            return self.tasks.by_number[self.tasks.task_of[index]]
        if index in self.tasks.groups:
            members = listed(self.tasks.groups[index])
            raise InputError(f"Item {index} only groups other items. Name one of them: {members}.")
        if 0 < index <= len(self.plan.items):
            raise InputError(f"Box {index} is outside every task, and is left to you.")
        raise InputError(f"There is no item {index}: `{self.command('status')}` lists them.")

    def items_among(self, ranges: Iterable[range]) -> list[Item]:
        """The tasks that a person named. A group's number stands for its tasks."""
        tasks, found = self.tasks, set[int]()
        for numbers in ranges:
            if numbers[-1] > len(self.plan.items):
                self.item(numbers[-1])
            named = {tasks.task_of[n] for n in numbers if n in tasks.task_of}
            named.update(member for n in numbers for member in tasks.groups.get(n, ()))
            found |= named or {self.item(numbers[0]).index}
        return [tasks.by_number[index] for index in sorted(found)]

    def depends_on(self, item: Item, earlier: int) -> bool:
        """Whether a task starts only after that one, be it by way of others."""
        if self.tasks.shape != "box":
            return earlier in self.keys and bool(item.after) and earlier <= item.after[-1]
        seen, pending = set[int](), list(item.after)
        while pending and earlier not in seen:
            if (index := pending.pop()) not in seen:
                seen.add(index)
                pending += self.tasks.by_number[index].after
        return earlier in seen

    def _boxes_of(self, item: Item) -> list[Item]:
        """The boxes that are ticked with a task."""
        skipped = () if self.settings.optional else item.optional_boxes
        return [self.plan.items[index - 1] for index in item.boxes if index not in skipped]

    def _steps(self, item: Item) -> list[str]:
        return [wording(box) for box in self._boxes_of(item)]

    def _ticked_places(self, item: Item) -> list[int]:
        return [place for place, box in enumerate(self._boxes_of(item)) if box.done]

    def _neighbours(self, item: Item) -> list[str]:
        place, keys = bisect_left(self.items, item.index, key=lambda i: i.index), self.tasks.keys
        return ["".join(keys[max(place - 1, 0) : place]), "".join(keys[place + 1 : place + 2])]

    def _set_boxes(self, key: str, is_ticked: Callable[[int, Item], bool]) -> None:
        """Set a task's boxes and its group's, and follow them through any edit meanwhile."""
        while item := self.by_key.get(key):
            wanted = [
                (box, is_ticked(place, box)) for place, box in enumerate(self._boxes_of(item))
            ]
            if item.group:
                members = [self.tasks.by_number[n] for n in self.tasks.groups[item.group]]
                is_done = all(done for _, done in wanted)
                all_done = all(is_done if each is item else each.done for each in members)
                wanted.append((self.plan.items[item.group - 1], all_done))
            if all(self._set_box(box, done) for box, done in wanted):
                item.done = all(box.done for box in self._boxes_of(item))
                return
            self.refresh()

    def _set_box(self, box: Item, done: bool) -> bool:
        """Returns False if the file has changed under us."""
        if box.done != done:
            text = set_done(self.text, box, done)
            if not overwrite_mark(self.project, self.path, self.text, text):
                return False
            self.text, box.done = text, done
            lines, mark = self.plan.lines, "[x]" if done else "[ ]"  # which prompts quote
            lines[box.line - 1] = re.sub(r"\[[ xX]\]", mark, lines[box.line - 1], count=1)
        return True
