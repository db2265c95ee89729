"""The router: from the plan and what has ended, to what may start and what is skipped.

It reads and writes nothing, so both engines, `status`, `watch` and dry runs agree.
"""

from collections import defaultdict, deque
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from heapq import heappop, heappush
from itertools import groupby

from leopold_hooks.parsing.plan.model import Item, Plan


class Status(StrEnum):
    OPEN = "open"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"
    SKIPPED = "skipped"


SETTLED = frozenset((Status.DONE, Status.FAILED, Status.SKIPPED))


@dataclass(frozen=True)
class Latch:
    """How an item ended. It is decided once, and never tested again."""

    ok: bool
    targets: tuple[int, ...] = ()  # of the routes that it took
    owed: tuple[str, ...] = ()  # keys that it lacks because it was ticked by hand

    @property
    def is_unhandled_failure(self) -> bool:
        return not self.ok and not self.targets


class Routing:
    """The status of every item, which depends on the arguments alone.

    `start` and `settle` give the same result as building it anew, at the cost of one step.
    Open items that are `left_out` count as skipped, and those that are `held` stay open.
    """

    def __init__(
        self,
        plan: Plan,
        latches: Mapping[int, Latch] | None = None,
        signals: Iterable[str] = (),
        running: Iterable[int] = (),
        on_failure: str = "stop",
        *,
        left_out: Iterable[int] = (),
        held: Collection[int] = (),
    ) -> None:
        self.items = {item.index: item for item in plan.items}
        self.status = dict.fromkeys(self.items, Status.OPEN)
        self.latches: dict[int, Latch] = {}
        self.routed_from: dict[int, list[int]] = defaultdict(list)
        self.unhandled: list[int] = []
        self._on_failure = on_failure
        self._signals = set(signals)
        self._startable: list[tuple[bool, int]] = []
        self._held = held
        self._link(plan)
        for index in left_out:
            self.status[index] = Status.SKIPPED
            self._turned_away.add(index)
        for index in running:
            self.start(index)
        for index, latch in (latches or {}).items():
            self._latch(index, latch)
        self._review(self.items)

    @property
    def is_halted(self) -> bool:
        return bool(self.unhandled) and self._on_failure == "stop"

    def next(self) -> Item | None:
        """The item to start now: route targets first, then the lowest index."""
        while self._startable and not self.is_halted:
            item = self.items[self._startable[0][1]]
            # A route that was taken since can make an item wait again.
            if self.can_start(item):
                return item
            heappop(self._startable)
        return None

    def start(self, index: int) -> None:
        self.status[index] = Status.RUNNING

    def settle(self, index: int, latch: Latch, signals: Iterable[str] = ()) -> None:
        new_keys = set(signals) - self._signals
        self._signals |= new_keys
        self._latch(index, latch)
        waiting = [needer for key in new_keys for needer in self._needers[key]]
        self._review([*self._affected_by(index), *latch.targets, *waiting])

    def having(self, status: Status) -> list[Item]:
        return [item for index, item in self.items.items() if self.status[index] is status]

    def can_start(self, item: Item) -> bool:
        return (
            self.status[item.index] is Status.OPEN
            and item.index not in self._held
            and self._is_released(item)
            and not self.missing_keys(item)
        )

    def waits_for(self, item: Item) -> int | None:
        """The first earlier item that holds this one back."""
        return next((earlier for earlier in item.after if not self.releases(earlier, item)), None)

    def _is_released(self, item: Item) -> bool:
        return all(self.releases(earlier, item) for earlier in reversed(item.after))

    def releases(self, earlier: int, item: Item) -> bool:
        """Whether one of an item's `(after:)` items no longer holds it back."""
        latch = self.latches.get(earlier)
        if latch and latch.owed:
            return False
        if item.index in self.routed_from:
            return self.status[earlier] in SETTLED
        if latch is None or latch.targets:
            return False
        return latch.ok or self._on_failure == "continue"

    def missing_keys(self, item: Item) -> list[str]:
        return [key for key in item.needs if key not in self._signals]

    def closed_by(self, item: Item) -> int | None:
        """An `(after:)` item that steered away from this one, or was skipped."""
        if item.index in self.routed_from:
            return None
        return next((earlier for earlier in item.after if earlier in self._turned_away), None)

    def lost_key(self, item: Item) -> str | None:
        """A needed key whose emitters were all skipped."""
        for key in self.missing_keys(item):
            emitters = self.emitters[key]
            if emitters and all(self.status[index] is Status.SKIPPED for index in emitters):
                return key
        return None

    def undecided_routers(self, item: Item) -> list[int]:
        """The unsettled items that may still route to this one."""
        return [index for index in self._routers[item.index] if self.status[index] not in SETTLED]

    def _link(self, plan: Plan) -> None:
        self.emitters: dict[str, list[int]] = defaultdict(list)
        self._needers: dict[str, list[int]] = defaultdict(list)
        self._routers: dict[int, list[int]] = defaultdict(list)
        self._successors: dict[int, list[int]] = defaultdict(list)
        self._turned_away: set[int] = set()
        for item in plan.items:
            for earlier in item.after:
                self._successors[earlier].append(item.index)
            for target in {route.target for route in item.routes} & self.items.keys():
                self._routers[target].append(item.index)
                self._successors[item.index].append(target)
            for key in item.emitted_keys:
                self.emitters[key].append(item.index)
            for key in item.needs:
                self._needers[key].append(item.index)

    def _latch(self, index: int, latch: Latch) -> None:
        self.latches[index] = latch
        self._turned_away.discard(index)
        self.status[index] = Status.DONE if latch.ok else Status.FAILED
        for target in latch.targets:
            self.routed_from[target].append(index)
            self._turned_away.add(index)
        if latch.is_unhandled_failure:
            self.unhandled.append(index)

    def _affected_by(self, index: int) -> list[int]:
        missing = set(self.items[index].emitted_keys) - self._signals
        return [*self._successors[index], *(n for key in missing for n in self._needers[key])]

    def _is_skipped(self, item: Item) -> bool:
        is_passed_over = self.closed_by(item) is not None and not self.undecided_routers(item)
        return is_passed_over or self.lost_key(item) is not None

    def _review(self, indices: Iterable[int]) -> None:
        pending = list(indices)
        while pending:
            index = pending.pop()
            if self.status.get(index) is not Status.OPEN:
                continue
            if self._is_skipped(self.items[index]):
                self.status[index] = Status.SKIPPED
                self._turned_away.add(index)
                pending += self._affected_by(index)
            elif self.can_start(self.items[index]):
                heappush(self._startable, (index not in self.routed_from, index))


