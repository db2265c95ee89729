"""Where a plan stands: its items as they are on disk now, with their records and signals."""

import os
import shlex
from collections.abc import Iterable

from leopold_hooks.errors import InputError
from leopold_hooks.git.run import GitError, git_bytes
from leopold_hooks.graph.outcomes import (
    handled_failures,
    matching_routes,
    owed_keys,
    routed_keys,
    tool_signals,
)
from leopold_hooks.graph.route import Latch, Routing
from leopold_hooks.parsing.plan.edit import item_keys, set_done
from leopold_hooks.parsing.plan.model import Item, Route
from leopold_hooks.parsing.plan.read import parse_plan
from leopold_hooks.parsing.text import one_line
from leopold_hooks.store.bus import Bus
from leopold_hooks.store.journal import log_event
from leopold_hooks.store.plan_file import overwrite_mark, read_plan_text
from leopold_hooks.store.project import Project
from leopold_hooks.store.records import ItemRecord, read_records, write_record
from leopold_hooks.store.run_folder import DEFAULT_PLAN, RunFolder, plan_name
from leopold_hooks.store.state import State


def labelled_text(item: Item) -> str:
    """The text with its label in front: a bare label may be the first word of a sentence."""
    return f"{item.label}: {item.text}" if item.label else item.text


def title(item: Item) -> str:
    marker = "" if item.traits.is_work else f"@{item.kind} "
    return one_line(marker + labelled_text(item), 100)


class Board:
    """Making one writes nothing. `is_live` says whether a running record is still running."""

    def __init__(
        self, project: Project, path: str, on_failure: str = "stop", *, is_live: bool = False
    ) -> None:
        self.project = project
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
        self._ended = max((record.order for record in self.records.values()), default=0)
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

    def log(self, event: str, **fields: object) -> None:
        log_event(self.project, event, **fields)

    def command(self, *words: object) -> str:
        """A command line of ours that names this plan, ready to paste."""
        plan = [] if self.folder.plan == DEFAULT_PLAN else ["--plan", os.path.relpath(self.path)]
        return shlex.join(["leopold", *map(str, words), *plan])

    def resume_command(self, *driver_flags: object) -> str:
        """The command that goes on with this plan as it last ran: same engine, same flags."""
        state = State(self.project)
        words = state.resume if state.plan == self.folder.plan else []
        if not words or (driver_flags and words[0] != "run"):
            words = ["run"]
        return " ".join([self.command(*words), *map(str, driver_flags)])

    def answer_command(self, item: Item) -> str:
        keys = dict.fromkeys(key for key, _ in item.emits if item.traits.asks_person)
        emits = [word for key in keys for word in ("--emit", f"{key}=VALUE")]
        return self.command("answer", item.index, *emits, "--note", "TEXT")

    @property
    def is_another_plan(self) -> bool:
        """Whether the records and the bus were left by a plan with none of these items."""
        return bool(self.records and self.by_key) and self.records.keys().isdisjoint(self.by_key)

    def item(self, index: int) -> Item:
        """The item that a person named."""
        if index not in self.routing.items:
            raise InputError(f"There is no item {index}: `leopold status` lists them.")
        return self.routing.items[index]

    def record(self, item: Item) -> ItemRecord:
        """The item's record, with what a hand tick implies and without what an undone one did."""
        key = self.keys[item.index]
        record = self.adopted.get(key) or self.records.get(key) or ItemRecord(key, title(item))
        if record.adopted and record.state == "done" and not item.done:
            return record.unticked_by_hand()
        return record

    def uncommitted(self) -> list[ItemRecord]:
        """The records of ended items whose changes are in the work tree, in the order of ending."""
        records = (self.records | self.adopted).values()
        found = (r for r in records if r.has_ended and r.changes and not (r.kept or r.commit))
        return sorted(found, key=lambda record: record.order)

    def save(self, record: ItemRecord) -> ItemRecord:
        write_record(self.folder, record)
        self.records[record.key] = record
        self.adopted.pop(record.key, None)
        return record

    def with_routes(self, record: ItemRecord, routes: Iterable[Route]) -> ItemRecord:
        """The record of an item that ends now, with the routes that it takes latched."""
        self._ended += 1
        taken = [[route.when, self.keys.get(route.target, "")] for route in routes]
        return record.latched(taken, self._ended)

    def latch(self, item: Item, record: ItemRecord) -> Latch:
        """Find each target by its key or, if it was reworded since, by the route's condition."""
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
        """Tick or untick an item, and follow it through any edit that is saved meanwhile."""
        while (item := self.by_key.get(key)) and item.done != done:
            text = set_done(self.text, item, done)
            if overwrite_mark(self.project, self.path, self.text, text):
                self.text, item.done = text, done
            else:
                self.refresh()

    def reroute(self) -> None:
        self.adopted: dict[str, ItemRecord] = {}
        self.signals = {} if self.is_another_plan else self.bus.signals
        self._adopt_failures()
        latches, running = {}, []
        for item in self.plan.items:
            record = self.record(item)
            if record.state == "running" and self.is_live:
                running.append(item.index)
                continue
            is_latched = record.state == "done" or record.routes or record.pending
            if item.done and not is_latched:
                record = self.adopted[record.key] = self._adopt_tick(item, record)
            if record.pending or record.key in self.adopted:
                self.signals |= record.signals
            if record.has_ended:
                latches[item.index] = self.latch(item, record)
        self.routing = Routing(self.plan, latches, self.signals, running, self._on_failure)

    def _adopt_tick(self, item: Item, record: ItemRecord) -> ItemRecord:
        """Count a tick with no record as a success, and test its routes unless it owes a signal."""
        signals = tool_signals(item, 0) if item.traits.is_command else {}
        known = {} if self.is_another_plan else self.bus.signals_by(item.index)
        owed = owed_keys(item, self.routed_keys, known)
        routes = [] if owed else matching_routes(item, self.signals | signals, ok=True)
        return self.with_routes(record.ticked_by_hand(signals, owed), routes)

    def _adopt_failures(self) -> None:
        """In a fresh clone, do not repeat a failure whose handler is used up."""
        failures = [] if self.folder.path.exists() else handled_failures(self.plan)
        if not (failures and self._is_as_committed()):
            return
        for item, routes in failures:
            redo = self.resume_command("--redo", item.index)
            record = self.record(item).failed_elsewhere(
                f"its handler is ticked; `{redo}` runs it again"
            )
            self.adopted[record.key] = self.with_routes(record, routes)

    def _is_as_committed(self) -> bool:
        folder, name = os.path.split(self.path)
        try:
            committed = git_bytes(folder, "cat-file", "--filters", f"HEAD:./{name}")
        except GitError:
            return False
        return committed == self.text.encode()
