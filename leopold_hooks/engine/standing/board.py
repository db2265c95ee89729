"""Where a plan stands: its items as they are on disk now, with their records and signals."""

from collections.abc import Iterable
from dataclasses import replace

from leopold_hooks.engine.standing.adoption import adopt_failures, adopt_tick
from leopold_hooks.errors import InputError
from leopold_hooks.graph.outcomes import routed_keys
from leopold_hooks.graph.route import Latch, Routing
from leopold_hooks.parsing.plan.edit import item_keys, set_done
from leopold_hooks.parsing.plan.model import Item, Route
from leopold_hooks.parsing.plan.read import parse_plan
from leopold_hooks.parsing.text import one_line
from leopold_hooks.store.bus import Bus
from leopold_hooks.store.plan_file import read_plan_text
from leopold_hooks.store.project import Project
from leopold_hooks.store.records import Record, read_records, write_record
from leopold_hooks.store.run_folder import RunFolder, plan_name
from leopold_hooks.store.ticks import overwrite_mark


def labelled_text(item: Item) -> str:
    """A bare label may well be the first word of a sentence, so it stays in front."""
    return f"{item.label}: {item.text}" if item.label else item.text


def title(item: Item) -> str:
    kind = "" if item.kind == "work" else f"@{item.kind} "
    return one_line(kind + labelled_text(item), 100)


class Board:
    """Making one writes nothing. `is_live` says whether a running record is still running."""

    def __init__(
        self, project: Project, path: str, on_failure: str = "stop", *, is_live: bool = False
    ) -> None:
        self.path = path
        self.folder = RunFolder(project, plan_name(project, path))
        self.is_live = is_live
        self.is_edited = False  # until an engine has taken the edit up
        self._on_failure = on_failure
        self._parse(read_plan_text(path))
        self.load()

    def _parse(self, text: str) -> None:
        self.text = text
        self.plan = parse_plan(text)
        self.by_key = dict(zip(item_keys(self.plan), self.plan.items, strict=True))
        self.keys = {item.index: key for key, item in self.by_key.items()}
        self.routed_keys = routed_keys(self.plan)

    def load(self) -> None:
        self.records = read_records(self.folder)
        self.bus = Bus(self.folder)
        self.ended = max((record.order for record in self.records.values()), default=0)
        self.reroute()

    def refresh(self) -> bool:
        """Follow an edit to the plan. Returns whether there was one."""
        text = read_plan_text(self.path)
        if text == self.text:
            return False
        self._parse(text)
        self.reroute()
        self.is_edited = True
        return True

    @property
    def is_another_plan(self) -> bool:
        """Whether the records and the bus were left by a plan with none of these items."""
        return bool(self.records and self.by_key) and self.records.keys().isdisjoint(self.by_key)

    def item(self, index: int) -> Item:
        """The item that a person named."""
        if index not in self.routing.items:
            raise InputError(f"There is no item {index}: `leopold status` lists them.")
        return self.routing.items[index]

    def record(self, item: Item) -> Record:
        """With what a hand tick implies, and without what an undone one implied."""
        key = self.keys[item.index]
        record = self.adopted.get(key) or self.records.get(key) or Record(key, title(item))
        if record.adopted and record.state == "done" and not item.done:
            return Record(key, title(item), changes=record.changes, kept=record.kept)
        return record

    def save(self, record: Record) -> Record:
        write_record(self.folder, record)
        self.records[record.key] = record
        self.adopted.pop(record.key, None)
        return record

    def ending(self, record: Record, routes: Iterable[Route]) -> Record:
        """The record with its routes latched, and a place in the order unless it has kept one."""
        self.ended += 1
        taken = [[route.when, self.keys.get(route.target, "")] for route in routes]
        return replace(record, routes=taken, order=record.order or self.ended, before="")

    def latch(self, item: Item, record: Record) -> Latch:
        """A target is found by its key or, if it was reworded since, by the route's condition."""
        by_condition = {route.when: route.target for route in item.routes}
        targets = tuple(
            self.by_key[key].index if key in self.by_key else by_condition.get(when, 0)
            for when, key in record.routes
        )
        return Latch(record.state == "done", targets, tuple(record.owed))

    def unticked(self) -> list[Item]:
        """Items that were done and ticked, and whose tick has gone."""
        return [
            item
            for item in self.plan.items
            if not item.done
            and (record := self.record(item)).state == "done"
            and not record.pending
        ]

    def set_tick(self, key: str, *, done: bool) -> None:
        """Follows the item through any edit that is saved meanwhile."""
        while (item := self.by_key.get(key)) and item.done != done:
            text = set_done(self.text, item, done)
            if overwrite_mark(self.folder.project, self.path, self.text, text):
                self.text, item.done = text, done
            else:
                self.refresh()

    def reroute(self) -> None:
        self.adopted: dict[str, Record] = {}
        self.signals = {} if self.is_another_plan else self.bus.signals
        latches, running = {}, []
        for record in adopt_failures(self):
            self.adopted[record.key] = record
        for item in self.plan.items:
            record = self.record(item)
            if record.state == "running" and self.is_live:
                running.append(item.index)
                continue
            is_latched = record.state == "done" or record.routes or record.pending
            if item.done and not is_latched:
                record = self.adopted[record.key] = adopt_tick(self, item, record)
            if record.pending or record.key in self.adopted:
                self.signals |= record.signals
            if record.has_ended:
                latches[item.index] = self.latch(item, record)
        self.routing = Routing(self.plan, latches, self.signals, running, self._on_failure)
