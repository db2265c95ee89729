"""The person's `check:` commands, which must pass before work is ticked."""

from dataclasses import dataclass
from pathlib import Path

from leopold_hooks.engine.running.run import Run
from leopold_hooks.engine.runtime.processes import TIMED_OUT
from leopold_hooks.graph.route import Status
from leopold_hooks.parsing.secrets import mask_secrets
from leopold_hooks.store.lock import update_state
from leopold_hooks.store.run_folder import read_excerpt
from leopold_hooks.store.state import State

_RETURNED_OUTPUT = 12_000


@dataclass(frozen=True)
class RedCheck:
    command: str
    exit: int
    output: str


def run_checks(run: Run, cwd: Path, key: str, index: int) -> list[RedCheck]:
    """The checks that fail. One that passes is held against the agents from then on."""
    red, log = [], run.board.folder.log_path(key, "check")
    for command in run.settings.check:
        status = run.shell(command, cwd, log)
        exit_status = TIMED_OUT if status is None else status
        run.log("check", index=index, command=mask_secrets(command), exit=exit_status)
        if exit_status:
            red.append(RedCheck(command, exit_status, read_excerpt(log, _RETURNED_OUTPUT)))
        elif command in run.red_checks:
            run.red_checks.discard(command)
            update_state(run.project, red_checks=sorted(run.red_checks))
    return red


def take_baseline(run: Run) -> None:
    """Learn which checks fail before any agent has worked, so that none is blamed for them."""
    board = run.board
    open_work = [item for item in board.routing.having(Status.OPEN) if item.kind == "work"]
    if not (open_work and run.settings.check):
        return
    if any(board.record(item).changes and not board.record(item).apart for item in open_work):
        # Unfinished work is in the tree, and may be what broke them: the earlier look stands.
        run.red_checks = set(State(run.project).fields.get("red_checks", ()))
        return
    run.progress.show("checks", "looking at the tree as it is")
    red = run_checks(run, Path(run.project.root), "baseline", 0)
    run.progress.show("checks", None)
    run.red_checks = {check.command for check in red}
    update_state(run.project, red_checks=sorted(run.red_checks))
    for check in red:
        run.log("check_already_red", command=mask_secrets(check.command), exit=check.exit)
        run.progress.say(
            f"The check `{check.command}` already fails (exit {check.exit}), before any item. "
            "Until it has passed once, it holds no item back.",
            "yellow",
        )
