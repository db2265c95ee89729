"""Where a plan stands: its items as they are on disk now, with their records and signals."""

import os
from collections.abc import Iterable
from dataclasses import replace
from operator import eq

from leopold_hooks.engine.checklist import Checklist
from leopold_hooks.git.moves import outside_history
from leopold_hooks.git.run import GitError, git_bytes
from leopold_hooks.graph.outcomes import (
    handled_failures,
    matching_routes,
    owed_keys,
    tool_signals,
)
from leopold_hooks.graph.route import Latch, Routing, routing_for
from leopold_hooks.parsing.plan.identity import wording
from leopold_hooks.parsing.plan.model import Item, Route
from leopold_hooks.parsing.secrets import MASK
from leopold_hooks.parsing.settings import Settings
from leopold_hooks.parsing.text import one_line
from leopold_hooks.store.bus import Bus
from leopold_hooks.store.journal import log_event
from leopold_hooks.store.logged import is_secret
from leopold_hooks.store.plan_file import read_plan_text
from leopold_hooks.store.project import Project
from leopold_hooks.store.records import ItemRecord, fixes_key, read_records, write_record
from leopold_hooks.store.state import State

DROPPED, NOT_CHOSEN, OPTIONAL = "dropped", "not chosen", "optional"


def labelled_text(item: Item) -> str:
    """The text with its label in front: a bare label may be the first word of a sentence."""
    return f"{item.label}: {item.text}" if item.label else item.text


def title(item: Item) -> str:
    marker = "" if item.traits.is_work else f"@{item.kind} "
    return one_line(marker + labelled_text(item), 100)


def gist(item: Item) -> str:
    """The words by which an item's effort is chosen."""
    return f"{item.text}\n{item.details}".strip()


