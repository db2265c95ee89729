"""`leopold-continue`, the Stop hook. It speaks only to the session that owns an in-session run."""

import json
import sys

from leopold_hooks.store.project import session_project
from leopold_hooks.store.state import DRIVER, State

_USAGE = """\
leopold-continue is the Stop hook that `leopold init` wires into Claude Code and Codex.
It reads one event as JSON on stdin. To have it hand out a plan's items, run: leopold start --run
"""


def _reply(payload: dict[str, object]) -> dict[str, str]:
    project = session_project(str(payload.get("cwd") or "."))
    if project is None:
        return {}
    state = State(project)
    session_id = str(payload.get("session_id") or "")
    message = str(payload.get("last_assistant_message") or "")
    is_claim = bool(session_id and state.claim_token) and state.claim_token in message
    is_in_session = state.is_locked and not state.is_driven and state.engine != DRIVER
    if not (is_in_session and (is_claim or state.owns(session_id))):
        return {}

    from leopold_hooks.engine.in_session import take_turn  # every other turn does without it

    handover = take_turn(project, state, session_id, message)
    reply = {"decision": "block", "reason": handover.prompt} if handover.prompt else {}
    return reply | ({"systemMessage": "\n".join(handover.notes)} if handover.notes else {})


def main() -> int:
    if {"-h", "--help"} & {*sys.argv} or sys.stdin.isatty():
        sys.stdout.write(_USAGE)
        return 0
    try:
        reply = _reply(json.loads(sys.stdin.buffer.read()))
    except Exception as error:
        # Any other exit status could make the client go on for ever.
        reply = {"systemMessage": f"leopold-continue stopped: {error} See `leopold status`."}
    if reply:
        print(json.dumps(reply))
    return 0
