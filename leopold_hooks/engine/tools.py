"""Runs a `@tool` item."""

import time

from leopold_hooks.engine.board import Board
from leopold_hooks.engine.jobs import Ending, Job
from leopold_hooks.engine.processes import TIMED_OUT
from leopold_hooks.engine.session import Launcher, clock
from leopold_hooks.graph.outcomes import tool_signals
from leopold_hooks.guard.enforce import enforce_command
from leopold_hooks.parsing.secrets import mask_known, mask_secrets
from leopold_hooks.plan_check import tool_refusal
from leopold_hooks.store.following import TextTail
from leopold_hooks.store.logged import known_secrets
from leopold_hooks.store.run_folder import RunFolder, shown_excerpt

_LOGGED_OUTPUT = 2000
_SHOWN_LINES = 5
_LONGEST_COPY = 50_000_000  # bytes; a command can print faster than we copy


class _MaskedCopies:
    """An output for the page and for `logs`. Only the run knows its environment's secrets."""

    def __init__(self, folder: RunFolder, key: str) -> None:
        self._folder = folder
        self._key = key
        self._output = TextTail(folder.output_path(key))
        self._whole = folder.log_path(key, "printed")
        self._whole.write_bytes(b"")
        self._is_cut = False
        folder.output_path(key).unlink(missing_ok=True)  # an earlier try's
        folder.mask_output(key)  # before there is any output, so that none is shown unmasked

    def update(self, *, is_over: bool = False) -> None:
        self._folder.mask_output(self._key)
        with self._whole.open("ab") as file:
            for text in () if self._is_cut else self._output.read(is_over=is_over):
                file.write(mask_known(text, known_secrets()).encode())
                if file.tell() > _LONGEST_COPY:
                    self._is_cut = True
                    file.write(f"\n… The rest is in {self._folder.path}.\n".encode())
                    break


def run_tool(board: Board, launcher: Launcher, job: Job) -> Ending:
    """Run a `@tool` item, under the same lock as an agent's commands and with no model."""
    item, folder = job.item, board.folder
    facts = {
        "item": item.text,
        "index": item.index,
        "key": job.key,
        "command": mask_secrets(item.command),
    }
    board.log("item_start", item=item.text, index=item.index, key=job.key, kind=item.kind)
    refusal = tool_refusal(item) or enforce_command(
        item.command, str(job.cwd), board.project, item=(item.index, job.key)
    )
    if refusal:
        board.log("tool_refused", **facts, reason=refusal)
        return Ending(ok=False, summary=f"refused: {refusal}", output=refusal)

    started = time.monotonic()
    copies = _MaskedCopies(folder, job.key)
    status = launcher.shell(item.command, job.cwd, folder.output_path(job.key), copies.update)
    copies.update(is_over=True)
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
