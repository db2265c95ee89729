"""Acts on a verdict: takes the snapshot, and logs a refusal."""

import os

from leopold_hooks.errors import LeopoldError
from leopold_hooks.guard.judge import judge_call, judge_command
from leopold_hooks.guard.verdict import Verdict, excerpt, refuse_because

TYPE_CHECKING = False
if TYPE_CHECKING:
    from leopold_hooks.harness.payloads import ToolCall
    from leopold_hooks.store.project import Project


def enforce_command(command: str, cwd: str, project: "Project | None") -> str | None:
    """The refusal, or `None` if the command may run now."""
    return _enforce(judge_command(command, cwd, project), "Bash", command, project)


def enforce_call(call: "ToolCall", project: "Project | None") -> str | None:
    subject = call.command or " ".join(call.paths)
    return _enforce(judge_call(call, project), call.tool, subject, project)


def _enforce(verdict: Verdict, tool: str, command: str, project: "Project | None") -> str | None:
    for folder in verdict.snapshot_folders:
        from leopold_hooks.git.snapshot.take import take_snapshot

        try:
            take_snapshot(folder, command)
        except (LeopoldError, OSError) as error:
            _log(project, "snapshot_failed", command=command, reason=str(error))
            if verdict.risk:
                reason = f"may run only after a snapshot, which failed ({excerpt(str(error))})."
                way_on = "Keep the work with `git stash push` first, or leave this to the person."
                verdict = refuse_because("discard", verdict.risk, f"{reason} {way_on}")
                break
    if verdict.refusal:
        fields = {"tool": tool, "rule": verdict.rule, "command": command, "reason": verdict.reason}
        _log(project, "guard_block", **fields)
    return verdict.refusal


def _log(project: "Project | None", event: str, **fields: str) -> None:
    from leopold_hooks.parsing.secrets import masked_excerpt, secret_values
    from leopold_hooks.store.journal import log_event

    if project is None:
        return
    known = secret_values(os.environ)
    masked = {key: masked_excerpt(text, known) for key, text in fields.items()}
    try:
        log_event(project, event, **masked)
    except OSError:
        return  # a log that cannot be written must not change the verdict