class StagedRouting(Routing):
    """For tasks whose `after` is only their order: a stage starts once all before it are over.

    A task that is skipped is passed through, and so is one that was done ahead of its turn.
    """

    def waits_for(self, item: Item) -> int | None:
        return None if self._is_released(item) else self._unfinished[0]

    def closed_by(self, item: Item) -> int | None:
        return None

    def _is_released(self, item: Item) -> bool:
        return self._stage_of[item.index] <= self._reached

    def _link(self, plan: Plan) -> None:
        super()._link(Plan([]))
        by_order = groupby(plan.items, lambda task: task.after[-1:])
        self._stages = [[task.index for task in tasks] for _, tasks in by_order]
        self._stage_of = {index: n for n, stage in enumerate(self._stages) for index in stage}
        self._reached = -1
        self._unfinished: deque[int] = deque()

    def _is_over(self, index: int) -> bool:
        if self.status[index] is Status.FAILED:
            return self._on_failure == "continue"
        return self.status[index] in SETTLED

    def _review(self, indices: Iterable[int]) -> None:
        while True:
            while self._unfinished and self._is_over(self._unfinished[0]):
                self._unfinished.popleft()
            if self._unfinished or self._reached + 1 == len(self._stages):
                return
            self._reached += 1
            self._unfinished.extend(self._stages[self._reached])
            super()._review(self._unfinished)


def routing_for(shape: str) -> type[Routing]:
    return Routing if shape == "box" else StagedRouting
