"""`leopold-guard`, the PreToolUse hook. It starts on every tool call, so it loads little."""

import gc
import os
import sys

from leopold_hooks.errors import InputError
from leopold_hooks.harness.payloads import deny_tool_use, read_call, tell_person
from leopold_hooks.store.project import session_project

_USAGE = """\
leopold-guard is the PreToolUse hook that `leopold init` wires into Claude Code and Codex.
It reads one tool call as JSON on stdin. To try a command, run: leopold explain 'git push'
"""


def _refusal(data: bytes, warnings: list[str]) -> str | None:
    from leopold_hooks.guard.enforce import enforce_call  # a broken install must refuse too

    try:
        call = read_call(data)
    except InputError as error:
        from leopold_hooks.guard.policy import Policy
        from leopold_hooks.guard.verdict import refuse

        if Policy(session_project(os.curdir)).is_locked:
            return refuse("error", "", f"{error}.").refusal
        print(f"leopold-guard: {error}, so this call was not checked.", file=sys.stderr)
        return None
    return enforce_call(call, session_project(call.cwd), tell=warnings.append)


def reply_to(data: bytes) -> str:
    """What to print. The clients run a call if its hook crashes, so a crash is a refusal."""
    warnings: list[str] = []
    try:
        refusal = _refusal(data, warnings)
    except Exception as error:
        refusal = (
            f"Refused by the Leopold guard (error): it hit an internal error, {error!r:.300}. "
            "Tell the person; `leopold doctor` may show the cause."
        )
    if refusal:
        return deny_tool_use(refusal) + "\n"
    return tell_person(" ".join(warnings)) + "\n" if warnings else ""


def main() -> None:
    gc.disable()  # the process is too short-lived to gain from collecting
    wants_help = {"-h", "--help"} & {*sys.argv} or sys.stdin.isatty()
    sys.stdout.write(_USAGE if wants_help else reply_to(sys.stdin.buffer.read()))
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(0)  # tearing the interpreter down would take as long as the verdict did
