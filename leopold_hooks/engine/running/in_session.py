"""The in-session engine: the person's own open client does the items, one for each turn."""

import os
import secrets
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from leopold_hooks.engine.nodes.exchange import Exchange, Turn
from leopold_hooks.engine.nodes.tools import run_tool
from leopold_hooks.engine.running.frontier import next_item, outcome
from leopold_hooks.engine.running.jobs import start_job, suspend
from leopold_hooks.engine.running.lifecycle import as_halt, begin, end, seated_run
from leopold_hooks.engine.running.resume import open_records, recover
from leopold_hooks.engine.running.run import READ_ONLY, Ending, Job, Run
from leopold_hooks.engine.running.settle import settle
from leopold_hooks.engine.runtime.progress import Progress, Transcript
from leopold_hooks.engine.runtime.prompts import template
from leopold_hooks.engine.runtime.stops import Halt, Stop
from leopold_hooks.engine.standing.board import Board
from leopold_hooks.engine.standing.changes import load_changes
from leopold_hooks.engine.standing.status import current_board, current_plan, run_command
from leopold_hooks.errors import LeopoldError
from leopold_hooks.git.trees import Moment, capture
from leopold_hooks.parsing.settings import Settings
from leopold_hooks.store.journal import timestamp
from leopold_hooks.store.lock import update_state
from leopold_hooks.store.project import Project
from leopold_hooks.store.settings import settings_in_force
from leopold_hooks.store.state import State

ENGINE = "skill"  # the name that state.json has for this engine


@dataclass(frozen=True)
class Handover:
    """With a prompt the session goes on. The notes are for the person."""

    prompt: str | None
    notes: list[str]


def open_run(board: Board, settings: Settings, progress: Progress) -> str:
    """Turn the lock on, and return the prompt with which a session claims the run."""
    token = f"leopold-{secrets.token_hex(8)}"
    with seated_run(board, settings, progress) as run:
        try:
            begin(run, {"engine": ENGINE, "token": token})
        except (LeopoldError, OSError) as error:
            end(run, as_halt(error))
            raise
    return template("claim", token=token)


def _job_in_hand(run: Run, stored: dict[str, Any]) -> Job | None:
    board, repository = run.board, run.main.repository
    item = board.by_key.get(stored.get("key", ""))
    if item is None or (record := board.record(item)).state != "running":
        return None
    run.main.enter(Moment(record.before, stored["staged"]))
    carried = load_changes(board, repository.top, record)
    earlier = replace(record, state="open", before="")
    return Job(
        item, record.key, earlier, False, repository, Path(run.project.root), record.before, carried
    )


def _keep_turn(run: Run, job: Job, turn: Turn, files: str, idle: int) -> None:
    staged = run.main.moment.staged
    stored = {"key": job.key, "staged": staged, "files": files, "idle": idle, **asdict(turn)}
    update_state(run.project, turn=stored, read_only=job.item.kind in READ_ONLY)


def _hear(run: Run, job: Job, stored: dict[str, Any], reply: str) -> str | Ending:
    exchange = Exchange(run, job, Turn(**{name: stored[name] for name in vars(Turn())}))
    files = capture(job.repository).files
    idle = stored["idle"] + 1 if files == stored["files"] else 0
    step = exchange.hear(reply)
    if isinstance(step, Ending) and exchange.retries(step):
        step = exchange.open()
    if isinstance(step, str):
        run.meter.raise_if_stopped()
        if idle >= run.settings.max_no_progress:
            raise Halt(Stop.NO_PROGRESS, f"{idle} turns on {job.task} have changed nothing.")
        _keep_turn(run, job, exchange.turn, files, idle)
    return step


def _open(run: Run, job: Job) -> str | Ending:
    if job.item.kind == "tool":
        return run_tool(run, job)
    exchange = Exchange(run, job)
    prompt = exchange.open()
    _keep_turn(run, job, exchange.turn, job.before, 0)
    return prompt


def _work_on(run: Run, job: Job, move: Callable[[], str | Ending]) -> str | None:
    """What to tell the agent, or None once the item has settled."""
    try:
        step = move()
    except Halt as halt:
        suspend(run, job, halt)
        raise
    if isinstance(step, str):
        return step
    run.board.refresh()
    settle(run, job, step)
    update_state(run.project, turn=None, read_only=None)
    return None


def _advance(run: Run, stored: dict[str, Any], reply: str) -> str:
    """Settle items until one needs the agent, and return what to tell it. Halts at the end."""
    job = _job_in_hand(run, stored)
    if job is None:
        recover(run)
    open_records(run)
    run.board.is_edited = True  # anything may have happened to the plan since the last turn
    prompt = _work_on(run, job, partial(_hear, run, job, stored, reply)) if job else None
    while prompt is None:
        item = next_item(run)
        if item is None:
            raise outcome(run.board)
        job = start_job(run, item)
        prompt = _work_on(run, job, partial(_open, run, job))
    return prompt


def take_turn(project: Project, state: State, session_id: str, reply: str) -> Handover:
    """The owning session, or one whose reply carries the token, has finished a turn."""
    transcript = Transcript()
    if not state.owns(session_id):
        owner = {"engine": ENGINE, "session_id": session_id, "claimed_at": timestamp()}
        update_state(project, owner=owner)
    settings = settings_in_force(project, state)
    with seated_run(current_board(project), settings, transcript) as run:
        run.meter.attempts = state.fields.get("iteration", 0)
        run.red_checks = set(state.fields.get("red_checks", ()))
        try:
            return Handover(_advance(run, state.fields.get("turn", {}), reply), transcript.lines)
        except (LeopoldError, OSError) as error:
            halt = as_halt(error)
        end(run, halt)
    restart = run_command(run.board, "leopold start --run")
    message = str(halt).replace("`leopold run`", f"`{restart}`")
    return Handover(None, [*transcript.lines, message])


def put_items_down(project: Project, progress: Progress) -> None:
    """A begun item keeps what has changed until now, and nothing that the person does next."""
    state = State(project)
    if state.is_locked and state.owner.get("engine") and os.path.exists(current_plan(project)):
        with seated_run(current_board(project), Settings(), progress) as run:
            if job := _job_in_hand(run, state.fields.get("turn", {})):
                suspend(run, job, Halt(Stop.ASKED_TO_STOP, "Stopped."))
            recover(run)
