"""`leopold status`: where the run stands, and what the person can do next."""

from dataclasses import dataclass

from leopold_hooks.engine.board import Board
from leopold_hooks.engine.branch import later_run_beside
from leopold_hooks.engine.status import (
    ItemStatus,
    LeftLine,
    ask_to_confirm,
    item_statuses,
    left_to_person,
)
from leopold_hooks.errors import InputError
from leopold_hooks.git.snapshot.missed import missed_snapshots
from leopold_hooks.graph.route import Status
from leopold_hooks.graph.validate import validate
from leopold_hooks.lock import live_driver
from leopold_hooks.morning.account import read_account
from leopold_hooks.morning.attention import Concern, concerns
from leopold_hooks.morning.commit import committable
from leopold_hooks.morning.held import Held, held_commands
from leopold_hooks.store.project import Project
from leopold_hooks.store.proposals import waiting_proposals
from leopold_hooks.store.state import DRIVER, IN_SESSION, State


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
        signals=board.shown(board.signals),
        waiting_proposals=_count_proposals(project),
        spent_usd=state.spent_usd,
        spent_tokens=state.spent_tokens,
        next=next_step(board),
    )
