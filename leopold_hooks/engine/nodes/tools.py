"""Runs a `@tool` item: a command under the same lock as an agent's, and no model."""

import time

from leopold_hooks.engine.checker.check import tool_refusal
from leopold_hooks.engine.running.run import Ending, Job, Run
from leopold_hooks.engine.runtime.processes import TIMED_OUT
from leopold_hooks.engine.runtime.sessions import clock
from leopold_hooks.graph.outcomes import tool_signals
from leopold_hooks.guard.enforce import enforce_command
from leopold_hooks.parsing.secrets import mask_secrets

_LOGGED_OUTPUT = 2000
_SHOWN_LINES = 5


def run_tool(run: Run, job: Job) -> Ending:
    item, folder, limit = job.item, run.board.folder, run.settings.tool_timeout
    command = mask_secrets(item.command)
    run.log("item_start", item=item.text, index=item.index, kind=item.kind)
    refusal = tool_refusal(item) or enforce_command(item.command, str(job.cwd), run.project)
    if refusal:
        run.log("tool_refused", item=item.text, index=item.index, command=command, reason=refusal)
        return Ending(ok=False, summary=f"refused: {refusal}", output=refusal)

    started = time.monotonic()
    status = run.shell(item.command, job.cwd, folder.output_path(job.key))
    exit_status = TIMED_OUT if status is None else status
    output = mask_secrets(folder.output(job.key, _LOGGED_OUTPUT))
    run.log(
        "tool_run",
        item=item.text,
        index=item.index,
        command=command,
        exit=exit_status,
        ms=round(1000 * (time.monotonic() - started)),
        timed_out=status is None,
        output=output,
    )
    if exit_status:
        for line in output.strip().splitlines()[-_SHOWN_LINES:]:
            run.progress.say(f"  │ {line[:200]}", "dim")
    cause = f", ended at its time limit of {clock(limit)}" if status is None else ""
    summary = f"exit={exit_status}{cause}"
    return Ending(exit_status == 0, summary, signals=tool_signals(item, exit_status))
