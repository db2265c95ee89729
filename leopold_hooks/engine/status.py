"""Where each item stands and why, and what the person can do next."""

import os
from collections.abc import Iterable
from dataclasses import dataclass

from leopold_hooks.engine.account import read_account
from leopold_hooks.engine.attention import Concern, LeftLine, concerns, left_to_person
from leopold_hooks.engine.board import DROPPED, OPTIONAL, Board, title
from leopold_hooks.engine.branch import later_run_beside
from leopold_hooks.engine.commit import committable
from leopold_hooks.engine.held import Held, held_commands
from leopold_hooks.errors import InputError
from leopold_hooks.git.snapshot.missed import missed_snapshots
from leopold_hooks.graph.route import Routing, Status
from leopold_hooks.graph.validate import validate
from leopold_hooks.lock import live_driver
from leopold_hooks.parsing.plan.model import Item
from leopold_hooks.parsing.ranges import as_ranges
from leopold_hooks.store.logged import masked
from leopold_hooks.store.project import Project
from leopold_hooks.store.proposals import waiting_proposals
from leopold_hooks.store.run_folder import DEFAULT_PLAN, is_task_plan
from leopold_hooks.store.settings import settings_in_force
from leopold_hooks.store.state import DRIVER, IN_SESSION, State


@dataclass(frozen=True)
class ItemStatus:
    index: int
    kind: str
    text: str
    state: Status
    reason: str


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


@dataclass(frozen=True)
class RunStatus:
    """Its fields are the keys of `status --json`."""

    plan: str
    shape: str
    reading: str
    active: bool
    driver_pid: int | None
    stopped_reason: str | None
    items: list[ItemStatus]
    #: What no agent does: boxes outside every task, `[-]` and `[~]` lines, tasks with no box.
    left_to_you: list[LeftLine]
    held: list[Held]
    missed_snapshots: list[str]
    #: All of that and more, in the words of `status` and `report`.
    needs_you: list[Concern]
    signals: dict[str, str]
    waiting_proposals: int | None  # None if the queue cannot be read
    spent_usd: float
    spent_tokens: int
    next: str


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


def _step_for_a_stopped_run(board: Board) -> str | None:
    routing, run = board.routing, board.resume_command()
    if validate(board.plan):
        return f"The plan is invalid: `{board.command('graph')}` shows how to mend it."
    if not board.items:
        return f"The plan has no task. Write one as `- [ ] text`, or see what `{run}` suggests."
    if unticked := board.unticked():
        index = unticked[0].index
        return f"Tick item {index}, or `{board.resume_command('--redo', index)}`."
    if board.doubted:
        return ask_to_confirm(board)
    if waiting := [item for item in board.items if board.record(item).state == "waiting"]:
        return f"`{board.answer_command(waiting[0])}`, then `{run}`."
    if routing.unhandled:
        failed = board.item(routing.unhandled[0])
        step = f"Mend what made item {failed.index} fail; `{run}` tries it again."
        if failed.traits.judges_diff:
            step += f" `{board.command('revise', failed.index)}` has a worker mend the findings."
        return step
    if routing.next():
        return f"`{run}`"
    if routing.having(Status.OPEN):
        return f"Give the stranded items what they wait for, then `{run}`."
    if red := [check for r in board.records.values() if not r.dropped for check in r.left_red]:
        return f"Make `{red[0]}` pass, then `{run}`."
    return None


def next_step(board: Board) -> str:
    """Empty when nothing is left to do."""
    project = board.project
    state = State(project)
    if state.claim_token:
        return "Paste the prompt that `leopold start --run` printed into your client."
    if live_driver(project) or state.engine == IN_SESSION:
        return "The run goes on. `leopold watch` shows it, and `leopold stop` ends it."
    if state.engine == DRIVER:
        resume = board.resume_command()
        return f"The driver died, and git is still locked: `{resume}` or `leopold stop`."
    elsewhere = later_run_beside(project)
    if elsewhere and not board.records:
        return elsewhere
    return f"{_step_here(board)} {elsewhere}".strip()


def _step_here(board: Board) -> str:
    if step := _step_for_a_stopped_run(board):
        return step
    if committable(board):
        show, commit = board.command("show", "N"), board.command("commit")
        return f"Look at each item with `{show}`, revise or drop it, then `{commit}`."
    return ""


def _count_proposals(project: Project) -> int | None:
    try:
        return len(waiting_proposals(project))
    except InputError:
        return None


def run_status(board: Board) -> RunStatus:
    project, account = board.project, read_account(board)
    state = State(project)
    return RunStatus(
        plan=board.path,
        shape=board.tasks.shape,
        reading=board.tasks.reading,
        left_to_you=left_to_person(board.tasks),
        active=state.is_locked,
        driver_pid=live_driver(project),
        stopped_reason=state.stopped_reason,
        items=item_statuses(board),
        held=held_commands(board, account),
        missed_snapshots=list(map(str, missed_snapshots(project.root))),
        needs_you=concerns(board, account),
        signals=board.signals,
        waiting_proposals=_count_proposals(project),
        spent_usd=state.spent_usd,
        spent_tokens=state.spent_tokens,
        next=next_step(board),
    )
