"""`leopold-permission`, the PermissionRequest hook. Outside a run it leaves the prompt alone."""

import os
import sys

from leopold_hooks.errors import InputError, LeopoldError
from leopold_hooks.harness.payloads import (
    ToolCall,
    claude_arguments,
    is_escalation,
    permission_reply,
    read_call,
)
from leopold_hooks.store.project import Project, session_project
from leopold_hooks.store.state import State

_USAGE = """\
leopold-permission is the PermissionRequest hook that `leopold init` wires into Claude Code and
Codex. It reads one request as JSON on stdin. To try a command, run: leopold explain 'npm publish'
"""


def _cannot_check(cause: object) -> str:
    return (
        f"Refused, since this request cannot be checked: {str(cause).rstrip('.')}. "
        "Tell the person; `leopold doctor` may show the cause."
    )


def _answer(project: Project, call: ToolCall, data: bytes, refusal: str | None) -> str:
    from leopold_hooks.permission import log_permission

    log_permission(project, call.tool, call.command or " ".join(call.paths), refusal)
    return permission_reply(data, refusal) + "\n"


def _refusal(project: Project, state: State, call: ToolCall, data: bytes) -> str | None:
    from leopold_hooks.permission import (
        permission_refusal,  # only a run needs the guard
    )

    try:
        escalates, arguments = is_escalation(call, data), claude_arguments(data)
        return permission_refusal(project, state, call, escalates=escalates, arguments=arguments)
    except LeopoldError as error:
        return _cannot_check(error)
    except Exception as error:
        return _cannot_check(f"leopold-permission hit an internal error, {error!r:.300}")


def reply_to(data: bytes) -> str:
    """What to print. With nothing, the client asks the person as it always does."""
    try:
        call, fault = read_call(data), ""
    except InputError as error:
        call, fault = ToolCall("", os.curdir), str(error)
    project = session_project(call.cwd)
    if project is None or not (state := State(project)).is_locked:
        return ""
    if fault or not state.is_readable:
        return _answer(
            project, call, data, _cannot_check(fault or "the run's state cannot be read")
        )
    if not state.owns(call.session_id):
        return ""
    return _answer(project, call, data, _refusal(project, state, call, data))


def main() -> None:
    wants_help = {"-h", "--help"} & {*sys.argv} or sys.stdin.isatty()
    sys.stdout.write(_USAGE if wants_help else reply_to(sys.stdin.buffer.read()))
