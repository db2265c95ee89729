"""Keeps up with a project, and redoes only the work that a change calls for."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from hashlib import sha256

from leopold_hooks.engine.board import Board
from leopold_hooks.engine.status import ItemStatus, current_board, current_plan, item_statuses
from leopold_hooks.errors import LeopoldError
from leopold_hooks.lock import live_driver
from leopold_hooks.picture.sketch import Sketch, sketch_of
from leopold_hooks.picture.svg import draw
from leopold_hooks.store.files import Json
from leopold_hooks.store.following import EventTail, run_stamp
from leopold_hooks.store.project import Project
from leopold_hooks.watch.history import History
from leopold_hooks.watch.views import item_view, proposals_view, run_view


@dataclass
class _Reading:
    """As much as could be read. `view["problems"]` says why the rest is missing."""

    view: Json = field(default_factory=lambda: {"problems": []})
    board: Board | None = None
    item_statuses: list[ItemStatus] = field(default_factory=list)
    picture: str | None = None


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


def _read(project: Project, plan: str) -> _Reading:
    reading = _Reading()
    with _reporting(reading.view["problems"]):
        board = current_board(project, plan)
        sketch = sketch_of(board.tasks)
        name, picture = _named_picture(sketch)
        view = run_view(board, sketch) | {"picture": name}
        reading = _Reading(view, board, item_statuses(board), picture)
    with _reporting(reading.view["problems"]):
        reading.view["proposals"] = proposals_view(project)
    return reading


class Scene:
    """For one thread at a time. `picture` and `item` answer as of the latest `overview`."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._tail = EventTail(project)
        self._history = History()
        self._stamp: object = None
        self._reading = _Reading()

    def overview(self) -> Json:
        problems: list[str] = []
        with _reporting(problems):
            self._follow_log()
        with _reporting(problems):
            self._follow_run()
        return self._reading.view | {
            "project": os.path.basename(self._project.root),
            "problems": self._reading.view["problems"] + problems,
            "refusals": list(self._history.refusals),
            "refusal_count": self._history.refusal_count,
            "meters": self._history.meters.reading(),
        }

    def picture(self) -> str | None:
        return self._reading.picture

    def item(self, index: int) -> Json | None:
        board = self._reading.board
        if board is None or index not in board.keys:
            return None
        notes = self._history.notes_on(board.folder.plan, board.plan, board.item(index))
        return item_view(board, self._reading.item_statuses[index - 1], notes)

    def _follow_log(self) -> None:
        if self._tail.rewind_if_replaced():
            self._history = History()
        for event in self._tail.read():
            self._history.add(event)

    def _follow_run(self) -> None:
        plan = current_plan(self._project)
        # Taken first, so that a write during the reading shows as a change next time.
        stamp = (plan, live_driver(self._project), run_stamp(self._project, plan))
        if stamp != self._stamp:
            self._reading, self._stamp = _read(self._project, plan), stamp