class Board(Checklist):
    """Making one writes nothing. `is_live` says whether a running record is still running."""

    def __init__(
        self,
        project: Project,
        path: str,
        settings: Settings | None = None,
        *,
        is_live: bool = False,
    ) -> None:
        super().__init__(project, path, settings or Settings())
        self.is_live = is_live
        self.only: set[str] = set()  # the keys of the tasks of `run --only`
        self.is_edited = False  # until an engine has taken the edit up
        self.load()

    def load(self) -> None:
        self.records = read_records(self.folder)
        # An item is committed only while its commit is in the history.
        lost = outside_history(
            self.project.root, (r.commit for r in self.records.values() if r.commit)
        )
        self.records |= {
            k: replace(r, commit="") for k, r in self.records.items() if r.commit in lost
        }
        self.bus = Bus(self.folder)
        self._ended = max((record.order for record in self.records.values()), default=0)
        self.reroute()

    def read_anew(self) -> None:
        """Read the plan and the records again, after these were archived with their shape."""
        self._parse(read_plan_text(self.path))
        self.load()

    def refresh(self) -> bool:
        if not super().refresh():
            return False
        self.reroute()
        self.is_edited = True
        return True

    def log(self, event: str, **fields: object) -> None:
        log_event(self.project, event, **fields)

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

    def record(self, item: Item) -> ItemRecord:
        """The item's record, with what a hand tick implies and without what an undone one did."""
        key = self.keys[item.index]
        record = self.adopted.get(key) or self.records.get(key) or ItemRecord(key, title(item))
        if item.done:
            return record
        if record.doubted or (record.adopted and record.state == "done"):
            return record.unticked_by_hand()
        if record.state == "done" and not record.pending and self._ticked_places(item):
            return record.reopened(keeps_place=True)  # a step was added, or is to be done again
        return record

    def records_of(self, item: Item) -> list[ItemRecord]:
        """The item's record, and that of what `revise` has mended for it if it is a judge."""
        fixes = self.records.get(fixes_key(self.keys[item.index]))
        return [self.record(item), *([fixes] if fixes else [])]

    def shown(self, signals: dict[str, str]) -> dict[str, str]:
        """The signals for a person or a log. Routes and later items get the real values."""
        noted = {r.signals.get(key) for r in self.records.values() for key in r.secret_signals}
        return {k: MASK if v in noted or is_secret(k, v) else v for k, v in signals.items()}

    def uncommitted(self) -> list[ItemRecord]:
        """The records of ended items whose changes are in the work tree, in the order of ending."""
        records = (self.records | self.adopted).values()
        found = (r for r in records if r.has_ended and r.changes and not (r.kept or r.commit))
        return sorted(found, key=lambda record: record.order)

    def save(self, record: ItemRecord) -> ItemRecord:
        earlier = self.records.get(record.key)
        was_running = earlier is not None and earlier.state == "running"
        if record.state == "running" and not was_running:
            record = self._with_surroundings(record)
        elif earlier and was_running and record.state != "running":
            self._end_agents_ticks(earlier, keeps_own=record.has_ended)
            steps = earlier.steps if record.pending else []
            record = replace(
                record, ticked_before=earlier.ticked_before, neighbours=[], steps=steps
            )
        write_record(self.folder, record)
        self.records[record.key] = record
        self.adopted.pop(record.key, None)
        item = self.by_key.get(record.key)
        has_new_step = item and not item.done and record.state == "done" and not record.pending
        if has_new_step or (record.key in self.reworded.values() and record.state != "running"):
            self.reroute()
        return record

    def _with_surroundings(self, record: ItemRecord) -> ItemRecord:
        """The record of an item that starts, with how the plan looks around it."""
        item = self.by_key[record.key]
        if item.traits.is_command:
            return replace(record, neighbours=self._neighbours(item), is_command=True)
        ticked, steps = self._ticked_places(item), self._steps(item)
        return replace(record, ticked_before=ticked, neighbours=self._neighbours(item), steps=steps)

    def _end_agents_ticks(self, running: ItemRecord, *, keeps_own: bool) -> None:
        """See to it that no tick from an agent's time passes for the person's afterwards."""
        for record in [each for each in self.adopted.values() if each.doubted]:
            self.save(record)
        if not (keeps_own or running.is_command):
            self._set_boxes(running.key, lambda place, _: place in running.ticked_before)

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
            for item in self.items
            if not item.done
            and (record := self.record(item)).state == "done"
            and not record.pending
        ]

    def set_tick(self, key: str, *, done: bool) -> None:
        """Tick a task's boxes, or untick them. A task that failed keeps the ticks it began with.

        A step that was added while its agent worked stays open, and so the task does.
        """
        record = self.records.get(key)
        if done and record and record.steps:
            self._set_boxes(key, lambda _, box: box.done or wording(box) in record.steps)
            return
        kept = record.ticked_before if record and record.state == "failed" else []
        if record and record.state == "failed" and not record.pending:
            item = self.by_key.get(key)
            kept = self._ticked_places(item) if item and not item.done else kept
        self._set_boxes(key, lambda place, _: done or place in kept)

    def reroute(self) -> None:
        self.adopted: dict[str, ItemRecord] = {}
        self.signals = {} if self.is_another_plan else self.bus.signals
        #: The number of each running item whose words have changed, with the key of its record.
        self.reworded: dict[int, str] = {}
        #: The open tasks that a run passes over, each with the reason.
        self.left_out: dict[int, str] = {}
        #: The ticked tasks that the person has yet to confirm.
        self.doubted: list[int] = []
        at_work = [record for record in self.records.values() if record.state == "running"]
        has_agent = any(map(self._may_have_ticked, at_work))
        self._find_reworded(at_work if self.is_live else [])
        self._adopt_failures()
        latches, running = {}, list(self.reworded)
        for item in self.items:
            record = self._with_tick(item, self.record(item), has_agent=has_agent)
            if record.pending or record.key in self.adopted:
                self.signals |= record.signals
            if record.state == "running" and self.is_live:
                running.append(item.index)
            elif record.has_ended:
                latches[item.index] = self.latch(item, record)
            elif record.doubted:
                self.doubted.append(item.index)
            elif reason := self._why_left_out(item, record):
                self.left_out[item.index] = reason
        self.routing = self.routing_with(latches, running)

    def _may_have_ticked(self, running: ItemRecord) -> bool:
        """Whether its agent saw this plan, and not one that was replaced after a crash."""
        if not running.neighbours or running.is_command:
            return False
        if self.is_live or not self.is_another_plan:
            return True
        return any(running.text.rstrip("…") in labelled_text(item) for item in self.items)

    def routing_with(self, latches: dict[int, Latch], running: Iterable[int] = ()) -> Routing:
        return routing_for(self.tasks.shape)(
            self.tasks,
            latches,
            self.signals,
            running,
            self.settings.on_failure,
            left_out=self.left_out,
            held=set(self.doubted),
        )

    def _why_left_out(self, item: Item, record: ItemRecord) -> str:
        if record.dropped:
            return DROPPED
        if self.only:
            return "" if record.key in self.only else NOT_CHOSEN
        return OPTIONAL if item.is_optional and not self.settings.optional else ""

    def _find_reworded(self, at_work: list[ItemRecord]) -> None:
        for record in at_work:
            if record.key in self.by_key:
                continue
            for key, item in self.by_key.items():
                is_new = not (item.done or key in self.records or key in record.neighbours)
                if is_new and any(map(eq, self._neighbours(item), record.neighbours)):
                    self.reworded[item.index] = record.key
                    break

    def annotated(self, key: str) -> Item | None:
        """The running task with this key, if it has been ticked with a note added to its words."""
        running = self.records[key]
        for item in map(self.item, self.doubted):
            is_in_place = any(map(eq, self._neighbours(item), running.neighbours))
            if is_in_place and running.text.rstrip("…") in labelled_text(item):
                return item
        return None

    def _with_tick(self, item: Item, record: ItemRecord, *, has_agent: bool) -> ItemRecord:
        """The record with what a tick that it does not know of implies."""
        is_known = (record.state == "done" and not record.owed) or record.routes or record.pending
        is_own = record.state == "running" and (self.is_live or not record.is_command)
        if not item.done or is_known or is_own or record.doubted:
            return record
        if has_agent and not record.owed:
            record = record.put_down().ticked_in_doubt()
        else:
            record = self._adopt_tick(item, record)
        self.adopted[record.key] = record
        return record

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
