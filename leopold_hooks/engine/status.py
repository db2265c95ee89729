"""Where each item stands and why."""

import os
from collections.abc import Iterable
from dataclasses import dataclass

from leopold_hooks.engine.board import DROPPED, OPTIONAL, Board, title
from leopold_hooks.engine.branch import later_run_beside
from leopold_hooks.errors import InputError
from leopold_hooks.graph.route import Routing, Status
from leopold_hooks.graph.tasks import Tasks
from leopold_hooks.lock import live_driver
from leopold_hooks.parsing.plan.model import Item
from leopold_hooks.parsing.ranges import as_ranges
from leopold_hooks.parsing.text import one_line
from leopold_hooks.store.logged import masked
from leopold_hooks.store.project import Project
from leopold_hooks.store.run_folder import DEFAULT_PLAN, is_task_plan
from leopold_hooks.store.settings import settings_in_force
from leopold_hooks.store.state import State

OUTSIDE = "outside every task"


@dataclass(frozen=True)
class ItemStatus:
    index: int
    kind: str
    text: str
    state: Status
    reason: str


@dataclass(frozen=True)
class LeftLine:
    line: int
    text: str
    reason: str


def left_to_person(tasks: Tasks) -> list[LeftLine]:
    groups = {
        OUTSIDE: [(box.line, box.text) for box in tasks.outside if not box.done],
        "passed over": tasks.passed_over,
        "it has no box to tick": tasks.without_boxes,
    }
    found = (
        LeftLine(n, one_line(text, 200), why) for why, rows in groups.items() for n, text in rows
    )
    return sorted(found, key=lambda left: left.line)


def _items(named: Iterable[int]) -> str:
    indices = sorted(set(named))
    return f"{'items' if len(indices) > 1 else 'item'} {', '.join(map(str, indices[:10]))}"


def ask_to_confirm(board: Board) -> str:
    first, all_of_them = board.doubted[0], as_ranges(board.doubted)
    return (
        f"While an agent worked on another item, someone ticked {_items(board.doubted)}. "
        f"If that was you, confirm each with `{board.command('answer', first)}`. If not, untick "
        f"it, or have that done with `{board.resume_command('--redo', all_of_them)}`."
    )


def why_left_out(board: Board, item: Item) -> str:
    reason = board.left_out[item.index]
    if reason == DROPPED:
        return f"dropped; `{board.resume_command('--redo', item.index)}` does it again"
    return "optional; it runs with --optional" if reason == OPTIONAL else reason


def why_skipped(routing: Routing, item: Item) -> str:
    earlier = routing.closed_by(item)
    if earlier is None:
        return f"every item that emits {routing.lost_key(item)} was skipped"
    if routing.status[earlier] is Status.SKIPPED:
        return f"item {earlier} was skipped"
    return f"item {earlier} routed to {_items(routing.latches[earlier].targets)}"


def _why_held(routing: Routing, item: Item, earlier: int) -> str:
    latch = routing.latches.get(earlier)
    if latch and latch.owed:
        emits = " ".join(f"--emit {key}=VALUE" for key in latch.owed)
        return f"item {earlier} is ticked but owes a signal: `leopold answer {earlier} {emits}`"
    if latch and latch.is_unhandled_failure:
        return f"item {earlier} failed"
    if routing.closed_by(item):
        return f"runs only if {_items(routing.undecided_routers(item))} routes here"
    return f"waits for item {earlier}"


def why_open(routing: Routing, item: Item) -> str:
    if (earlier := routing.waits_for(item)) is not None:
        return _why_held(routing, item, earlier)
    for key in routing.missing_keys(item):
        ended = [index for index in routing.emitters[key] if index in routing.latches]
        if ended:
            given = f"`leopold answer {ended[0]} --emit {key}=VALUE`"
            return f"needs {key}, which item {ended[0]} did not emit: {given}"
        return f"needs {key}"
    if routing.is_halted:
        return f"not started, since item {routing.unhandled[0]} failed"
    return "can start"


def _reason(board: Board, item: Item) -> str:
    routing, record = board.routing, board.record(item)
    status = routing.status[item.index]
    if item.index in board.left_out:
        return why_left_out(board, item)
    if record.doubted:
        return "ticked while another item's agent worked: confirm or untick it"
    if status is Status.SKIPPED:
        return why_skipped(routing, item)
    if status is Status.RUNNING:
        return ""
    if record.state == "waiting":
        return f"waits for you: {record.question} `{board.answer_command(item)}`"
    if status is Status.OPEN:
        reason = why_open(routing, item)
        reason += f"; your note is still to be met: {record.note}" if record.note else ""
        return f"{reason}; it was cut off" if record.state == "running" else reason
    targets = routing.latches[item.index].targets
    parts = [
        record.summary or ("ticked by hand" if record.adopted else ""),
        *(f"owes {key}" for key in record.owed),
        f"routed to {_items(targets)}" if targets else "",
        f"edits set aside in {record.kept}" if record.kept else "",
        "its tick is gone" if status is Status.DONE and not (item.done or record.pending) else "",
    ]
    return "; ".join(filter(None, parts))


def item_statuses(board: Board) -> list[ItemStatus]:
    status = board.routing.status
    return [
        ItemStatus(
            item.index, item.kind, title(item), status[item.index], masked(_reason(board, item))
        )
        for item in board.items
    ]


def current_plan(project: Project) -> str:
    """The plan that runs, or ran last."""
    path = os.path.join(project.root, State(project).plan or DEFAULT_PLAN)
    return path if os.path.exists(path) else project.plan


def current_board(project: Project, path: str | None = None) -> Board:
    state = State(project)
    is_live = bool(live_driver(project) or state.turn)
    path = os.path.abspath(path or current_plan(project))
    if not os.path.lexists(path) and (elsewhere := later_run_beside(project)):
        raise InputError(f"No plan at {path}. {elsewhere}")
    settings = settings_in_force(project, state, ["on_failure", "optional", "shape"])
    if is_task_plan(project, path) and not is_live:
        settings.on_failure = "continue"
    return Board(project, path, settings, is_live=is_live)
