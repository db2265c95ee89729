"""`leopold-continue`, the Stop hook. It speaks only to the session that owns an in-session run.

In either engine it also holds a session of Codex open until its subagents have ended.
"""

import json
import sys

from leopold_hooks.store.project import Project, session_project
from leopold_hooks.store.state import DRIVER, State, update_state

_USAGE = """\
leopold-continue is the Stop hook that `leopold init` wires into Claude Code and Codex.
It reads one event as JSON on stdin. To have it hand out a plan's items, run: leopold start --run
"""
_AGENT_TASKS = ("subagent", "workflow")  # these end and then wake the agent; a server does not
_LONGEST_FOR_CODEX = 9000  # bytes. It cuts a hook's text to 2,500 tokens, of four bytes each


def _has_agents_at_work(payload: dict[str, object]) -> bool:
    tasks = payload.get("background_tasks")
    return isinstance(tasks, list) and any(
        task.get("type") in _AGENT_TASKS and task.get("status") in ("running", "pending")
        for task in tasks
    )


def _wait_for_codexs_subagents(
    project: Project, state: State, session_id: str, transcript: object
) -> None:
    """Codex does not wake an agent for them, so the wait is ours."""
    from pathlib import Path

    from leopold_hooks.harness.codex_rollout import Rollouts
    from leopold_hooks.store.settings import settings_in_force

    limit = settings_in_force(project, state, ["session_timeout"]).session_timeout
    Rollouts(session_id, Path(str(transcript)) if transcript else None).wait_for_subagents(limit)


def _within_codexs_limit(project: Project, prompt: str) -> str:
    """Put a long prompt in a file, and return its two ends with the way to the rest."""
    from leopold_hooks.atomic import write_atomic
    from leopold_hooks.prompt_text import template

    data, third = prompt.encode(errors="replace"), _LONGEST_FOR_CODEX // 3
    if len(data) <= _LONGEST_FOR_CODEX:
        return prompt
    write_atomic(path := project.path("runs", "prompt.md"), data)
    start, end = (part.decode(errors="ignore") for part in (data[:third], data[-third:]))
    return template("in-a-file", path=path, lines=data.count(b"\n") + 1, start=start, end=end)


def _reply(payload: dict[str, object]) -> dict[str, str]:
    project = session_project(str(payload.get("cwd") or "."))
    if project is None:
        return {}
    state = State(project)
    session_id = str(payload.get("session_id") or "")
    message = str(payload.get("last_assistant_message") or "")
    is_codex = "turn_id" in payload  # which it alone sends
    if is_codex and state.owns(session_id):
        _wait_for_codexs_subagents(project, state, session_id, payload.get("transcript_path"))
        state = State(project)  # the run may have been stopped meanwhile
    is_claim = bool(session_id and state.claim_token) and state.claim_token in message
    is_in_session = state.is_locked and not state.is_driven and state.engine != DRIVER
    if not (is_in_session and (is_claim or state.owns(session_id))):
        return {}

    from leopold_hooks.engine.in_session import take_turn  # every other turn does without it
    from leopold_hooks.parsing.replies import read_report

    # What the agent says when a subagent wakes it must not replace the report that it has given.
    message = message if read_report(message) else state.turn.get("report_so_far") or message
    if state.turn and _has_agents_at_work(payload):
        report = message if read_report(message) else ""
        update_state(project, turn=state.turn | {"report_so_far": report})
        return {}
    handover = take_turn(project, state, session_id, message)
    prompt = handover.prompt
    if prompt and is_codex:
        prompt = _within_codexs_limit(project, prompt)
    reply = {"decision": "block", "reason": prompt} if prompt else {}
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
