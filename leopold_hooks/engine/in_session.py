"""The in-session engine: the person's own open client does the items, one for each turn."""

import os
import secrets
from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

from leopold_hooks.engine.board import Board
from leopold_hooks.engine.exchange import Exchange, Turn
from leopold_hooks.engine.jobs import Ending, Job
from leopold_hooks.engine.run import Run, seated_run
from leopold_hooks.engine.status import current_board, current_plan
from leopold_hooks.engine.stops import Halt, Stop, end_after
from leopold_hooks.engine.tools import run_tool
from leopold_hooks.errors import LeopoldError
from leopold_hooks.git.trees import capture
from leopold_hooks.lock import ask_driver_to_stop, hand_to_session, live_driver, turn_off
from leopold_hooks.parsing.settings import Settings
from leopold_hooks.progress import Progress, Transcript
from leopold_hooks.prompt_text import template
from leopold_hooks.store.journal import log_event
from leopold_hooks.store.project import Project
from leopold_hooks.store.settings import settings_in_force
from leopold_hooks.store.state import IN_SESSION, State, update_state


@dataclass(frozen=True)
class Handover:
    """With a prompt the session goes on. The notes are for the person."""

    prompt: str | None
    notes: list[str]


class _Turns:
    """Moves a run on by one turn. `stored` is what the last turn kept of the item in hand."""

    def __init__(self, run: Run, stored: dict[str, Any]) -> None:
        self._run = run
        self._stored = stored

    def job_in_hand(self) -> Job | None:
        board = self._run.board
        item = board.by_key.get(self._stored.get("key", ""))
        if item is None or board.record(item).state != "running":
            return None
        return self._run.jobs.take_up(item, self._stored["staged"])

    def advance(self, reply: str) -> str | None:
        """Settle items until one needs the agent, and return what to tell it. None at the end."""
        run, job = self._run, self.job_in_hand()
        if job is None:
            run.settler.recover()
        run.open_records()
        run.board.is_edited = True  # anything may have happened to the plan since the last turn
        prompt = self._work_on(job, partial(self._hear, job, reply)) if job else None
        while prompt is None and (item := run.next_item()):
            job = run.jobs.start(item)
            prompt = self._work_on(job, partial(self._open, job))
        return prompt

    def _work_on(self, job: Job, move: Callable[[], str | Ending]) -> str | None:
        """Return what to tell the agent, or None once the item has settled."""
        run = self._run
        try:
            step = move()
        except Halt as halt:
            run.jobs.suspend(job, halt.question)
            raise
        if isinstance(step, str):
            return step
        run.board.refresh()
        run.settler.settle(job, step)
        update_state(run.board.project, turn=None, read_only=None)
        return None

    def _open(self, job: Job) -> str | Ending:
        if job.item.traits.is_command:
            return run_tool(self._run.board, self._run.launcher, job)
        exchange = Exchange(self._run, job)
        prompt = exchange.open()
        self._keep(job, exchange.turn, job.before, 0)
        return prompt

    def _hear(self, job: Job, reply: str) -> str | Ending:
        run, stored = self._run, self._stored
        turn = Turn(**{name: stored[name] for name in vars(Turn()) if name in stored})
        exchange = Exchange(run, job, turn)
        files = capture(job.repository).files
        idle = stored["idle"] + 1 if files == stored["files"] else 0
        step = exchange.hear(reply)
        if isinstance(step, Ending) and exchange.retries(step):
            step = exchange.open()
        if isinstance(step, str):
            run.launcher.raise_if_stopped()
            if idle >= run.settings.max_no_progress:
                raise Halt(Stop.NO_PROGRESS, f"{idle} turns on {job.task} have changed nothing.")
            self._keep(job, exchange.turn, files, idle)
        return step

    def _keep(self, job: Job, turn: Turn, files: str, idle: int) -> None:
        item = {"key": job.key, "index": job.item.index, "staged": job.main.moment.staged}
        stored = {**item, "allows": job.item.allows, "files": files, "idle": idle, **asdict(turn)}
        update_state(self._run.board.project, turn=stored, read_only=not job.item.traits.may_edit)


def open_run(board: Board, settings: Settings, progress: Progress) -> str:
    """Turn the lock on, and return the prompt with which a session claims the run."""
    token = f"leopold-{secrets.token_hex(8)}"
    with seated_run(board, settings, progress) as run:
        try:
            run.begin({"engine": IN_SESSION, "token": token}, ["start", "--run"])
        except (LeopoldError, OSError) as error:
            run.end(end_after(error))
            raise
    return template("claim", token=token)


def take_turn(project: Project, state: State, session_id: str, reply: str) -> Handover:
    """Hear the reply of the owning session, or of one that claims the run with its token."""
    transcript = Transcript()
    if not state.owns(session_id):
        hand_to_session(project, session_id)
    with seated_run(current_board(project), settings_in_force(project, state), transcript) as run:
        run.meter.attempts = state.attempts
        try:
            if prompt := _Turns(run, state.turn).advance(reply):
                return Handover(prompt, transcript.lines)
            end = run.outcome()
        except (LeopoldError, OSError) as error:
            end = end_after(error)
        message = run.end(end)
    return Handover(None, [*transcript.lines, message])


def _suspend_open_items(project: Project, progress: Progress) -> None:
    """Let a begun item keep what has changed until now, and nothing that the person does next."""
    state = State(project)
    if state.engine and os.path.exists(current_plan(project)):
        with seated_run(current_board(project), Settings(), progress) as run:
            if job := _Turns(run, state.turn).job_in_hand():
                run.jobs.suspend(job)
            run.settler.recover()


def stop(project: Project, progress: Progress) -> int | None:
    """End any run and unlock git. Returns the process id of a driver that will do so itself."""
    if pid := live_driver(project):
        ask_driver_to_stop(project)
        return pid
    try:
        _suspend_open_items(project, progress)
    finally:
        turn_off(project, Stop.ASKED_TO_STOP)
    log_event(project, "stop", reason=Stop.ASKED_TO_STOP, actor="user")
    return None
