"""`leopold status`: where the run stands, and what the person can do next."""

import os
import shlex
from dataclasses import dataclass

from leopold_hooks.engine.commits import committable
from leopold_hooks.engine.nodes.person import answer_command
from leopold_hooks.engine.standing.board import Board
from leopold_hooks.engine.standing.reasons import Standing, standings
from leopold_hooks.errors import InputError
from leopold_hooks.graph.route import Status
from leopold_hooks.graph.validate import validate
from leopold_hooks.store.driver_seat import live_driver
from leopold_hooks.store.project import Project
from leopold_hooks.store.proposals import waiting_proposals
from leopold_hooks.store.run_folder import DEFAULT_PLAN
from leopold_hooks.store.settings import settings_in_force
from leopold_hooks.store.state import State
from leopold_hooks.store.task_plans import is_task_plan


@dataclass(frozen=True)
class RunStatus:
    """Its fields are the keys of `status --json`."""

    plan: str
    active: bool
    driver_pid: int | None
    stopped_reason: str | None
    items: list[Standing]
    signals: dict[str, str]
    waiting_proposals: int | None  # None if the queue cannot be read
    spent_usd: float
    spent_tokens: int
    next: str


def current_plan(project: Project) -> str:
    """The plan that runs, or ran last."""
    path = os.path.join(project.root, str(State(project).fields.get("plan", DEFAULT_PLAN)))
    return path if os.path.exists(path) else project.plan


def current_board(project: Project, path: str | None = None) -> Board:
    state = State(project)
    is_live = bool(live_driver(project)) or (state.is_locked and "turn" in state.fields)
    path = os.path.abspath(path or current_plan(project))
    on_failure = settings_in_force(project, state, ["on_failure"]).on_failure
    if is_task_plan(project, path) and not is_live:
        on_failure = "continue"
    return Board(project, path, on_failure, is_live=is_live)


def run_command(board: Board, command: str = "leopold run") -> str:
    if board.folder.plan == DEFAULT_PLAN:
        return command
    return f"{command} --plan {shlex.quote(os.path.relpath(board.path))}"


def _step_for_a_stopped_run(board: Board) -> str | None:
    routing, run = board.routing, run_command(board)
    if validate(board.plan):
        return "The plan is invalid: `leopold graph` shows how to mend it."
    if unticked := board.unticked():
        return f"Tick item {unticked[0].index}, or `{run} --redo {unticked[0].index}`."
    if waiting := [item for item in board.plan.items if board.record(item).state == "waiting"]:
        return f"`{answer_command(waiting[0])}`, then `{run}`."
    if routing.unhandled:
        return f"Mend what made item {routing.unhandled[0]} fail; `{run}` tries it again."
    if routing.next():
        return f"`{run}`"
    if routing.having(Status.OPEN):
        return f"Give the stranded items what they wait for, then `{run}`."
    return None


def next_step(board: Board) -> str:
    """Empty when nothing is left to do."""
    project = board.folder.project
    state = State(project)
    if state.is_locked and "token" in state.owner:
        return "Paste the prompt that `leopold start --run` printed into your client."
    if live_driver(project) or (state.is_locked and state.owner.get("engine") == "skill"):
        return "The run goes on. `leopold watch` shows it, and `leopold stop` ends it."
    if state.is_locked and state.owner.get("engine") == "driver":
        return (
            f"The driver died, and git is still locked: `{run_command(board)}` or `leopold stop`."
        )
    if step := _step_for_a_stopped_run(board):
        return step
    if committable(board):
        return "Look at each item with `leopold diff N`, then `leopold commit`."
    return ""


def _count_proposals(project: Project) -> int | None:
    try:
        return len(waiting_proposals(project))
    except InputError:
        return None


def run_status(board: Board) -> RunStatus:
    project = board.folder.project
    state = State(project)
    return RunStatus(
        plan=board.path,
        active=state.is_locked,
        driver_pid=live_driver(project),
        stopped_reason=state.fields.get("stopped_reason"),
        items=standings(board),
        signals=board.signals,
        waiting_proposals=_count_proposals(project),
        spent_usd=state.fields.get("spent_usd") or 0,
        spent_tokens=state.fields.get("spent_tokens") or 0,
        next=next_step(board),
    )
