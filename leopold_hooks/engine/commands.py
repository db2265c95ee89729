"""The person's own commands: `@tool` items, and the `check:` commands that work must pass."""

import time
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from leopold_hooks.engine.board import Board
from leopold_hooks.engine.jobs import Ending, Job
from leopold_hooks.engine.processes import TIMED_OUT
from leopold_hooks.engine.session import Launcher, clock
from leopold_hooks.graph.outcomes import tool_signals
from leopold_hooks.graph.route import Status
from leopold_hooks.guard.enforce import enforce_command
from leopold_hooks.parsing.secrets import mask_secrets
from leopold_hooks.plan_check import tool_refusal
from leopold_hooks.store.run_folder import read_excerpt, shown_excerpt
from leopold_hooks.store.state import State, update_state

_LOGGED_OUTPUT = 2000
_SHOWN_LINES = 5
_RETURNED_OUTPUT = 12_000


def run_tool(board: Board, launcher: Launcher, job: Job) -> Ending:
    """Run a `@tool` item, under the same lock as an agent's commands and with no model."""
    item, folder = job.item, board.folder
    facts = {"item": item.text, "index": item.index, "command": mask_secrets(item.command)}
    board.log("item_start", item=item.text, index=item.index, kind=item.kind)
    refusal = tool_refusal(item) or enforce_command(
        item.command, str(job.cwd), board.project, item=(item.index, job.key)
    )
    if refusal:
        board.log("tool_refused", **facts, reason=refusal)
        return Ending(ok=False, summary=f"refused: {refusal}", output=refusal)

    started = time.monotonic()
    mask = partial(folder.mask_output, job.key)
    mask()  # before there is any output, so that none is ever shown without its copy
    status = launcher.shell(item.command, job.cwd, folder.output_path(job.key), mask)
    mask()
    exit_status = TIMED_OUT if status is None else status
    output = shown_excerpt(folder.output_path(job.key), _LOGGED_OUTPUT)
    ms = round(1000 * (time.monotonic() - started))
    board.log("tool_run", **facts, exit=exit_status, ms=ms, timed_out=status is None, output=output)
    if exit_status:
        for line in output.strip().splitlines()[-_SHOWN_LINES:]:
            launcher.progress.say(f"  │ {line[:200]}", "dim")
    summary = f"exit={exit_status}"
    if status is None:
        summary += f", ended at its time limit of {clock(launcher.settings.tool_timeout)}"
    return Ending(exit_status == 0, summary, signals=tool_signals(item, exit_status))


@dataclass(frozen=True)
class RedCheck:
    command: str
    exit: int
    output: str


class Checks:
    def __init__(self, board: Board, launcher: Launcher) -> None:
        self._board = board
        self._launcher = launcher
        self.commands = launcher.settings.check
        #: Those that hold no item back, since they failed before it began.
        self.already_red = State(board.project).red_checks

    def run(self, cwd: Path, key: str, index: int) -> list[RedCheck]:
        """Return the checks that fail. One that passes is held against the agents from then on."""
        red, log = [], self._board.folder.log_path(key, "check")
        for command in self.commands:
            status = self._launcher.shell(command, cwd, log)
            exit_status = TIMED_OUT if status is None else status
            facts = {"index": index, "key": key, "command": mask_secrets(command)}
            output = shown_excerpt(log, _LOGGED_OUTPUT) if exit_status else ""
            self._board.log("check", **facts, exit=exit_status, output=output)
            if exit_status:
                red.append(RedCheck(command, exit_status, read_excerpt(log, _RETURNED_OUTPUT)))
            elif command in self.already_red:
                self._keep(self.already_red - {command})
        return red

    def take_baseline(self) -> None:
        """Learn which checks fail before any agent has worked, so that none is blamed for them."""
        board, progress = self._board, self._launcher.progress
        open_work = [board.record(i) for i in board.routing.having(Status.OPEN) if i.traits.is_work]
        # Unfinished work in the tree may be what broke them, and then the earlier look stands.
        has_unfinished_work = any(record.changes and not record.apart for record in open_work)
        if not (open_work and self.commands) or has_unfinished_work:
            return
        progress.show("checks", "looking at the tree as it is")
        red = self.run(Path(board.project.root), "baseline", 0)
        progress.show("checks", None)
        self._keep({check.command for check in red})
        for check in red:
            board.log("check_already_red", command=mask_secrets(check.command), exit=check.exit)
            progress.say(
                f"The check `{check.command}` already fails (exit {check.exit}), before any item. "
                "Until it has passed once, it holds no item back.",
                "yellow",
            )

    def _keep(self, already_red: set[str]) -> None:
        self.already_red = already_red
        update_state(self._board.project, red_checks=sorted(already_red))
