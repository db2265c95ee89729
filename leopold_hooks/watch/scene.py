"""Keeps up with a project, and redoes only the work that a change calls for."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from hashlib import sha256

from leopold_hooks.engine.board import Board
from leopold_hooks.engine.status import current_board, item_statuses
from leopold_hooks.errors import InputError, LeopoldError
from leopold_hooks.lock import live_driver
from leopold_hooks.morning.account import Account
from leopold_hooks.parsing.plan.model import Item
from leopold_hooks.picture.sketch import Sketch, sketch_of
from leopold_hooks.picture.svg import draw
from leopold_hooks.store.files import Json
from leopold_hooks.store.following import EventTail, run_stamp
from leopold_hooks.store.project import Project
from leopold_hooks.store.records import ItemRecord
from leopold_hooks.store.run_folder import DEFAULT_PLAN, RunFolder, plan_name
from leopold_hooks.store.state import State
from leopold_hooks.watch import overview
from leopold_hooks.watch.item import item_view, record_of_diff
from leopold_hooks.watch.meters import Meters

_CONCERNS_LAST = 3  # seconds


@dataclass
class _Reading:
    """As much as could be read. `view["problems"]` says why the rest is missing."""

    view: Json = field(default_factory=lambda: {"problems": []})
    board: Board | None = None
    reasons: dict[int, str] = field(default_factory=dict)
    picture: str | None = None
    #: The held commands, and how many refusals the account had when they were listed.
    held: tuple[int, list[Json]] = (0, [])
    #: What else needs the person, and until when that is taken as true.
    concerns: tuple[float, list[Json]] = (0, [])


@lru_cache(maxsize=1)
def _named_picture(sketch: Sketch) -> tuple[str, str]:
    picture = draw(sketch)
    return sha256(picture.encode()).hexdigest()[:16], picture


@contextmanager
def _reporting(problems: list[str]) -> Iterator[None]:
    try:
        yield
    except (LeopoldError, OSError) as error:
        problems.append(str(error))


def _read(project: Project, path: str) -> _Reading:
    reading = _Reading()
    with _reporting(reading.view["problems"]):
        if (plan := plan_name(project, path)) != DEFAULT_PLAN and not os.path.exists(path):
            raise InputError(
                f"No plan at {plan}. Put it back, or name another with `leopold watch --plan FILE`."
            )
        board = current_board(project, path)
        sketch = sketch_of(board.tasks)
        name, picture = _named_picture(sketch)
        view = overview.plan_view(board, sketch) | {"picture": name}
        reasons = {status.index: status.reason for status in item_statuses(board)}
        reading = _Reading(view, board, reasons, picture)
    with _reporting(reading.view["problems"]):
        reading.view["proposals"] = overview.proposals_view(project)
    return reading


class _Log:
    """What the log tells of one plan."""

    def __init__(self, project: Project, plan: str) -> None:
        self.tail = EventTail(project)
        self.account = Account(plan)
        self.meters = Meters()

    def catch_up(self) -> None:
        for row in self.tail.read():
            self.account.add(row)
            self.meters.add(row)


class Scene:
    """For one thread at a time. The other methods answer as of the latest `overview`.

    Without `path`, it follows the plan that runs or ran last, even if that file has gone.
    """

    def __init__(self, project: Project, path: str | None = None) -> None:
        self._project = project
        self._path = path and os.path.abspath(path)
        self._log = _Log(project, DEFAULT_PLAN)
        self._stamp: object = None
        self._reading = _Reading()

    def overview(self) -> Json:
        project, problems = self._project, list[str]()
        path = self._path or os.path.join(project.root, State(project).plan or DEFAULT_PLAN)
        plan = plan_name(project, path)
        with _reporting(problems):
            self._follow_run(path)
        with _reporting(problems):
            self._follow_log(plan)
        view, board, account = self._reading.view, self._reading.board, self._log.account
        at_work, held, concerns = list[Json](), list[Json](), list[Json]()
        with _reporting(problems):
            if board:
                at_work = overview.at_work_view(board, account, time.time())
                held, concerns = self._held(board), self._concerns(board)
        return view | {
            "project": os.path.basename(project.root),
            "plan": plan,
            "problems": view["problems"] + problems,
            **overview.phase_view(project, account, has_work_left=view.get("now") is not None),
            "at_work": at_work,
            "held": held,
            "concerns": concerns,
            "refusals": overview.refusals_view(board, account),
            "refusal_count": account.refusal_count,
            "run_refusal_count": account.run.refusal_count,
            "meters": self._log.meters.reading(),
        }

    def picture(self) -> str | None:
        return self._reading.picture

    def item(self, index: int) -> Json | None:
        """The task that holds the box with this number."""
        if not (found := self._find(index)):
            return None
        board, task = found
        return item_view(board, self._log.account, task, self._reading.reasons[task.index])

    def changes(self, index: int) -> tuple[RunFolder, ItemRecord] | None:
        """Where a task's changes are saved, if it has any."""
        if not (found := self._find(index)):
            return None
        board, task = found
        return (board.folder, record) if (record := record_of_diff(board, task)).changes else None

    def _find(self, index: int) -> tuple[Board, Item] | None:
        board = self._reading.board
        return (board, board.item(index)) if board and index in board.tasks.task_of else None

    def _held(self, board: Board) -> list[Json]:
        """Listing them goes through every task."""
        account, reading = self._log.account, self._reading
        if reading.held[0] != account.refusal_count:
            reading.held = account.refusal_count, overview.held_view(board, account)
        return reading.held[1]

    def _concerns(self, board: Board) -> list[Json]:
        """Listing them asks git, whose stashes change without a word in the log."""
        reading, now = self._reading, time.monotonic()
        if now > reading.concerns[0]:
            found = overview.concerns_view(board, self._log.account)
            reading.concerns = now + _CONCERNS_LAST, found
        return reading.concerns[1]

    def _follow_log(self, plan: str) -> None:
        if plan != self._log.account.plan or self._log.tail.rewind_if_replaced():
            self._log, self._reading.held = _Log(self._project, plan), (0, [])
        self._log.catch_up()

    def _follow_run(self, path: str) -> None:
        # Taken first, so that a write during the reading shows as a change next time.
        stamp = (path, live_driver(self._project), run_stamp(self._project, path))
        if stamp != self._stamp:
            self._reading, self._stamp = _read(self._project, path), stamp
